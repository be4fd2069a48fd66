#include "trace/journal/windows.hpp"

namespace mpitrace::trace {
namespace {

constexpr std::size_t usual_room = 1U << 15U;  // Some three thousand calls.
constexpr std::size_t largest_room = 1U << 28U;
/// A boundary is looked for this far from the end of the events. The calls there may yet be taken back.
constexpr std::size_t last_stretch = 1024;

}  // namespace

Windows::Windows(Journal& journal, std::uint32_t thread)
    : journal_(journal),
      thread_(thread),
      sums_([&journal](SiteId site) { return journal.site(site); }, journal.cut()) {}

// Returns the boundary up to which it has summed. `saved` is the sums at `start`.
[[gnu::flatten]] std::optional<std::uint64_t> Windows::sum_most(std::string_view events, std::uint64_t start,
                                                                std::string_view saved) {
    std::optional<std::uint64_t> boundary;
    auto enough = start + events.size() - std::min(events.size(), last_stretch);
    for (bool hurries = true;; hurries = false) {
        EventReader reader({.buffer = events, .start = start});
        // Most of the way needs no looking about. A call that begins on it is seldom the last.
        if (hurries && sums_.head() != Sums::nowhere)
            reader.read_up_to(enough - std::min(enough, last_stretch), sums_);
        for (; reader.more(); reader.read(sums_)) {
            sums_.look_ahead(reader);
            if (!sums_.at_boundary(reader)) continue;
            boundary = reader.position();
            if (*boundary >= enough) return boundary;
        }
        // The last call is a long one, so the sums have gone too far.
        if (!sums_.load(saved) || (!boundary && !hurries)) return std::nullopt;
        enough = boundary.value_or(enough);
    }
}

std::optional<Windows::Room> Windows::take_over(std::string_view latest, std::uint64_t start) {
    // Only the log tells what is open, and which arguments are defined.
    for (EventReader reader({.log = journal_.log_of(thread_), .log_size = start}); reader.more();
         reader.read(sums_))
        sums_.look_ahead(reader);
    const auto boundary = sum_most(latest, start, sums_.save());
    if (!boundary || sums_.head() == Sums::nowhere) return std::nullopt;
    return open(latest.substr(*boundary - start), *boundary);
}

Windows::Room Windows::turn(std::string_view events) {
    const auto start = current_->start;
    const auto boundary =
        sum_most(events, start, {tail_of(*current_), current_->sums_length}).value_or(start);
    if (events.size() - (boundary - start) > largest_room) {
        journal_.stop("one call has made more than 256 MiB of records");
        return {{const_cast<char*>(events.data()), events.size()}, start + events.size()};
    }
    return open(events.substr(boundary - start), boundary);
}

Windows::Room Windows::open(std::string_view carried, std::uint64_t start) {
    const auto saved = sums_.save();
    // The room grows with what is copied at each turn, so that copying costs no more than a part of each
    // call.
    const auto copied = saved.size() + carried.size();
    const auto room = std::max(std::min(usual_room, journal_.buffer_size()), copied);
    if (other_ != nullptr) publish(other_->type, CellType::vacant);
    if (other_ == nullptr || other_->size < sizeof(WindowCell) + copied + room)
        other_ = &journal_.add<WindowCell>(2 * copied + room + 2 * last_stretch);
    other_->thread = thread_;
    other_->turn = current_ != nullptr ? current_->turn + 1 : 0;
    other_->start = start;
    other_->defined_anew = start + carried.size();
    other_->sums_length = saved.copy(tail_of(*other_), saved.size());
    const auto bytes = std::span(tail_of(*other_), other_->size - sizeof(WindowCell)).subspan(saved.size());
    carried.copy(bytes.data(), carried.size());
    Journal::show(*other_);
    std::swap(current_, other_);
    journal_.note_time();
    return {bytes, start};
}

void Windows::define_anew_from(std::uint64_t position) {
    for (auto* window : {current_, other_}) {
        if (window != nullptr && position < window->defined_anew) publish(window->defined_anew, position);
    }
}

}  // namespace mpitrace::trace
