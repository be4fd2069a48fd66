#include "check/rules/hang_evidence.hpp"

#include "check/rules/blocking.hpp"
#include "replay/epochs.hpp"
#include "replay/rank_log.hpp"
#include "replay/replay.hpp"

namespace mpitrace::analyzer {

using replay::Endpoint;

class HangEvidence::Reader : public replay::Consumer {
public:
    using Terms = std::vector<char>;

    Reader(const Archive& archive, Terms wanted)
        : definitions_(archive.definitions()), wanted_(std::move(wanted)) {}

    HangEvidence result;

    [[nodiscard]] Needs needs() const override {
        const bool windows = definitions_.windows.size() > 0;
        return {.activity = "looking for a deadlock", .windows = windows, .arguments = windows};
    }
    [[nodiscard]] Interest interest_in(Rank rank) const override {
        return wanted_[rank] != 0 ? Interest::operations : Interest::none;
    }

    void message(const replay::Message& message) override {
        if (message.receive.completed()) return;
        ++result.surplus_[channel_of(message.send)];
        note_receive(message.receive);
    }

    void unpaired(const Endpoint& end, replay::Unpaired why) override {
        if (why == replay::Unpaired::cancelled) return;
        if (end.kind == Endpoint::Kind::receive) note_receive(end);
        if (end.kind != Endpoint::Kind::send) return;
        ++result.surplus_[channel_of(end)];
        if (why != replay::Unpaired::no_partner) return;
        result.unexpected_.try_emplace(channel_of(end), end);
        // Which of several threads' sends was left is not known.
        if (is_open(end) && !end.contested) result.unreceived_.emplace(end);
    }

    void collective(const replay::Collective& collective) override {
        if (collective.certainty != replay::Certainty::certain || !collective.all_seen) return;
        for (const auto* member : collective.members) {
            if (!is_open(*member)) continue;
            const auto key = trace::mix(replay::series_of(*member), member->ordinal, party_of(*member));
            result.waiting_[OpenOperation(*member)] = key;
            if (!result.absences_.contains(key)) result.absences_[key].ranks = not_with(*member, collective);
        }
    }

    void access(const Endpoint& access, const replay::WindowMemory* /*target*/) override {
        if (is_open(access)) on_windows_.push_back(access);
    }
    void synchronized(const Endpoint& call) override {
        epochs_.add(call);
        if (is_open(call) && call.kind != Endpoint::Kind::collective) on_windows_.push_back(call);
    }

    void joined() override {
        for (const auto& call : on_windows_) {
            if (call.synchronization() == Synchronization::post || !is_whole(call.comm)) continue;
            const bool waits = call.synchronization() == Synchronization::wait;
            Absentees absence{epochs_.absent_from(call), waits};
            if (absence.ranks.empty() && !waits) absence.ranks = epochs_.rivals_of(call);
            const auto key = trace::mix(call.rank, call.number);
            result.waiting_[OpenOperation(call)] = key;
            result.absences_[key] = std::move(absence);
        }
    }

private:
    static bool is_open(const Endpoint& end) { return end.outcome == Endpoint::Outcome::open; }
    static Channel channel_of(const Endpoint& send) { return {send.peer, send.comm, send.rank, send.tag}; }

    void note_receive(const Endpoint& receive) {
        if (is_open(receive)) result.receives_.emplace(OpenOperation(receive), receive);
    }

    /// Equal for members that make the same call with the same root.
    [[nodiscard]] std::uint64_t party_of(const Endpoint& member) const {
        const bool is_inter = definitions_.communicators.find(member.comm)->second_group != nullptr;
        return trace::mix(
            std::hash<std::string>()(kind_of_collective(definitions_.name_of(member.call.region))),
            is_inter ? 0 : member.named_peer);
    }

    [[nodiscard]] std::vector<Rank> not_with(const Endpoint& member,
                                             const replay::Collective& collective) const {
        const auto party = party_of(member);
        std::set<Rank> present;
        for (const auto* other : collective.members) {
            if (party_of(*other) == party) present.insert(other->rank);
        }
        auto absent = definitions_.communicators.find(member.comm)->all_members();
        std::erase_if(absent, [&](Rank rank) { return present.contains(rank); });
        return absent;
    }

    /// Whether the timelines have all that its ranks did.
    bool is_whole(CommId id) {
        const auto [entry, fresh] = whole_.try_emplace(id, false);
        const auto* comm = definitions_.communicators.find(id);
        if (!fresh || comm == nullptr) return entry->second;
        return entry->second = std::ranges::all_of(comm->group->members, [&](Rank rank) {
                   return wanted_.at(rank) != 0 && definitions_.ranks[rank].timeline_gaps.empty();
               });
    }

    const Definitions& definitions_;
    Terms wanted_;
    replay::Epochs epochs_{definitions_, *this};
    std::vector<Endpoint> on_windows_;
    std::map<CommId, bool> whole_;
};

HangEvidence HangEvidence::read(const Archive& archive, const std::vector<char>& wanted) {
    return replay::analyse<Reader>(archive, wanted);
}

std::uint64_t HangEvidence::messages_on(const Channel& channel) const {
    const bool any_sender = channel.sender == replay::no_rank;
    const auto end = surplus_.upper_bound({channel.receiver, channel.comm, channel.sender, INT32_MAX});
    std::uint64_t messages = 0;
    for (auto it = surplus_.lower_bound(
             {channel.receiver, channel.comm, any_sender ? 0 : channel.sender, INT32_MIN});
         it != end; ++it) {
        if (channel.tag == any_tag || channel.tag == it->first.tag) messages += it->second;
    }
    return messages;
}

std::vector<const Endpoint*> HangEvidence::unexpected_at(Rank receiver) const {
    std::vector<const Endpoint*> sends;
    for (auto it = unexpected_.lower_bound({receiver, CommId{0}, 0, INT32_MIN});
         it != unexpected_.end() && it->first.receiver == receiver; ++it) {
        sends.push_back(&it->second);
    }
    return sends;
}

std::vector<const Endpoint*> HangEvidence::open_receives_of(Rank rank) const {
    std::vector<const Endpoint*> receives;
    for (auto it = receives_.lower_bound({rank, 0, 0}); it != receives_.end() && it->first.rank == rank; ++it)
        receives.push_back(&it->second);
    return receives;
}

const HangEvidence::Absentees* HangEvidence::absence_from(const OpenOperation& operation) const {
    const auto found = waiting_.find(operation);
    const auto* absence = found != waiting_.end() ? &absences_.at(found->second) : nullptr;
    return absence != nullptr && !absence->ranks.empty() ? absence : nullptr;
}

// One process joins all of a channel, of a collective and of a window, so no two know of the same.
void HangEvidence::merge(HangEvidence other) {
    surplus_.merge(other.surplus_);
    unexpected_.merge(other.unexpected_);
    unreceived_.merge(other.unreceived_);
    receives_.merge(other.receives_);
    waiting_.merge(other.waiting_);
    absences_.merge(other.absences_);
}

}  // namespace mpitrace::analyzer
