#include "export/marking.hpp"

#include <unistd.h>

#include <algorithm>

#include "archive/otf2.hpp"
#include "trace/checksums.hpp"
#include "trace/convert/otf2_archive.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr const char* own_group = "mpitrace check";

struct OwnMarkers {
    bool found = false;

    void marker_kind(OTF2_MarkerRef /*id*/, const char* group, const char* /*category*/,
                     OTF2_MarkerSeverity /*severity*/) {
        found = found || std::string_view(group) == own_group;
    }
    void marker(Ticks /*time*/, Ticks /*duration*/, OTF2_MarkerRef /*id*/, OTF2_MarkerScope /*scope*/,
                std::uint64_t /*where*/, const char* /*text*/) {}
};

class MarkerFile {
public:
    explicit MarkerFile(const std::filesystem::path& folder)
        : out_(folder, trace::Otf2Archive::Part::global),
          writer_(out_.check(OTF2_Archive_GetMarkerWriter(out_.get()))) {}

    // These two copy the markers of others.
    void marker_kind(OTF2_MarkerRef id, const char* group, const char* category,
                     OTF2_MarkerSeverity severity) {
        if (std::string_view(group) != own_group) copied_[id] = define(group, category, severity);
    }
    void marker(Ticks time, Ticks duration, OTF2_MarkerRef id, OTF2_MarkerScope scope, std::uint64_t where,
                const char* text) {
        if (const auto kept = copied_.find(id); kept != copied_.end())
            out_.check(
                OTF2_MarkerWriter_WriteMarker(writer_, time, duration, kept->second, scope, where, text));
    }

    void add(const Marker& marker, Ticks latest) {
        const auto [own, is_new] = own_.try_emplace(marker.category, categories_);
        if (is_new) define(own_group, marker.category.c_str(), OTF2_SEVERITY_HIGH);
        out_.check(OTF2_MarkerWriter_WriteMarker(
            writer_, std::min(marker.time, latest), 0, own->second, OTF2_MARKER_SCOPE_LOCATION,
            location_of(marker.rank, marker.thread), marker.text.c_str()));
    }
    void close() { out_.close(); }

private:
    OTF2_MarkerRef define(const char* group, const char* category, OTF2_MarkerSeverity severity) {
        out_.check(OTF2_MarkerWriter_WriteDefMarker(writer_, categories_, group, category, severity));
        return categories_++;
    }

    trace::Otf2Archive out_;
    OTF2_MarkerWriter* writer_;
    OTF2_MarkerRef categories_ = 0;
    std::map<OTF2_MarkerRef, OTF2_MarkerRef> copied_;
    std::map<std::string, OTF2_MarkerRef> own_;
};

}  // namespace

void set_markers(const Archive& archive, std::span<const Marker> markers) {
    constexpr const char* name = "traces.marker";
    if (markers.empty()) {
        OwnMarkers earlier;
        read_markers(open_otf2(archive.anchor()).get(), archive.anchor(), earlier);
        if (!earlier.found) return;
    }
    if (const auto damage = archive.verify_other_files(); !damage.empty()) throw trace::Error(damage.front());
    const auto folder = archive.anchor().parent_path();
    // The reader comes first: opening it takes OTF2's one error callback, which the writer needs.
    const auto reader = open_otf2(archive.anchor());
    // Both files are whole before either is moved into place.
    const ScratchFolder staging(folder / (".marking-" + std::to_string(getpid())));
    MarkerFile file(staging.path());
    read_markers(reader.get(), archive.anchor(), file);
    const auto& clock = archive.definitions().clock;
    for (const auto& marker : markers) file.add(marker, clock.start + clock.length);
    file.close();

    auto checksums = trace::Checksums::read(folder);
    checksums.add(name, trace::digest_file(staging.path() / name));
    checksums.write(staging.path());
    std::filesystem::rename(staging.path() / name, folder / name);
    std::filesystem::rename(trace::Checksums::path_in(staging.path()), trace::Checksums::path_in(folder));
}

}  // namespace mpitrace::analyzer
