#include "trace/convert/remainder.hpp"

#include <utility>

#include "trace/error.hpp"

namespace mpitrace::trace {
namespace {

template <class Record, class... Others>
concept OneOf = (std::is_base_of_v<Others, Record> || ...);

Sums empty_sums(const Ledger& ledger) {
    const auto site = [&ledger](SiteId id) {
        if (!ledger.has(id)) throw DamageError(ledger.path, "a call site is missing");
        return ledger.sites[index_of(id)];
    };
    return {site, ledger.cut->time};
}

/// The operation that the record ends, if that began in another call.
template <class Record>
HandleId completed_by(const Record& record) {
    using namespace event;
    if constexpr (OneOf<Record, IoDone>) {
        return record.id;
    } else if constexpr (OneOf<Record, SendDone, SendUnknown, Receive, Cancelled, Collective, RmaDone>) {
        return HandleId{index_of(record.request) & ~receive_half};
    } else {
        return HandleId::none;
    }
}

}  // namespace

Remainder::Remainder(const Ledger& ledger, std::uint32_t thread)
    : ledger_(ledger), thread_(thread), sums_(empty_sums(ledger)) {
    auto windows = ledger.windows[thread];
    std::ranges::sort(windows, {}, &WindowCell::turn);
    // A running rank may have turned them while they were read.
    if (windows.size() > 1 && (windows.size() > 2 || windows[0]->turn + 1 != windows[1]->turn))
        windows = {windows.back()};
    for (const auto* window : windows) {
        const auto end = window == windows.back() ? ledger.threads[thread]->written : windows.back()->start;
        const std::string_view content(tail_of(*window), window->size - sizeof(WindowCell));
        events_ += content.substr(window->sums_length, end - std::min(end, window->start));
    }
    if (!windows.empty()) first_window_ = windows.front();
    try {
        find_parts();
    } catch (const DamageError&) {
        // `convert` meets it again.
    }
    head_ = first_window_ != nullptr && sums_.head() == Sums::nowhere ? 0 : sums_.head();
}

EventReader Remainder::start_reading() {
    sums_ = empty_sums(ledger_);
    if (first_window_ == nullptr) return {ledger_, thread_};
    if (!sums_.load({tail_of(*first_window_), first_window_->sums_length}))
        throw DamageError(ledger_.path, "the sums of a thread's calls are wrong");
    return EventReader({.ledger = ledger_.path, .buffer = events_, .start = first_window_->start});
}

void Remainder::find_parts() {
    const auto earliest = first_window_ != nullptr ? first_window_->defined_anew : 0;
    if (ledger_.cut->time == 0) tail_ = earliest;
    std::uint64_t boundary = 0;
    for (auto reader = start_reading(); reader.more(); reader.read(sums_)) {
        sums_.look_ahead(reader);
        if (sums_.at_boundary(reader)) boundary = reader.position();
    }
    if (ledger_.cut->time != 0 && sums_.in_call() && boundary >= std::max(earliest, sums_.head()))
        tail_ = boundary;
}

void Remainder::convert(Timeline& timeline) {
    timeline_ = &timeline;
    const auto defined_anew = first_window_ != nullptr ? first_window_->defined_anew : head_;
    auto reader = start_reading();
    while (reader.more()) {
        sums_.look_ahead(reader);
        may_define_ = tail_ != Sums::nowhere && reader.position() >= defined_anew;
        defining_ = defining_ || (may_define_ && first_window_ == nullptr);
        if (reader.position() >= tail_ && sums_.at_boundary(reader)) begin_showing();
        reader.read(*this);
    }
    struct Polls {
        Remainder& remainder;
        void on(const event::Fold& fold) { remainder.on(fold); }
        void on(const event::Enter& enter) {
            if (!remainder.sums_.in_call()) remainder.begin_showing();
            remainder.on(enter);
        }
    } polls{*this};
    // Without a head's end, the timeline has had all of this thread.
    if (head_ == Sums::nowhere) timeline_ = nullptr;
    reader.read_polls(
        *ledger_.threads[thread_], [&] { return sums_.time(); }, polls);
    begin_showing();
}

void Remainder::begin_showing() {
    if (timeline_ == nullptr || std::exchange(showing_, true)) return;
    sums_.stop_counting();
    for (const auto end : sums_.late_ends()) timeline_->end_region(end);
    timeline_->skip_to(sums_.time());
}

template <class Record>
void Remainder::on(const Record& record) {
    sums_.on(record);
    // A definition that was begun before the ids started anew is followed by one with the first id.
    if constexpr (OneOf<Record, event::Define>)
        defining_ = defining_ || (may_define_ && index_of(record.id) == 1);
    if constexpr (OneOf<Record, event::Define, event::Blocks, event::Members>) {
        if (defining_) timeline_->on(record);
    } else if (showing_) {
        show(record);
    }
}

// The timeline gets no end of a region, and no completion, whose start it has not had. Nor does it show what
// happens on a communicator that the ledger no longer holds.
template <class Record>
void Remainder::show(const Record& record) {
    using namespace event;
    auto& timeline = *timeline_;
    if constexpr (OneOf<Record, Enter, Return, Fail, Fold>) {
        if (timeline.returned_) timeline.leave();
        if (OneOf<Record, Return, Fail> && timeline.calls_.empty()) return timeline.advance(record.delay);
    } else if constexpr (OneOf<Record, Start, StartRequest, StartNumbered>) {
        if (timeline.arguments_[record.arguments].context.cell == nullptr) {
            sums_.count_bytes(record);
        } else if constexpr (!OneOf<Record, Start>) {
            started_.insert(record.request);
        }
    } else if constexpr (OneOf<Record, Credit>) {
        if (!completion_shown_) credits_[record.site].add({.sent = record.sent, .received = record.received});
    } else if (const auto request = completed_by(record); request != HandleId::none) {
        completion_shown_ = started_.contains(request);
        if (!completion_shown_) {
            if constexpr (OneOf<Record, SendEnded, ReceiveEnded>)
                timeline.on(Released{HandleKind::request, request, 0});
            return;
        }
    } else if constexpr (OneOf<Record, Receive>) {
        if (ledger_.context(record.comm).cell == nullptr) sums_.count_bytes(record);
    }
    timeline.on(record);
}

void Remainder::add_to(Unshown& unshown, std::uint64_t end) {
    sums_.finish(end);
    if (thread_ == 0) unshown.run = sums_.run();
    for (const auto& row : sums_.rows()) unshown.sites[row.site].add(row.sums);
    for (const auto& [site, sums] : credits_) unshown.sites[site].add(sums);
}

}  // namespace mpitrace::trace
