#include "check/checkpoints.hpp"

#include "replay/replay.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

class IntervalReader : public replay::RankConsumer {
public:
    IntervalReader(const Job& job, const Checkpoints& checkpoints) : job_(job), checkpoints_(checkpoints) {}

    void entered(const replay::Thread& thread) override {
        const auto& region = *thread.calls.back().function;
        if (region.family != Family::checkpoint) return;
        if (inside_ && region.name == checkpoints_.to) close_interval();
        if (region.name == checkpoints_.from) inside_ = true;
    }

    void made(const replay::Thread& thread, const Event& event, const replay::Handle& handle) override {
        // mpi4py keeps some handles for itself.
        if (inside_ && (event.number(Attribute::flags) & flag::internal) == 0)
            live_[handle.id] = {handle.kind, handle.maker.context, thread.number, event.time};
    }
    void released(const Event& /*event*/, const replay::Handle& handle) override { live_.erase(handle.id); }

    CheckpointLeaks finish() && {
        if (intervals_ == 0 && !inside_) {
            result_.problem = "checkpoint '" + checkpoints_.from + "' was never reached";
        } else if (inside_ && (intervals_ == 0 || checkpoints_.from != checkpoints_.to)) {
            result_.problem =
                "checkpoint '" + checkpoints_.to + "' was not reached after '" + checkpoints_.from + "'";
        }
        return std::move(result_);
    }

private:
    struct Made {
        HandleKind kind = HandleKind::request;
        CallingContextId context = CallingContextId::none;
        std::uint32_t thread = 0;
        Ticks time = 0;
    };

    void close_interval() {
        for (const auto& [id, made] : live_) {
            const auto site = job_.sites.at(made.context);
            const auto [entry, fresh] = index_.try_emplace({made.kind, site.get()}, result_.open.size());
            auto& open = fresh ? result_.open.emplace_back() : result_.open[entry->second];
            open.kind = made.kind;
            open.site = site;
            if (site->call.ends_with("_init") || site->call.ends_with("_init_c"))
                open.flags = made.kind == HandleKind::request ? flag::persistent : 0;
            if (++open.count > Finding::most_examples) continue;
            open.examples.push_back({id, made.kind, made.context, made.time, made.thread});
        }
        live_.clear();
        inside_ = false;
        ++intervals_;
    }

    const Job& job_;
    const Checkpoints& checkpoints_;
    bool inside_ = false;
    std::uint64_t intervals_ = 0;
    std::map<std::uint64_t, Made> live_;
    std::map<std::pair<HandleKind, const CallStack*>, std::size_t> index_;
    CheckpointLeaks result_;
};

}  // namespace

CheckpointLeaks leaks_between(const Job& job, Rank rank, const Checkpoints& checkpoints) {
    const auto& process = job.process(rank);
    // A release that is missing from the timeline would look like a leak.
    if (!process.timeline_gaps.empty())
        return {{},
                "checkpoints need the whole timeline, and it has gaps (" +
                    std::string(process.timeline_gaps) + ")"};
    try {
        IntervalReader reader(job, checkpoints);
        replay::follow(job.archive, rank, reader);
        return std::move(reader).finish();
    } catch (const trace::Error&) {
        return {{}, "checkpoints cannot be checked in a damaged timeline"};
    }
}

}  // namespace mpitrace::analyzer
