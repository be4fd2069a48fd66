#include "trace/convert/meetings.hpp"

#include "trace/dependence.hpp"

namespace mpitrace::trace {
namespace {

constexpr std::size_t most_series = 1U << 14U;

/// The rank that finishes the archive holds the samples of all, so those of a large job are smaller.
std::size_t sample_size(const Header& header) {
    return std::clamp<std::size_t>((1U << 19U) / header.ranks, 16, 512);
}

bool lower_id(const MeetingCell& a, const MeetingCell& b) { return a.id < b.id; }

}  // namespace

// Where the timeline has gaps, the nth message that is recorded need not be the nth.
MeetingSampler::MeetingSampler(const Header& header)
    : counts_messages_(header.timeline_gaps.view().empty()),
      messages_(sample_size(header)),
      collectives_(sample_size(header)),
      ends_(sample_size(header)) {}

// Only data makes a rank wait for another. So an operation counts if it takes data from each rank that gives
// any to each that takes any, and those whose counts vary by rank do not.
void MeetingSampler::collective(const ContextCell& comm, const Transfer& transfer, std::uint64_t begin,
                                std::uint64_t end) {
    if (comm.members < 2 || comm.remote_members > 0 || transfer.neighbours > 0) return;
    // All members must choose the same collectives, whatever their own part.
    const auto in_general = dependence_in(transfer.collective, false, true);
    if (in_general.prefix ||
        !(in_general.synchronises || dependence_in(transfer.collective, true, true).synchronises))
        return;
    const auto own = dependence_in(transfer.collective, transfer.root == static_cast<std::int32_t>(comm.rank),
                                   transfer.received > 0);
    const bool gives = own.gives && (transfer.sent > 0 || transfer.collective == CollectiveOp::barrier);
    const auto key = mix(comm.key, UINT64_MAX);
    if (auto* series = series_of(key)) {
        add(*series, collectives_,
            {{}, mix(key, transfer.ordinal), gives ? begin : 0, own.synchronises ? end : 0});
    }
}

std::vector<MeetingCell> MeetingSampler::take() && {
    for (const auto& series : series_) {
        if (series.count > 1) ends_.add(series.last);
    }
    std::vector<MeetingCell> all;
    for (const auto* sample : {&messages_, &collectives_, &ends_}) {
        all.insert(all.end(), sample->kept().begin(), sample->kept().end());
    }
    return all;
}

MeetingSampler::Series* MeetingSampler::new_series(std::uint64_t key) {
    if (series_.size() == most_series) return nullptr;
    index_[key] = series_.size();
    return &series_.emplace_back();
}

void MeetingSampler::Lowest::keep(const MeetingCell& meeting) {
    if (heap_.size() == most_) {
        std::pop_heap(heap_.begin(), heap_.end(), lower_id);
        heap_.pop_back();
    }
    heap_.push_back(meeting);
    std::push_heap(heap_.begin(), heap_.end(), lower_id);
}

}  // namespace mpitrace::trace
