#include "check/rules/channels.hpp"

namespace mpitrace::analyzer {

bool has_all_messages(const Process& process, const RankOutcome& outcome) {
    return outcome.intact && process.problem.empty() && process.timeline_gaps.empty();
}

void ChannelVisitor::enter(const Event& event, RegionId /*region*/) { call_ = event.context(); }

void ChannelVisitor::leave(const Event& event, RegionId region) {
    if (!event.has(Attribute::failed)) return;
    const auto* failed = definitions_.regions.find(region);
    if (failed == nullptr || failed->family == Family::p2p || failed->family == Family::request)
        uncounted.inexact = true;
}

void ChannelVisitor::send(const Event& event, const Message& message) {
    if (const auto receiver = definitions_.rank_of(message.comm, rank_, message.peer)) {
        sent({rank_, *receiver, message.comm, static_cast<std::int32_t>(message.tag)}, message, event.time);
    }
}

void ChannelVisitor::receive_posted(const Event& /*event*/, std::uint64_t request) {
    // Receives that another thread completes would stay for ever. One that is left out only adds a doubt.
    constexpr std::size_t most = 100'000;
    if (receives_.size() < most) receives_.insert(request);
}

void ChannelVisitor::receive(const Event& /*event*/, const Message& message) {
    if (message.request) receives_.erase(*message.request);
    if (const auto sender = definitions_.rank_of(message.comm, rank_, message.peer)) {
        received({*sender, rank_, message.comm, static_cast<std::int32_t>(message.tag)});
    }
}

void ChannelVisitor::cancelled(const Event& /*event*/, std::uint64_t request) {
    if (receives_.erase(request) == 0) uncounted.inexact = true;
}

void ChannelVisitor::parameter(const Event& event, Parameter parameter, std::uint64_t value) {
    if (parameter != Parameter::unknown_receive) return;
    receives_.erase(value);
    uncounted.unknown_receives.add(event.get(Attribute::communicator, CommId::none), any_peer, any_tag);
}

}  // namespace mpitrace::analyzer
