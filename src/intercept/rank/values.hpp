// MPI's handle values, and who holds each.
//
// A value is no identity: MPI hands out one value for several live handles, and reuses a released one at
// once. So each creation gets a Holder, and a Value lists its holders.
#pragma once

#include <atomic>
#include <memory>

#include "intercept/rank/sharing.hpp"
#include "intercept/rank/solitude.hpp"

namespace mpitrace::intercept {

class Thread;
struct Layout;
struct Loan;

/// Most values have one holder at a time, and then need no list.
class Value {
public:
    Value(HandleKind of_kind, std::uint64_t bits) : number(bits), kind(of_kind) {}

    // These four need the `lock`, which all others take by themselves.

    void add(Holder& holder);
    /// Takes the newest holder made at `address`, else the oldest, out of the reach of other calls than that
    /// of `thread`. Null if there is none.
    Holder* claim(Word address, std::uint32_t thread);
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
    [[nodiscard]] bool has_one_holder();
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
    Sharing& share();
    void add_shared(Holder& holder);
    Holder* claim_shared(Word address);
    void restore_shared(Holder& holder);
    bool remove_any(Holder& holder);

    std::atomic<Holder*> latest_ = nullptr;
    std::unique_ptr<Sharing> sharing_;
    Release last_release_;
};

/// The values that one rank has seen. It starts with MPI_COMM_WORLD, MPI_INT, the null handles and the like.
class Values {
public:
    Values();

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
};

inline Value* Values::find(HandleKind kind, std::uint64_t number) const {
    const auto& table = *tables_[index_of(kind)].load(std::memory_order_acquire);
    for (auto at = home(number);; ++at) {
        auto* value = table.slots[at & table.mask].load(std::memory_order_acquire);
        if (unlikely(value == nullptr)) return nullptr;
        if (likely(value->number == number)) return value;
    }
}

inline void Value::add(Holder& holder) {
    if (latest() != nullptr || sharing_ != nullptr) add_shared(holder);
    latest_.store(&holder, std::memory_order_release);
}

inline Holder* Value::claim(Word address, std::uint32_t thread) {
    auto* holder = sharing_ != nullptr ? claim_shared(address) : latest();
    if (unlikely(holder == nullptr) || unlikely(holder->awaited_by != 0)) return nullptr;
    holder->awaited_by = static_cast<std::uint16_t>(thread + 1);
    return holder;
}

inline void Value::restore(Holder& holder) {
    holder.awaited_by = 0;
    if (sharing_ != nullptr) restore_shared(holder);
}

inline bool Value::remove(Holder& holder, const Site* where) {
    holder.awaited_by = 0;
    last_release_ = {holder.made_at, where};
    if (sharing_ != nullptr || holder.is_detailed()) return remove_any(holder);
    latest_.store(nullptr, std::memory_order_release);
    return true;
}

}  // namespace mpitrace::intercept
