#include "trace/journal/event_writer.hpp"

#include "trace/error.hpp"
#include "trace/journal/windows.hpp"
#include "trace/memory/aside.hpp"

namespace mpitrace::trace {

namespace {

/// Every rank writes its first buffer to the disk as it starts, and most threads make few calls.
constexpr std::size_t first_buffer = 1U << 14U;
constexpr char no_record = '\xff';

}  // namespace

ThreadCell* EventWriter::add_cell(Journal& journal, std::uint32_t& thread) {
    const std::lock_guard lock(journal.mutex_);
    auto& cell = journal.place<ThreadCell>(std::min(first_buffer, journal.buffer_size_));
    Journal::show(cell);
    thread = static_cast<std::uint32_t>(journal.threads_.size());
    return journal.threads_.emplace_back(&cell);
}

EventWriter::EventWriter(Journal& journal)
    : journal_(journal), cell_(add_cell(journal, thread_)), polls(*cell_, journal.clock().cost()) {
    move_to({tail_of(*cell_), cell_->size - sizeof(ThreadCell)});
    if (journal.cut() != 0) {
        pay_for_buffer();
        return;
    }
    windows_ = std::make_unique<Windows>(journal, thread_);
    const auto [room, start] = windows_->begin();
    write_to_window(room, start);
}

EventWriter::~EventWriter() = default;

void EventWriter::move_to(std::span<char> buffer) {
    next_ = std::copy(buffer_.data(), next_, buffer.data());
    buffer_ = buffer;
    limit_ = buffer.data() + buffer.size() - event::longest;
    set_drained(cell_->drained);
}

void EventWriter::set_drained(std::uint64_t bytes) {
    publish(cell_->drained, bytes);
    set_start(bytes);
}

void EventWriter::set_start(std::uint64_t position) {
    start_ = position;
    origin_ = position - reinterpret_cast<std::uintptr_t>(buffer_.data());
}

void EventWriter::write_to_window(std::span<char> room, std::uint64_t start) {
    next_ = room.data() + (written() - start);
    buffer_ = room;
    limit_ = room.data() + room.size() - event::longest;
    set_start(start);
    forget_definitions(written());
}

// Taking back an event before `position` has to come here again.
void EventWriter::forget_definitions(std::uint64_t position) {
    defined_.clear();
    last_definition_ = position;
    if (windows_) windows_->define_anew_from(position);
}

// Each try reads the whole log, and fails only within a very long call.
void EventWriter::try_windows(std::string_view logged) {
    if (written() < next_try_) return;
    next_try_ = written() + written() / 8;
    try {
        auto windows = std::make_unique<Windows>(journal_, thread_);
        const auto room = windows->take_over(logged, written() - logged.size());
        if (!room) return;
        windows_ = std::move(windows);
        write_to_window(room->bytes, room->start);
    } catch (const Error& error) {
        journal_.stop(error.what());
    }
}

// Each buffer is paid for before it is filled, so that the bound holds.
void EventWriter::pay_for_buffer() {
    if (const auto due = cell_->drained + buffer_.size(); due > paid_)
        journal_.spend(due - std::exchange(paid_, due));
}

void EventWriter::make_room() {
    if (windows_) {
        return aside([&] {
            const auto [room, start] = windows_->turn({buffer_.data(), next_});
            write_to_window(room, start);
        });
    }
    const bool is_cut = journal_.cut() != Journal::uncut;
    if (buffer_.size() < journal_.buffer_size_ && !is_cut) {
        const auto size = std::min(4 * buffer_.size(), journal_.buffer_size_);
        auto& larger = journal_.add<BufferCell>(size);
        larger.thread = thread_;
        // If the journal has just stopped, a reader sees the old buffer alone and must not take this for
        // events.
        std::fill(next_, buffer_.data() + buffer_.size(), no_record);
        move_to({tail_of(larger), size});
        Journal::show(larger);
    }
    if (next_ > limit_) {
        const std::string_view events(buffer_.data(), next_);
        journal_.write_log(thread_, cell_->drained, events);
        set_drained(written());
        next_ = buffer_.data();
        if (is_cut) return aside([&] { try_windows(events); });
    }
    pay_for_buffer();
}

event::ArgumentsId EventWriter::define(ArgumentsKey key, const event::Arguments& arguments) {
    const auto id = defined_.add(key);
    put(event::Define{id, arguments});
    last_definition_ = written();
    return id;
}

void EventWriter::fold_timed(std::uint64_t time) {
    const bool failed = std::exchange(poll_failed_, false);
    while (!polls.fold_timed(time)) write_runs(time);
    if (failed) polls.naps().failed(time, [&] { return Usage::read(journal_.clock()); });
}

void EventWriter::write_runs(std::uint64_t time) {
    polls.catch_up(time);
    poll_failed_ = false;
    if (polls.under_way()) polls.naps().reach(polls.start());
    const auto slept = polls.naps().finish([&] { return Usage::read(journal_.clock()); });
    std::uint64_t inside = 0;
    for (const auto& run : polls.runs()) inside += run.inside;
    for (const auto& run : polls.runs()) {
        put(event::Fold{advance(run.first), run.site, run.calls, run.last - run.first, run.inside});
        if (slept.ticks > 0 && &run == polls.runs().data())
            put(event::Idle{slept.ticks, slept.until - std::min(slept.until, time_), inside});
    }
    polls.clear();
}

}  // namespace mpitrace::trace
