#include "trace/convert/markers.hpp"

namespace mpitrace::trace {

Markers::Markers(const Otf2Archive& archive, const ClockFit& clocks)
    : archive_(archive),
      clocks_(clocks),
      writer_(archive.check(OTF2_Archive_GetMarkerWriter(archive.get()))) {
    for (std::uint32_t kind = 0; kind < handle_kind_count; ++kind) {
        const auto name = "leaked " + std::string(handle_kind_names.at(kind));
        archive.check(
            OTF2_MarkerWriter_WriteDefMarker(writer_, kind, "mpitrace", name.c_str(), OTF2_SEVERITY_HIGH));
    }
}

void Markers::add(const Ledger& receipt, const Sites& sites) {
    const auto unmarked = receipt.conversion->leaks - receipt.markers.size();
    for (const auto* leak : receipt.markers) {
        const bool says_more = leak == receipt.markers.back() && unmarked > 0;
        write(receipt, sites, index_of(leak->kind), {leak->site, leak->thread, leak->time},
              says_more ? "; " + std::to_string(unmarked) + " more are not marked" : "");
    }
    for (const auto* cell : receipt.misuses) {
        const auto* misuse = grown<TimedMisuseCell>(*cell);
        // Whether that is a fault depends on the other ranks.
        if (misuse == nullptr || misuse->misuse == Misuse::unportable_tag) continue;
        const auto text = index_of(misuse->text) - 1;
        add(receipt, sites, misuse->misuse, {misuse->site, misuse->thread, misuse->time},
            text < receipt.strings.size() ? receipt.strings[text] : "");
    }
}

void Markers::add(const Ledger& receipt, const Sites& sites, Misuse misuse, Occurrence where,
                  std::string_view text) {
    const auto kind = handle_kind_count + index_of(misuse);
    if (!defined_[index_of(misuse)]) {
        defined_.set(index_of(misuse));
        archive_.check(OTF2_MarkerWriter_WriteDefMarker(writer_, static_cast<OTF2_MarkerRef>(kind),
                                                        "mpitrace", misuse_names.at(index_of(misuse)).data(),
                                                        OTF2_SEVERITY_HIGH));
    }
    write(receipt, sites, kind, where,
          text.empty() ? "" : ": " + std::string(text.substr(0, text.find('\n'))));
}

// OTF2 applies no clock offsets to markers.
void Markers::write(const Ledger& receipt, const Sites& sites, std::size_t kind, Occurrence where,
                    std::string_view more) {
    const auto site = index_of(where.site);
    const auto text =
        std::string(receipt.sites[site].name) + " at " + std::string(sites[site].place) + std::string(more);
    const auto local = std::max(std::min(where.time, receipt.conversion->end), receipt.conversion->begin);
    const auto time = local + static_cast<std::uint64_t>(clocks_.offset(receipt.header.clock, local));
    const auto thread = where.thread < receipt.locations.size() ? where.thread : 0U;
    archive_.check(OTF2_MarkerWriter_WriteMarker(writer_, time, 0, static_cast<OTF2_MarkerRef>(kind),
                                                 OTF2_MARKER_SCOPE_LOCATION,
                                                 location_of(receipt.header.rank, thread), text.c_str()));
}

}  // namespace mpitrace::trace
