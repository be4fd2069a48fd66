// Calls and handles. timeline_transfers.cpp has the records that move data.
#include "trace/convert/timeline.hpp"

#include <utility>

namespace mpitrace::trace {
namespace {

constexpr std::uint64_t end_of_time = std::uint64_t{1} << 62U;

}  // namespace

Timeline::Timeline(const Ledger& ledger, std::uint32_t thread, Location& location, Counters& counters,
                   MeetingSampler& meetings, std::uint64_t end)
    : ledger_(ledger),
      thread_(thread),
      reader_(ledger, thread, end),
      out_(location),
      arguments_(ledger, reader_, location),
      counters_(counters),
      meetings_(meetings) {}

std::optional<std::uint64_t> Timeline::next_time() {
    if (!reader_.more()) return std::nullopt;
    return time_ + reader_.next_delay();
}

[[gnu::flatten]] void Timeline::run_until(std::uint64_t time) {
    while (reader_.more()) {
        if (reader_.at_delay()) {
            if (returned_) leave();
            if (time != UINT64_MAX && time_ + reader_.next_delay() > time) return;
        }
        reader_.read(*this);
    }
    if (returned_) leave();
}

void Timeline::read_tail() {
    reader_.read_polls(
        *ledger_.threads[thread_], [&] { return time_; }, *this);
}

void Timeline::end_region(std::uint64_t time) {
    skip_to(time);
    on(event::Return{});
    leave();
}

std::optional<PendingCall> Timeline::finish(std::uint64_t time) {
    if (returned_) leave();
    std::optional<PendingCall> pending;
    std::uint32_t flags = 0;
    for (; !calls_.empty(); pop_call()) {
        const auto& open = calls_.back();
        const auto family = ledger_.sites[index_of(open.site)].family;
        if (family == Family::callback) flags = flag::in_callback;
        if (family < Family::callback && !pending) {
            pending = {thread_, open.site, open.since, open.flags | flags, transfer()};
        }
        time_ = time;
        if (open.ends_collective) end_collective(transfer(), HandleId::none);
        out_.at(time).with(Attribute::unfinished, 1).write(otf2::leave, open.site);
    }
    return pending;
}

void Timeline::advance(event::Delay delay) {
    reader_.require(index_of(delay) < end_of_time - time_, "a time is out of range");
    time_ += index_of(delay);
    counters_.advance(time_);
}

Timeline::OpenCall& Timeline::call() {
    reader_.require(!calls_.empty(), "a record is outside any call");
    return calls_.back();
}

Transfer& Timeline::transfer() {
    return std::exchange(call().has_transfer, true) ? transfers_.back() : transfers_.emplace_back();
}

Transfer& Timeline::wait_for(const event::Arguments& arguments) {
    call().flags = arguments.flags;
    return transfer() = arguments.transfer;
}

void Timeline::pop_call() {
    if (calls_.back().has_transfer) transfers_.pop_back();
    calls_.pop_back();
}

void Timeline::on(const event::Enter& enter) {
    reader_.require(ledger_.has(enter.site), "a call site is missing");
    advance(enter.delay);
    calls_.emplace_back(enter.site, time_);
    out_.at(time_).with(Attribute::calling_context, enter.site).write(otf2::enter, enter.site);
}

void Timeline::on(const event::Return& record) {
    call();
    advance(record.delay);
    returned_ = true;
    failed_ = false;
}

void Timeline::on(const event::Fail& record) {
    on(event::Return{record.delay});
    failed_ = true;
    error_.reset();
}

void Timeline::leave() {
    const auto& open = calls_.back();
    const auto* transfer = open.has_transfer ? &transfers_.back() : nullptr;
    if (transfer != nullptr) {
        if (open.ends_collective) {
            const auto* comm = context(transfer->context, HandleKind::comm).cell;
            if (comm != nullptr && !failed_) meetings_.collective(*comm, *transfer, open.since, time_);
            end_collective(*transfer, HandleId::none);
        } else if (open.synchronization != Synchronization::none && !failed_) {
            end_synchronization(open.synchronization, transfer->context, transfer->destination);
        }
    }
    auto event = out_.at(time_);
    if (transfer != nullptr && transfer->operation == Operation::none)
        event.with_any(Attribute::op, transfer->reduction)
            .with_any(Attribute::op_handle, transfer->op_handle);
    if (failed_) [[unlikely]] {
        event.with(Attribute::failed, 1);
        if (error_)
            with_string(event, Attribute::error_text, ledger_, error_->text)
                .with(Attribute::error_code, error_->code);
    }
    event.write(otf2::leave, open.site);
    pop_call();
    returned_ = false;
}

// The folds of one run overlap in time. Laid end to end they keep each site's total, and fit within the run.
void Timeline::on(const event::Fold& fold) {
    reader_.require(ledger_.has(fold.site), "a call site is missing");
    reader_.require(fold.inside < end_of_time - std::min(end_of_time, out_.time()), "a time is out of range");
    advance(fold.delay);
    auto enter = out_.at(time_);
    if (fold.calls > 1) enter.with(Attribute::calls, fold.calls).with(Attribute::span, fold.span);
    enter.with(Attribute::calling_context, fold.site).write(otf2::enter, fold.site);
    out_.at(out_.time() + fold.inside).write(otf2::leave, fold.site);
}

[[gnu::noinline]] void Timeline::on(const event::Idle& idle) {
    reader_.require(idle.span < end_of_time - time_, "a time is out of range");
    const auto until = time_ + idle.span;
    out_.at(time_)
        .with(Attribute::span, until - std::min(until, out_.time()))
        .with(Attribute::in_mpi, idle.inside)
        .write_parameter(Parameter::idle, idle.ticks);
}

void Timeline::on(const event::Created& created) { create(created, 0); }

void Timeline::on(const event::InternalCreated& created) { create(created, flag::internal); }

void Timeline::create(const event::Created& created, std::uint32_t flags) {
    reader_.require(index_of(created.kind) < handle_kind_count, "a handle is of no kind");
    out_.at(time_)
        .with_any(Attribute::flags, flags)
        .write_parameter(created_parameter(created.kind), created.id);
    counters_.change(created.kind, 1, time_);
}

void Timeline::on(const event::GroupCreated& created) {
    out_.at(time_)
        .with(Attribute::size, created.size)
        .with_any(Attribute::parent, created.parent)
        .with_any(Attribute::second_parent, created.second_parent)
        .write_parameter(created_parameter(HandleKind::group), created.id);
    counters_.change(HandleKind::group, 1, time_);
}

void Timeline::on(const event::Released& released) {
    reader_.require(index_of(released.kind) < handle_kind_count, "a handle is of no kind");
    out_.at(time_)
        .with_any(Attribute::polls, released.polls)
        .write_parameter(released_parameter(released.kind), released.id);
    counters_.change(released.kind, -1, time_);
}

void Timeline::on(const event::PostedCreated& /*created*/) {
    reader_.require(call().posted != HandleId::none, "a request is missing");
    on(event::Created{HandleKind::request, call().posted});
}

void Timeline::on(const event::SendEnded& ended) {
    on(static_cast<const event::SendDone&>(ended));
    on(event::Released{HandleKind::request, ended.request, 0});
}

void Timeline::on(const event::ReceiveEnded& ended) {
    on(static_cast<const event::Receive&>(ended));
    on(event::Released{HandleKind::request, ended.request, 0});
}

void Timeline::on(const event::Opened& opened) {
    const auto [cell, index] = ledger_.context(opened.context);
    if (cell == nullptr) return;
    reader_.require(opened.access <= event::Access::read_write, "a file's mode is unknown");
    if (cell->kind == HandleKind::comm) out_.at(time_).write(otf2::comm_create, index);
    if (cell->kind == HandleKind::win) out_.at(time_).write(otf2::rma_win_create, index);
    if (cell->kind == HandleKind::file)
        out_.at(time_).write(otf2::io_create_handle, index, opened.access, 0, 0);
}

[[gnu::noinline]] void Timeline::on(const event::WindowOpened& opened) {
    const auto [window, index] = context(opened.window, HandleKind::win);
    if (window == nullptr) return;
    out_.at(time_)
        .with_any(Attribute::receive_address, opened.address)
        .with_any(Attribute::capacity, opened.capacity)
        .with_any(Attribute::displacement_unit, opened.displacement_unit)
        .with_any(Attribute::flags, opened.flags)
        .write(otf2::rma_win_create, index);
}

void Timeline::on(const event::Closed& closed) {
    const auto [cell, index] = ledger_.context(closed.context);
    if (cell == nullptr) return;
    if (cell->kind == HandleKind::comm) out_.at(time_).write(otf2::comm_destroy, index);
    if (cell->kind == HandleKind::win) out_.at(time_).write(otf2::rma_win_destroy, index);
    if (cell->kind == HandleKind::file) out_.at(time_).write(otf2::io_destroy_handle, index);
}

}  // namespace mpitrace::trace
