#include "profile/rank_events.hpp"

#include <cmath>
#include <utility>

#include "profile/channels.hpp"

namespace mpitrace::analyzer {
namespace {

using Role = CallPlace::Role;
using Kind = Endpoint::Kind;
using std::uint64_t;

constexpr uint64_t no_endpoint = UINT64_MAX;

struct OpenCall {
    PlaceTally* row = nullptr;
    Ticks entered = 0;
    Ticks mpi_before = 0;
    Ticks nested = 0;  ///< In callbacks and other MPI calls.
    uint64_t calls = 1;
    std::size_t first_completion = 0;
    bool recursive = false;
    bool in_mpi = false;

    [[nodiscard]] const CallPlace& place() const { return *row->place; }
};

/// Something that an open call has completed. Its figures are known once that call returns.
struct Completion {
    uint64_t endpoint = no_endpoint;
    RequestTally* request = nullptr;
};

/// A probe that blocked. The wait for the message was there, and not in the receive that follows.
struct Probe {
    const CallPlace* place = nullptr;
    Ticks from = 0;
    Ticks to = 0;
};

struct Thread {
    std::vector<OpenCall> calls;
    std::vector<Completion> completions;
    trace::FlatMap<std::uint32_t> open_regions;
    Ticks now = 0;
    Ticks mpi = 0;  ///< A clock that runs only inside MPI.
    Probe probe;
};

struct Request {
    PlaceTally* maker = nullptr;
    PlaceTally* starter = nullptr;
    const Thread* thread = nullptr;
    Ticks started = 0;
    Ticks mpi_before = 0;
    uint64_t endpoint = no_endpoint;
    bool active = false;
    bool has_handle = false;  ///< Its release will be seen, as it is not in another tool's archive.
    bool probed = false;
};

uint64_t key_of(uint64_t id) { return trace::mix(0, id); }
uint64_t length_of(const Message& message) { return message.bytes == unknown_length ? 0 : message.bytes; }

class RankFolder final : public EventVisitor {
public:
    RankFolder(const Profiling& profiling, Rank rank)
        : profiling_(profiling),
          definitions_(profiling.archive.definitions()),
          window_(profiling.window),
          rank_(rank),
          endpoints_(profiling.spool) {
        const auto& threads = definitions_.ranks[rank].threads;
        thread_ = main_ = &threads_[threads.empty() ? 0 : threads.front().id];
    }

    void thread(uint64_t location) override { thread_ = &threads_[location]; }

    void enter(const Event& event, RegionId region) override {
        auto*& row = rows_[trace::mix(0, index_of(region) << 32U | index_of(event.context()))];
        if (row == nullptr) row = &row_of(profiling_.places.at(region, event.context()));
        const auto& place = *row->place;
        auto& thread = *thread_;
        advance(event.time);
        if (!part_.has_events) begin_run(event.time);
        const bool inherits =
            place.family == Family::region && !thread.calls.empty() && thread.calls.back().in_mpi;
        const bool recursive =
            place.family == Family::region && thread.open_regions[key_of(place.number)]++ > 0;
        thread.calls.push_back({row, event.time, thread.mpi, 0, event.get<uint64_t>(Attribute::calls, 1),
                                thread.completions.size(), recursive, place.is_mpi() || inherits});
        if (!place.is_mpi()) return;
        if (thread_ != main_) {
            part_.other_threads_call_mpi = true;
        } else if (!finalized_) {
            finalized_ = place.role == Role::ends_mpi;
            end_.reset();
            if (finalized_ || place.role == Role::ends_session) end_ = {thread.now, thread.mpi};
        }
    }

    void leave(const Event& event, RegionId /*region*/) override { leave_at(event.time); }

    void send(const Event& event, const Message& message) override {
        auto* call = current();
        if (call == nullptr) return;
        const auto to = rank_of(message);
        if (window_.has(event.time)) {
            call->row->tally.sent += length_of(message);
            if (to && (profiling_.in_scope[rank_] || profiling_.in_scope[*to]))
                part_.traffic.add(*to, length_of(message));
        }
        auto* request = message.request ? &start(*message.request, *call) : nullptr;
        if (!to) return;
        const auto& maker = request != nullptr ? *request->maker->place : call->place();
        auto endpoint = started_by(*call);
        endpoint.kind = Kind::send;
        endpoint.partner = *to;
        endpoint.channel = message_channel(rank_, *to, message, maker);
        endpoint.flags = maker.role == Role::buffers ? 0 : Endpoint::takes;
        const auto index = endpoints_.add(endpoint);
        if (request != nullptr) {
            request->endpoint = index;
        } else {
            thread_->completions.push_back({index, nullptr});
        }
    }

    void send_completed(const Event& event, uint64_t id) override { complete(id, event.time); }

    void receive_posted(const Event& /*event*/, uint64_t id) override {
        if (const auto* call = current()) {
            auto& request = start(id, *call);
            request.probed = thread_->probe.place != nullptr;
            request.endpoint = add_receive(*call);
        }
    }

    void receive(const Event& event, const Message& message) override {
        const auto* call = current();
        const auto* request = message.request ? active(*message.request) : nullptr;
        if (call == nullptr) return;
        if (window_.has(event.time))
            (request != nullptr ? request->starter : call->row)->tally.received += length_of(message);
        auto index = request != nullptr ? request->endpoint : no_endpoint;
        if (index == no_endpoint) {
            const bool probed = thread_->probe.place != nullptr;
            index = add_receive(*call);
            if (!probed) thread_->completions.push_back({index, nullptr});
        }
        resolve_receive(index, message, *(request != nullptr ? request->maker : call->row)->place);
        if (request != nullptr) complete(*message.request, event.time);
    }

    void cancelled(const Event& event, uint64_t id) override {
        auto* request = active(id);
        if (request != nullptr && request->endpoint != no_endpoint) {
            endpoints_.update(std::exchange(request->endpoint, no_endpoint), [&](Endpoint& endpoint) {
                if (endpoint.kind == Kind::none) --part_.unresolved;
                endpoint.kind = Kind::none;
            });
        }
        complete(id, event.time);
    }

    void collective_begun(const Event& /*event*/, std::optional<uint64_t> id) override {
        const auto* call = current();
        if (call == nullptr || !id) return;
        start(*id, *call).endpoint = endpoints_.add(started_by(*call));
        ++part_.unresolved;
    }

    void collective_ended(const Event& event, const Collective& collective) override {
        const auto* call = current();
        const auto* request = collective.request ? active(*collective.request) : nullptr;
        if (call == nullptr) return;
        if (window_.has(event.time)) {
            auto& tally = (request != nullptr ? request->starter : call->row)->tally;
            tally.sent += collective.sent;
            tally.received += collective.received;
        }
        if (!collective.request) {
            auto endpoint = started_by(*call);
            join_collective(endpoint, definitions_, rank_, collective, call->place());
            if (endpoint.kind != Kind::none)
                thread_->completions.push_back({endpoints_.add(endpoint), nullptr});
        } else if (request != nullptr && request->endpoint != no_endpoint) {
            endpoints_.update(request->endpoint, [&](Endpoint& endpoint) {
                join_collective(endpoint, definitions_, rank_, collective, *request->maker->place);
            });
            --part_.unresolved;
            complete(*collective.request, event.time);
        }
    }

    void data_moved(const Event& event, uint64_t bytes) override {
        if (current() != nullptr && window_.has(event.time)) current()->row->tally.moved += bytes;
    }

    void created(const Event& /*event*/, HandleKind kind, uint64_t id) override {
        const auto* call = current();
        if (call == nullptr) return;
        if (kind == HandleKind::message) {
            // It is matched here, ahead of any receive that is posted before MPI_Mrecv.
            probed_messages_[key_of(id)] = endpoints_.add(started_by(*call));
        }
        if (kind != HandleKind::request) return;
        auto& request = requests_[key_of(id)];
        request.maker = call->row;
        request.has_handle = true;
        if (!request.active && !call->place().is_persistent()) start(id, *call);
    }

    void released(const Event& event, HandleKind kind, uint64_t id) override {
        if (kind == HandleKind::message) return move_to_probe(id);
        auto* request = kind == HandleKind::request ? requests_.find(key_of(id)) : nullptr;
        if (request == nullptr) return;
        if (window_.has(event.time)) request->maker->tally.requests.polls += event.number(Attribute::polls);
        if (request->active) account(*request, id, event.time);
        requests_.erase(key_of(id));
    }

    /// A receive that was never completed may still have taken a message, and the summary says from where.
    void parameter(const Event& event, Parameter parameter, uint64_t id) override {
        if (parameter != Parameter::open_handle) return;
        const auto both = event.get(Attribute::operation, Operation::none) == Operation::sendrecv;
        const auto* request = active(both ? id | receive_half : id);
        const auto source = event.get<std::int32_t>(Attribute::source, any_peer);
        const auto tag = event.get<std::int32_t>(Attribute::receive_tag, any_tag);
        if (request == nullptr || request->endpoint == no_endpoint || source < 0 || tag < 0) return;
        const Message message{static_cast<std::uint32_t>(source),
                              event.get(Attribute::communicator, CommId::none),
                              static_cast<std::uint32_t>(tag), 0, std::nullopt};
        resolve_receive(request->endpoint, message, *request->maker->place);
    }

    RankTally finish() && {
        for (auto& entry : threads_) {
            thread_ = &entry.second;
            while (!thread_->calls.empty()) leave_at(thread_->now);
        }
        const auto end = end_.value_or(Moment{main_->now, main_->mpi});
        part_.run = end.time - std::min(begin_.time, end.time);
        part_.mpi = std::min(end.mpi - std::min(begin_.mpi, end.mpi), part_.run);
        part_.endpoints = std::move(endpoints_).finish();
        return std::move(part_);
    }

private:
    /// Of the main thread, within the window.
    struct Moment {
        Ticks time = 0;
        Ticks mpi = 0;
    };

    OpenCall* current() { return thread_->calls.empty() ? nullptr : &thread_->calls.back(); }

    PlaceTally& row_of(const CallPlace& place) {
        auto*& row = rows_by_place_[key_of(place.number)];
        if (row == nullptr) row = &part_.tallies.emplace_back(PlaceTally{&place, {}});
        return *row;
    }

    std::optional<Rank> rank_of(const Message& message) {
        if (message.comm != last_named_.comm || message.peer != last_named_.peer) {
            last_named_ = message;
            last_rank_ = definitions_.rank_of(message.comm, rank_, message.peer);
        }
        return last_rank_;
    }

    void begin_run(Ticks time) {
        part_.has_events = true;
        begin_ = {window_.clip(time), main_->mpi};
    }

    void advance(Ticks time) {
        auto& thread = *thread_;
        const auto now = std::max(window_.clip(time), thread.now);
        if (!thread.calls.empty() && thread.calls.back().in_mpi) thread.mpi += now - thread.now;
        thread.now = now;
    }

    void leave_at(Ticks time) {
        auto& thread = *thread_;
        if (thread.calls.empty()) return;
        advance(time);
        const auto& call = thread.calls.back();
        const auto& place = call.place();
        const auto length = thread.now - std::min(window_.clip(call.entered), thread.now);
        if (length > 0 || window_.has(call.entered)) count(call, length, time - call.entered);
        if (call.first_completion < thread.completions.size()) settle(call, time, length);
        if (place.family == Family::region) --thread.open_regions[key_of(place.number)];
        if (place.role == Role::probes) thread.probe = {&place, call.entered, time};
        if (place.role == Role::starts_mpi && thread_ == main_ && !std::exchange(started_, true))
            begin_run(time);
        const auto nested = place.family == Family::region ? call.nested : length;
        thread.calls.pop_back();
        if (!thread.calls.empty()) thread.calls.back().nested += nested;
    }

    void count(const OpenCall& call, Ticks length, Ticks unclipped) {
        auto& tally = call.row->tally;
        const bool mpi = call.place().is_mpi();
        const auto own = mpi ? length - std::min(call.nested, length) : length;
        auto calls = std::max<uint64_t>(call.calls, 1);
        if (calls > 1 && length < unclipped) {
            const auto part = static_cast<double>(length) / static_cast<double>(unclipped);
            calls = static_cast<uint64_t>(std::ceil(part * static_cast<double>(calls)));
        }
        tally.calls += calls;
        tally.durations.add(calls > 1 ? own / calls : own, calls);
        if (call.recursive) return;
        tally.total += own;
        if (!mpi) tally.in_mpi += thread_->mpi - call.mpi_before;
    }

    /// Tells the requests and endpoints that `call` completed how long it blocked.
    void settle(const OpenCall& call, Ticks left, Ticks length) {
        auto& completions = thread_->completions;
        const auto own = std::span(completions).subspan(call.first_completion);
        const bool waits = call.place().role == Role::waits;
        uint64_t requests = 0;
        uint64_t endpoints = 0;
        for (const auto& completion : own) {
            requests += completion.request != nullptr ? 1 : 0;
            endpoints += completion.endpoint != no_endpoint ? 1 : 0;
        }
        const auto share = waits && requests > 0 ? length / requests : 0;
        auto rest = waits ? length - share * requests : 0;
        for (const auto& completion : own) {
            if (completion.request != nullptr) completion.request->blocked += share + std::exchange(rest, 0);
            if (completion.endpoint == no_endpoint) continue;
            endpoints_.update(completion.endpoint, [&](Endpoint& endpoint) {
                block(endpoint, {&call.place(), call.entered, left});
                endpoint.siblings = (endpoints - 1) & 0xffffffU;
            });
        }
        completions.resize(call.first_completion);
    }

    static Endpoint started_by(const OpenCall& call) {
        Endpoint endpoint;
        endpoint.start = call.entered;
        endpoint.place = call.place().number;
        return endpoint;
    }

    static void block(Endpoint& endpoint, const Probe& call) {
        endpoint.blocked_from = call.from;
        endpoint.blocked_to = call.to;
        endpoint.blocked_place = call.place->number;
    }

    uint64_t add_receive(const OpenCall& call) {
        auto endpoint = started_by(call);
        if (thread_->probe.place != nullptr) {
            block(endpoint, std::exchange(thread_->probe, {}));
        } else {
            endpoint.flags = Endpoint::synchronises;
        }
        ++part_.unresolved;
        return last_receive_ = endpoints_.add(endpoint);
    }

    void resolve_receive(uint64_t index, const Message& message, const CallPlace& maker) {
        const auto from = rank_of(message);
        if (!from) return;
        --part_.unresolved;
        endpoints_.update(index, [&](Endpoint& endpoint) {
            endpoint.kind = Kind::receive;
            endpoint.flags |= Endpoint::takes;
            endpoint.partner = *from;
            endpoint.channel = message_channel(*from, rank_, message, maker);
        });
    }

    /// Gives the receive that the current call has just begun the position of the probe that matched it.
    void move_to_probe(uint64_t message) {
        const auto* found = probed_messages_.find(key_of(message));
        if (found == nullptr) return;
        const auto position = *found;
        probed_messages_.erase(key_of(message));
        if (current() == nullptr || last_receive_ == no_endpoint) return;
        std::optional<Endpoint> moved;
        endpoints_.update(last_receive_, [&](Endpoint& endpoint) {
            if (endpoint.start == current()->entered) moved = std::exchange(endpoint, Endpoint());
        });
        if (!moved) return;
        endpoints_.update(position, [&](Endpoint& endpoint) { endpoint = *moved; });
        auto& completions = thread_->completions;
        if (!completions.empty() && completions.back().endpoint == last_receive_)
            completions.back().endpoint = position;
        auto* request = active(last_started_);
        if (request != nullptr && request->endpoint == last_receive_) request->endpoint = position;
    }

    Request* active(uint64_t id) {
        auto* request = requests_.find(key_of(id));
        return request != nullptr && request->active ? request : nullptr;
    }

    Request& start(uint64_t id, const OpenCall& call) {
        auto& request = requests_[key_of(id)];
        request = {request.has_handle ? request.maker : call.row,
                   call.row,
                   thread_,
                   window_.clip(call.entered),
                   call.mpi_before,
                   no_endpoint,
                   true,
                   request.has_handle,
                   false};
        last_started_ = id;
        return request;
    }

    void complete(uint64_t id, Ticks time) {
        auto* request = active(id);
        if (request == nullptr) return;
        account(*request, id, time);
        if (!request->has_handle) requests_.erase(key_of(id));
    }

    void account(Request& request, uint64_t id, Ticks time) {
        request.active = false;
        const auto* call = current();
        if (call == nullptr) return;
        advance(time);
        Completion completion;
        if (call->place().role == Role::waits && !request.probed) completion.endpoint = request.endpoint;
        const bool second_half = (id & receive_half) != 0 && !profiling_.archive.foreign();
        if (window_.has(time) && !second_half) {
            auto& tally = request.maker->tally.requests;
            const auto lifetime = thread_->now - std::min(request.started, thread_->now);
            // Another thread's clock stands at its latest event, from where it runs if that thread is in MPI.
            const auto& owner = *request.thread;
            const bool runs = !owner.calls.empty() && owner.calls.back().in_mpi && thread_->now > owner.now;
            const auto in_mpi = owner.mpi + (runs ? thread_->now - owner.now : 0) - request.mpi_before;
            ++tally.count;
            tally.lifetime += lifetime;
            tally.longest = std::max(tally.longest, lifetime);
            tally.overlapped += lifetime - std::min(in_mpi, lifetime);
            completion.request = &tally;
        }
        thread_->completions.push_back(completion);
    }

    const Profiling& profiling_;
    const Definitions& definitions_;
    const Window window_;
    const Rank rank_;
    RankTally part_;
    SpoolWriter endpoints_;
    trace::FlatMap<PlaceTally*> rows_;
    trace::FlatMap<PlaceTally*> rows_by_place_;
    trace::FlatMap<Request> requests_;
    trace::FlatMap<uint64_t> probed_messages_;
    uint64_t last_receive_ = no_endpoint;
    uint64_t last_started_ = 0;
    Message last_named_;
    std::optional<Rank> last_rank_;

    std::unordered_map<uint64_t, Thread> threads_;
    Thread* thread_ = nullptr;
    Thread* main_ = nullptr;
    Moment begin_;
    std::optional<Moment> end_;
    bool started_ = false;
    bool finalized_ = false;
};

}  // namespace

RankTally profile_rank(const Profiling& profiling, Rank rank) {
    RankFolder folder(profiling, rank);
    read_rank_events_by_time(profiling.archive, rank, folder);
    return std::move(folder).finish();
}

}  // namespace mpitrace::analyzer
