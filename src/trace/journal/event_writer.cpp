#include "trace/journal/event_writer.hpp"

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
    pay_for_buffer();
}

void EventWriter::move_to(std::span<char> buffer) {
    next_ = std::copy(buffer_.data(), next_, buffer.data());
    buffer_ = buffer;
    limit_ = buffer.data() + buffer.size() - event::longest;
    set_drained(cell_->drained);
}

void EventWriter::set_drained(std::uint64_t bytes) {
    publish(cell_->drained, bytes);
    origin_ = bytes - reinterpret_cast<std::uintptr_t>(buffer_.data());
}

// Each buffer is paid for before it is filled, so that the bound holds.
void EventWriter::pay_for_buffer() {
    if (const auto due = cell_->drained + buffer_.size(); due > paid_)
        journal_.spend(due - std::exchange(paid_, due));
}

void EventWriter::make_room() {
    if (buffer_.size() < journal_.buffer_size_) {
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
        journal_.write_log(thread_, cell_->drained, {buffer_.data(), next_});
        set_drained(written());
        next_ = buffer_.data();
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
    while (!polls.fold_timed(time)) write_runs(time);
}

void EventWriter::write_runs(std::uint64_t time) {
    polls.catch_up(time);
    for (const auto& run : polls.runs()) {
        put(event::Fold{advance(run.first), run.site, run.calls, run.last - run.first, run.inside});
    }
    polls.clear();
}

}  // namespace mpitrace::trace
