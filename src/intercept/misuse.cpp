#include "intercept/misuse.hpp"

#include <map>
#include <mutex>

#include "intercept/recorder.hpp"

namespace mpitrace::intercept {

void report_misuse(const MisuseReport& report) {
    static std::mutex mutex;
    static auto* const cells = new std::map<MisuseReport, trace::MisuseCell*>();
    const auto id_of = [](const Site* site) { return site != nullptr ? site->id : trace::SiteId::none; };

    const std::lock_guard lock(mutex);
    auto*& cell = (*cells)[report];
    if (cell == nullptr) {
        cell = &recorder().journal().add<trace::MisuseCell>();
        cell->misuse = report.misuse;
        cell->kind = report.kind;
        cell->site = id_of(report.site);
        cell->made_at = id_of(report.made_at);
        cell->released_at = id_of(report.released_at);
    }
    ++cell->count;
    trace::Journal::show(*cell);
}

}  // namespace mpitrace::intercept
