// A live handle. It lies in the ledger; the fields that are added to its cells mean nothing outside the
// process.
#pragma once

#include "intercept/rank/sites.hpp"
#include "trace/likely.hpp"
#include "trace/relaxed.hpp"

namespace mpitrace::intercept {

class Value;
struct Context;
struct KeptArguments;

struct Details : trace::DetailsCell {
    Context* own_context = nullptr;  ///< Of a communicator, window or file.
    KeptArguments* kept = nullptr;   ///< Of a persistent request.
};

/// It is small, since a program can have millions of requests.
struct Holder : trace::HandleCell {
    // Only a call that has claimed it may change these.
    bool guessed : 1 = false;
    bool creation_shown : 1 = false;  ///< In the timeline.
    bool start_shown : 1 = false;
    bool failed : 1 = false;  ///< A call on it has led to an error handler, so it may be active or not.

    Value* held = nullptr;
    Word address = 0;  ///< Of the variable that it was made into.
    Site* made_at = nullptr;
    Details* details = nullptr;  ///< They stay with the cell, and count only while it is `detailed`.
    Holder* older = nullptr;     ///< See Sharing.
    Holder* newer = nullptr;
    Holder* older_here = nullptr;
    Holder* newer_here = nullptr;

    [[nodiscard]] bool is_detailed() const { return __atomic_load_n(&detailed, __ATOMIC_ACQUIRE) != 0; }
    /// Returns them with nothing but these in them.
    Details& add_details(trace::HandleId own_id, const trace::Transfer& moved);
    [[nodiscard]] trace::Transfer transfer() const {
        return is_detailed() ? details->transfer : Outline::transfer();
    }
    [[nodiscard]] bool receives() const { return operation != Operation::send && peer != no_peer; }
    [[nodiscard]] Context* own_context() const { return is_detailed() ? details->own_context : nullptr; }
    [[nodiscard]] std::uint32_t members() const { return is_detailed() ? details->members : 0; }

    /// Other threads may be using the same handle, so a count can be short.
    void note(Step step, const Site& where);
    /// Null if the step has not been taken.
    [[nodiscard]] const trace::Occurrence* find(Step step) const;
    [[nodiscard]] std::uint32_t times(Step step) const {
        const auto* latest = find(step);
        return latest != nullptr ? trace::peek(latest->count) : 0;
    }
    /// Where the step is noted.
    trace::Occurrence& place_of(Step step);

    [[nodiscard]] bool has(std::uint32_t flag) const { return (trace::peek(flags) & flag) != 0; }
    void set(std::uint32_t flag) { __atomic_or_fetch(&flags, flag, __ATOMIC_RELAXED); }

private:
    [[nodiscard]] bool is_first(Step step) const { return trace::peek(first_step) == index_of(step) + 1; }
    trace::Occurrence& later_place_of(Step step);
};
static_assert(sizeof(Holder) <= 152);

inline const trace::Occurrence* Holder::find(Step step) const {
    if (is_first(step)) return &first;
    const auto* later = is_detailed() ? &details->history[index_of(step)] : nullptr;
    return later != nullptr && trace::peek(later->count) > 0 ? later : nullptr;
}

inline trace::Occurrence& Holder::place_of(Step step) {
    if (likely(is_first(step))) return first;
    if (trace::peek(first_step) != 0) return later_place_of(step);
    trace::poke(first.count, 0);
    trace::publish(first_step, static_cast<std::uint8_t>(index_of(step) + 1));
    return first;
}

inline void Holder::note(Step step, const Site& where) {
    auto& latest = place_of(step);
    const std::uint32_t more = trace::peek(latest.count) + 1;
    // Uses are not counted, since threads that share a communicator would fight over its cache line.
    if (step == Step::used && more > 1 && trace::peek(latest.site) == where.id) return;
    trace::poke(latest.site, where.id);
    if (more != 0) trace::publish(latest.count, step == Step::used ? 1 : more);
}

}  // namespace mpitrace::intercept
