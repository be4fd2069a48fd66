// Profiles of archives with fixed times, for the records that only mpitrace writes. tests/scenarios has the
// others.
#include "profile/profile.hpp"

#include <cmath>

#include "catch.hpp"
#include "replay/sorted_runs.hpp"
#include "scripted_archive.hpp"

namespace mpitrace::analyzer {
namespace {

/// Three ranks, and times in milliseconds.
class TimedJob {
public:
    static constexpr Ticks ms = 1'000'000;
    using Records = std::function<void()>;

    TimedJob() {
        script.ticks_per_second = 1000 * ms;
        for (Rank rank = 0; rank < 3; ++rank) call(rank, "MPI_Init", 0, 0);
    }

    void call(
        Rank rank, const std::string& function, Ticks from, Ticks to, const Records& starts = [] {},
        const Records& ends = [] {}) {
        script.turn_to(rank);
        script.set_time(from * ms);
        script.enter(function);
        starts();
        script.set_time(to * ms);
        ends();
        script.leave();
    }
    /// Failed polls from `from` to `to`, which take `inside` together.
    void polls(Rank rank, const std::string& function, std::uint64_t calls, Ticks from, Ticks to,
               Ticks inside) {
        script.turn_to(rank);
        script.set_time(from * ms);
        script.enter(function, {{Attribute::calls, calls}, {Attribute::span, (to - from) * ms}});
        script.set_time((from + inside) * ms);
        script.leave();
    }
    void synchronize(Rank rank, const std::string& function, Synchronization how, Ticks from, Ticks to,
                     Rank peer) {
        call(rank, function, from, to, [&] {
            const bool has_group = how == Synchronization::post || how == Synchronization::start;
            script.parameter(Parameter::arguments, 1,
                             {{Attribute::operation, index_of(Operation::rma)},
                              {Attribute::window, 0},
                              {Attribute::synchronization, index_of(how)},
                              {Attribute::destination, peer}});
            if (has_group) script.parameter(Parameter::members, 1, {{Attribute::destination, peer}});
            script.parameter(Parameter::posted, 1);
        });
    }
    void collective(Rank rank, const std::string& function, Ticks from, Ticks to,
                    const std::vector<Rank>& sources = {}) {
        call(
            rank, function, from, to,
            [&] {
                script.parameter(Parameter::arguments, 1,
                                 {{Attribute::operation, index_of(Operation::collective)},
                                  {Attribute::communicator, 0},
                                  {Attribute::collective, OTF2_COLLECTIVE_OP_ALLGATHER}});
                for (const auto source : sources)
                    script.parameter(Parameter::members, 1, {{Attribute::destination, source}});
                script.put(OTF2_EvtWriter_MpiCollectiveBegin,
                           {{Attribute::arguments, 1}, {Attribute::ordinal, 1}});
            },
            [&] {
                script.put(OTF2_EvtWriter_MpiCollectiveEnd, {},
                           OTF2_CollectiveOp{OTF2_COLLECTIVE_OP_ALLGATHER}, 0U, OTF2_UNDEFINED_UINT32, 4U,
                           8U);
            });
    }

    const Profile& finish(Ticks end) {
        for (Rank rank = 0; rank < 3; ++rank) call(rank, "MPI_Finalize", end, end);
        return profile_ = profile_of(script.finish(), stacks_);
    }
    static long in_ms(double seconds) { return std::lround(1000 * seconds); }
    /// "late-sender: MPI_Recv 50 ms for 1", for each row.
    [[nodiscard]] std::string waits() const {
        std::string text;
        for (const auto& row : profile_.waits) {
            text += std::string(text.empty() ? "" : "; ") + std::string(name_of(row.kind)) + ": " +
                    row.site->call + " " + std::to_string(in_ms(row.total)) + " ms for " +
                    std::to_string(row.late_rank);
        }
        return text;
    }

    ScriptedArchive script{3, 1, {{{0, 1, 2}}}, true};

private:
    StackTable stacks_{SourceRoot()};
    Profile profile_;
};

TEST_CASE("polling is waiting as far as the thread slept or did next to nothing") {
    // Rank 1 tests from 10 to 110, and spends 4 of that in MPI_Test. Rank 0 sends at 109.
    const auto [calls, slept, useful, waited] = GENERATE(table<std::uint64_t, Ticks, long, long>({
        {1'000'000, 0, 20, 99},
        {400, 96, 20, 99},
        {400, 0, 116, 0},
        {400, 56, 60, 59},
    }));
    TimedJob job;
    auto& script = job.script;
    job.call(0, "MPI_Send", 109, 109, [&] { script.put(OTF2_EvtWriter_MpiSend, {}, 1U, 0U, 0U, 4U); });
    job.call(1, "MPI_Irecv", 10, 10, [&] { script.put(OTF2_EvtWriter_MpiIrecvRequest, {}, 7U); });
    job.polls(1, "MPI_Test", calls, 10, 110, 4);
    if (slept > 0) {
        script.parameter(Parameter::idle, slept * TimedJob::ms,
                         {{Attribute::span, 96 * TimedJob::ms}, {Attribute::in_mpi, 4 * TimedJob::ms}});
    }
    job.call(1, "MPI_Test", 110, 110, [&] { script.put(OTF2_EvtWriter_MpiIrecv, {}, 0U, 0U, 0U, 4U, 7U); });
    const auto& profile = job.finish(120);
    CHECK(TimedJob::in_ms(profile.ranks[1].useful()) == useful);
    CHECK(TimedJob::in_ms(profile.ranks[1].waiting) == waited);
    CHECK(TimedJob::in_ms(profile.ranks[0].caused) == waited);
    CHECK(profile.delays.size() == (waited > 0 ? 1 : 0));
}

TEST_CASE("a receive has waited since the probes that led up to it") {
    TimedJob job;
    auto& script = job.script;
    job.call(0, "MPI_Send", 59, 59, [&] { script.put(OTF2_EvtWriter_MpiSend, {}, 1U, 0U, 0U, 4U); });
    job.polls(1, "MPI_Iprobe", 1'000'000, 10, 60, 30);
    job.call(1, "MPI_Iprobe", 60, 60);
    job.call(
        1, "MPI_Recv", 60, 61, [] {}, [&] { script.put(OTF2_EvtWriter_MpiRecv, {}, 0U, 0U, 0U, 4U); });
    job.finish(70);
    CHECK(job.waits() == "late-sender: MPI_Recv 49 ms for 0");
}

TEST_CASE("the ideal network takes more steps than are sorted at once") {
    // In each turn of 10, the two ranks work for 2 and 3, one after the other.
    constexpr Ticks turns = 20'000;
    static_assert(4 * turns > replay::run_length<std::array<Ticks, 4>>);
    TimedJob job;
    const auto send = [&](Rank from, Ticks at, Ticks until) {
        job.call(from, "MPI_Send", at, until,
                 [&] { job.script.put(OTF2_EvtWriter_MpiSend, {}, 1 - from, 0U, 0U, 4U); });
    };
    const auto receive = [&](Rank to, Ticks at, Ticks until) {
        job.call(
            to, "MPI_Recv", at, until, [] {},
            [&] { job.script.put(OTF2_EvtWriter_MpiRecv, {}, 1 - to, 0U, 0U, 4U); });
    };
    for (Ticks at = 0; at < 10 * turns; at += 10) {
        send(0, at + 2, at + 2);
        receive(0, at + 2, at + 10);
        receive(1, at, at + 5);
        send(1, at + 8, at + 10);
    }
    job.call(2, "MPI_Comm_dup", 0, 10 * turns);
    CHECK(TimedJob::in_ms(job.finish(10 * turns).efficiency.split.value().ideal_run_time) == 5 * turns);
}

TEST_CASE("an origin waits for its target's post, and the target for the origin's complete") {
    using enum Synchronization;
    TimedJob job;
    // In the first epoch the start blocks, and in the second the complete.
    job.synchronize(0, "MPI_Win_start", start, 10, 51, 1);
    job.synchronize(1, "MPI_Win_post", post, 50, 50, 0);
    job.synchronize(1, "MPI_Win_wait", wait, 55, 81, 0);
    job.synchronize(0, "MPI_Win_complete", complete, 80, 81, 1);
    job.synchronize(0, "MPI_Win_start", start, 90, 90, 1);
    job.synchronize(0, "MPI_Win_complete", complete, 91, 101, 1);
    job.synchronize(1, "MPI_Win_post", post, 100, 100, 0);
    job.synchronize(1, "MPI_Win_wait", wait, 100, 102, 0);
    job.finish(110);
    CHECK(job.waits() ==
          "late-post: MPI_Win_start 40 ms for 1; late-complete: MPI_Win_wait 25 ms for 0; "
          "late-post: MPI_Win_complete 9 ms for 1");
}

TEST_CASE("a lock waits only for one that is in its way") {
    using enum Synchronization;
    const auto [held, target, wanted, lazy, expected] =
        GENERATE(table<Synchronization, Rank, Synchronization, bool, std::string>({
            {lock_exclusive, 2, lock_shared, false, "lock: MPI_Win_lock 40 ms for 0"},
            {lock_shared, 2, lock_exclusive, false, "lock: MPI_Win_lock 40 ms for 0"},
            {lock_shared, UINT32_MAX, lock_exclusive, false, "lock: MPI_Win_lock 40 ms for 0"},
            {lock_exclusive, 2, lock_exclusive, true, "lock: MPI_Win_unlock 39 ms for 0"},
            {lock_shared, 2, lock_shared, false, ""},
            {lock_exclusive, 0, lock_exclusive, false, ""},
        }));
    TimedJob job;
    job.synchronize(0, "MPI_Win_lock", held, 5, 6, target);
    job.synchronize(0, "MPI_Win_unlock", unlock, 50, 51, target);
    job.synchronize(1, "MPI_Win_lock", wanted, 10, lazy ? 10 : 52, 2);
    job.synchronize(1, "MPI_Win_unlock", unlock, lazy ? 11 : 53, 54, 2);
    job.finish(60);
    CHECK(job.waits() == expected);
}

TEST_CASE("a neighbourhood collective waits only for neighbours") {
    TimedJob job;
    job.collective(0, "MPI_Neighbor_allgather", 80, 81, {1});
    job.collective(1, "MPI_Neighbor_allgather", 30, 81, {0, 2});
    job.collective(2, "MPI_Neighbor_allgather", 10, 81, {1});
    const auto& profile = job.finish(90);
    CHECK(TimedJob::in_ms(profile.ranks[1].waiting) == 50);
    CHECK(TimedJob::in_ms(profile.ranks[2].waiting) == 20);
    CHECK(TimedJob::in_ms(profile.ranks[0].caused) == 50);
}

TEST_CASE("ranks share a core if they outnumber their cores and the job loses by it") {
    const auto [cores, works, expected] = GENERATE(table<std::array<std::string, 3>, bool, std::string>({
        {{"4", "4", "5"}, false, "Ranks 0-1 share core 4: they were switched out 200 times"},
        {{"2", "2-3", "2-3"}, false, "Ranks 0-2 share the cores 2-3: they were switched out 300 times"},
        {{"0-1,8", "0-1,8", "0-1,8"}, false, ""},
        {{"1", "2", "1-99999"}, false, ""},
        // Rank 0 had no core for 40 ms, but that can have been while it waited.
        {{"4", "4", "5"}, true, ""},
    }));
    TimedJob job;
    for (Rank rank = 0; rank < 3; ++rank) {
        job.script.describe(rank, property::cores, cores.at(rank));
        job.script.describe(rank, property::preemptions, 100U);
        job.script.describe(rank, property::preempted_ns, 40 * TimedJob::ms);
        job.collective(rank, "MPI_Allgather", works && rank == 2 ? 100 : 1, 100);
    }
    const auto& hindrances = job.finish(100).hindrances;
    REQUIRE(hindrances.size() == (expected.empty() ? 0 : 1));
    if (expected.empty()) return;
    CHECK(hindrances[0].text.substr(0, expected.size()) == expected);
    CHECK(TimedJob::in_ms(hindrances[0].gain) == 40);
}

}  // namespace
}  // namespace mpitrace::analyzer
