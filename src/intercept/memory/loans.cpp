#include "intercept/memory/loans.hpp"

#include "intercept/memory/contents.hpp"
#include "intercept/rank/blame.hpp"
#include "trace/stack/address_space.hpp"

namespace mpitrace::intercept {
namespace {

constexpr unsigned length_classes = 65;
constexpr std::size_t most_spare = 256;
constinit std::atomic<Offer*> spare_offer = nullptr;

unsigned class_of(Loan::Use use, unsigned length_bits) {
    return static_cast<unsigned>(index_of(use)) * length_classes + length_bits;
}

std::optional<std::uint64_t> digest_of(const Loan& loan) {
    return intercept::digest_of(loan.spans(), loan.residence.is_own_stack(loan.hull));
}

/// Returns whether the memory is gone, and `call` the one that has found it so.
bool check_scope(Thread& thread, Loan& loan, const Site& call) {
    const auto& block = loan.residence.heap_block;
    const bool returned = loan.residence.has_returned();
    if (!returned && !(block && was_freed(*block, loan.hull))) return false;
    const bool window = loan.use == Loan::Use::exposed;
    blame(
        thread, {Misuse::buffer_out_of_scope, {}, loan.site, &call, loan.started},
        {window ? "the window's memory" : "the buffer",
         returned ? " is a local variable of a function that returned" : " was freed",
         window ? " before the window was freed" : " before the operation was completed"},
        window ? "call MPI_Win_free first, or let MPI_Win_allocate provide the memory"
        : returned
            ? "complete the operation before that function returns, or keep the buffer where it lives as long"
            : "complete the operation before the buffer is freed; in Fortran, give no array section that is "
              "not contiguous, since the call gets a copy that is freed at once");
    return loan.blamed = true;
}

void check_contents(Thread& thread, const Loan& loan, const Site& call) {
    if (const auto now = digest_of(loan); !now || now == loan.digest) return;
    blame(thread, {Misuse::buffer_modified, {}, loan.site, &call, loan.started},
          {"the buffer was changed or freed before the operation was completed, so MPI may have sent either "
           "state"},
          "complete the operation before writing to its buffer, or give each operation a buffer of its own");
}

}  // namespace

std::optional<std::uint64_t> first_shared(std::span<const Span> first, std::span<const Span> second) {
    while (!first.empty() && !second.empty()) {
        if (first.front().meets(second.front())) return std::max(first.front().begin, second.front().begin);
        if (first.front().begin > second.front().begin) std::swap(first, second);
        const auto passed = [&](Span span) { return span.end <= second.front().begin; };
        first = first.subspan(1);
        if (!first.empty() && passed(first.front()))
            first = {std::ranges::partition_point(first, passed), first.end()};
    }
    return std::nullopt;
}

void DropOffer::operator()(Offer* offer) const {
    offer->clear();
    delete spare_offer.exchange(offer);
}

OwnedOffer new_offer() {
    auto* spare = spare_offer.exchange(nullptr);
    return OwnedOffer(spare != nullptr ? spare : new Offer());
}

Lendings& Lendings::of(Rank& rank) {
    auto* known = rank.lendings.load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto made = std::make_unique<Lendings>();
    return rank.lendings.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

Loan* Lendings::find_overlap(const Loan& wanted, Loan::Use use) {
    // The columns of a matrix all interleave, and comparing each with each would take too long.
    int comparisons = 64;
    for (auto next = index_.lower_bound({class_of(use, 0), 0});
         next != index_.end() && next->first.first < class_of(use, length_classes - 1);) {
        const auto group = next->first.first;
        const auto longest = std::uint64_t{1} << group % length_classes;
        next = index_.lower_bound({group, wanted.hull.begin - std::min(wanted.hull.begin, longest)});
        for (; next != index_.end() && next->first < std::pair(group, wanted.hull.end) && comparisons-- > 0;
             ++next) {
            if (is_live(*next->second) && first_shared(next->second->spans(), wanted.spans()))
                return next->second;
        }
        next = index_.lower_bound({group + 1, 0});
    }
    return nullptr;
}

bool Lendings::check_against(Thread& thread, const Loan& wanted) {
    const std::lock_guard lock(lock_);
    const bool writes = wanted.use == Loan::Use::written;
    auto* live = find_overlap(wanted, Loan::Use::written);
    if (live == nullptr && writes) live = find_overlap(wanted, Loan::Use::read);
    if (live == nullptr || check_scope(thread, *live, *wanted.site)) return false;
    live->blamed = true;
    blame(thread, {Misuse::buffer_overlap, {}, wanted.site, live->site, wanted.started},
          {"the buffer that it ", writes ? "writes" : "reads",
           " shares bytes with one that an unfinished operation ",
           live->use == Loan::Use::written ? "writes" : "reads", ", from offset ",
           first_shared(live->spans(), wanted.spans()).value_or(0) - wanted.hull.begin, " on"},
          "complete the earlier operation first, or give each operation a buffer of its own");
    return true;
}

Loan* Lendings::enter(Loan&& loan) {
    const std::pair key(class_of(loan.use, static_cast<unsigned>(std::bit_width(loan.hull.size()))),
                        loan.hull.begin);
    Loan::Index::iterator entry;
    if (spare_.empty()) {
        entry = index_.emplace(key, new Loan());
    } else {
        spare_.back().key() = key;
        entry = index_.insert(std::move(spare_.back()));
        spare_.pop_back();
    }
    loan.entry = entry;
    return &(*entry->second = std::move(loan));
}

void Lendings::lend(Thread& thread, Loan*& list, Loan&& loan) {
    constexpr std::size_t longest_list = 1024;
    const bool full = thread.rank.recorder.checks() == Checks::full;
    if (full && loan.use == Loan::Use::read) loan.digest = digest_of(loan);
    const std::lock_guard lock(lock_);
    loan.next = list;
    loan.following = list != nullptr ? list->following + 1 : 0;
    if (loan.following >= longest_list) return;
    auto* const lent = enter(std::move(loan));
    trace::poke(list, lent);
    if (!full || (lent->residence.frame() == nullptr && !lent->residence.heap_block)) return;
    unreviewed_.push_back(lent);
    awaits_review.store(true, std::memory_order_relaxed);
}

void Lendings::end(Thread& thread, Loan*& list, const Site* call, std::int32_t target) {
    std::unique_lock lock(lock_);
    Loan* ended = nullptr;
    for (auto** link = &list; *link != nullptr;) {
        auto* const loan = *link;
        if (target != any_peer && loan->target != target) {
            link = &loan->next;
            continue;
        }
        trace::poke(*link, std::exchange(loan->next, ended));
        ended = loan;
        // While the lock is given up, no other call may take it for live.
        loan->is_due = call != nullptr && is_live(*loan);
        loan->blamed = true;
    }
    while (ended != nullptr) {
        auto& loan = *std::exchange(ended, ended->next);
        auto entry = index_.extract(loan.entry);
        std::erase(unreviewed_, &loan);
        if (loan.is_due && !check_scope(thread, loan, *call) && loan.digest) {
            // A long buffer must not hold up other threads.
            const bool is_long = loan.hull.size() > trace::small_page;
            if (is_long) lock.unlock();
            check_contents(thread, loan, *call);
            if (is_long) lock.lock();
        }
        loan.pieces = std::vector<Span>();
        spare_.size() < most_spare ? spare_.push_back(std::move(entry)) : delete &loan;
    }
}

void Lendings::review(Thread& thread, const Site& call) {
    const std::lock_guard lock(lock_);
    for (auto* loan : unreviewed_) {
        if (is_live(*loan)) check_scope(thread, *loan, call);
    }
    unreviewed_.clear();
    awaits_review.store(false, std::memory_order_relaxed);
}

}  // namespace mpitrace::intercept
