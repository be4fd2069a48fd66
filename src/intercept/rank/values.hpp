// MPI's handle values, and who holds each.
//
// A value is no identity: MPI hands out one value for several live handles, and reuses a released one at
// once. So each creation gets a Holder, and a Value lists its holders.
#pragma once

#include <atomic>
#include <memory>

#include "intercept/abi/functions.hpp"
#include "intercept/rank/sites.hpp"
#include "intercept/rank/solitude.hpp"
#include "trace/flat_map.hpp"
#include "trace/likely.hpp"
#include "trace/relaxed.hpp"

namespace mpitrace::intercept {

class Thread;
class Value;
struct Context;
struct KeptArguments;
struct Layout;
struct Loan;

/// A live handle. It lies in the ledger; the fields added here mean nothing outside the process.
struct Holder : trace::HandleCell {
    Value* held = nullptr;
    Word address = 0;  ///< Of the variable that it was made into.
    Site* made_at = nullptr;
    Tally* tally = nullptr;
    Thread* owner = nullptr;
    Context* own_context = nullptr;  ///< Of a communicator, window or file.
    KeptArguments* kept = nullptr;   ///< Of a persistent request. The room stays with the cell.
    Holder* older = nullptr;
    Holder* newer = nullptr;
    Holder* older_here = nullptr;  ///< Among those made at the same address.
    Holder* newer_here = nullptr;

    /// Its id, if a call on it has led to an error handler. Whether it is still active is then in doubt.
    trace::HandleId failed{};

    bool guessed = false;
    bool creation_shown = false;  ///< In the timeline.
    bool start_shown = false;

    /// Other threads may be using the same handle, so a count can be short.
    void note(Step step, const Site& where);
    [[nodiscard]] std::uint32_t times(Step step) const;
    [[nodiscard]] bool has(std::uint32_t flag) const { return (trace::peek(flags) & flag) != 0; }
    void set(std::uint32_t flag) { __atomic_or_fetch(&flags, flag, __ATOMIC_RELAXED); }
};

class Value {
public:
    Value(HandleKind of_kind, std::uint64_t bits, trace::Journal& journal)
        : number(bits), kind(of_kind), journal_(journal) {}

    // These four need the `lock`, which all others take by themselves.

    void add(Holder& holder);
    /// Takes the newest holder made at `address`, else the oldest, out of other calls' reach. Null if there
    /// is none.
    Holder* claim(Word address);
    /// The claimed holder lives on.
    void restore(Holder& holder);
    /// The claimed holder has been released. Returns false if it has to stay in the ledger: a generalized
    /// request lives until it has also been completed.
    bool remove(Holder& holder, const Site* where);
    /// Before the release of a holder that was claimed by a guess.
    void note_guess(const Holder& holder, std::uint64_t time);
    /// Marks a generalized request as complete. Returns it if it has been freed already, and so ends now.
    Holder* complete(const Site& where);

    /// The holder that `claim` would take or, if there is none, the one that a call has claimed.
    Holder* holder_at(Word address);
    [[nodiscard]] bool has_one_holder() {
        const std::lock_guard guard(lock);
        return holders_ == 1 && claims_ == 0 && !ready_made_;
    }
    [[nodiscard]] Holder* latest() const { return latest_.load(std::memory_order_acquire); }

    struct Release {
        const Site* made_at = nullptr;
        const Site* released_at = nullptr;
    };
    /// The last release, if no handle can have this value now.
    Release stale();
    /// MPI has handed the value out in a way that needs no release.
    void revive();

    const std::uint64_t number;
    SpinLock lock;
    const HandleKind kind;
    std::atomic<bool> predefined = false;
    std::uint8_t reduction = 0;             ///< A predefined op's index in `reduction_names`.
    std::uint16_t reductions = 0;           ///< Of a predefined datatype: see reductions_for.
    std::atomic<bool> unready = false;      ///< A datatype that is null, or not committed.
    std::atomic<Layout*> layout = nullptr;  ///< Of a datatype.
    std::atomic<Context*> context = nullptr;
    /// Of a request. They belong to the value, since it cannot be known which of its holders a call
    /// completes.
    Loan* loans = nullptr;

private:
    struct Sharing {
        trace::FlatMap<Holder*> newest_at;
        trace::FlatMap<trace::GuessCell*> guesses;
    };

    static std::uint64_t key_of(Word address) { return std::rotl(address * 0x9e3779b97f4a7c15U, 32); }
    Holder* choose(Word address, bool& guessed);
    void link(Holder& holder);
    void unlink(Holder& holder);
    Sharing& sharing();
    void index_new_holders();
    void unindex(Holder& holder);

    trace::Journal& journal_;
    bool ready_made_ = false;
    bool indexed_ = false;  ///< The holders are many, and found through `newest_at`.
    std::size_t holders_ = 0;
    std::uint32_t claims_ = 0;
    Holder* oldest_ = nullptr;
    Holder* newest_ = nullptr;
    std::atomic<Holder*> latest_ = nullptr;
    Holder* orphan_ = nullptr;
    Release last_release_;
    std::unique_ptr<Sharing> sharing_;
};

/// The values that one rank has seen. It starts with MPI_COMM_WORLD, MPI_INT, the null handles and the like.
class Values {
public:
    explicit Values(trace::Journal& journal);

    /// Null for a value that was never seen. It takes no lock.
    [[nodiscard]] Value* find(HandleKind kind, std::uint64_t number) const;
    /// The value's latest holder, if it has one.
    [[nodiscard]] Holder* latest(HandleKind kind, std::uint64_t number) const {
        const auto* value = find(kind, number);
        return value != nullptr ? value->latest() : nullptr;
    }
    Value& get(HandleKind kind, std::uint64_t number) {
        auto* value = find(kind, number);
        return value != nullptr ? *value : insert(kind, number);
    }

private:
    struct Table {
        std::size_t mask;
        std::atomic<Value*>* slots;
        const Table* earlier;
    };

    static std::size_t home(std::uint64_t number) { return number * 0x9e3779b97f4a7c15U >> 32U; }
    Value& insert(HandleKind kind, std::uint64_t number);
    void predefine(HandleKind kind, std::uint64_t number, std::string_view name);

    std::array<std::atomic<const Table*>, handle_kind_count> tables_;
    std::array<std::size_t, handle_kind_count> counts_{};
    std::mutex mutex_;
    trace::Journal& journal_;
};

inline Value* Values::find(HandleKind kind, std::uint64_t number) const {
    const auto& table = *tables_[index_of(kind)].load(std::memory_order_acquire);
    for (auto at = home(number);; ++at) {
        auto* value = table.slots[at & table.mask].load(std::memory_order_acquire);
        if (unlikely(value == nullptr)) return nullptr;
        if (likely(value->number == number)) return value;
    }
}

inline Holder* Value::choose(Word address, bool& guessed) {
    if (likely(oldest_ == newest_)) return oldest_;
    if (indexed_) {
        if (auto** here = sharing_->newest_at.find(key_of(address))) return *here;
    } else {
        for (auto* holder = newest_; holder != nullptr; holder = holder->older) {
            if (holder->address == address) return holder;
        }
    }
    guessed = true;
    return oldest_;
}

inline void Value::link(Holder& holder) {
    constexpr std::size_t few = 16;
    holder.older = newest_;
    holder.newer = nullptr;
    (unlikely(newest_ != nullptr) ? newest_->newer : oldest_) = &holder;
    newest_ = &holder;
    if (unlikely(++holders_ > few) || unlikely(indexed_)) index_new_holders();
}

inline void Value::unlink(Holder& holder) {
    (unlikely(holder.older != nullptr) ? holder.older->newer : oldest_) = holder.newer;
    (unlikely(holder.newer != nullptr) ? holder.newer->older : newest_) = holder.older;
    --holders_;
    if (unlikely(indexed_)) unindex(holder);
}

inline void Value::add(Holder& holder) {
    if (unlikely(oldest_ != nullptr) && kind == HandleKind::request) ready_made_ = true;
    orphan_ = nullptr;
    link(holder);
    latest_.store(&holder, std::memory_order_release);
}

inline Holder* Value::claim(Word address) {
    bool guessed = false;
    auto* holder = choose(address, guessed);
    if (holder == nullptr) return nullptr;
    holder->guessed = guessed;
    unlink(*holder);
    ++claims_;
    return holder;
}

inline void Value::restore(Holder& holder) {
    --claims_;
    link(holder);
    if (latest() == nullptr) latest_.store(&holder, std::memory_order_release);
}

inline bool Value::remove(Holder& holder, const Site* where) {
    --claims_;
    if (likely(latest() == &holder)) latest_.store(newest_, std::memory_order_release);
    if (unlikely(holder.own_context != nullptr) && context.load() == holder.own_context) context = nullptr;
    last_release_ = {holder.made_at, where};
    if (holder.transfer.operation != Operation::generalized || holder.has(flag::done)) [[likely]] {
        return true;
    }
    holder.set(flag::freed);
    orphan_ = &holder;
    return false;
}

inline std::uint32_t Holder::times(Step step) const {
    return (trace::peek(steps) >> index_of(step) & 1U) != 0 ? trace::peek(history[index_of(step)].count) : 0;
}

inline void Holder::note(Step step, const Site& where) {
    auto& latest = history[index_of(step)];
    const auto known = trace::peek(steps);
    if ((known >> index_of(step) & 1U) == 0) [[unlikely]] {
        trace::poke(latest.site, where.id);
        trace::poke(latest.count, 1);
        trace::poke(steps, static_cast<std::uint8_t>(known | 1U << index_of(step)));
    } else if (step != Step::used) {
        trace::poke(latest.site, where.id);
        if (const std::uint32_t more = trace::peek(latest.count) + 1; more != 0)
            trace::poke(latest.count, more);
    } else if (trace::peek(latest.site) != where.id) {
        // Only then, since threads that share a communicator would fight over its cache line.
        trace::poke(latest.site, where.id);
    }
}

}  // namespace mpitrace::intercept
