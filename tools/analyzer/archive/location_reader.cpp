#include "archive/location_reader.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

/// OTF2 keeps the mapping tables and clock offsets, and applies them to the events.
void read_local_definitions(OTF2_Reader* archive, const Location& location, const fs::path& file) {
    if (!fs::exists(file)) return;  // Other tools need not write one.
    expect_success(OTF2_Reader_OpenDefFiles(archive), file);
    auto* reader = OTF2_Reader_GetDefReader(archive, location.id);
    if (reader == nullptr) throw_otf2_error(file);
    std::uint64_t read = 0;
    expect_success(OTF2_DefReader_ReadDefinitions(reader, fs::file_size(file), &read), file);
    expect_success(OTF2_Reader_CloseDefReader(archive, reader), file);
}

}  // namespace

// A reader for each location: OTF2 searches a reader's locations one by one, and shares it under a lock.
LocationReader::LocationReader(const Archive& archive, const Location& location)
    : archive_(open_otf2(archive.anchor())) {
    const auto file = archive.file_of(location, ".evt");
    expect_success(OTF2_Reader_SelectLocation(archive_.get(), location.id), file);
    read_local_definitions(archive_.get(), location, archive.file_of(location, ".def"));
    expect_success(OTF2_Reader_OpenEvtFiles(archive_.get()), file);
    events_ = OTF2_Reader_GetEvtReader(archive_.get(), location.id);
    if (events_ == nullptr) throw_otf2_error(file);
}

}  // namespace mpitrace::analyzer
