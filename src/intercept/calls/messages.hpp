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

    template <class AnyCall>
    static int communicate(AnyCall& call, Origin& origin) {
        auto& last = std::get<AnyCall::signature.size() - 1>(call.arguments);
        if constexpr (AnyCall::has('R')) {
            return make_request(call, origin);
        } else if constexpr (std::is_same_v<decltype(last), mpi::Status*&>) {
            const Status status(last);
            begin(call, origin.transfer, origin.flags);
            const int code = call.forward();
            if (code == mpi::success || (call.recorder().active() && error_class(code) == abi.err_truncate)) {
                received(call, origin.transfer, status.get());
            }
            return code;
        } else {
            begin(call, origin.transfer, origin.flags);
            return call.forward();
        }
    }
};

template <std::uint32_t Flags = 0>
struct Send : PointToPoint {
    static int run(auto& call, const void*, mpi::Count count, mpi::Datatype type, int destination, int tag,
                   auto...) {
        auto origin = origin_of(call, Operation::send, Flags);
        add_send(origin, bytes(call, count, type), destination, tag);
        return communicate(call, origin);
    }
};

template <std::uint32_t Flags = 0>
struct Receive : PointToPoint {
    static int run(auto& call, const void*, mpi::Count count, mpi::Datatype type, int source, int tag,
                   auto...) {
        auto origin = origin_of(call, Operation::receive, Flags);
        add_receive(origin, bytes(call, count, type), source, tag);
        return communicate(call, origin);
    }
};

template <template <std::uint32_t> class Whole>
struct Partitioned : PointToPoint {
    static int run(auto& call, const void* buffer, int partitions, mpi::Count count, auto... rest) {
        return Whole<flag::persistent | flag::partitioned>::run(call, buffer, partitions * count, rest...);
    }
};

struct Sendrecv : PointToPoint {
    static int run(auto& call, const void*, mpi::Count send_count, mpi::Datatype send_type, int destination,
                   int send_tag, const void*, mpi::Count receive_count, mpi::Datatype receive_type,
                   int source, int receive_tag, auto...) {
        auto origin = origin_of(call, Operation::sendrecv, 0);
        add_send(origin, bytes(call, send_count, send_type), destination, send_tag);
        add_receive(origin, bytes(call, receive_count, receive_type), source, receive_tag);
        return communicate(call, origin);
    }
};

struct SendrecvReplace : PointToPoint {
    static int run(auto& call, const void*, mpi::Count count, mpi::Datatype type, int destination,
                   int send_tag, int source, int receive_tag, auto...) {
        auto origin = origin_of(call, Operation::sendrecv, 0);
        add_send(origin, bytes(call, count, type), destination, send_tag);
        add_receive(origin, origin.transfer.sent, source, receive_tag);
        return communicate(call, origin);
    }
};

/// Probe, Iprobe, Mprobe and Improbe.
template <bool Polls>
struct Probe : PointToPoint {
    static constexpr bool folds = Polls;

    template <class AnyCall>
    static int run(AnyCall& call, int source, int tag, auto...) {
        auto origin = origin_of(call, Operation::probe, 0);
        add_receive(origin, 0, source, tag);
        if constexpr (!Polls) begin(call, origin.transfer);
        auto& status = std::get<AnyCall::signature.size() - 1>(call.arguments);
        std::conditional_t<AnyCall::has('M'), Status, mpi::Status*> kept(status);
        const int code = call.forward();
        if (code != mpi::success) return code;
        if constexpr (Polls) {
            if (*std::get<3>(call.arguments) == 0) return code;
            call.unfold();
        }
        if constexpr (AnyCall::has('M')) {
            add_receive(origin, bytes_in(kept.get()), source_in(kept.get()), tag_in(kept.get()));
            create(call, call.template first<'M'>(), origin);
        }
        return code;
    }
};

/// Mrecv and Imrecv.
struct ReceiveMatched : PointToPoint {
    static int run(auto& call, const void*, mpi::Count count, mpi::Datatype type, auto...) {
        Claim message(call, call.template first<'M'>());
        Origin origin;
        if (message.holder() != nullptr) origin.transfer = message.holder()->transfer;
        origin.flags = flag::matched;
        origin.transfer.operation = Operation::receive;
        origin.transfer.received = bytes(call, count, type);
        return message.settle(communicate(call, origin));
    }
};

}  // namespace mpitrace::intercept::calls
