#include "replay/precedence.hpp"

namespace mpitrace::analyzer::replay {

void Precedence::add(Knowledge& to, const Knowledge& more) const {
    if (more.own_ == 0 && !more.others_) return;
    if (to.others_.use_count() != 1) {
        to.others_ = to.others_ ? std::make_shared<std::vector<Position>>(*to.others_)
                                : std::make_shared<std::vector<Position>>(ranks_.size());
    }
    auto& known = *to.others_;
    for (std::size_t rank = 0; more.others_ && rank < known.size(); ++rank)
        known[rank] = std::max(known[rank], (*more.others_)[rank]);
    known[more.rank_] = std::max(known[more.rank_], more.own_);
}

void Precedence::begin(const Endpoint& endpoint, Position position) {
    auto& own = ranks_[endpoint.rank];
    own.rank_ = endpoint.rank;
    own.own_ = position + 1;
    if (endpoint.ticket >= exchanges_.size()) exchanges_.resize(endpoint.ticket + 1);
    exchanges_[endpoint.ticket].said = own;
    const auto how = endpoint.synchronization();
    if (how == Synchronization::post || how == Synchronization::complete)
        epochs_[{how, endpoint.object, endpoint.rank}] = own;
    // A partition leaves at its MPI_Pready, which is no endpoint.
    if (endpoint.is(trait::partitioned | trait::of_some_members)) lose_track();
}

void Precedence::tell(const Endpoint& speaker, const Endpoint& listener) {
    exchanges_[listener.ticket].heard = at_start_of(speaker);
}

void Precedence::join(const Collective& collective) {
    Knowledge all;
    for (const auto* member : collective.members) {
        const auto dependence = dependence_of(*member);
        if (dependence.gives || !dependence.takes) add(all, at_start_of(*member));
    }
    for (const auto* member : collective.members) {
        const auto dependence = dependence_of(*member);
        if (dependence.takes || !dependence.gives) exchanges_[member->ticket].heard = all;
    }
}

void Precedence::end(const Endpoint& endpoint, std::span<const Rank> group) {
    auto& own = ranks_[endpoint.rank];
    add(own, exchanges_[endpoint.ticket].heard);
    const auto answer = endpoint.synchronization() == Synchronization::wait ? Synchronization::complete
                                                                            : Synchronization::post;
    for (const auto rank : group) add(own, epochs_[{answer, endpoint.object, rank}]);
}

}  // namespace mpitrace::analyzer::replay
