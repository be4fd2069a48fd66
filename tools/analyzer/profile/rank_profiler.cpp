#include "profile/rank_profiler.hpp"

#include <cmath>
#include <utility>

#include "archive/summary.hpp"

namespace mpitrace::analyzer {
namespace {

using replay::CallId;
using replay::Endpoint;
using replay::Handle;
using replay::OpenCall;
using replay::Thread;
using std::uint64_t;

uint64_t length_of(const Endpoint& end) { return end.bytes == unknown_length ? 0 : end.bytes; }

bool is_message_request(const Endpoint& end) {
    return end.request != replay::no_request && end.kind <= Endpoint::Kind::receive;
}

class RankProfiler final : public replay::RankConsumer {
public:
    RankProfiler(const Archive& archive, const Profiling& profiling, Rank rank, JobTotals& job)
        : archive_(archive),
          profiling_(profiling),
          period_(profiling.period),
          foreign_(archive.foreign()),
          job_(job),
          totals_{rank},
          blocking_(threads()),
          communicators_(threads()) {}

    void entered(const Thread& thread) override {
        const auto& call = thread.calls.back();
        const auto& function = *call.function;
        if (!std::exchange(totals_.has_events, true)) begin_ = {period_.clip(call.from), 0};
        if (function.family == Family::region) ++depth_of(thread, call);
        if (!function.is_mpi()) return;
        if (const auto* stretch = finder_.entered(thread)) {
            auto& time = stretches_[stretch->id.key()];
            if (time.ticks == 0) time = {stretch->id, totals_.rank};
            time.ticks += static_cast<std::int64_t>(stretch->own);
            if (under_way_ > 0 && !stretch->has_polls && stretch->to - stretch->from > shortest_stall_)
                absences_.add({stretch->from, stretch->to, stretch->id, totals_.rank});
        }
        if (thread.number != 0) {
            totals_.other_threads_call_mpi = true;
        } else if (!finalized_) {
            finalized_ = function.is(trait::ends_mpi);
            end_.reset();
            if (function.is(trait::ends_mpi | trait::ends_session)) end_ = {thread.now, thread.mpi};
        }
    }

    void left(const Thread& thread, const Event& leave) override {
        const auto& call = thread.calls.back();
        finder_.left(thread);
        const auto length =
            thread.now + overtime(thread, leave) - std::min(period_.clip(call.from), thread.now);
        const bool recursive = call.function->family == Family::region && --depth_of(thread, call) > 0;
        if (length > 0 || period_.has(call.from)) count(thread, length, leave.time - call.from, recursive);
        blocking_.settle(thread, length);
        communicators_.share(thread, call.function->is_mpi() ? length - std::min(call.nested, length) : 0);
        if (call.function->is(trait::starts_mpi) && thread.number == 0 && !std::exchange(started_, true))
            begin_ = {period_.clip(leave.time), thread.mpi};
    }

    void started(const Thread& thread, const Event& event, const Endpoint& endpoint) override {
        if (is_message_request(endpoint)) ++under_way_;
        // One that blocks serves its communicator when it ends.
        const bool blocks = endpoint.request == replay::no_request &&
                            endpoint.kind == Endpoint::Kind::collective && endpoint.on != Endpoint::On::file;
        if (blocks) return;
        auto& comm = communicators_.serve(thread, endpoint.comm);
        if (!period_.has(event.time)) return;
        const bool counts = endpoint.peer != replay::no_rank && (profiling_.in_scope[endpoint.rank] != 0 ||
                                                                 profiling_.in_scope[endpoint.peer] != 0);
        if (endpoint.kind == Endpoint::Kind::access) {
            comm.accesses.add({1, length_of(endpoint)});
            if (counts) one_sided_.add(endpoint.rank, endpoint.peer, length_of(endpoint));
        } else if (endpoint.kind == Endpoint::Kind::send) {
            totals_of(endpoint.call).sent += length_of(endpoint);
            comm.messages.add({1, length_of(endpoint)});
            if (counts) traffic_.add(endpoint.rank, endpoint.peer, length_of(endpoint));
            if (counts && endpoint.peer != endpoint.rank) bursts_.sent(endpoint);
        }
    }

    void ended(const Thread& thread, const Event& event, const Endpoint& endpoint) override {
        communicators_.serve(thread, endpoint.comm);
        if (is_message_request(endpoint) && under_way_ > 0) --under_way_;
        if (endpoint.is(trait::persistent)) persistent_starter_ = endpoint.call;
        if (endpoint.kind != Endpoint::Kind::send) bursts_.heard();
        if (endpoint.kind == Endpoint::Kind::receive && period_.has(event.time))
            totals_of(endpoint.call).received += length_of(endpoint);
    }

    void collective_moved(const Thread& /*thread*/, const Event& event, CallId starter,
                          const CollectiveRecord& collective) override {
        if (!period_.has(event.time)) return;
        auto& totals = totals_of(starter);
        totals.sent += collective.sent;
        totals.received += collective.received;
        const auto& definitions = archive_.definitions();
        communicators_.add(
            collective.window != WindowId::none ? definitions.comm_of(collective.window) : collective.comm,
            starter, collective);
    }

    void data_moved(const Thread& thread, const Event& event, uint64_t bytes) override {
        if (!thread.calls.empty() && period_.has(event.time))
            totals_of(thread.calls.back().id).moved += bytes;
    }

    void request_completed(const Thread& thread, const Event& event, const Handle& request) override {
        if (persistent_starter_)
            makers_[std::exchange(persistent_starter_, std::nullopt)->key()] = request.maker;
        const bool second_half = (request.id & receive_half) != 0 && !foreign_;
        if (thread.calls.empty() || !period_.has(event.time) || second_half) return;
        auto& totals = totals_of(request.maker).requests;
        const auto lifetime = thread.now - std::min(request.started, thread.now);
        const auto in_mpi = request.thread->mpi_at(thread.now) - request.mpi_before;
        ++totals.count;
        totals.lifetime += lifetime;
        totals.longest = std::max(totals.longest, lifetime);
        totals.overlapped += lifetime - std::min(in_mpi, lifetime);
        if (thread.calls.back().function->is(trait::waits)) blocking_.claim(thread, totals.blocked);
    }

    void released(const Event& event, const Handle& handle) override {
        if (event.has(Attribute::polls) && period_.has(event.time))
            totals_of(handle.maker).requests.polls += event.number(Attribute::polls);
    }

    void rank_ended(std::span<const Thread> threads) override {
        const auto end =
            end_.value_or(Moment{threads.front().now + main_overtime_, threads.front().mpi + main_overtime_});
        totals_.begin = begin_.time;
        totals_.run = end.time - std::min(begin_.time, end.time);
        totals_.mpi = std::min(end.mpi - std::min(begin_.mpi, end.mpi), totals_.run);
        const bool whole_run = period_.from == 0 && period_.to == UINT64_MAX;
        if (!whole_run || process().timeline_gaps.empty()) return;
        const auto summary = read_summary(archive_, totals_.rank);
        for (const auto& unshown : summary.unshown_calls) add_unshown(unshown);
        if (!summary.run) return;
        const auto [length, in_mpi] = *summary.run;
        totals_.has_events = totals_.has_unshown_calls = true;
        totals_.run = length + main_overtime_;
        totals_.mpi = std::min(in_mpi, length) + main_overtime_;
    }

    void merge() override {
        job_.traffic.merge(traffic_);
        job_.one_sided.merge(one_sided_);
        job_.ranks.push_back(totals_);
        // Another thread may have driven the transfers.
        if (!totals_.other_threads_call_mpi && process().timeline_gaps.empty())
            job_.absences.merge(absences_);
        stretches_.for_each([&](const StretchTime& time) { job_.stretches.push_back(time); });
        if (profiling_.in_scope[totals_.rank] == 0) return;
        for (const auto& [call, totals] : rows_) job_.add(call, totals);
        job_.communicators.add(communicators_);
        for (const auto& [starter, maker] : makers_) job_.makers[{totals_.rank, starter}] = maker;
        for (auto tiny : bursts_.notable()) {
            const auto& totals = totals_of(tiny.call);
            tiny.each = totals.calls > 0 ? totals.durations.percentile(50) : 0;
            job_.tiny_messages.push_back(tiny);
        }
    }

private:
    /// Of the main thread, within the period.
    struct Moment {
        Ticks time = 0;
        Ticks mpi = 0;
    };

    [[nodiscard]] const Process& process() const { return archive_.definitions().ranks[totals_.rank]; }
    [[nodiscard]] std::size_t threads() const { return std::max<std::size_t>(process().threads.size(), 1); }

    /// A kill leaves no time. So a call that it has ended lasts, like all around it, as long as any rank was
    /// seen.
    Ticks overtime(const Thread& thread, const Event& leave) {
        if (!leave.has(Attribute::unfinished) || process().ending != Ending::killed || foreign_) return 0;
        if (thread.calls.back().function->is_mpi()) killed_in_call_ = &thread;
        if (killed_in_call_ != &thread) return 0;
        totals_.killed_in_call = true;
        const auto& clock = archive_.definitions().clock;
        const auto ticks = std::max(period_.clip(clock.start + clock.length), thread.now) - thread.now;
        if (thread.number == 0 && !end_) main_overtime_ = ticks;
        const auto& call = thread.calls.back();
        if (!call.function->is_mpi()) totals_of(call.id).in_mpi += ticks;
        return ticks;
    }

    // As with folded polls, all but the longest count as calls of their mean duration.
    void add_unshown(const UnshownCalls& unshown) {
        const auto* context = archive_.definitions().contexts.find(unshown.context);
        if (context == nullptr) return;
        auto& totals = totals_of({context->region, unshown.context});
        totals.calls += unshown.calls;
        totals.total += unshown.time;
        totals.in_mpi += unshown.in_mpi;
        totals.sent += unshown.sent;
        totals.received += unshown.received;
        totals.moved += unshown.moved;
        if (unshown.calls > 0) totals.durations.add(unshown.longest, 1);
        if (unshown.calls > 1) {
            const auto others = unshown.time - std::min(unshown.time, unshown.longest);
            totals.durations.add(others / (unshown.calls - 1), unshown.calls - 1);
        }
    }

    CallTotals& totals_of(CallId call) {
        auto*& row = index_[trace::mix(0, call.key())];
        if (row == nullptr) row = &rows_.emplace_back(call, CallTotals()).second;
        return *row;
    }

    /// How often the thread is inside that region.
    std::uint32_t& depth_of(const Thread& thread, const OpenCall& region) {
        return open_regions_[trace::mix(thread.number, region.id.region)];
    }

    void count(const Thread& thread, Ticks length, Ticks unclipped, bool recursive) {
        const auto& call = thread.calls.back();
        auto& totals = totals_of(call.id);
        const bool mpi = call.function->is_mpi();
        const auto own = mpi ? length - std::min(call.nested, length) : length;
        auto calls = std::max<uint64_t>(call.calls, 1);
        if (calls > 1 && length < unclipped) {
            const auto part = static_cast<double>(length) / static_cast<double>(unclipped);
            calls = static_cast<uint64_t>(std::ceil(part * static_cast<double>(calls)));
        }
        totals.calls += calls;
        totals.durations.add(calls > 1 ? own / calls : own, calls);
        if (recursive) return;
        totals.total += own;
        if (!mpi) totals.in_mpi += thread.mpi - call.mpi_before;
    }

    const Archive& archive_;
    const Profiling& profiling_;
    const replay::Period period_;
    const bool foreign_;
    JobTotals& job_;
    RankTotals totals_;
    TrafficTotals traffic_;
    TrafficTotals one_sided_;
    BurstCounter bursts_;
    Absences absences_;
    const Ticks shortest_stall_ = StallFinder::shortest_stall(archive_.definitions().clock);
    uint64_t under_way_ = 0;                    ///< Requests of messages.
    std::optional<CallId> persistent_starter_;  ///< Of the request that is being completed.
    std::unordered_map<uint64_t, CallId> makers_;
    StretchFinder finder_{foreign_};
    trace::FlatMap<StretchTime> stretches_;
    std::deque<std::pair<CallId, CallTotals>> rows_;
    trace::FlatMap<CallTotals*> index_;
    trace::FlatMap<std::uint32_t> open_regions_;
    TimeShares blocking_;  ///< The requests that a Wait completes share its time.
    RankCommunicators communicators_;
    Moment begin_;
    std::optional<Moment> end_;
    const Thread* killed_in_call_ = nullptr;
    Ticks main_overtime_ = 0;
    bool started_ = false;
    bool finalized_ = false;
};

}  // namespace

void JobTotals::add(CallId call, const CallTotals& totals) {
    // Another tool may have written a message outside any call.
    if (call.region == RegionId::none) return;
    calls.try_emplace(call.key(), call, CallTotals()).first->second.second.merge(totals);
}

void JobTotals::merge(const JobTotals& other) {
    ranks.insert(ranks.end(), other.ranks.begin(), other.ranks.end());
    stretches.insert(stretches.end(), other.stretches.begin(), other.stretches.end());
    for (const auto& entry : other.calls) add(entry.second.first, entry.second.second);
    traffic.merge(other.traffic);
    one_sided.merge(other.one_sided);
    communicators.merge(other.communicators);
    tiny_messages.insert(tiny_messages.end(), other.tiny_messages.begin(), other.tiny_messages.end());
    absences.merge(other.absences);
    makers.insert(other.makers.begin(), other.makers.end());
}

std::unique_ptr<replay::RankConsumer> make_rank_profiler(const Archive& archive, const Profiling& profiling,
                                                         Rank rank, JobTotals& job) {
    return std::make_unique<RankProfiler>(archive, profiling, rank, job);
}

}  // namespace mpitrace::analyzer
