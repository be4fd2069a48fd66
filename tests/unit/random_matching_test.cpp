// Random programs run on a plain model of MPI: a list of posted receives and one of arrived messages for each
// rank. Each message is as long as its serial number, which the replay does not look at, so a wrong pair
// shows.
#include <list>
#include <random>
#include <set>

#include "catch.hpp"
#include "replay/replay.hpp"
#include "scripted_archive.hpp"
#include "thread_network.hpp"

namespace mpitrace::analyzer::random_matching {
namespace {

using std::uint32_t;
using std::uint64_t;
using Attributes = ScriptedArchive::Attributes;

constexpr Rank ranks = 4;
const std::vector<ScriptedArchive::Sides> comms = {{{0, 1, 2, 3}}, {{3, 1, 0, 2}}, {{2, 0}, {1, 3}}};

/// What became of the messages and collectives, by their serial numbers.
struct Fates {
    std::multiset<std::pair<uint64_t, uint64_t>> pairs;
    std::multiset<std::pair<uint64_t, replay::Unpaired>> lone_sends;
    std::multiset<std::vector<std::pair<Rank, uint64_t>>> collectives;
    std::vector<std::string> faults;

    void merge(Fates other) {
        pairs.merge(other.pairs);
        lone_sends.merge(other.lone_sends);
        collectives.merge(other.collectives);
        faults.insert(faults.end(), other.faults.begin(), other.faults.end());
    }
    auto members() { return std::tie(pairs, lone_sends, collectives, faults); }
};

class Model {
public:
    Model(unsigned seed, uint32_t threads, bool has_arguments)
        : out(ranks, threads, comms, has_arguments),
          random_(seed),
          threads_(threads),
          has_arguments_(has_arguments) {}

    ScriptedArchive out;
    Fates expected;

    void run(int steps) {
        for (rank_ = 0; rank_ < ranks; ++rank_) {
            out.turn_to(rank_);
            make_lasting_requests();
        }
        // Only a start tells the channel of a partitioned request.
        for (const uint64_t id : {4U, 3U, 5U, 6U}) {
            for (rank_ = 0; rank_ < ranks; ++rank_) {
                out.turn_to(rank_);
                start_lasting_request(id);
            }
        }
        while (steps-- > 0) step();
        for (rank_ = 0; rank_ < ranks; ++rank_) wind_up();
    }

private:
    struct Envelope {
        uint32_t comm = 0;
        std::int32_t peer = 0;
        std::int32_t tag = 0;
        uint64_t serial = 0;
    };
    struct Receive {
        Envelope wanted;
        std::optional<Envelope> taken{};
    };
    struct Request {
        std::optional<std::pair<Rank, uint64_t>> send{};
        std::shared_ptr<Receive> receive{};
        std::optional<Envelope> collective{};
        bool lasts = false;
    };
    struct Process {
        std::list<std::shared_ptr<Receive>> posted;
        std::list<Envelope> arrived;
        std::map<uint64_t, Request> active;
        std::map<uint64_t, Envelope> probed;
        std::map<uint32_t, std::shared_ptr<Receive>> blocked;  ///< By thread.
        std::map<uint32_t, uint64_t> collectives;              ///< By communicator.
        std::map<uint64_t, uint64_t> starts;                   ///< By partitioned request.
    };
    // Each rank has these: two partitioned sends to the next rank and two receives from the one before.
    static constexpr uint64_t persistent_send = 1;
    static constexpr uint64_t persistent_receive = 2;
    static constexpr uint64_t first_partitioned = 3;

    uint32_t below(std::size_t count) { return static_cast<uint32_t>(random_() % count); }
    Process& own() { return processes_[rank_]; }
    static const std::vector<uint64_t>& side_of(uint32_t comm, Rank rank, bool remote) {
        const auto& first = comms[comm].front();
        return (std::count(first.begin(), first.end(), rank) == 0) == remote ? first : comms[comm].back();
    }
    Envelope any_envelope(bool wildcards) {
        const auto comm = below(comms.size());
        Envelope envelope{comm, static_cast<std::int32_t>(below(side_of(comm, rank_, true).size())),
                          static_cast<std::int32_t>(below(2))};
        if (wildcards && below(3) == 0) envelope.peer = any_peer;
        if (wildcards && below(3) == 0) envelope.tag = any_tag;
        return envelope;
    }
    static bool fits(const Envelope& wanted, const Envelope& message) {
        return wanted.comm == message.comm && (wanted.peer == any_peer || wanted.peer == message.peer) &&
               (wanted.tag == any_tag || wanted.tag == message.tag);
    }
    [[nodiscard]] std::int32_t neighbour(Rank step) const {
        return static_cast<std::int32_t>((rank_ + step) % ranks);
    }

    Attributes define(Operation operation, const Envelope& envelope) {
        if (!has_arguments_) return {};
        const uint64_t id = 1 + below(3);
        out.parameter(Parameter::arguments, id,
                      {{Attribute::operation, index_of(operation)},
                       {Attribute::communicator, envelope.comm},
                       {Attribute::source, envelope.peer},
                       {Attribute::receive_tag, envelope.tag},
                       {Attribute::bytes, envelope.serial}});
        out.parameter(Parameter::send_blocks, envelope.serial, {{Attribute::bytes, rank_}});
        return {{Attribute::arguments, id}};
    }

    void put_send(const Envelope& to, std::optional<uint64_t> request) {
        const auto peer = static_cast<uint32_t>(to.peer);
        const auto tag = static_cast<uint32_t>(to.tag);
        const auto arguments = define(Operation::send, to);
        request ? out.put(OTF2_EvtWriter_MpiIsend, arguments, peer, to.comm, tag, to.serial, *request)
                : out.put(OTF2_EvtWriter_MpiSend, arguments, peer, to.comm, tag, to.serial);
    }
    void put_receive(const Envelope& from, std::optional<uint64_t> request) {
        const auto peer = static_cast<uint32_t>(from.peer);
        const auto tag = static_cast<uint32_t>(from.tag);
        request ? out.put(OTF2_EvtWriter_MpiIrecv, {}, peer, from.comm, tag, from.serial, *request)
                : out.put(OTF2_EvtWriter_MpiRecv, {}, peer, from.comm, tag, from.serial);
        expected.pairs.emplace(from.serial, from.serial);
    }

    void send(Envelope to, std::optional<uint64_t> request) {
        to.serial = ++serials_;
        put_send(to, request);
        const auto receiver =
            static_cast<Rank>(side_of(to.comm, rank_, true).at(static_cast<std::size_t>(to.peer)));
        if (request) own().active[*request].send = {receiver, to.serial};
        const auto& local = side_of(to.comm, rank_, false);
        to.peer = static_cast<std::int32_t>(std::find(local.begin(), local.end(), rank_) - local.begin());
        auto& posted = processes_[receiver].posted;
        const auto first =
            std::find_if(posted.begin(), posted.end(), [&](const auto& r) { return fits(r->wanted, to); });
        if (first == posted.end()) return processes_[receiver].arrived.push_back(to);
        (*first)->taken = to;
        posted.erase(first);
    }

    std::optional<Envelope> take_arrived(const Envelope& wanted) {
        auto& arrived = own().arrived;
        const auto first =
            std::find_if(arrived.begin(), arrived.end(), [&](const auto& m) { return fits(wanted, m); });
        if (first == arrived.end()) return std::nullopt;
        const auto message = *first;
        arrived.erase(first);
        return message;
    }
    std::shared_ptr<Receive> post(const Envelope& wanted) {
        auto receive = std::make_shared<Receive>(Receive{wanted, take_arrived(wanted)});
        if (!receive->taken) own().posted.push_back(receive);
        return receive;
    }
    void post_request(const Envelope& wanted, uint64_t request, uint64_t half = 0) {
        out.put(OTF2_EvtWriter_MpiIrecvRequest, define(Operation::receive, wanted), request | half);
        own().active[request].receive = post(wanted);
    }
    void make_request(const char* function, const std::function<void(uint64_t)>& start) {
        out.call(function, [&, id = ++handles_] {
            start(id);
            out.created(HandleKind::request, id);
        });
    }

    void make_lasting_requests() {
        for (const auto* maker : {"Send", "Recv", "Psend", "Psend", "Precv", "Precv"}) {
            handles_ %= 6;
            make_request((std::string("MPI_") + maker + "_init").c_str(), [](uint64_t) {});
        }
    }

    void start_lasting_request(uint64_t id) {
        if (own().active.contains(id)) return;
        // The nth start of a partitioned request meets the nth start of the one that was made in the same
        // turn.
        const auto serial = [&](std::int32_t sender) {
            return (1'000'000 * static_cast<uint64_t>(sender + 1)) +
                   100'000 * ((id - first_partitioned) % 2) + own().starts[id];
        };
        const bool sends = id < first_partitioned + 2;
        if (id >= first_partitioned && !sends &&
            own().starts[id] == processes_[(rank_ + 3) % ranks].starts[id - 2])
            return;
        out.call("MPI_Start", [&] {
            if (id == persistent_send) return send({0, neighbour(1), 0}, id);
            if (id == persistent_receive) return post_request({0, any_peer, 0}, id);
            ++own().starts[id];
            if (sends) {
                put_send({0, neighbour(1), 0, serial(neighbour(0))}, id);
                own().active[id].send = {rank_, 0};
                partitioned_.insert(serial(neighbour(0)));
                return;
            }
            out.put(OTF2_EvtWriter_MpiIrecvRequest, {}, id);
            own().active[id].receive =
                std::make_shared<Receive>(Receive{{}, {{0, neighbour(3), 0, serial(neighbour(3))}}});
            partitioned_.erase(serial(neighbour(3)));
        });
        own().active[id].lasts = true;
    }

    void probe() {
        const auto message = take_arrived(any_envelope(true));
        if (!message) return;
        out.call(below(2) == 0 ? "MPI_Mprobe" : "MPI_Improbe",
                 [&] { out.created(HandleKind::message, ++handles_); });
        own().probed[handles_] = *message;
    }

    void receive_probed() {
        const auto [handle, message] = *own().probed.rbegin();
        own().probed.erase(handle);
        if (below(2) == 0) {
            return make_request("MPI_Imrecv", [&, handle = handle, message = message](uint64_t id) {
                out.put(OTF2_EvtWriter_MpiIrecvRequest, {}, id);
                own().active[id].receive = std::make_shared<Receive>(Receive{{}, message});
                out.released(HandleKind::message, handle);
            });
        }
        out.enter("MPI_Mrecv");
        if (const auto arguments = define(Operation::receive, message); !arguments.empty())
            out.parameter(Parameter::posted, arguments[0].second, {{Attribute::message, handle}});
        put_receive(message, {});
        out.released(HandleKind::message, handle);
        out.leave();
    }

    void start_collective(uint32_t comm) {
        const auto ordinal = ++own().collectives[comm];
        const Envelope envelope{comm, 0, 0, 1000 * ordinal + comm};
        const auto numbered = has_arguments_ ? Attributes{{Attribute::ordinal, ordinal}} : Attributes();
        if (ordinal % 3 != 0) {
            return make_request("MPI_Iallreduce", [&](uint64_t id) {
                out.put(OTF2_EvtWriter_NonBlockingCollectiveRequest, numbered, id);
                own().active[id].collective = envelope;
            });
        }
        out.call("MPI_Allreduce", [&] {
            out.put(OTF2_EvtWriter_MpiCollectiveBegin, numbered);
            out.put(OTF2_EvtWriter_MpiCollectiveEnd, {}, OTF2_COLLECTIVE_OP_ALLREDUCE, comm,
                    OTF2_UNDEFINED_UINT32, 0U, envelope.serial);
        });
    }

    /// Cancels what has not been matched, if it may.
    void complete(uint64_t id, bool may_cancel) {
        const auto request = own().active.at(id);
        const auto receive_id = request.send ? id | receive_half : id;
        const bool unmatched = request.receive && !request.receive->taken;
        if (unmatched && !may_cancel) return;
        out.enter("MPI_Wait");
        if (request.send) {
            const auto [receiver, serial] = *request.send;
            const auto is_it = [serial = serial](const Envelope& message) {
                return message.serial == serial;
            };
            const bool cancelled = may_cancel && processes_[receiver].arrived.remove_if(is_it) > 0;
            out.put(cancelled ? OTF2_EvtWriter_MpiRequestCancelled : OTF2_EvtWriter_MpiIsendComplete, {}, id);
            if (cancelled) expected.lone_sends.emplace(serial, replay::Unpaired::cancelled);
        }
        if (unmatched) {
            own().posted.remove(request.receive);
            out.put(OTF2_EvtWriter_MpiRequestCancelled, {}, receive_id);
        } else if (request.receive) {
            put_receive(*request.receive->taken, receive_id);
        }
        if (request.collective) {
            out.put(OTF2_EvtWriter_NonBlockingCollectiveComplete, {}, OTF2_COLLECTIVE_OP_ALLREDUCE,
                    request.collective->comm, OTF2_UNDEFINED_UINT32, 0U, request.collective->serial, id);
        }
        if (!request.lasts) out.released(HandleKind::request, id);
        out.leave();
        own().active.erase(id);
    }

    /// Returns whether the thread is free.
    bool turn_to(uint32_t thread) {
        out.turn_to(rank_, thread);
        const auto blocked = own().blocked.find(thread);
        if (blocked == own().blocked.end()) return true;
        if (!blocked->second->taken) return false;
        put_receive(*blocked->second->taken, {});
        out.leave();
        own().blocked.erase(blocked);
        return true;
    }

    void step() {
        rank_ = below(ranks);
        const auto thread = below(threads_);
        if (!turn_to(thread)) return;
        switch (below(16)) {
            case 0:
            case 1:
            case 2: return out.call("MPI_Send", [&] { send(any_envelope(false), {}); });
            case 3:
            case 4: return make_request("MPI_Isend", [&](uint64_t id) { send(any_envelope(false), id); });
            case 5:
            case 6:
                return make_request("MPI_Irecv", [&](uint64_t id) { post_request(any_envelope(true), id); });
            case 7:
                return make_request("MPI_Isendrecv", [&](uint64_t id) {
                    send(any_envelope(false), id);
                    post_request(any_envelope(true), id, receive_half);
                });
            case 8:
                // One rank never blocks, so that the others are woken.
                if (rank_ == 0) return;
                out.enter("MPI_Recv");
                return void(own().blocked[thread] = post({0, any_peer, below(2) == 0 ? any_tag : 0}));
            case 9: return start_lasting_request(1 + below(6));
            case 10: return own().probed.empty() || below(2) == 0 ? probe() : receive_probed();
            case 11: return start_collective(below(comms.size()));
            default:
                if (own().active.empty()) return;
                complete(std::next(own().active.begin(), below(own().active.size()))->first, below(6) == 0);
        }
    }

    void wind_up() {
        for (uint32_t thread = 0; thread < threads_; ++thread) {
            while (!turn_to(thread)) {
                const auto blocked = std::exchange(rank_, 0);
                turn_to(0);
                out.call("MPI_Send", [&] { send({0, static_cast<std::int32_t>(blocked), 0}, {}); });
                rank_ = blocked;
            }
        }
        while (!own().probed.empty()) receive_probed();
        while (!own().active.empty()) complete(own().active.begin()->first, true);
        if (rank_ + 1 == ranks) note_what_is_left();
    }

    void note_what_is_left() {
        for (const auto serial : partitioned_)
            expected.lone_sends.emplace(serial, replay::Unpaired::no_partner);
        for (const auto& process : processes_) {
            for (const auto& message : process.arrived)
                expected.lone_sends.emplace(message.serial, replay::Unpaired::no_partner);
        }
        for (uint32_t comm = 0; comm < comms.size(); ++comm) {
            for (uint64_t ordinal = 1;; ++ordinal) {
                std::vector<std::pair<Rank, uint64_t>> members;
                for (const auto& side : comms[comm]) {
                    for (const auto rank : side) {
                        if (processes_[rank].collectives[comm] >= ordinal)
                            members.emplace_back(rank, 1000 * ordinal + comm);
                    }
                }
                if (members.empty()) break;
                expected.collectives.insert(members);
            }
        }
    }

    std::mt19937 random_;
    uint32_t threads_;
    bool has_arguments_;
    Rank rank_ = 0;
    uint64_t serials_ = 0;
    uint64_t handles_ = 0;
    std::array<Process, ranks> processes_;
    std::set<uint64_t> partitioned_;  ///< Sent and not received.
};

class Witness : public replay::Consumer {
public:
    using Terms = bool;  ///< Whether sends have arguments.

    Witness(const Archive& archive, Terms has_arguments)
        : has_threads_(archive.definitions().ranks[0].threads.size() > 1), has_arguments_(has_arguments) {}
    Fates result;

    [[nodiscard]] Needs needs() const override { return {.activity = "", .arguments = true}; }
    void message(const replay::Message& message) override {
        const auto& [send, receive, certainty] = message;
        result.pairs.emplace(send.bytes, receive.bytes);
        if (certainty != replay::Certainty::certain && !has_threads_)
            result.faults.emplace_back("a needless doubt");
        const auto arguments = arguments_of(send);
        const bool right = arguments && arguments->attributes.number(Attribute::bytes) == send.bytes &&
                           arguments->runs.size() == 1 && arguments->runs[0].length == send.bytes &&
                           arguments->runs[0].attributes.number(Attribute::bytes) == send.rank;
        if (has_arguments_ ? !right : arguments != nullptr) result.faults.emplace_back("wrong arguments");
    }
    void unpaired(const replay::Endpoint& endpoint, replay::Unpaired why) override {
        if (endpoint.kind == replay::Endpoint::Kind::send) {
            result.lone_sends.emplace(endpoint.bytes, why);
        } else if (why != replay::Unpaired::cancelled) {
            result.faults.emplace_back("a receive or collective is alone");
        }
    }
    void collective(const replay::Collective& collective) override {
        std::vector<std::pair<Rank, uint64_t>> members;
        for (const auto* member : collective.members) members.emplace_back(member->rank, member->bytes);
        result.collectives.insert(members);
    }

private:
    bool has_threads_;
    bool has_arguments_;
};

void expect_the_same(const Fates& found, const Fates& expected) {
    CAPTURE(found.faults);
    CHECK(found.faults.empty());
    CHECK((found.pairs == expected.pairs));
    CHECK((found.lone_sends == expected.lone_sends));
    CHECK((found.collectives == expected.collectives));
}

}  // namespace

TEST_CASE("the replay pairs and joins as MPI has, on one process and on several") {
    for (unsigned seed = 0; seed < 36; ++seed) {
        CAPTURE(seed);
        const bool has_arguments = seed % 2 == 1;
        Model model(seed, 1 + seed % 3, has_arguments);
        // The long ones outlast the replay's buffers.
        model.run(seed < 2 ? 60'000 : 1000);
        const auto& archive = model.out.finish();
        REQUIRE(model.expected.pairs.size() > 20);
        expect_the_same(replay::analyse<Witness>(archive, has_arguments), model.expected);
        run_on_threads(2 + seed % 4, [&] {
            expect_the_same(replay::analyse<Witness>(archive, has_arguments), model.expected);
        });
    }
}

}  // namespace mpitrace::analyzer::random_matching
