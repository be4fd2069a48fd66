#include "export/kept_endpoints.hpp"

namespace mpitrace::analyzer {

using replay::Endpoint;

bool KeptEndpoints::has(const Endpoint& endpoint) const {
    const auto found = kept_.find(endpoint.rank);
    return found != kept_.end() && endpoint.number < found->second.size() && found->second[endpoint.number];
}

void KeptEndpoints::keep(const Endpoint& endpoint) {
    auto& bits = kept_[endpoint.rank];
    if (bits.size() <= endpoint.number) bits.resize(endpoint.number + 1);
    bits[endpoint.number] = true;
}

bool KeptEndpoints::touches(const Endpoint& endpoint) const {
    return selection_.touches(endpoint.start, std::max(endpoint.start, endpoint.completion.to));
}

void KeptEndpoints::message(const replay::Message& message) {
    // A receive that never completed has no record that a viewer would pair.
    const bool lone = !message.receive.completed();
    for (const auto* end : {&message.send, &message.receive}) {
        if (lone ? selection_.covers(end->time()) : message.is_whole_in(selection_)) keep(*end);
    }
}

void KeptEndpoints::collective(const replay::Collective& collective) {
    const auto& members = collective.members;
    if (!std::ranges::all_of(members, [&](const Endpoint* member) { return touches(*member); })) return;
    for (const auto* member : members) keep(*member);
}

void KeptEndpoints::unpaired(const Endpoint& endpoint, replay::Unpaired why) {
    if (endpoint.kind == Endpoint::Kind::collective) return touches(endpoint) ? keep(endpoint) : void();
    const bool names_nobody = endpoint.kind == Endpoint::Kind::receive && !endpoint.completed();
    const bool shifts_nothing = endpoint.kind == Endpoint::Kind::send && selection_.has(endpoint.peer);
    if ((why == replay::Unpaired::partner_unknown || names_nobody || shifts_nothing) &&
        selection_.covers(endpoint.time()))
        keep(endpoint);
}

}  // namespace mpitrace::analyzer
