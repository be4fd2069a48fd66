#include "trace/journal/event_writer.hpp"

namespace mpitrace::trace {

EventWriter::EventWriter(Journal& journal) : journal_(journal) {
    const std::lock_guard lock(journal.mutex_);
    cell_ = &journal.place<ThreadCell>(journal.buffer_size_);
    Journal::show(*cell_);
    thread_ = static_cast<std::uint32_t>(journal.threads_.size());
    journal.threads_.push_back(cell_);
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

void EventWriter::rewind(Mark mark) {
    publish(cell_->written, mark.written);
    if (mark.written < position_of(buffer_)) set_drained(mark.written);
    next_ = buffer_ + (mark.written - position_of(buffer_));
    time_ = mark.time;
}

void EventWriter::write_runs() {
    for (const auto& run : std::span(cell_->runs).first(cell_->run_count)) {
        put(event::Fold{advance(run.first), run.site, run.calls, run.last - run.first, run.inside});
    }
    publish(cell_->run_count, 0);
}

}  // namespace mpitrace::trace
