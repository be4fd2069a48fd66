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

Values::Values() {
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
    auto* value = new Value(kind, number);
    place(*current, value);
    return *value;
}

[[gnu::noinline]] Sharing& Value::share() {
    if (sharing_ != nullptr) return *sharing_;
    sharing_ = std::make_unique<Sharing>();
    if (auto* only = latest()) only->awaited_by != 0 ? void(++sharing_->claims) : sharing_->link(*only);
    return *sharing_;
}

void Value::add_shared(Holder& holder) {
    auto& sharing = likely(sharing_ != nullptr) ? *sharing_ : share();
    if (sharing.size() > 0 && kind == HandleKind::request) sharing.ready_made = true;
    sharing.orphan = nullptr;
    sharing.link(holder);
}

Holder* Value::claim_shared(Word address) {
    auto& sharing = *sharing_;
    auto* const here = sharing.size() > 1 ? sharing.newest_at(address) : sharing.oldest();
    auto* const holder = here != nullptr ? here : sharing.oldest();
    if (holder == nullptr) return nullptr;
    holder->guessed = here == nullptr;
    ++sharing.claims;
    sharing.unlink(*holder);
    return holder;
}

void Value::restore_shared(Holder& holder) {
    --sharing_->claims;
    sharing_->link(holder);
    if (latest() == nullptr) latest_.store(&holder, std::memory_order_release);
}

bool Value::remove_any(Holder& holder) {
    if (sharing_ != nullptr) --sharing_->claims;
    if (latest() == &holder)
        latest_.store(sharing_ != nullptr ? sharing_->newest() : nullptr, std::memory_order_release);
    if (const auto* own = holder.own_context(); own != nullptr && context.load() == own) context = nullptr;
    if (holder.operation != Operation::generalized || holder.has(flag::done)) return true;
    holder.set(flag::freed);
    share().orphan = &holder;
    return false;
}

Holder* Value::complete(const Site& where) {
    const std::lock_guard guard(lock);
    if (sharing_ != nullptr && sharing_->orphan != nullptr) return std::exchange(sharing_->orphan, nullptr);
    if (auto* holder = latest()) {
        holder->set(flag::done);
        holder->note(Step::completed, where);
    }
    return nullptr;
}

Holder* Value::holder_at(Word address) {
    const std::lock_guard guard(lock);
    if (sharing_ == nullptr || sharing_->size() == 0) return latest();
    auto* const here = sharing_->newest_at(address);
    return here != nullptr ? here : sharing_->oldest();
}

bool Value::has_one_holder() {
    const std::lock_guard guard(lock);
    if (sharing_ == nullptr) return latest() != nullptr && latest()->awaited_by == 0;
    return sharing_->size() == 1 && sharing_->claims == 0 && !sharing_->ready_made;
}

Value::Release Value::stale() {
    // Keyvals stay in use after their release, and Open MPI's C++ bindings make error handlers unseen.
    if (predefined || kind == HandleKind::keyval || kind == HandleKind::errhandler) return {};
    if (kind == HandleKind::request && abi.is_ready_made(number)) return {};
    const std::lock_guard guard(lock);
    const bool may_be_held =
        sharing_ != nullptr && (sharing_->claims > 0 || sharing_->orphan != nullptr || sharing_->ready_made);
    return latest() != nullptr || may_be_held ? Release{} : last_release_;
}

void Value::revive() {
    const std::lock_guard guard(lock);
    last_release_ = {};
    if (!predefined) unready = false;
}

void Value::note_guess(const Holder& holder, std::uint64_t time) {
    const std::lock_guard guard(lock);
    auto*& guess = sharing_->guesses[trace::mix(0, holder.site)];
    if (guess == nullptr) {
        guess = &holder.made_at->journal->add<trace::GuessCell>();
        guess->value = number;
        guess->kind = kind;
        guess->site = holder.site;
    }
    guess->time = time;
    trace::Journal::show(*guess);
}

}  // namespace mpitrace::intercept
