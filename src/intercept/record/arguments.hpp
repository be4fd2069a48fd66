// What a call was given is defined once in the timeline, and then referred to.
//
// A call describes itself by a transfer, its flags, and any number of details. A detail has `add_to`, which
// every call pays for, and `fill` and `list`, which run only when the arguments are new.
#pragma once

#include "intercept/memory/examination.hpp"
#include "intercept/record/buffers.hpp"

namespace mpitrace::intercept {

using trace::Transfer;

/// A buffer in its place among the arguments.
template <event::Buffer event::Arguments::*Place, class AnyBuffer>
struct Placed {
    static constexpr bool is_sent = Place == &event::Arguments::send;
    static constexpr bool is_own = Place != &event::Arguments::target;
    AnyBuffer buffer;

    void add_to(trace::ArgumentsKey& key) const { buffer.add_to(key); }
    void fill(event::Arguments& arguments) const { arguments.*Place = buffer.describe(is_sent); }
    void list(trace::EventWriter& events) const { buffer.list(events, is_sent); }
};

template <class AnyBuffer>
auto from(const AnyBuffer& buffer) {
    return Placed<&event::Arguments::send, AnyBuffer>{buffer};
}
template <class AnyBuffer>
auto into(const AnyBuffer& buffer) {
    return Placed<&event::Arguments::receive, AnyBuffer>{buffer};
}
inline auto at_target(const Buffer& buffer) { return Placed<&event::Arguments::target, Buffer>{buffer}; }

/// Any other field of the arguments.
template <auto Field>
struct Setting {
    std::remove_reference_t<decltype(event::Arguments{}.*Field)> value;

    void add_to(trace::ArgumentsKey& key) const { key.add(value); }
    void fill(event::Arguments& arguments) const { arguments.*Field = value; }
    static void list(trace::EventWriter& /*events*/) {}
};

/// A persistent request's arguments, for the thread that starts it.
struct KeptArguments {
    trace::ArgumentsKey key;
    event::Arguments arguments;
    std::uint64_t ordinal = 0;
    OwnedOffer offer{};
    std::vector<std::atomic<bool>> readied{};  ///< One for each partition.
};

inline trace::ArgumentsKey key_of_details(const auto&... details) {
    trace::ArgumentsKey key;
    (details.add_to(key), ...);
    return key;
}

/// It starts like the key of a known case, so that the compiler works that part out once.
inline trace::ArgumentsKey key_of(const Transfer& transfer, std::uint32_t flags, const auto&... details) {
    const auto operation = transfer.operation;
    const auto kind = index_of(operation) | index_of(transfer.collective) << 4U | std::uint64_t{flags} << 9U;
    auto key = key_of_details(details...).add(kind).add(transfer.context);
    if (operation == Operation::send || operation == Operation::sendrecv || operation == Operation::rma)
        key.add(transfer.destination, transfer.send_tag);
    if (operation == Operation::receive || operation == Operation::sendrecv || operation == Operation::probe)
        key.add(transfer.source, transfer.receive_tag);
    if (operation == Operation::collective || operation == Operation::rma)
        key.add(transfer.root, transfer.neighbours, transfer.sent, transfer.reduction, transfer.op_handle);
    return key;
}

inline event::Arguments arguments_of(const Transfer& transfer, std::uint32_t flags, const auto&... details) {
    event::Arguments arguments;
    arguments.transfer = transfer;
    arguments.flags = flags;
    (details.fill(arguments), ...);
    return arguments;
}

template <class... Details>
[[gnu::noinline, gnu::cold]] event::ArgumentsId define(trace::EventWriter& events, trace::ArgumentsKey key,
                                                       const Transfer& transfer, std::uint32_t flags,
                                                       const Details&... details) {
    const auto id = events.define(key, arguments_of(transfer, flags, details...));
    (details.list(events), ...);
    return id;
}

/// The id of these arguments, which are defined if they are new. The call must be on the timeline.
inline event::ArgumentsId refer_to(Call& call, const Transfer& transfer, std::uint32_t flags,
                                   const auto&... details) {
    call.unfold();
    const auto key = key_of(transfer, flags, details...);
    const auto id = call.thread.events.find(key);
    return id != event::ArgumentsId::none ? id : define(call.thread.events, key, transfer, flags, details...);
}

inline event::ArgumentsId refer_to(Call& call, const KeptArguments& kept) {
    const auto id = call.thread.events.find(kept.key);
    return id != event::ArgumentsId::none ? id : call.thread.events.define(kept.key, kept.arguments);
}

}  // namespace mpitrace::intercept
