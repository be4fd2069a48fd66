#include "intercept/rank/misuse.hpp"

#include <map>
#include <mutex>

#include "intercept/rank/recorder.hpp"

namespace mpitrace::intercept {
namespace {

std::mutex misuse_mutex;

auto& misuse_cells() {
    static auto* const cells = new std::map<MisuseReport, trace::MisuseCell*>();
    return *cells;
}

}  // namespace

void report_misuse(const MisuseReport& report) {
    const auto id_of = [](const Site* site) { return site != nullptr ? site->id : trace::SiteId::none; };

    const std::lock_guard lock(misuse_mutex);
    auto*& cell = misuse_cells()[report];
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

void withdraw_misuse() {
    // The thread that exits may hold the lock, if it does so from a signal handler.
    const std::unique_lock lock(misuse_mutex, std::try_to_lock);
    if (!lock) return;
    for (const auto& [report, cell] : misuse_cells()) trace::publish(cell->type, trace::CellType::vacant);
}

}  // namespace mpitrace::intercept
