// A loan is a buffer that MPI may use until some later call. Loans belong to a list: a request's, a window's
// or a file's.
#pragma once

#include "intercept/memory/residence.hpp"

namespace mpitrace::intercept {

struct Loan {
    enum class Use : std::uint8_t { read, written, exposed };
    /// By use, by the bits of the hull's length, and by address.
    using Index = std::multimap<std::pair<unsigned, std::uint64_t>, Loan*>;

    const Site* site = nullptr;
    const Site* started = nullptr;  ///< Of a persistent request.
    Use use = Use::read;
    Span hull;
    bool dense = false;
    std::vector<Span> pieces;  ///< Of one that is not: in order, and apart. Empty if they are too many.
    Residence residence;
    std::optional<std::uint64_t> digest;
    std::int32_t target = any_peer;
    /// Of a one-sided request, which a flush completes too: how many there had been.
    std::optional<std::uint64_t> flushes;
    bool blamed = false;  ///< One fault is enough.

    bool is_due = false;  ///< It has ended, and is yet to be checked.

    Loan* next = nullptr;
    std::size_t following = 0;  ///< At most this many are in the list after it.
    Index::iterator entry;

    [[nodiscard]] std::span<const Span> spans() const {
        return dense ? std::span(&hull, 1) : std::span(pieces);
    }
};

/// Loans that have not begun.
using Offer = std::vector<Loan>;
/// Out of line, since the frequent wrappers would each get a copy.
struct DropOffer {
    void operator()(Offer* offer) const;
};
using OwnedOffer = std::unique_ptr<Offer, DropOffer>;
/// An empty one, mostly in the room of the last that was dropped.
OwnedOffer new_offer();

/// One rank's live loans, and the rules about them. Any thread may use it.
class Lendings {
public:
    static Lendings& of(Rank& rank);

    /// Reports a live loan that shares bytes with this one, if either is written. Returns whether there is
    /// one.
    bool check_against(Thread& thread, const Loan& wanted);
    /// Begins the loan. A list takes a bounded number.
    void lend(Thread& thread, Loan*& list, Loan&& loan);
    /// Ends those with this target, and reports what has become of their buffers. Without a `call`, they are
    /// only forgotten.
    void end(Thread& thread, Loan*& list, const Site* call, std::int32_t target = any_peer);
    /// Reports the loans since the last review whose memory has gone, before MPI can corrupt it.
    void review(Thread& thread, const Site& call);

    std::atomic<std::uint64_t> flushes = 0;
    std::atomic<bool> awaits_review = false;

    // See placements.hpp.
    SpinLock placing;
    std::map<const Site*, std::vector<std::pair<std::uintptr_t, trace::PlacementCell*>>> placements;

private:
    [[nodiscard]] bool is_live(const Loan& loan) const {
        return !loan.blamed && (!loan.flushes || *loan.flushes == flushes);
    }
    Loan* enter(Loan&& loan);
    Loan* find_overlap(const Loan& wanted, Loan::Use use);

    SpinLock lock_;
    Loan::Index index_;
    std::vector<Loan::Index::node_type> spare_;  ///< Entries that were in the index, each with its loan.
    std::vector<Loan*> unreviewed_;
};

/// The first byte that two lists of spans share.
std::optional<std::uint64_t> first_shared(std::span<const Span> first, std::span<const Span> second);

}  // namespace mpitrace::intercept
