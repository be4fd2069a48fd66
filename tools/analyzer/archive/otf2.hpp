// OTF2's reader with an owner, and its failures as exceptions.
#pragma once

#include <otf2/otf2.h>

#include <filesystem>
#include <memory>

namespace mpitrace::analyzer {

template <class Resource, class Release>
std::unique_ptr<Resource, Release> owned(Resource* resource, Release release) {
    return {resource, release};
}
using Otf2Reader = std::unique_ptr<OTF2_Reader, decltype(&OTF2_Reader_Close)>;

/// A reader serves one thread. Throws trace::Error.
Otf2Reader open_otf2(const std::filesystem::path& anchor);

/// Throws a trace::Error that names `file` and gives OTF2's own account of the failure.
[[noreturn]] void throw_otf2_error(const std::filesystem::path& file);

/// Also throws what a callback has thrown on this thread.
void expect_success(OTF2_ErrorCode code, const std::filesystem::path& file);

/// An integer or a reference of any width; a signed one keeps its sign when cast back.
std::uint64_t integer_of(OTF2_Type type, const OTF2_AttributeValue& value);

/// Carries the current exception past OTF2's C frames, to expect_success.
OTF2_CallbackCode interrupt_reading() noexcept;

/// The body of any callback.
template <class Body>
OTF2_CallbackCode guarded(const Body& body) noexcept {
    try {
        body();
        return OTF2_CALLBACK_SUCCESS;
    } catch (...) {
        return interrupt_reading();
    }
}

/// The callback that gives a record to a method of OTF2's user data.
template <auto method, class... Fields>
OTF2_CallbackCode to_method(void* data, Fields... fields) {
    const auto call = [&]<class Taker, class Method>(Method Taker::*) {
        (static_cast<Taker*>(data)->*method)(fields...);
    };
    return guarded([&] { call(method); });
}

/// Calls `marker_kind` and `marker` of the taker.
template <class Taker>
void read_markers(OTF2_Reader* archive, const std::filesystem::path& anchor, Taker& taker) {
    const auto callbacks = owned(OTF2_MarkerReaderCallbacks_New(), OTF2_MarkerReaderCallbacks_Delete);
    OTF2_MarkerReaderCallbacks_SetDefMarkerCallback(callbacks.get(), to_method<&Taker::marker_kind>);
    OTF2_MarkerReaderCallbacks_SetMarkerCallback(callbacks.get(), to_method<&Taker::marker>);
    auto* reader = OTF2_Reader_GetMarkerReader(archive);
    expect_success(OTF2_Reader_RegisterMarkerCallbacks(archive, reader, callbacks.get(), &taker), anchor);
    std::uint64_t read = 0;
    expect_success(OTF2_Reader_ReadAllMarkers(archive, reader, &read), anchor);
}

/// Gives each record to the callbacks that `listen` sets. Throws trace::Error.
void read_global_definitions(OTF2_Reader* archive, const std::filesystem::path& file,
                             void (*listen)(OTF2_GlobalDefReaderCallbacks*), void* data);

}  // namespace mpitrace::analyzer
