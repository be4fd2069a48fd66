#include "archive/location_reader.hpp"

namespace mpitrace::analyzer {

// A reader for each location: OTF2 searches a reader's locations one by one, and shares it under a lock.
LocationReader::LocationReader(const Archive& archive, const Location& location,
                               const OTF2_DefReaderCallbacks* callbacks, void* data)
    : archive_(open_otf2(archive.anchor())),
      location_(location.id),
      file_(archive.file_of(location, ".evt")) {
    expect_success(OTF2_Reader_SelectLocation(archive_.get(), location_), file_);
    // OTF2 keeps the mapping tables and clock offsets, and applies them to the events.
    const auto file = archive.file_of(location, ".def");
    if (!exists(file)) return;  // Other tools need not write one.
    expect_success(OTF2_Reader_OpenDefFiles(archive_.get()), file);
    auto* reader = OTF2_Reader_GetDefReader(archive_.get(), location_);
    if (reader == nullptr) throw_otf2_error(file);
    if (callbacks != nullptr) expect_success(OTF2_DefReader_SetCallbacks(reader, callbacks, data), file);
    std::uint64_t read = 0;
    expect_success(OTF2_DefReader_ReadDefinitions(reader, file_size(file), &read), file);
    expect_success(OTF2_Reader_CloseDefReader(archive_.get(), reader), file);
}

std::uint64_t LocationReader::read(void (*listen)(OTF2_EvtReaderCallbacks*), void* data, std::uint64_t first,
                                   std::uint64_t count) {
    expect_success(OTF2_Reader_OpenEvtFiles(archive_.get()), file_);
    auto* reader = OTF2_Reader_GetEvtReader(archive_.get(), location_);
    if (reader == nullptr) throw_otf2_error(file_);
    const auto callbacks = owned(OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete);
    listen(callbacks.get());
    expect_success(OTF2_EvtReader_SetCallbacks(reader, callbacks.get(), data), file_);
    if (first > 0) expect_success(OTF2_EvtReader_Seek(reader, first + 1), file_);
    std::uint64_t read = 0;
    expect_success(OTF2_EvtReader_ReadEvents(reader, count, &read), file_);
    return read;
}

}  // namespace mpitrace::analyzer
