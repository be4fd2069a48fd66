#include "trace/convert/summary.hpp"

#include <algorithm>
#include <map>

#include "trace/convert/arguments.hpp"

namespace mpitrace::trace {
namespace {

/// The guesses that were made about one shared value, latest first.
struct CandidateList {
    std::vector<const GuessCell*> guesses;
    std::uint64_t number = 0;  ///< From 1; 0 if no open handle needs the list.

    /// A guess that was made while the handle was live may have taken the wrong one of the two.
    [[nodiscard]] std::size_t length_for(const HandleCell& handle) const {
        const auto end = std::partition_point(guesses.begin(), guesses.end(),
                                              [&](auto* guess) { return guess->time >= handle.time; });
        const auto length = static_cast<std::size_t>(end - guesses.begin());
        return length == 1 && guesses.front()->site == handle.site ? 0 : length;
    }
};
using CandidateLists = std::map<std::pair<HandleKind, std::uint64_t>, CandidateList>;

class Summary {
public:
    Summary(const Ledger& ledger, Location& out, std::uint64_t time)
        : ledger_(ledger), out_(out), time_(time) {}

    void write_open_handles() {
        const auto lists = write_candidate_lists();
        for (const auto* handle : ledger_.handles) {
            write_open_handle(*handle);
            const auto list = lists.find({handle->kind, handle->value});
            if (const auto length = list != lists.end() ? list->second.length_for(*handle) : 0) {
                out_.at(time_)
                    .with(Attribute::size, length)
                    .write_parameter(Parameter::candidate, list->second.number);
            }
        }
    }

    void write_call_sites() {
        std::multimap<std::pair<SiteId, HandleKind>, Level> growth;
        for (const auto* milestone : ledger_.milestones) {
            growth.insert({{milestone->site, milestone->kind}, milestone->level});
        }
        for (const auto* tally : ledger_.tallies) {
            auto event = out_.at(time_);
            event.with(Attribute::calling_context, tally->site)
                .with(Attribute::kind, tally->kind)
                .with(Attribute::open, tally->made - std::min(tally->made, tally->released))
                .with(Attribute::peak, tally->peak.live);
            with_level(event, tally->peak).write_parameter(Parameter::call_site, tally->made);
            for (auto [next, end] = growth.equal_range({tally->site, tally->kind}); next != end; ++next) {
                auto milestone = out_.at(time_);
                with_level(milestone, next->second).write_parameter(Parameter::growth, next->second.live);
            }
        }
    }

    void write_misuses() {
        for (const auto* misuse : ledger_.misuses) {
            auto event = out_.at(time_);
            if (ledger_.has(misuse->made_at)) event.with(Attribute::made_at, misuse->made_at);
            if (ledger_.has(misuse->released_at)) event.with(Attribute::released_at, misuse->released_at);
            if (const auto* worded = grown<WordedMisuseCell>(*misuse))
                with_string(event, Attribute::error_text, ledger_, worded->text);
            if (const auto* timed = grown<TimedMisuseCell>(*misuse)) {
                event.with(Attribute::age, age(timed->time))
                    .with(Attribute::thread, timed->thread)
                    .with_any(Attribute::flags, timed->flags);
            }
            if (misuse->misuse != Misuse::call_after_finalize && misuse->misuse < Misuse::invalid_argument)
                event.with(Attribute::kind, misuse->kind);
            event.with(Attribute::misuse, misuse->misuse)
                .with(Attribute::calling_context, misuse->site)
                .write_parameter(Parameter::misuse, misuse->count);
        }
    }

    void write_world_attributes() {
        for (const auto* cell : ledger_.world_attributes)
            out_.at(time_)
                .with(Attribute::calling_context, cell->site)
                .write_parameter(Parameter::world_attribute, 0);
    }

    void write_pending(const PendingCall& call) {
        auto event = out_.at(time_);
        with_transfer(event, call.transfer)
            .with(Attribute::calling_context, call.site)
            .with(Attribute::age, age(call.since))
            .with(Attribute::flags, call.flags)
            .write_parameter(Parameter::pending_call, call.thread);
    }

    void write_communicators() {
        for (std::uint32_t index = 0; index < ledger_.contexts.size(); ++index) {
            const auto& comm = *ledger_.contexts[index];
            if (comm.kind != HandleKind::comm || comm.live == 0) continue;
            out_.at(time_)
                .with(Attribute::communicator, index)
                .write_parameter(Parameter::collectives_entered, comm.collectives);
        }
    }

private:
    CandidateLists write_candidate_lists() {
        CandidateLists lists;
        for (const auto* guess : ledger_.guesses) lists[{guess->kind, guess->value}].guesses.push_back(guess);
        for (auto& [value, list] : lists) {
            std::stable_sort(list.guesses.begin(), list.guesses.end(),
                             [](auto* a, auto* b) { return a->time > b->time; });
        }
        std::uint64_t written = 0;
        for (const auto* handle : ledger_.handles) {
            const auto found = lists.find({handle->kind, handle->value});
            if (found == lists.end() || found->second.number != 0 || found->second.length_for(*handle) == 0)
                continue;
            found->second.number = ++written;
            for (const auto* guess : found->second.guesses)
                out_.at(time_)
                    .with(Attribute::calling_context, guess->site)
                    .write_parameter(Parameter::candidate, written);
        }
        return lists;
    }

    [[nodiscard]] std::uint64_t age(std::uint64_t time) const { return time_ - std::min(time, time_); }

    Location::Event& with_level(Location::Event& event, const Level& level) const {
        return event.with(Attribute::progress, level.progress).with(Attribute::age, age(level.time));
    }

    Location::Event& with_transfer(Location::Event& event, const Transfer& transfer) const {
        with_context(event, ledger_.context(transfer.context));
        const auto operation = transfer.operation;
        if (operation == Operation::rma && transfer.destination != no_peer)
            event.with(Attribute::destination, transfer.destination);
        if (operation == Operation::send || operation == Operation::sendrecv) {
            event.with(Attribute::destination, transfer.destination)
                .with(Attribute::send_tag, transfer.send_tag)
                .with(Attribute::bytes, transfer.sent);
        }
        if (operation == Operation::receive || operation == Operation::sendrecv ||
            operation == Operation::probe) {
            event.with(Attribute::source, transfer.source).with(Attribute::receive_tag, transfer.receive_tag);
        }
        if (operation == Operation::collective) {
            event.with(Attribute::bytes, transfer.received);
            if (transfer.root >= 0) event.with(Attribute::source, transfer.root);
        }
        return event.with_any(Attribute::operation, operation).with_any(Attribute::ordinal, transfer.ordinal);
    }

    void write_open_handle(const HandleCell& handle) {
        const auto details = ledger_.details_of(handle);
        auto event = out_.at(time_);
        if (handle.awaited_by != 0) event.with(Attribute::awaited_by, handle.awaited_by - 1);
        if (handle.kind == HandleKind::group) event.with(Attribute::size, details.members);
        with_transfer(event, details.transfer)
            .with(Attribute::calling_context, handle.site)
            .with(Attribute::kind, handle.kind)
            .with(Attribute::age, age(handle.time))
            .with(Attribute::thread, handle.thread)
            .with(Attribute::flags, handle.flags)
            .with(Attribute::serial, handle.serial)
            .with_any(Attribute::parent, details.parent)
            .write_parameter(Parameter::open_handle, handle.id);
        for (unsigned step = 0; step < details.history.size(); ++step) {
            const auto& latest = details.history[step];
            if (latest.count == 0 || !ledger_.has(latest.site)) continue;
            out_.at(time_)
                .with(Attribute::step, step)
                .with(Attribute::calling_context, latest.site)
                .write_parameter(Parameter::history, latest.count);
        }
    }

    const Ledger& ledger_;
    Location& out_;
    std::uint64_t time_;
};

}  // namespace

void write_summary(const Ledger& ledger, std::span<const PendingCall> pending, Location& out,
                   std::uint64_t time) {
    Summary summary(ledger, out, time);
    summary.write_open_handles();
    summary.write_call_sites();
    summary.write_misuses();
    summary.write_world_attributes();
    for (const auto& call : pending) summary.write_pending(call);
    summary.write_communicators();
}

void write_unshown(const Ledger& ledger, const Unshown& unshown, Location& out, std::uint64_t time) {
    for (const auto& [site, sums] : unshown.sites) {
        if (!ledger.has(site) || (sums.calls | sums.in_mpi | sums.sent | sums.received) == 0) continue;
        out.at(time)
            .with(Attribute::calling_context, site)
            .with_any(Attribute::span, sums.time)
            .with_any(Attribute::in_mpi, sums.in_mpi)
            .with_any(Attribute::peak, sums.longest)
            .with_any(Attribute::bytes, sums.sent)
            .with_any(Attribute::capacity, sums.received)
            .with_any(Attribute::moved, sums.moved)
            .write_parameter(Parameter::unshown_calls, sums.calls);
    }
    out.at(time)
        .with(Attribute::in_mpi, unshown.run.in_mpi)
        .write_parameter(Parameter::run, unshown.run.time);
}

}  // namespace mpitrace::trace
