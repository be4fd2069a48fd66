#include "trace/journal/event_writer.hpp"

namespace mpitrace::trace {

ThreadCell* EventWriter::add_cell(Journal& journal, std::uint32_t& thread) {
    const std::lock_guard lock(journal.mutex_);
    auto& cell = journal.place<ThreadCell>(journal.buffer_size_);
    Journal::show(cell);
    thread = static_cast<std::uint32_t>(journal.threads_.size());
    return journal.threads_.emplace_back(&cell);
}

EventWriter::EventWriter(Journal& journal)
    : journal_(journal), cell_(add_cell(journal, thread_)), polls(*cell_, journal.clock().cost()) {
    next_ = buffer_ = tail_of(*cell_);
    set_drained(0);
    limit_ = buffer_ + journal.buffer_size_ - event::longest;
    // Each buffer is paid for before it is filled, so that the bound holds.
    paid_ = journal.buffer_size_;
    journal.spend(paid_);
}

void EventWriter::set_drained(std::uint64_t bytes) {
    publish(cell_->drained, bytes);
    origin_ = bytes - reinterpret_cast<std::uintptr_t>(buffer_);
}

void EventWriter::drain() {
    journal_.write_log(thread_, position_of(buffer_), {buffer_, next_});
    set_drained(written());
    next_ = buffer_;
    if (const auto due = written() + journal_.buffer_size_; due > paid_) {
        journal_.spend(due - paid_);
        paid_ = due;
    }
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
