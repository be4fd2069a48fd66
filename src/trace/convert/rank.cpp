#include "trace/convert/rank.hpp"

#include <deque>
#include <queue>

#include "trace/convert/remainder.hpp"
#include "trace/convert/summary.hpp"
#include "trace/convert/timeline.hpp"
#include "trace/error.hpp"
#include "trace/leak.hpp"

namespace mpitrace::trace {
namespace {

std::filesystem::path event_file(const JobFolder& job, std::uint32_t rank, std::uint32_t thread) {
    return job.root() / location_file(location_of(rank, thread), ".evt");
}

class Receipt {
public:
    explicit Receipt(const Header& header) : image_(reinterpret_cast<const char*>(&header), sizeof(Header)) {}

    void copy(const Cell& cell) { image_.append(reinterpret_cast<const char*>(&cell), cell.size); }
    template <class C>
    void add(C cell) {
        cell.type = C::tag;
        cell.size = sizeof(C);
        image_.append(reinterpret_cast<const char*>(&cell), sizeof(C));
    }
    void close_location(Location& location) { add(LocationCell{{}, location.events(), location.close()}); }
    void write(const std::filesystem::path& path) {
        seal_image(image_);
        replace_file(path, image_);
    }

private:
    std::string image_;
};

class RankConversion {
public:
    RankConversion(Ledger& ledger, const JobFolder& target)
        : ledger_(ledger),
          target_(target),
          locations_(open_locations()),
          counters_(locations_.front()),
          meetings_(ledger.header) {
        for (std::uint32_t thread = 0; thread < ledger.threads.size(); ++thread) {
            const auto head =
                ledger.cut != nullptr ? remainders_.emplace_back(ledger, thread).head() : Sums::nowhere;
            timelines_.emplace_back(ledger, thread, locations_[thread], counters_, meetings_, head);
            result_.progress += ledger.threads[thread]->progress;
        }
    }

    void run() {
        auto& main = locations_.front();
        result_.begin = ledger_.header.first.ticks;
        main.at(result_.begin).write(otf2::program_begin, program_string, 0);
        counters_.set_all({}, result_.begin);
        merge_threads();
        convert_remainders();

        result_.end = ledger_.header.last.ticks;
        for (const auto& location : locations_) result_.end = std::max(result_.end, location.time());
        for (const auto& remainder : remainders_) result_.end = std::max(result_.end, remainder.time());
        std::vector<PendingCall> pending;
        for (auto& timeline : timelines_) {
            if (const auto call = timeline.finish(result_.end)) pending.push_back(*call);
            result_.balance += timeline.balance();
        }
        add_bindings(pending);
        const auto is_in_mpi = [&](auto thread) {
            return std::ranges::count(pending, thread, &PendingCall::thread) > 0;
        };
        ledger_.header.others_asleep =
            result_.end == ledger_.header.last.ticks && std::ranges::all_of(ledger_.awake, is_in_mpi);
        std::sort(ledger_.handles.begin(), ledger_.handles.end(),
                  [](auto* a, auto* b) { return a->id < b->id; });
        const auto open = count_open_handles();
        counters_.set_all(open, result_.end);

        const auto before = main.events();
        write_summary(ledger_, pending, main, result_.end);
        if (!remainders_.empty()) {
            Unshown unshown;
            for (auto& remainder : remainders_) remainder.add_to(unshown, result_.end);
            write_unshown(ledger_, unshown, main, result_.end);
        }
        result_.summary_events = main.events() - before;
        const bool exited = ledger_.header.ending <= Ending::failed;
        main.at(result_.end)
            .write(otf2::program_end, exited ? ledger_.header.exit_status : OTF2_UNDEFINED_INT64);
        write_receipt(open[index_of(HandleKind::session)] > 0);
    }

private:
    std::deque<Location> open_locations() {
        std::deque<Location> locations;
        for (std::uint32_t thread = 0; thread == 0 || thread < ledger_.threads.size(); ++thread) {
            locations.emplace_back(event_file(target_, ledger_.header.rank, thread));
        }
        return locations;
    }

    /// In order of time, because the rank's counters follow all its threads.
    void merge_threads() {
        using Turn = std::pair<std::uint64_t, std::size_t>;
        std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
        for (std::size_t thread = 0; thread < timelines_.size(); ++thread) turns.emplace(0, thread);
        while (!turns.empty()) {
            const auto thread = turns.top().second;
            turns.pop();
            auto& timeline = timelines_[thread];
            try {
                timeline.run_until(turns.empty() ? UINT64_MAX : turns.top().first);
                if (const auto time = timeline.next_time()) {
                    turns.emplace(*time, thread);
                } else if (remainders_.empty() || remainders_[thread].head() == Sums::nowhere) {
                    timeline.read_tail();
                }
            } catch (const DamageError& error) {
                note_damage(error);
            }
        }
    }

    void convert_remainders() {
        if (!remainders_.empty()) counters_.stop();
        for (std::size_t thread = 0; thread < remainders_.size(); ++thread) {
            try {
                remainders_[thread].convert(timelines_[thread]);
            } catch (const DamageError& error) {
                note_damage(error);
            }
        }
    }

    void add_bindings(std::vector<PendingCall>& pending) const {
        if (ledger_.header.ending != Ending::killed && ledger_.header.ending != Ending::failed) return;
        for (const auto* binding : ledger_.bindings) {
            if (std::ranges::count(pending, binding->thread, &PendingCall::thread) > 0) continue;
            auto& call = pending.emplace_back();
            call.thread = binding->thread;
            call.site = binding->site;
            call.since = result_.end;
        }
    }

    void note_damage(const Error& error) {
        // A journal that is being written, or that stopped in mid-write, can end in a torn record.
        auto& header = ledger_.header;
        if (header.ending == Ending::running || header.ending == Ending::cut_short) return;
        header.ending = Ending::damaged;
        header.problem.assign(error.what());
    }

    [[nodiscard]] std::array<std::int64_t, handle_kind_count> count_open_handles() const {
        std::array<std::int64_t, handle_kind_count> open{};
        for (const auto* handle : ledger_.handles)
            open[index_of(handle->kind)] += awaits_release(handle->flags) ? 1 : 0;
        return open;
    }

    void write_receipt(bool has_open_session) {
        Receipt receipt(ledger_.header);
        for (const auto* cell : ledger_.definitions) receipt.copy(*cell);
        for (auto& location : locations_) receipt.close_location(location);
        const bool leaked = open_means_leaked(ledger_.header.ending, ledger_.header.world, has_open_session);
        for (const auto* handle : ledger_.handles) {
            if (!leaked || !awaits_release(handle->flags)) continue;
            if (++result_.leaks > limit::markers) continue;
            const auto time = std::clamp(handle->time, result_.begin, result_.end);
            receipt.add(MarkerCell{{}, time, handle->site, handle->thread, handle->kind});
        }
        for (const auto* misuse : ledger_.misuses) receipt.copy(*misuse);
        for (const auto* placement : ledger_.placements) receipt.copy(*placement);
        for (const auto& meeting : std::move(meetings_).take()) receipt.add(meeting);
        receipt.add(result_);
        receipt.write(target_.receipt(ledger_.header.rank));
    }

    Ledger& ledger_;
    const JobFolder& target_;
    std::deque<Location> locations_;
    Counters counters_;
    MeetingSampler meetings_;
    std::deque<Timeline> timelines_;
    std::deque<Remainder> remainders_;  ///< One for each thread, if the timeline is cut.
    ConversionCell result_;
};

}  // namespace

bool convert_rank(Ledger ledger, const JobFolder& target) {
    make_folders(target.locations());
    RankConversion(ledger, target).run();
    return ledger.header.ending != Ending::damaged;
}

void convert_lost_rank(std::uint32_t rank, std::uint32_t ranks, Ending ending, std::string_view problem,
                       const JobFolder& target) {
    make_folders(target.locations());
    Header header;
    header.rank = rank;
    header.ranks = ranks;
    header.ending = ending;
    header.problem.assign(problem);
    Receipt receipt(header);
    Location empty(event_file(target, rank, 0));
    receipt.close_location(empty);
    receipt.write(target.receipt(rank));
}

}  // namespace mpitrace::trace
