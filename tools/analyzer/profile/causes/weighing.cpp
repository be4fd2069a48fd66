#include "profile/causes/weighing.hpp"

#include <cmath>

#include "replay/replay.hpp"
#include "trace/flat_map.hpp"

namespace mpitrace::analyzer {
namespace {

/// Sums the stretches of one rank over one list of spans.
class Scale {
public:
    /// Without an `owner`, the time goes to each span's late rank.
    Scale(const std::vector<Span>& spans, std::optional<Rank> owner) : left_(spans), owner_(owner) {}

    /// `key` is that of its id, and `density` the part of it that is the program's own time.
    void add(const Stretch& stretch, std::uint64_t key, double density) {
        while (!left_.empty() && left_.front().to <= stretch.from) left_ = left_.subspan(1);
        for (const auto& span : left_) {
            if (span.from >= stretch.to) break;
            const auto from = std::max(span.from, stretch.from);
            const auto to = std::min(span.to, stretch.to);
            if (to <= from) continue;
            const auto rank = owner_.value_or(span.late);
            auto& sum = sums_[owner_ ? key : trace::mix(key, rank)];
            if (sum.second == 0) sum.first = {stretch.id, rank};
            sum.second += span.weight * static_cast<double>(to - from) * density;
        }
    }

    /// In whole ticks, so that the order in which ranks are added does not matter.
    void append_to(std::vector<StretchTime>& all) const {
        sums_.for_each([&](const auto& sum) {
            all.push_back({sum.first.id, sum.first.rank, std::llround(sum.second)});
        });
    }

private:
    std::span<const Span> left_;
    std::optional<Rank> owner_;
    trace::FlatMap<std::pair<StretchTime, double>> sums_;
};

class RankWeigher : public replay::RankConsumer {
public:
    RankWeigher(const Archive& archive, Rank rank, const RankChains& chains, WeighedStretches& job)
        : finder_(archive.foreign()),
          scales_{{{chains.on_path, rank}, {chains.behind, rank}, {chains.ahead, {}}}},
          job_(job) {}

    void entered(const replay::Thread& thread) override {
        const auto* stretch = finder_.entered(thread);
        if (stretch == nullptr || stretch->to == stretch->from) return;
        const auto key = stretch->id.key();
        const auto density =
            static_cast<double>(stretch->own) / static_cast<double>(stretch->to - stretch->from);
        for (auto& scale : scales_) scale.add(*stretch, key, density);
    }
    void left(const replay::Thread& thread, const Event& /*leave*/) override { finder_.left(thread); }
    void merge() override {
        scales_[0].append_to(job_.on_path);
        scales_[1].append_to(job_.behind);
        scales_[2].append_to(job_.ahead);
    }

private:
    StretchFinder finder_;
    std::array<Scale, 3> scales_;
    WeighedStretches& job_;
};

class Weigher : public replay::Consumer {
public:
    using Terms = std::pair<replay::Period, std::vector<RankChains>>;

    Weigher(const Archive& archive, Terms terms) : archive_(archive), terms_(std::move(terms)) {}
    WeighedStretches result;

    [[nodiscard]] Needs needs() const override {
        return {.activity = "tracing delays", .period = terms_.first, .only_calls = true};
    }
    [[nodiscard]] Interest interest_in(Rank rank) const override {
        const auto& chains = terms_.second[rank];
        return chains.on_path.empty() && chains.behind.empty() && chains.ahead.empty() ? Interest::none
                                                                                       : Interest::calls;
    }
    std::unique_ptr<replay::RankConsumer> follow(Rank rank) override {
        return std::make_unique<RankWeigher>(archive_, rank, terms_.second[rank], result);
    }

private:
    const Archive& archive_;
    Terms terms_;
};

}  // namespace

void WeighedStretches::merge(const WeighedStretches& other) {
    on_path.insert(on_path.end(), other.on_path.begin(), other.on_path.end());
    behind.insert(behind.end(), other.behind.begin(), other.behind.end());
    ahead.insert(ahead.end(), other.ahead.begin(), other.ahead.end());
}

WeighedStretches weigh_stretches(const Archive& archive, replay::Period period,
                                 std::vector<RankChains> chains) {
    return replay::analyse<Weigher>(archive, {period, std::move(chains)});
}

}  // namespace mpitrace::analyzer
