#include "profile/timeline/overview.hpp"

#include <map>
#include <set>

#include "replay/replay.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer::timeline {
namespace {

constexpr std::size_t chart_parts = 200;

/// Equal parts of the focus are numbered from 1. Part 0 is what comes before, and the last what comes after.
struct Parts {
    Ticks from = 0;
    Ticks to = 1;
    std::size_t count = 1;

    [[nodiscard]] std::size_t of(Ticks time) const {
        if (time < from) return 0;
        if (time >= to) return count + 1;
        const auto share = static_cast<double>(time - from) / static_cast<double>(to - from);
        return std::min(count, 1 + static_cast<std::size_t>(share * static_cast<double>(count)));
    }
    [[nodiscard]] Ticks end_of(std::size_t part) const {
        if (part > count) return UINT64_MAX;
        return from + (to - from) / count * part + (to - from) % count * part / count;
    }
};

/// MPI_Init can take longer than all the rest. The ends of a few ranks tell where the rest is.
Parts find_focus(const Archive& archive, const Selection& selection) {
    struct Spotter : EventVisitor {
        explicit Spotter(const Definitions& all) : definitions(all) {}
        void leave(const Event& event, RegionId region) override {
            const auto name = definitions.name_of(region);
            if (name == "MPI_Init" || name == "MPI_Init_thread") started = std::min(started, event.time);
        }
        void enter(const Event& event, RegionId region) override {
            if (definitions.name_of(region) == "MPI_Finalize") ending = event.time;
        }
        const Definitions& definitions;
        Ticks started = UINT64_MAX;
        std::optional<Ticks> ending;
    } spotter(archive.definitions());

    constexpr std::uint64_t enough = 1024;
    Ticks to = 0;
    for (std::size_t index = 0; index < selection.ranks.size(); index += 1 + selection.ranks.size() / 16) {
        const auto& process = archive.definitions().ranks[selection.ranks[index]];
        if (process.threads.empty()) continue;
        const auto& thread = process.threads.front();
        const auto tail = thread.events - std::min(thread.events, process.summary_events + enough);
        try {
            read_events(archive, thread, spotter, {0, enough});
            read_events(archive, thread, spotter, {tail, archive.foreign() ? UINT64_MAX : enough});
        } catch (const trace::Error&) {
            // It is reported when the rank is read whole.
        }
        to = std::max(to, std::exchange(spotter.ending, std::nullopt).value_or(selection.to));
    }
    const auto from = spotter.started == UINT64_MAX ? selection.from : selection.clamp(spotter.started);
    to = selection.clamp(to);
    if (from < to) return {from, to, chart_parts};
    return {selection.from, std::max(selection.to, selection.from + 1), chart_parts};
}

/// Which rows there are, and how much each may hold.
struct Layout {
    Layout(const Archive& archive, const Selection& part, const std::vector<Rank>& notable,
           const OverviewBudget& budget)
        : processes(archive.definitions().ranks), selection(part), charts(find_focus(archive, part)) {
        const auto& ranks = selection.ranks;
        std::size_t slices = budget.slices;
        if (ranks.size() <= budget.rows) {
            alone.insert(ranks.begin(), ranks.end());
        } else {
            const auto shared_rows = std::max<std::size_t>(budget.rows / 4, 1);
            ranks_per_row = (ranks.size() + shared_rows - 1) / shared_rows;
            slices /= 2;
            shared.count = std::max<std::size_t>(slices / shared_rows, 1);
            for (const auto rank : notable) {
                if (alone.size() < budget.rows / 16 && selection.has(rank)) alone.insert(rank);
            }
            // Neighbours, so that there are messages to see.
            for (std::size_t index = 0; index < budget.rows / 64; ++index) alone.insert(ranks[index]);
        }
        threads = std::max<std::size_t>(budget.rows / std::max<std::size_t>(alone.size(), 1), 2);
        std::size_t rows = 0;
        for (const auto rank : alone) rows += rows_of(rank);
        row_slices = std::max<std::size_t>(slices / std::max<std::size_t>(rows, 1), 8);
    }
    [[nodiscard]] std::size_t rows_of(Rank rank) const {
        return alone.contains(rank) ? std::clamp<std::size_t>(processes[rank].threads.size(), 1, threads) : 0;
    }

    const std::vector<Process>& processes;
    const Selection& selection;
    const Parts charts;
    Parts shared = charts;  ///< Of a row that ranks share.
    std::set<Rank> alone;
    std::size_t threads = 1;
    std::size_t row_slices = 0;
    std::size_t ranks_per_row = 1;
};

/// How a count changed in one part of the time.
struct CountChange {
    std::int64_t net = 0;
    std::int64_t highest = 0;
};
using Changes = std::array<CountChange, chart_parts + 2>;

struct RankPart {
    std::vector<TimelineRow> rows;
    std::vector<Slice> shared;
    /// No context for the kind.
    std::map<std::pair<HandleKind, std::optional<CallingContextId>>, Changes> handles;
};

void fit(TimelineRow& row, std::size_t budget) {
    auto left = budget;
    for (auto& lane : row.regions) {
        lane.shrink_to(budget / 8);
        left -= lane.slices().size();
    }
    row.callbacks.shrink_to(budget / 8);
    row.calls.shrink_to(left - row.callbacks.slices().size());
}

class RankReader : public replay::RankConsumer {
public:
    RankReader(Rank own, const Layout& layout, std::function<void(RankPart)> merge)
        : layout_(layout), merge_(std::move(merge)) {
        if (layout.ranks_per_row > 1) part_.shared.resize(layout.shared.count + 2);
        for (std::uint32_t number = 0; number < layout.rows_of(own); ++number)
            part_.rows.push_back({own, own, number});
    }

private:
    void left(const replay::Thread& thread, const Event& leave) override {
        const auto& call = thread.calls.back();
        if (call.in_callback || !selection_.touches(call.from, leave.time)) return;
        const auto family = call.function->family;
        const std::size_t regions = call.regions_around;
        const bool mpi = family < Family::callback;
        if (thread.calls.size() > regions + 1 && family != Family::callback) return;
        const auto start = selection_.clamp(call.from);
        const auto length = std::max(selection_.clamp(leave.time), start) - start;
        const Slice slice{start, start + length, call.id, call.calls, length, call.calls == 1 ? length : 0};

        if (mpi && thread.number == 0 && !part_.shared.empty()) share(slice);
        if (thread.number >= part_.rows.size()) return;
        auto& row = part_.rows[thread.number];
        if (mpi) {
            row.calls.add(slice, layout_.row_slices);
        } else if (family == Family::callback) {
            row.callbacks.add(slice, layout_.row_slices / 8);
        } else if (regions < row.regions.size()) {
            row.regions[regions].add(slice, layout_.row_slices / 8);
        }
    }

    void share(Slice slice) {
        for (auto index = layout_.shared.of(slice.start);; ++index) {
            auto piece = slice;
            piece.end = std::clamp(layout_.shared.end_of(index), slice.start, slice.end);
            piece.inside = piece.end - piece.start;
            part_.shared[index].absorb(piece);
            if (piece.end == slice.end) return;
            slice.start = piece.end;
        }
    }

    void merge() override {
        for (auto& row : part_.rows) fit(row, layout_.row_slices);
        merge_(std::move(part_));
    }

    void made(const replay::Thread& /*thread*/, const Event& event, const replay::Handle& handle) override {
        count(handle, event.time, 1);
    }
    void released(const Event& event, const replay::Handle& handle) override {
        count(handle, event.time, -1);
    }
    void count(const replay::Handle& handle, Ticks time, int by) {
        const auto index = layout_.charts.of(time);
        for (const auto context : {std::optional<CallingContextId>(), std::optional(handle.maker.context)}) {
            auto& change = part_.handles[{handle.kind, context}][index];
            change.net += by;
            change.highest = std::max(change.highest, change.net);
        }
    }

    const Layout& layout_;
    const Selection& selection_ = layout_.selection;
    std::function<void(RankPart)> merge_;
    RankPart part_;
};

class Drawing : public replay::Consumer {
public:
    Drawing(const Layout& layout, CallSites& sites, std::size_t arrows)
        : layout_(layout), sites_(sites), most_arrows_(arrows) {}

    [[nodiscard]] Needs needs() const override { return {"drawing"}; }
    [[nodiscard]] Interest interest_in(Rank rank) const override {
        if (layout_.alone.contains(rank)) return Interest::operations;
        return selection_.has(rank) ? Interest::calls : Interest::none;
    }
    std::unique_ptr<replay::RankConsumer> follow(Rank rank) override {
        return std::make_unique<RankReader>(rank, layout_,
                                            [this](RankPart part) { add(merged_++, std::move(part)); });
    }
    void unreadable(Rank /*rank*/, const trace::Error& error) override {
        result_.damage.emplace_back(error.what());
    }
    /// Keeps an even sample, which does not depend on the order in which messages come.
    void message(const replay::Message& message) override {
        const auto lot = trace::mix(message.send.rank, message.send.number);
        if (lot > highest_lot_ || !message.is_whole_in(selection_)) return;
        messages_[lot] = {message.send, message.receive};
        while (messages_.size() > most_arrows_)
            messages_.erase(messages_.upper_bound(highest_lot_ /= 2), messages_.end());
    }

    Overview finish() && {
        result_.focus_from = layout_.charts.from;
        result_.focus_to = layout_.charts.to;
        result_.ranks_per_row = layout_.ranks_per_row;
        for (const auto rank : selection_.ranks) {
            const auto threads = layout_.processes[rank].threads.size();
            result_.threads_left_out +=
                threads - std::min(threads, std::max<std::size_t>(layout_.rows_of(rank), 1));
        }
        for (auto& row : shared_rows_) result_.rows.push_back(std::move(row));
        place_arrows();
        const auto weight = [](const HandleSeries& series) {
            return std::tuple(!series.site, series.open, std::ranges::max(series.levels));
        };
        std::ranges::stable_sort(result_.handles, std::greater(), weight);
        return std::move(result_);
    }

private:
    void add(std::size_t index, RankPart part) {
        for (auto& row : part.rows) result_.rows.push_back(std::move(row));
        for (const auto& [key, changes] : part.handles)
            add_handles(key.first, key.second ? sites_.at(*key.second) : nullptr, changes);
        if (layout_.ranks_per_row == 1) return;
        sum_.resize(part.shared.size());
        for (std::size_t i = 0; i < sum_.size(); ++i) sum_[i].absorb(part.shared[i]);
        if ((index + 1) % layout_.ranks_per_row == 0 || index + 1 == selection_.ranks.size())
            add_shared_row(index - index % layout_.ranks_per_row, index);
    }

    void add_handles(HandleKind kind, const CallSite& site, const Changes& changes) {
        const auto [entry, fresh] = series_.try_emplace({kind, site.get()}, result_.handles.size());
        if (fresh) result_.handles.push_back({kind, site, 0, std::vector<std::uint64_t>(chart_parts)});
        auto& series = result_.handles[entry->second];
        auto live = changes.front().net;
        for (std::size_t part = 1; part <= chart_parts; live += changes[part++].net)
            series.levels[part - 1] += static_cast<std::uint64_t>(live + changes[part].highest);
        series.open += static_cast<std::uint64_t>(live + changes.back().net);
    }

    void add_shared_row(std::size_t first, std::size_t last) {
        auto& row = shared_rows_.emplace_back(TimelineRow{selection_.ranks[first], selection_.ranks[last]});
        for (std::size_t part = 0; part < sum_.size(); ++part) {
            auto slice = std::exchange(sum_[part], {});
            slice.start = part == 0 ? selection_.from : layout_.shared.end_of(part - 1);
            slice.end = std::max(slice.start, selection_.clamp(layout_.shared.end_of(part)));
            slice.inside /= last - first + 1;
            if (slice.calls > 0) row.calls.add(slice, sum_.size());
        }
    }

    void place_arrows() {
        std::map<std::pair<Rank, std::uint32_t>, std::size_t> rows;
        for (std::size_t index = 0; index < result_.rows.size(); ++index)
            rows.try_emplace({result_.rows[index].first, result_.rows[index].thread}, index);
        for (const auto& entry : messages_) {
            const auto& [sent, received] = entry.second;
            const auto from = rows.find({sent.rank, sent.thread});
            const auto to = rows.find({received.rank, received.completion.thread});
            if (from == rows.end() || to == rows.end()) continue;
            result_.arrows.push_back({from->second, to->second, sent.time(), received.time(), sent.bytes,
                                      static_cast<std::uint32_t>(sent.tag)});
        }
        result_.messages_per_arrow = UINT64_MAX / std::max<std::uint64_t>(highest_lot_, 1);
    }

    const Layout& layout_;
    const Selection& selection_ = layout_.selection;
    CallSites& sites_;
    std::size_t most_arrows_;
    std::uint64_t highest_lot_ = UINT64_MAX;
    std::map<std::uint64_t, std::pair<replay::Endpoint, replay::Endpoint>> messages_;
    Overview result_;
    std::size_t merged_ = 0;
    std::map<std::pair<HandleKind, const CallStack*>, std::size_t> series_;
    std::vector<Slice> sum_;
    std::vector<TimelineRow> shared_rows_;
};

}  // namespace

Overview overview_of(const Archive& archive, CallSites& sites, const Selection& selection,
                     const std::vector<Rank>& notable, const OverviewBudget& budget) {
    const Layout layout(archive, selection, notable, budget);
    Drawing drawing(layout, sites, budget.arrows);
    replay::run(archive, drawing);
    return std::move(drawing).finish();
}

}  // namespace mpitrace::analyzer::timeline
