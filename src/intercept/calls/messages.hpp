// Point-to-point communication. Whether a call blocks follows from its signature: it does unless it makes a
// request.
#pragma once

#include "intercept/calls/behaviour.hpp"

namespace mpitrace::intercept::calls {

struct PointToPoint : InRole<trace::Role::point_to_point> {
    static constexpr Literal exempt = "t";

    static Origin origin_of(const Call& call, Operation operation, std::uint32_t flags) {
        Origin origin;
        origin.flags = flags;
        origin.transfer.operation = operation;
        origin.transfer.context = id_of(call.context);
        return origin;
    }
    static void add_send(Origin& origin, std::uint64_t size, int destination, int tag) {
        origin.transfer.destination = peer_of(destination);
        origin.transfer.send_tag = tag;
        origin.transfer.sent = size;
    }
    static void add_receive(Origin& origin, std::uint64_t size, int source, int tag) {
        origin.transfer.source = peer_of(source);
        origin.transfer.receive_tag = tag_of(tag);
        origin.transfer.received = size;
    }

    template <std::uint32_t Flags = 0, class AnyCall>
    static Plan plan_messages(AnyCall& call, const Origin& origin, const auto&... buffers) {
        constexpr auto term = (Flags & flag::persistent) != 0 ? Term::starts
                              : AnyCall::has('R')             ? Term::request
                                                              : Term::call;
        return plan_of<term>(call, origin, buffers...);
    }

    template <class AnyCall>
    static int carry_out(AnyCall& call, Plan& plan) {
        if constexpr (AnyCall::has('R')) {
            return post(call, plan, call.thread.take_id());
        } else if constexpr (AnyCall::has('$')) {
            const Status status(std::get<AnyCall::signature.size() - 1>(call.arguments));
            const auto receive = awaited(plan.origin.transfer, trace::HandleId::none);
            begin_planned(call, plan);
            const int code = call.forward();
            const bool has_taken = likely(code == mpi::success) ||
                                   (call.recorder().active() && error_class(code) == abi.err_truncate);
            if (has_taken && receive.comm != trace::ContextId::none && receive.source != no_peer)
                call.put(receipt(receive, status.get()));
            return code;
        } else {
            begin_planned(call, plan);
            return call.forward();
        }
    }
};

template <std::uint32_t Flags = 0>
struct Send : PointToPoint {
    static Plan plan(auto& call, const void* address, mpi::Count count, mpi::Datatype type, int destination,
                     int tag, auto...) {
        const auto out = buffer_of(call, address, count, type);
        auto origin = origin_of(call, Operation::send, Flags);
        add_send(origin, out.bytes(), destination, tag);
        return plan_messages<Flags>(call, origin, from(out));
    }
};

template <std::uint32_t Flags = 0>
struct Receive : PointToPoint {
    static Plan plan(auto& call, const void* address, mpi::Count count, mpi::Datatype type, int source,
                     int tag, auto...) {
        const auto in = buffer_of(call, address, count, type);
        auto origin = origin_of(call, Operation::receive, Flags);
        add_receive(origin, in.bytes(), source, tag);
        return plan_messages<Flags>(call, origin, into(in));
    }
};

template <template <std::uint32_t> class Whole>
struct Partitioned : PointToPoint {
    static int run(auto& call, const void* buffer, int partitions, mpi::Count count, auto... rest) {
        auto whole =
            Whole<flag::persistent | flag::partitioned>::plan(call, buffer, partitions * count, rest...);
        const int code = carry_out(call, whole);
        auto* request =
            code == mpi::success ? call.values().latest(HandleKind::request, call.output().value()) : nullptr;
        if (request != nullptr)
            request->details->kept->readied =
                std::vector<std::atomic<bool>>(static_cast<std::size_t>(std::max(partitions, 0)));
        return code;
    }
};

/// MPI_Pready, and its forms for a range and a list.
struct Ready : PointToPoint {
    static int run(auto& call, int partition, mpi::Request request) {
        return run(call, partition, partition, request);
    }
    static int run(auto& call, int first, int last, mpi::Request request) {
        for (std::int64_t partition = first;
             partition <= last && ready_partition(call, request, static_cast<int>(partition));)
            ++partition;
        return call.forward();
    }
    static int run(auto& call, int length, const int* partitions, mpi::Request request) {
        for (int index = 0; partitions != nullptr && index < length; ++index)
            ready_partition(call, request, partitions[index]);
        return call.forward();
    }
};

struct Arrived : Query {
    static int run(auto& call, mpi::Request request, int partition, auto...) {
        ask_for_partition(call, request, partition);
        return call.forward();
    }
};

/// Attaches or detaches the room for buffered sends.
struct Attach : Timed {
    static int run(auto& call, const void* buffer, mpi::Count size) {
        // MPI_BUFFER_AUTOMATIC is no address.
        const bool automatic = reinterpret_cast<Word>(buffer) + trace::small_page < 2 * trace::small_page;
        return set(call, automatic ? UINT64_MAX : static_cast<std::uint64_t>(size));
    }
    static int run(auto& call, const void* /*buffer*/, const auto* /*size*/) { return set(call, 0); }
    /// It is not followed which sends a communicator's or a session's buffer serves.
    static int run(auto& call, auto /*owner*/, const void* /*buffer*/, mpi::Count /*size*/) {
        return set(call, UINT64_MAX);
    }

    static int set(auto& call, std::uint64_t bytes) {
        const int code = call.forward();
        if (code == mpi::success && call.rank().attached_bytes != UINT64_MAX)
            call.rank().attached_bytes = bytes;
        return code;
    }
};

struct Sendrecv : PointToPoint {
    static Plan plan(auto& call, const void* send_address, mpi::Count send_count, mpi::Datatype send_type,
                     int destination, int send_tag, const void* receive_address, mpi::Count receive_count,
                     mpi::Datatype receive_type, int source, int receive_tag, auto...) {
        const auto out = buffer_of(call, send_address, send_count, send_type);
        const auto in = buffer_of(call, receive_address, receive_count, receive_type);
        auto origin = origin_of(call, Operation::sendrecv, 0);
        add_send(origin, out.bytes(), destination, send_tag);
        add_receive(origin, in.bytes(), source, receive_tag);
        return plan_messages(call, origin, from(out), into(in));
    }
};

struct SendrecvReplace : PointToPoint {
    static Plan plan(auto& call, const void* address, mpi::Count count, mpi::Datatype type, int destination,
                     int send_tag, int source, int receive_tag, auto...) {
        const auto both = buffer_of(call, address, count, type);
        auto origin = origin_of(call, Operation::sendrecv, flag::in_place);
        add_send(origin, both.bytes(), destination, send_tag);
        add_receive(origin, both.bytes(), source, receive_tag);
        return plan_messages(call, origin, from(both), into(both));
    }
};

/// Probe, Iprobe, Mprobe and Improbe.
template <bool Polls>
struct Probe : PointToPoint {
    static constexpr bool folds = Polls;

    static Origin asking(const Call& call, int source, int tag) {
        auto origin = origin_of(call, Operation::probe, 0);
        add_receive(origin, 0, source, tag);
        return origin;
    }

    template <class AnyCall>
    static int run(AnyCall& call, int source, int tag, auto...) {
        if constexpr (!Polls) {
            auto origin = asking(call, source, tag);
            begin(call, origin);
        }
        const Status status(std::get<AnyCall::signature.size() - 1>(call.arguments));
        const int code = call.forward();
        if (code != mpi::success) return code;
        if constexpr (Polls) {
            if (*std::get<3>(call.arguments) == 0) {
                call.thread.events.note_failed_poll();
                return code;
            }
            call.unfold();
        }
        const auto asked = asking(call, source, tag);
        auto found = asked;
        add_receive(found, bytes_in(status.get()), source_in(status.get()), tag_in(status.get()));
        const Holder* message = nullptr;
        if constexpr (AnyCall::has('M')) message = create(call, call.template first<'M'>(), found);
        if (call.on_timeline() && is_traced(asked.transfer)) {
            call.put(event::Probed{refer_to(call, asked.transfer, 0), found.transfer.source,
                                   found.transfer.receive_tag, found.transfer.received,
                                   message != nullptr ? message->id : trace::HandleId::none});
        }
        return code;
    }
};

/// Mrecv and Imrecv.
struct ReceiveMatched : PointToPoint {
    static int run(auto& call, const void* address, mpi::Count count, mpi::Datatype type, auto...) {
        Claim message(call, call.template first<'M'>());
        const auto in = buffer_of(call, address, count, type);
        Origin origin;
        if (message.holder() != nullptr) {
            origin.transfer = message.holder()->transfer();
            origin.number = index_of(message.holder()->id);
        }
        origin.flags = flag::matched;
        origin.transfer.operation = Operation::receive;
        origin.transfer.received = in.bytes();
        auto matched = plan_messages(call, origin, into(in));
        return message.settle(carry_out(call, matched));
    }
};

}  // namespace mpitrace::intercept::calls
