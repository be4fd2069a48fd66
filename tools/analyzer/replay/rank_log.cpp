#include "replay/rank_log.hpp"

namespace mpitrace::analyzer::replay {

void Unsettled::add(const Endpoint& endpoint, Slot slot) {
    // Past these sizes the entries get coarser, which can only add doubt.
    constexpr std::size_t most_exact = 1024;
    const auto tag = slots_.size() < most_exact ? endpoint.tag : any_tag;
    const auto comm = slots_.size() < 2 * most_exact ? endpoint.comm : CommId::none;
    auto& first = slots_.try_emplace({comm, tag, comm != CommId::none ? endpoint.named_peer : any_peer}, slot)
                      .first->second;
    first = std::min(first, slot);
}

Slot Unsettled::first_on(const Definitions& definitions, Rank own, Rank other, CommId comm,
                         std::int32_t tag) const {
    auto first = no_slot;
    for (const auto its_comm : {comm, CommId::none}) {
        for (const auto its_tag : {tag, any_tag}) {
            const auto end = slots_.upper_bound({its_comm, its_tag, INT32_MAX});
            for (auto it = slots_.lower_bound({its_comm, its_tag, INT32_MIN}); it != end; ++it) {
                const auto peer = std::get<2>(it->first);
                if (peer == any_peer || definitions.rank_of(comm, own, peer) == other)
                    first = std::min(first, it->second);
            }
        }
    }
    return first;
}

void Census::merge(Census other) {
    ranks.merge(other.ranks);
    windows.merge(other.windows);
    for (const auto& [key, reached] : other.series) {
        for (const auto& [ordinal, count] : reached) series[key][ordinal] += count;
    }
}

EndpointLog::EndpointLog(Spool* spool) {
    if (spool != nullptr) writer_.emplace(stream_.emplace(*spool));
}

Endpoint& EndpointLog::add() {
    static const Endpoint blank;
    if (size_ - stored_ == ring_size) store_oldest();
    if (ring_.size() < ring_size) ring_.emplace_back();
    open_[size_ % ring_size] = true;
    auto& endpoint = ring_[size_ % ring_size] = blank;
    endpoint.number = size_++;
    return endpoint;
}

void EndpointLog::close(Slot slot) {
    if (slot >= stored_) return void(open_[slot % ring_size] = false);
    const auto& [endpoint, place] = overdue_.at(slot);
    if (writer_) writer_->replace(place, endpoint);
    overdue_.erase(slot);
}

std::vector<Slot> EndpointLog::open_slots() const {
    std::vector<Slot> slots;
    for (const auto& entry : overdue_) slots.push_back(entry.first);
    std::sort(slots.begin(), slots.end());
    for (auto slot = stored_; slot < size_; ++slot) {
        if (open_[slot % ring_size]) slots.push_back(slot);
    }
    return slots;
}

void EndpointLog::store_oldest() {
    const auto& endpoint = ring_[stored_ % ring_size];
    if (open_[stored_ % ring_size]) {
        overdue_.try_emplace(stored_, endpoint, writer_ ? writer_->add_whole(endpoint) : 0);
    } else if (writer_) {
        writer_->add(endpoint);
    }
    ++stored_;
}

PackedEndpoints EndpointLog::finish() && {
    while (stored_ < size_) store_oldest();
    return std::move(stream_.value()).finish();
}

}  // namespace mpitrace::analyzer::replay
