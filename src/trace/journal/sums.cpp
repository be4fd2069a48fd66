#include "trace/journal/sums.hpp"

#include <utility>

#include <cstring>

#include "trace/checksums.hpp"
#include "trace/error.hpp"
#include "trace/hash.hpp"
#include "trace/likely.hpp"

namespace mpitrace::trace {
namespace {

bool is_mpi(const Sums::Row& row) { return row.family < Family::callback; }
bool is_region(const Sums::Row& row) { return row.family > Family::callback; }

template <class Item>
void append_list(std::string& saved, std::span<const Item> items) {
    static_assert(std::has_unique_object_representations_v<Item>);
    const std::uint64_t count = items.size();
    saved.append(reinterpret_cast<const char*>(&count), sizeof count);
    saved.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

template <class Item>
bool take_list(std::string_view& saved, std::vector<Item>& items) {
    std::uint64_t count = 0;
    if (saved.copy(reinterpret_cast<char*>(&count), sizeof count) != sizeof count) return false;
    saved.remove_prefix(sizeof count);
    if (count > saved.size() / sizeof(Item)) return false;
    items.resize(count);
    if (count > 0)
        saved.remove_prefix(saved.copy(reinterpret_cast<char*>(items.data()), count * sizeof(Item)));
    return true;
}

}  // namespace

void SiteSums::add(const SiteSums& other) {
    calls += other.calls;
    time += other.time;
    in_mpi += other.in_mpi;
    longest = std::max(longest, other.longest);
    sent += other.sent;
    received += other.received;
    moved += other.moved;
}

std::string Sums::save() const {
    std::string saved;
    append_list<State>(saved, {&state_, 1});
    append_list<Row>(saved, rows_);
    append_list<Open>(saved, open_);
    append_list<Amounts>(saved, amounts_);
    append_list<std::uint64_t>(saved, late_ends_);
    return saved;
}

bool Sums::load(std::string_view saved) {
    Sums loaded(sites_, cut_);
    std::vector<State> state;
    if (!take_list(saved, state) || state.size() != 1 || !take_list(saved, loaded.rows_) ||
        !take_list(saved, loaded.open_) || !take_list(saved, loaded.amounts_) ||
        !take_list(saved, loaded.late_ends_)) {
        return false;
    }
    loaded.state_ = state.front();
    for (std::uint32_t row = 0; row < loaded.rows_.size(); ++row)
        if (!loaded.index(row)) return false;
    for (const auto& open : loaded.open_) {
        if (open.row >= loaded.rows_.size()) return false;
        if (is_region(loaded.rows_[open.row])) ++loaded.open_regions_[loaded.rows_[open.row].name];
    }
    *this = std::move(loaded);
    return true;
}

bool Sums::index(std::uint32_t row) {
    const auto site = index_of(rows_[row].site);
    if (site >= limit::definitions) return false;
    row_by_site_.resize(std::max(row_by_site_.size(), site + 1), no_row);
    row_by_site_[site] = row;
    return true;
}

std::uint32_t Sums::row_of(SiteId site) {
    const auto row = likely(index_of(site) < row_by_site_.size()) ? row_by_site_[index_of(site)] : no_row;
    return likely(row != no_row) ? row : add_row(site);
}

[[gnu::noinline]] std::uint32_t Sums::add_row(SiteId site) {
    const auto known = sites_(site);
    const auto is = [&](std::string_view name) -> std::uint8_t {
        return known.family < Family::callback && known.name == name ? 1 : 0;
    };
    rows_.push_back(
        {site,
         known.family,
         static_cast<std::uint8_t>(is("MPI_Init") | is("MPI_Init_thread") | is("MPI_Session_init")),
         is("MPI_Finalize"),
         is("MPI_Session_finalize"),
         hash_bytes(known.name),
         {}});
    const auto row = static_cast<std::uint32_t>(rows_.size() - 1);
    index(row);
    return row;
}

void Sums::spend_in_mpi(std::uint64_t ticks) {
    state_.mpi += ticks;
    if (state_.counting != 0) state_.counted_mpi += ticks;
}

void Sums::advance(std::uint64_t ticks) {
    state_.time += ticks;
    if (!open_.empty() && is_mpi(rows_[open_.back().row])) spend_in_mpi(ticks);
}

// The run ends with MPI_Finalize, or with a session's end that no other call follows.
void Sums::note_start_of_call(const Row& row) {
    if (state_.run_begin.time == 0) state_.run_begin = {state_.time, state_.mpi};
    if (!is_mpi(row) || state_.finalized != 0) return;
    state_.finalized = row.ends_mpi;
    state_.run_end = (row.ends_mpi | row.ends_session) != 0 ? Moment{state_.time, state_.mpi} : Moment{};
}

void Sums::on(const event::Enter& enter) {
    advance(index_of(enter.delay));
    const auto row = row_of(enter.site);
    note_start_of_call(rows_[row]);
    ++(is_region(rows_[row]) ? open_regions_[rows_[row].name] : state_.open_calls);
    const Open open{row, state_.counting, state_.time, state_.counting != 0 ? state_.mpi : state_.counted_mpi,
                    0};
    open_.push_back(open);
}

void Sums::leave(event::Delay delay) {
    advance(index_of(delay));
    if (open_.empty()) return;
    const auto open = open_.back();
    open_.pop_back();
    auto& row = rows_[state_.returned = open.row];
    const auto length = state_.time - open.since;
    const bool recursive = is_region(row) && --open_regions_[row.name] > 0;
    if (!is_region(row)) --state_.open_calls;
    if (!open_.empty()) open_.back().nested += length;
    if (row.starts_mpi != 0 && std::exchange(state_.started, 1) == 0)
        state_.run_begin = {state_.time, state_.mpi};

    if (!is_mpi(row) && !recursive)
        row.sums.in_mpi += (open.counted != 0 ? state_.mpi : state_.counted_mpi) - open.mpi;
    if (open.counted == 0) {
        if (state_.counting != 0) late_ends_.push_back(state_.time);
        return;
    }
    const auto own = is_mpi(row) ? length - std::min(length, open.nested) : length;
    ++row.sums.calls;
    row.sums.longest = std::max(row.sums.longest, own);
    if (!recursive) row.sums.time += own;
}

void Sums::on(const event::Fold& fold) {
    advance(index_of(fold.delay));
    auto& row = rows_[row_of(fold.site)];
    note_start_of_call(row);
    spend_in_mpi(fold.inside);
    if (state_.counting == 0) return;
    row.sums.add({.calls = fold.calls,
                  .time = fold.inside,
                  .longest = fold.inside / std::max<std::uint64_t>(fold.calls, 1)});
}

void Sums::on(const event::Define& define) {
    const auto index = index_of(define.id) - 1;
    if (index >= limit::arguments) return;
    amounts_.resize(std::max(amounts_.size(), index + 1));
    const auto& arguments = define.arguments;
    const auto& transfer = arguments.transfer;
    auto& amounts = amounts_[index] = {};
    if (transfer.operation == Operation::collective) {
        if ((arguments.flags & flag::persistent) == 0) amounts = {transfer.sent, transfer.received, 0, 1};
    } else if (transfer.operation == Operation::rma || transfer.operation == Operation::io) {
        if (arguments.synchronization == Synchronization::none)
            amounts.moved = transfer.sent + transfer.received;
    } else if (transfer.destination != no_peer) {
        amounts.sent = transfer.sent;
    }
}

void Sums::start(event::ArgumentsId arguments, bool blocking) {
    const auto index = index_of(arguments) - 1;
    if (state_.counting == 0 || index >= amounts_.size() || open_.empty()) return;
    const auto& [sent, received, moved, if_blocking] = amounts_[index];
    if (blocking || if_blocking == 0)
        rows_[open_.back().row].sums.add({.sent = sent, .received = received, .moved = moved});
}

void Sums::on(const event::Receive& receive) {
    if (state_.counting != 0 && receive.request == HandleId::none && receive.bytes != event::unknown_length &&
        state_.returned < rows_.size()) {
        rows_[state_.returned].sums.received += receive.bytes;
    }
}

void Sums::on(const event::Credit& credit) {
    if (state_.counting != 0)
        rows_[row_of(credit.site)].sums.add({.sent = credit.sent, .received = credit.received});
}

void Sums::finish(std::uint64_t time) {
    stop_counting();
    if (!open_.empty()) advance(time - std::min(time, state_.time));
    while (!open_.empty()) leave({});
}

SiteSums Sums::run() const {
    const auto& begin = state_.run_begin;
    const auto end = state_.run_end.time != 0 ? state_.run_end : Moment{state_.time, state_.mpi};
    const auto time = end.time - std::min(begin.time, end.time);
    return {.time = time, .in_mpi = std::min(time, end.mpi - std::min(begin.mpi, end.mpi))};
}

}  // namespace mpitrace::trace
