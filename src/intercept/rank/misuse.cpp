#include "intercept/rank/misuse.hpp"

namespace mpitrace::intercept {

void Misuses::report(const MisuseReport& report, trace::StringId text, std::uint32_t thread) {
    const auto id_of = [](const Site* site) { return site != nullptr ? site->id : trace::SiteId::none; };

    const std::lock_guard lock(mutex_);
    auto*& cell = cells_[report];
    if (cell == nullptr) {
        auto& added = journal_.add<trace::TimedMisuseCell>();
        added.text = text;
        added.time = journal_.clock().now();
        added.thread = thread;
        added.flags = report.flags;
        cell = &added;
        cell->misuse = report.misuse;
        cell->kind = report.kind;
        cell->site = id_of(report.site);
        cell->made_at = id_of(report.made_at);
        cell->released_at = id_of(report.released_at);
    }
    ++cell->count;
    ++count_;
    trace::Journal::show(*cell);
}

bool Misuses::repeat(const MisuseReport& report) {
    const std::lock_guard lock(mutex_);
    const auto found = cells_.find(report);
    if (found == cells_.end()) return false;
    ++found->second->count;
    ++count_;
    return true;
}

void Misuses::withdraw() {
    // The thread that exits may hold the lock, if it does so from a signal handler.
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    for (const auto& [report, cell] : cells_) trace::publish(cell->type, trace::CellType::vacant);
}

}  // namespace mpitrace::intercept
