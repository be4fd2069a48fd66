#include "intercept/memory/examination.hpp"

#include "intercept/memory/placements.hpp"
#include "intercept/rank/blame.hpp"
#include "trace/stack/address_space.hpp"

namespace mpitrace::intercept {
namespace {

/// So many calls of each site are examined by default. That covers the first turns of a loop, and costs a
/// long run nothing.
constexpr std::uint32_t first_calls = 64;

/// Null, MPI_IN_PLACE and AMPI's MPI_BOTTOM are no place for data. Nor do the numbers of a wrong call make
/// one.
bool is_in_memory(const Block& buffer) {
    if (buffer.empty() || buffer.offset > UINT64_MAX - trace::small_page) return false;
    const auto [begin, end] = buffer.hull();
    return begin >= trace::small_page && begin < end && end - begin < std::uint64_t{1} << 56U;
}

bool is_mapped(std::uint64_t address) { return trace::is_mapped(address, address + 1); }

class BufferExamination {
public:
    BufferExamination(const Caller& caller, const Block& buffer, Loan::Use use)
        : caller_(caller),
          buffer_(buffer),
          bytes_(buffer.within_one_variable()),
          anchor_(anchor_of(buffer.offset, bytes_)),
          full_(caller.thread.rank.recorder.checks() == Checks::full) {
        loan_.site = &caller.site;
        loan_.use = use;
        loan_.hull = buffer.hull();
        loan_.residence = Residence(caller, anchor_);
    }

    /// For a case that is new.
    void check_bounds() {
        auto& site = caller_.site;
        const bool longest = bytes_.size() > site.longest_buffer;
        if (longest) site.longest_buffer = bytes_.size();
        const bool window = loan_.use == Loan::Use::exposed;
        const bool variable = note_placement(caller_, buffer_, loan_.residence,
                                             window ? trace::Content::window : trace::Content::data);
        // The rest asks the kernel.
        if (!longest && site.examined > first_calls / 4 && bytes_.begin >= buffer_.offset) return;
        if (variable || !full_ || !check_heap_block()) check_mapping();
        check_scattered_ends();
    }

    Loan&& loan() && {
        loan_.dense = buffer_.is_dense();
        if (loan_.dense) return std::move(loan_);
        auto& spans = loan_.pieces;
        if (!buffer_.list(spans, full_ ? 1U << 20U : 1U << 12U)) spans = {};
        if (spans.size() > 1) put_in_order(spans);
        return std::move(loan_);
    }

private:
    void report(Misuse misuse, Phrases wrong, std::string_view fix) const {
        // An argument's own fault has a lower number.
        blame(caller_.thread, {misuse, {}, &caller_.site, nullptr, nullptr, most_arguments}, wrong, fix);
    }

    void report_displacement(std::string_view place) const {
        const auto bytes = buffer_.offset - bytes_.begin;
        report(Misuse::invalid_argument,
               {"a negative displacement or stride leads ", bytes, " bytes before the buffer, ", place,
                bytes > 1U << 24U ? ", as an int does that has overflowed" : ""},
               "keep the displacements within the buffer; where an int is too small, use the function's _c "
               "form");
    }

    /// Returns whether the buffer is in a block.
    bool check_heap_block() {
        const auto block = heap_block_at(anchor_);
        if (!block) return false;
        if (block->in_use && bytes_.begin >= block->bytes.begin && bytes_.end <= block->bytes.end) {
            loan_.residence.heap_block = block;
            return true;
        }
        const auto again = heap_block_at(anchor_);
        if (!again || again->in_use != block->in_use || again->bytes.end != block->bytes.end) return false;
        if (bytes_.end <= buffer_.offset || (block->in_use && bytes_.begin < block->bytes.begin)) {
            report_displacement("out of the block that was allocated");
        } else if (!block->in_use) {
            report(Misuse::buffer_out_of_scope,
                   {"the buffer is in memory that was freed, or never allocated"},
                   "free the buffer only after its last use");
        } else {
            report(
                Misuse::buffer_too_small,
                {"the buffer needs ", bytes_.size(), " bytes, but the block that was allocated has at most ",
                 block->bytes.end - bytes_.begin, bytes_.begin > block->bytes.begin ? " from there on" : ""},
                "allocate the count times the size of an element, for each peer that has a block in it");
        }
        return true;
    }

    /// A device's address need not be mapped at all.
    void check_mapping() const {
        const auto given = buffer_.offset;
        if (bytes_.begin >= given && (bytes_.end - 1) / trace::small_page == given / trace::small_page)
            return;
        if (!is_mapped(given)) return;
        if (bytes_.begin < given && !is_mapped(bytes_.begin))
            return report_displacement("where no memory is");
        if (buffer_.is_dense() ? trace::is_mapped(bytes_.begin, bytes_.end) : is_mapped(bytes_.end - 1))
            return;
        report(Misuse::buffer_too_small,
               {"the buffer needs ", bytes_.size(),
                " bytes, which run past the end of the memory that it is in"},
               "make the buffer longer, or the count or datatype smaller");
    }

    /// Byte displacements may lead to other variables, but not to nowhere.
    void check_scattered_ends() const {
        const auto [begin, end] = loan_.hull;
        if ((begin == bytes_.begin && end == bytes_.end) || !is_mapped(anchor_) ||
            (is_mapped(begin) && is_mapped(end - 1)))
            return;
        report(Misuse::invalid_argument, {"a byte displacement leads to where no memory is"},
               "make each displacement the difference between its member's address and the buffer's");
    }

    void put_in_order(std::vector<Span>& spans) const {
        if (!std::ranges::is_sorted(spans, {}, &Span::begin)) {
            // A heap needs no room on the caller's stack.
            std::ranges::make_heap(spans, {}, &Span::begin);
            std::ranges::sort_heap(spans, {}, &Span::begin);
        }
        std::optional<std::uint64_t> twice;
        auto last = spans.begin();
        for (auto next = last + 1; next != spans.end(); ++next) {
            if (next->begin < last->end && !twice) twice = next->begin;
            if (next->begin > last->end) *++last = *next;
            last->end = std::max(last->end, next->end);
        }
        spans.erase(last + 1, spans.end());
        if (!twice || loan_.use != Loan::Use::written) return;
        report(Misuse::invalid_argument,
               {"entries of the datatype, or the blocks of two peers, overlap at offset ",
                *twice - buffer_.offset, " of the buffer that is written"},
               "give each entry bytes of its own: check the strides, displacements and extent");
    }

    const Caller& caller_;
    const Block& buffer_;
    Span bytes_;
    std::uint64_t anchor_;
    bool full_;
    Loan loan_;
};

}  // namespace

bool takes_turn(Thread& thread, Site& site) {
    const auto checks = thread.rank.recorder.checks();
    if (site.examined.load(std::memory_order_relaxed) >= first_calls) return checks == Checks::full;
    ++site.examined;
    return checks != Checks::off;
}

Offer* examine_buffers(const Caller& caller, trace::ArgumentsKey key, Term term, const Buffers& buffers) {
    auto& thread = caller.thread;
    const bool lends = takes_turn(thread, caller.site);
    if (!lends) thread.known_cases.add(key);
    const bool is_new = thread.known_cases.add(key.add(1));
    if (thread.rank.recorder.checks() == Checks::off || (!lends && !is_new)) return nullptr;

    auto owned = new_offer();
    auto& offer = *owned;
    for (const auto& [buffer, use] :
         {std::pair(&buffers.read, Loan::Use::read), std::pair(&buffers.written, Loan::Use::written),
          std::pair(&buffers.exposed, Loan::Use::exposed)}) {
        if (!is_in_memory(*buffer)) continue;
        BufferExamination examination(caller, *buffer, use);
        if (is_new) examination.check_bounds();
        if (lends) offer.push_back(std::move(examination).loan());
    }
    if (offer.size() == 2 && first_shared(offer[0].spans(), offer[1].spans())) {
        blame(thread, {Misuse::buffer_overlap, {}, &caller.site},
              {"the buffer that it reads and the one that it writes share bytes"},
              "give two buffers; to work in one, use MPI_IN_PLACE in a collective, or MPI_Sendrecv_replace");
        return nullptr;
    }
    if (term != Term::starts) {
        std::erase_if(offer, [&](const Loan& loan) {
            return loan.use != Loan::Use::exposed && Lendings::of(thread.rank).check_against(thread, loan);
        });
    }
    return term != Term::call && !offer.empty() ? owned.release() : nullptr;
}

}  // namespace mpitrace::intercept
