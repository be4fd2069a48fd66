#include "trace/journal/polls.hpp"

namespace mpitrace::trace {
namespace {

/// One poll in this many is timed. It is a prime, so that in a loop over several sites that falls on each.
constexpr std::uint64_t batch = 61;
/// Polls that come further apart than this many ticks are all timed.
constexpr std::uint64_t brisk = 4096;
/// How many in a row must have been brisk before any goes untimed.
constexpr std::uint64_t warm_up = 32;
/// Nothing tells whether a pause in the middle of a spin was in MPI or in the application. So each is paid
/// for with this many times its length, and while there is a debt every poll is timed.
constexpr std::uint64_t price_of_doubt = 25;
/// What can be paid in advance: enough for the interrupts of a busy machine.
constexpr std::uint64_t most_credit = 1U << 22U;

}  // namespace

void Polls::begin_timed(SiteId site, std::uint64_t time) {
    if (in_batch_) {
        end_batch(time, find(site) != nullptr);
    } else {
        pace_ = lasted_ + time - cell_.polling_since;
    }
    streak_ = pace_ <= brisk ? streak_ + 1 : 0;
    cell_.polling_since = time;
}

bool Polls::fold_timed(std::uint64_t time) {
    const auto from = cell_.polling_since;
    const auto to = std::max(from, time);
    auto* run = empty() ? nullptr : find(cell_.polling);
    if (run != nullptr) {
        *run = {run->site, 0, run->calls + 1, run->first, to, run->inside + to - from};
    } else if (cell_.run_count == cell_.runs.size()) {
        return false;
    } else {
        run = &(cell_.runs[cell_.run_count] = {cell_.polling, 0, 1, from, to, to - from});
        publish(cell_.run_count, cell_.run_count + 1);
    }
    lasted_ = to - from - std::min(to - from, clock_cost_);
    samples_[static_cast<std::size_t>(run - cell_.runs.data())] = {run->calls, std::min(lasted_, brisk)};
    in_batch_ = lasted_ <= brisk && streak_ >= warm_up && to > in_debt_until_;
    allowed_ = in_batch_ ? batch - 1 : 0;
    end();
    cell_.polling_since = to;
    return true;
}

// Gives their time to the untimed polls, which began at `polling_since`, and moves that to their end.
void Polls::end_batch(std::uint64_t time, bool spins_on) {
    const auto since = cell_.polling_since;
    const auto elapsed = time - std::min(time, since);
    std::uint64_t calls = 0;
    std::uint64_t inside = 0;
    for (std::size_t index = 0; index < cell_.run_count; ++index) {
        const auto untimed = cell_.runs[index].calls - samples_[index].calls;
        calls += untimed;
        inside += untimed * samples_[index].ticks;
    }
    const bool paused = elapsed > 2 * calls * pace_ + brisk;
    const bool steady = spins_on && !paused;
    const auto taken = steady ? elapsed : std::min(elapsed, calls * pace_);
    if (steady) {
        pace_ = (lasted_ + elapsed) / (calls + 1);
    } else {
        streak_ = 0;
    }
    // A pause between the last poll and some other call is the work that the application has turned to.
    if (paused && (spins_on || under_way()))
        in_debt_until_ =
            std::max(in_debt_until_, time - std::min(time, most_credit)) + price_of_doubt * (elapsed - taken);

    for (std::size_t index = 0; index < cell_.run_count; ++index) {
        auto& run = cell_.runs[index];
        auto& sample = samples_[index];
        if (run.calls == sample.calls) continue;
        const auto estimate = (run.calls - sample.calls) * sample.ticks;
        run.inside += inside <= taken ? estimate : estimate * taken / inside;
        run.last = since + taken;
        sample.calls = run.calls;
    }
    cell_.polling_since = since + taken;
    in_batch_ = false;
    untimed_ = nullptr;
    allowed_ = 0;
}

}  // namespace mpitrace::trace
