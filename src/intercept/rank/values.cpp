#include "intercept/rank/values.hpp"

#include <mutex>
#include <utility>

#include "intercept/abi/mpi.hpp"
#include "intercept/rank/reductions.hpp"
#include "trace/hash.hpp"

namespace mpitrace::intercept {

void Values::predefine(HandleKind kind, std::uint64_t number, std::string_view name) {
    auto& value = get(kind, number);
    value.predefined = true;
    if (kind == HandleKind::datatype) {
        value.unready = is_null(kind, number);
        value.reductions |= reductions_for(name);
    }
    const auto* reduction = std::find(reduction_names.begin(), reduction_names.end(), name);
    if (reduction != reduction_names.end())
        value.reduction = static_cast<std::uint8_t>(reduction - reduction_names.begin());
}

Values::Values(trace::Journal& journal) : journal_(journal) {
    static constinit std::atomic<Value*> no_slot = nullptr;
    static constexpr Table empty = {0, &no_slot, nullptr};
    for (auto& table : tables_) table = &empty;
    for (const auto& [kind, name, number] : abi.predefined) predefine(kind, number, name);
}

// Values are never removed, and a table that was outgrown stays for the threads that are still reading it.
Value& Values::insert(HandleKind kind, std::uint64_t number) {
    const std::lock_guard lock(mutex_);
    if (auto* value = find(kind, number)) return *value;
    const auto place = [](const Table& table, Value* value) {
        auto at = home(value->number);
        while (table.slots[at & table.mask].load() != nullptr) ++at;
        table.slots[at & table.mask].store(value, std::memory_order_release);
    };
    auto& current = tables_[index_of(kind)];
    if (const auto* old = current.load(); 2 * ++counts_[index_of(kind)] > old->mask) {
        const auto size = std::max<std::size_t>(512, 2 * (old->mask + 1));
        const auto* larger = new Table{size - 1, new std::atomic<Value*>[size](), old};
        for (const auto& slot : std::span(old->slots, old->mask + 1)) {
            if (auto* value = slot.load()) place(*larger, value);
        }
        current = larger;
    }
    auto* value = new Value(kind, number, journal_);
    place(*current, value);
    return *value;
}

Holder* Value::complete(const Site& where) {
    const std::lock_guard guard(lock);
    if (auto* holder = latest(); holder != nullptr && orphan_ == nullptr) {
        holder->set(flag::done);
        holder->note(Step::completed, where);
    }
    return std::exchange(orphan_, nullptr);
}

Holder* Value::holder_at(Word address) {
    const std::lock_guard guard(lock);
    bool guessed = false;
    auto* holder = choose(address, guessed);
    return holder != nullptr ? holder : latest();
}

Value::Release Value::stale() {
    // Keyvals stay in use after their release, and Open MPI's C++ bindings make error handlers unseen.
    if (predefined || kind == HandleKind::keyval || kind == HandleKind::errhandler) return {};
    if (kind == HandleKind::request && abi.is_ready_made(number)) return {};
    const std::lock_guard guard(lock);
    return oldest_ != nullptr || claims_ > 0 || orphan_ != nullptr || ready_made_ ? Release{} : last_release_;
}

void Value::revive() {
    const std::lock_guard guard(lock);
    last_release_ = {};
    if (!predefined) unready = false;
}

Value::Sharing& Value::sharing() {
    if (!sharing_) sharing_ = std::make_unique<Sharing>();
    return *sharing_;
}

void Value::index_new_holders() {
    for (auto* holder = indexed_ ? newest_ : oldest_; holder != nullptr; holder = holder->newer) {
        holder->older_here = std::exchange(sharing().newest_at[key_of(holder->address)], holder);
        holder->newer_here = nullptr;
        if (holder->older_here != nullptr) holder->older_here->newer_here = holder;
    }
    indexed_ = true;
}

void Value::unindex(Holder& holder) {
    indexed_ = holders_ > 0;
    if (holder.older_here != nullptr) holder.older_here->newer_here = holder.newer_here;
    if (holder.newer_here != nullptr) {
        holder.newer_here->older_here = holder.older_here;
    } else if (holder.older_here != nullptr) {
        sharing_->newest_at[key_of(holder.address)] = holder.older_here;
    } else {
        sharing_->newest_at.erase(key_of(holder.address));
    }
}

void Value::note_guess(const Holder& holder, std::uint64_t time) {
    const std::lock_guard guard(lock);
    auto*& guess = sharing().guesses[trace::mix(0, holder.site)];
    if (guess == nullptr) {
        guess = &journal_.add<trace::GuessCell>();
        guess->value = number;
        guess->kind = kind;
        guess->site = holder.site;
    }
    guess->time = time;
    trace::Journal::show(*guess);
}

}  // namespace mpitrace::intercept
