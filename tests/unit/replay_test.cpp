// What the replay says where the trace does not tell all, and the waits and epochs that it hands on.
#include "replay/replay.hpp"

#include <fmt/format.h>

#include <set>

#include "catch.hpp"
#include "replay/epochs.hpp"
#include "scripted_archive.hpp"
#include "thread_network.hpp"

namespace mpitrace::analyzer::scripted_replay {
namespace {

using replay::Endpoint;
using Lines = std::multiset<std::string>;

/// Tells in words what it is handed. A message is named by its length.
class Narrator : public replay::Consumer {
public:
    using Terms = bool;  ///< Whether to tell the waits alone.
    struct Result {
        Lines lines;
        void merge(Result other) { lines.merge(other.lines); }
        auto members() { return std::tie(lines); }
    };

    Narrator(const Archive& archive, Terms waits) : definitions_(archive.definitions()), waits_(waits) {}
    Result result;

    [[nodiscard]] Needs needs() const override {
        return {.activity = "", .waits = waits_, .windows = true, .arguments = true};
    }
    void message(const replay::Message& message) override {
        constexpr std::array words = {"", " likely", " miscounted"};
        say(fmt::format("{} to {}{}", message.send.bytes, name_of(message.receive.call),
                        words.at(index_of(message.certainty))));
    }
    void unpaired(const Endpoint& endpoint, replay::Unpaired why) override {
        constexpr std::array words = {"no partner", "cancelled", "unknown", "unseen", "miscounted"};
        say(fmt::format("{} alone: {}", name_of(endpoint.call), words.at(index_of(why))));
    }
    void access(const Endpoint& access, const replay::WindowMemory* /*target*/) override {
        say(fmt::format("{} under {}", access.bytes,
                        synchronization_names.at(index_of(epochs_.lock_of(access)))));
    }
    void synchronized(const Endpoint& call) override {
        epochs_.add(call);
        if (call.synchronization() == Synchronization::wait)
            say(fmt::format("{} lacks [{}]", call.rank, fmt::join(epochs_.absent_from(call), " ")));
    }
    void waited(const replay::Wait& wait) override {
        // Each record takes a tick.
        const auto hundreds = (wait.late.time - wait.from) / 100;
        if (hundreds == 0) return;
        result.lines.insert(fmt::format("{} of {} waits {}00 for {} of {}", name_of(wait.call.id), wait.rank,
                                        hundreds, name_of(wait.late.call), wait.late.rank));
    }

private:
    [[nodiscard]] std::string_view name_of(replay::CallId call) const {
        return definitions_.name_of(call.region).substr(4);
    }
    void say(std::string line) {
        if (!waits_) result.lines.insert(std::move(line));
    }

    const Definitions& definitions_;
    bool waits_;
    replay::Epochs epochs_{definitions_, *this};
};

struct Script : ScriptedArchive {
    explicit Script(bool has_arguments = false) : ScriptedArchive(3, 1, {{{0, 1, 2}}}, has_arguments) {
        for (const Rank rank : {2U, 1U, 0U}) {
            turn_to(rank);
            call("MPI_Init");
        }
    }

    void send(Rank from, Rank to, std::uint64_t bytes, std::uint32_t tag = 0) {
        turn_to(from);
        call("MPI_Send", [&] { put(OTF2_EvtWriter_MpiSend, {}, to, 0U, tag, bytes); });
    }
    void got(Rank from) { put(OTF2_EvtWriter_MpiRecv, {}, from, 0U, 0U, 0U); }
    void receive(Rank to, Rank from) {
        turn_to(to);
        call("MPI_Recv", [&] { got(from); });
    }
    void post(Rank rank, std::uint64_t request) {
        turn_to(rank);
        call("MPI_Irecv", [&] {
            put(OTF2_EvtWriter_MpiIrecvRequest, {}, request);
            created(HandleKind::request, request);
        });
    }
    void leak(Rank rank, std::uint64_t request, std::int32_t source, std::int32_t tag) {
        turn_to(rank);
        parameter(Parameter::open_handle, request,
                  {{Attribute::communicator, 0}, {Attribute::source, source}, {Attribute::receive_tag, tag}});
    }
    void access(Rank rank, Rank target, std::uint64_t bytes) {
        turn_to(rank);
        call("MPI_Put", [&] { put(OTF2_EvtWriter_RmaPut, {}, 0U, target, bytes, std::uint64_t{target}); });
    }
    void synchronize(Rank rank, Synchronization how, std::int32_t target = any_peer,
                     std::uint64_t members = 0) {
        turn_to(rank);
        call("MPI_Win_sync", [&] {
            parameter(Parameter::arguments, 1,
                      {{Attribute::operation, index_of(Operation::rma)},
                       {Attribute::window, 0},
                       {Attribute::synchronization, index_of(how)},
                       {Attribute::destination, target}});
            if (members > 0) parameter(Parameter::members, members, {{Attribute::destination, target}});
            parameter(Parameter::posted, 1);
        });
    }

    Lines told(bool waits = false) {
        const auto& archive = finish();
        auto lines = replay::analyse<Narrator>(archive, waits).lines;
        run_on_threads(3, [&] { CHECK(replay::analyse<Narrator>(archive, waits).lines == lines); });
        return lines;
    }
};

}  // namespace

TEST_CASE("a matched probe and the receive after it each wait for their own message") {
    Script script;
    script.turn_to(1);
    script.enter("MPI_Mprobe");
    script.pass_time(100);
    script.send(0, 1, 1);
    script.turn_to(1);
    script.created(HandleKind::message, 7);
    script.leave();
    script.enter("MPI_Recv");
    script.pass_time(300);
    script.send(0, 1, 2);
    script.turn_to(1);
    script.got(0);
    script.leave();
    script.call("MPI_Mrecv", [&] {
        script.got(0);
        script.released(HandleKind::message, 7);
    });
    CHECK(script.told(true) ==
          Lines{"Mprobe of 1 waits 100 for Send of 0", "Recv of 1 waits 300 for Send of 0"});
}

TEST_CASE("a call waits once for messages that different processes have paired") {
    Script script;
    script.post(1, 1);
    script.post(1, 2);
    script.enter("MPI_Waitall");
    for (const Rank sender : {2U, 0U}) {
        script.pass_time(200);
        script.send(sender, 1, 1);
    }
    script.turn_to(1);
    script.put(OTF2_EvtWriter_MpiIrecv, {}, 0U, 0U, 0U, 0U, 1U);
    script.put(OTF2_EvtWriter_MpiIrecv, {}, 2U, 0U, 0U, 0U, 2U);
    script.leave();
    CHECK(script.told(true) == Lines{"Waitall of 1 waits 400 for Send of 0"});
}

TEST_CASE("a receive that never completed takes one message if the summary says from where") {
    Script script;
    script.post(1, 1);
    script.leak(1, 1, 0, 0);
    script.send(0, 1, 1);
    script.send(0, 1, 2);
    CHECK(script.told() == Lines{"1 to Irecv", "Send alone: no partner"});
}

TEST_CASE("a wildcard that never completed casts doubt only on what it could take, and only from then on") {
    Script script;
    for (const std::uint64_t bytes : {1U, 2U, 3U}) script.send(0, 1, bytes);
    script.send(0, 1, 4, 9);
    script.receive(1, 0);
    script.post(1, 1);
    script.receive(1, 0);
    script.leak(1, 1, any_peer, 0);
    CHECK(script.told() == Lines{"1 to Recv", "2 to Recv miscounted", "Send alone: miscounted",
                                 "Send alone: no partner", "Irecv alone: unknown"});
}

TEST_CASE("past a thousand unsettled receives, no send is said to have no partner that may have one") {
    Script script;
    for (std::uint32_t tag = 0; tag < 3000; ++tag) {
        script.post(1, tag + 1);
        script.leak(1, tag + 1, any_peer, static_cast<std::int32_t>(tag));
        script.send(0, 1, 1, tag);
    }
    CHECK(script.told().count("Send alone: miscounted") == 3000);
}

TEST_CASE("gaps in a timeline make its pairs likely at best") {
    Script script;
    script.leave_gaps(1);
    for (const Rank sender : {0U, 0U, 2U}) script.send(sender, 1, sender);
    script.receive(1, 0);
    script.receive(1, 2);
    CHECK(script.told() == Lines{"0 to Recv miscounted", "Send alone: miscounted", "2 to Recv likely"});
}

TEST_CASE("a send that was cancelled and then freed may not have left") {
    const bool has_arguments = GENERATE(false, true);
    const bool cancelled = GENERATE(false, true);
    Script script(has_arguments);
    script.call("MPI_Issend", [&] { script.put(OTF2_EvtWriter_MpiIsend, {}, 1U, 0U, 0U, 1U, 5U); });
    if (cancelled) script.call("MPI_Cancel");
    script.call("MPI_Request_free", [&] {
        cancelled&& has_arguments ? script.parameter(Parameter::unknown_send, 5)
                                  : script.put(OTF2_EvtWriter_MpiIsendComplete, {}, 5U);
    });
    CHECK(script.told() == Lines{cancelled ? "Issend alone: miscounted" : "Issend alone: no partner"});
}

TEST_CASE("later additions to an archive change nothing in its replay") {
    Script script(true);
    const ScriptedArchive::Attributes unknown = {
        {Attribute{63}, 1}, {Attribute{900}, 2}, {Attribute::flags, 1U << 31U}};
    script.call("MPI_Send", [&] {
        script.parameter(Parameter{900}, 1, unknown);
        script.parameter(Parameter::arguments, 1, {{Attribute::operation, 200}, {Attribute{900}, 2}});
        script.put(OTF2_EvtWriter_ThreadFork, unknown, OTF2_PARADIGM_USER, 2U);
        script.put(OTF2_EvtWriter_MpiSend, unknown, 1U, 0U, 0U, 8U);
    });
    script.receive(1, 0);
    CHECK(script.told() == Lines{"8 to Recv"});
}

TEST_CASE("each access is under the lock that its origin holds on its target") {
    Script script(true);
    script.access(2, 0, 1);
    script.synchronize(0, Synchronization::lock_shared, 1);
    script.synchronize(0, Synchronization::lock_exclusive, 2);
    script.access(0, 1, 2);
    script.access(0, 2, 3);
    script.synchronize(0, Synchronization::unlock, 1);
    script.access(0, 1, 4);
    script.synchronize(1, Synchronization::lock_shared);
    script.access(1, 2, 5);
    CHECK(script.told() == Lines{"1 under none", "2 under lock shared", "3 under lock exclusive",
                                 "4 under none", "5 under lock shared"});
}

TEST_CASE("each post is paired with one start of each of its origins") {
    Script script(true);
    for (const Rank origin : {0U, 0U, 1U}) {
        script.synchronize(origin, Synchronization::start, 2, 1);
        script.synchronize(origin, Synchronization::complete);
    }
    for (int epoch = 0; epoch < 3; ++epoch) {
        script.synchronize(2, Synchronization::post, 0, 2);
        script.synchronize(2, Synchronization::wait);
    }
    CHECK(script.told() == Lines{"2 lacks []", "2 lacks [1]", "2 lacks [0 1]"});
}

TEST_CASE("a cycle is told only if no wildcard in it could have matched another message") {
    struct Witness : replay::Consumer {
        [[nodiscard]] Needs needs() const override {
            return {.activity = "", .windows = true, .arguments = true, .order = true};
        }
        void stalled(std::span<const replay::CycleStep> cycle) override {
            for (const auto& step : cycle) ranks.push_back(step.endpoint->rank);
        }
        void message(const replay::Message& /*message*/) override { ++messages; }
        std::vector<Rank> ranks;
        int messages = 0;
    } witness;
    const std::int32_t source = GENERATE(2, any_peer);
    Script script(true);
    script.send(0, 1, 1);
    script.send(0, 2, 1);
    script.receive(2, 0);
    script.send(2, 1, 1);
    script.turn_to(1);
    script.call("MPI_Recv", [&] {
        script.parameter(Parameter::arguments, 1,
                         {{Attribute::operation, index_of(Operation::receive)},
                          {Attribute::communicator, 0},
                          {Attribute::source, source}});
        script.parameter(Parameter::posted, 1);
        script.got(2);
    });
    script.receive(1, 0);
    replay::run(script.finish(), witness);
    CHECK(witness.ranks == (source == any_peer ? std::vector<Rank>{} : std::vector<Rank>{0, 1, 2}));
    CHECK(witness.messages == 3);
}

TEST_CASE("a send to a rank without endpoints is handed on at once, and not held to the end") {
    struct Witness : replay::Consumer {
        void unpaired(const Endpoint& /*send*/, replay::Unpaired /*why*/) override { order += 'u'; }
        void message(const replay::Message& /*message*/) override { order += 'm'; }
        std::string order;
    } witness;
    Script script;
    script.send(0, 2, 1);
    script.send(0, 1, 1);
    script.receive(1, 0);
    replay::run(script.finish(), witness);
    CHECK(witness.order == "um");
}

TEST_CASE("an error of one process reaches the leader, and all go on to the next task") {
    Script script;
    const auto& archive = script.finish();
    const auto file = archive.file_of(archive.definitions().ranks[2].threads[0], ".evt");
    run_on_threads(3, [&] {
        std::filesystem::rename(file, file.string() + ".away");
        CHECK_THROWS_AS(replay::analyse<Narrator>(archive, false), trace::Error);
        std::filesystem::rename(file.string() + ".away", file);
        CHECK(replay::analyse<Narrator>(archive, false).lines.empty());
    });
}

}  // namespace mpitrace::analyzer::scripted_replay
