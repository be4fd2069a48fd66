#include "trace/journal/polls.hpp"

#include <utility>

#include "trace/hash.hpp"

namespace mpitrace::trace {
namespace {

/// On average one poll in this many is timed. Which one is left to chance, so that no loop keeps in step.
constexpr std::uint64_t batch = 64;
/// A poll, or the way to the next, that takes more ticks than this is no part of a spin.
constexpr std::uint64_t brisk = 4096;
/// How many polls in a row must have been brisk before any goes untimed.
constexpr std::uint64_t warm_up = 8;

// Nothing tells whether a pause among untimed polls was in MPI or in the application. So polls go untimed
// only on credit, which each tick of spinning earns and each pause uses up.
constexpr std::int64_t least_credit = 1U << 20U;
constexpr std::int64_t most_credit = 1U << 24U;
constexpr std::uint64_t price_of_slow_poll = 20;
constexpr std::uint64_t price_of_pause = 9;
/// For a pause that was timed between two polls, or that comes between a spin and some other call.
constexpr std::uint64_t price_of_work = 1;

}  // namespace

void Polls::earn(std::uint64_t ticks) {
    credit_ = std::min(credit_ + static_cast<std::int64_t>(ticks), most_credit);
}

// A pause that was timed is in no doubt and leaves no debt, but more are likely to follow.
void Polls::charge(std::uint64_t ticks) {
    credit_ -= std::clamp<std::int64_t>(credit_, 0, static_cast<std::int64_t>(ticks));
}

// Returns what is to be charged.
std::uint64_t Polls::weigh(std::uint64_t timed, std::uint64_t price) {
    if (timed <= brisk) {
        earn(timed);
        return 0;
    }
    streak_ = 0;
    return price * timed;
}

void Polls::begin_timed(SiteId site, std::uint64_t time) {
    const bool spins_on = !empty() && find(site) != nullptr;
    const bool was_in_batch = in_batch_;
    if (in_batch_) end_batch(time, spins_on);
    const auto between = time - std::min(time, cell_.polling_since);
    if (spins_on && !was_in_batch) {
        pace_ = lasted_ + between;
        charge(weigh(between, price_of_work));
    }
    if (between > brisk && !empty()) naps_.paused(between);
    streak_ = spins_on ? streak_ + 1 : 0;
    untimed_ = nullptr;
    cell_.polling_since = time;
    publish(cell_.polling, site);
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
    const bool sampled = streak_ > warm_up && credit_ >= least_credit;
    lasted_ = to - from - std::min(to - from, clock_cost_);
    // One that is a sample stands for a batch.
    charge(std::exchange(due_, weigh(lasted_, price_of_slow_poll * (sampled ? batch : 1))));
    samples_[static_cast<std::size_t>(run - cell_.runs.data())] = {run->calls, std::min(lasted_, brisk)};
    in_batch_ = streak_ >= warm_up && credit_ >= least_credit;
    allowed_ = in_batch_ ? mix(++batches_) % (2 * batch - 1) : 0;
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
    const auto expected = std::min(elapsed, calls * pace_);
    const bool paused = elapsed - expected > expected / 2 + brisk;
    const auto taken = spins_on && !paused ? elapsed : expected;
    earn(taken);
    if (paused) {
        const auto price = spins_on || under_way() ? price_of_pause : price_of_work;
        credit_ -= static_cast<std::int64_t>(price * (elapsed - taken));
        streak_ = 0;
    } else if (spins_on) {
        pace_ = (lasted_ + elapsed) / (calls + 1);
    }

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
