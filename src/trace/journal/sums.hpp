#pragma once

#include <functional>
#include <string>
#include <vector>

#include "trace/flat_map.hpp"
#include "trace/journal/event_reader.hpp"

namespace mpitrace::trace {

/// What the calls of one site come to, in ticks and bytes.
struct SiteSums {
    std::uint64_t calls = 0;
    std::uint64_t time = 0;    ///< Of an MPI function, without its callbacks.
    std::uint64_t in_mpi = 0;  ///< Of a callback or a region.
    std::uint64_t longest = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    std::uint64_t moved = 0;

    void add(const SiteSums& other);
};

/// Adds up, by site, the calls of one thread that its timeline does not show. It reads all of the thread's
/// events, and counts the calls that begin from the cut on. Damage throws Error.
///
/// A *boundary* lies before a record with a delay, where nothing but regions is open.
class Sums {
public:
    using Sites = std::function<Site(SiteId)>;
    static constexpr std::uint64_t nowhere = UINT64_MAX;

    Sums(Sites sites, std::uint64_t cut) : sites_(std::move(sites)), cut_(cut) {}

    /// Part of the journal's format.
    [[nodiscard]] std::string save() const;
    /// Returns false if that is not what `save` gives.
    [[nodiscard]] bool load(std::string_view saved);

    [[nodiscard]] bool in_call() const { return state_.open_calls > 0; }
    [[nodiscard]] bool at_boundary(const EventReader& reader) const {
        return !in_call() && reader.at_delay();
    }
    /// To be called before each record.
    void look_ahead(const EventReader& reader) {
        if (state_.head == nowhere && at_boundary(reader) && state_.time + reader.next_delay() >= cut_) {
            state_.head = reader.position();
            state_.counting = 1;
        }
    }
    /// The timeline shows the calls that begin from here on.
    void stop_counting() { state_.counting = 0; }
    /// Counts the bytes of a start or a receive after all, which the timeline turns out not to show.
    void count_bytes(const auto& record) {
        state_.counting = 1;
        on(record);
        stop_counting();
    }
    /// Ends what is open.
    void finish(std::uint64_t time);

    void on(const event::Enter& enter);
    void on(const event::Return& record) { leave(record.delay); }
    void on(const event::Fail& record) { leave(record.delay); }
    void on(const event::Fold& fold);
    void on(const event::Idle& idle) { spend_in_mpi(idle.ticks); }
    void on(const event::Define& define);
    void on(const event::Start& record) { start(record.arguments, true); }
    void on(const event::StartRequest& record) { start(record.arguments, record.request == HandleId::none); }
    void on(const event::StartNumbered& record) { start(record.arguments, record.request == HandleId::none); }
    void on(const event::Receive& receive);
    void on(const event::Credit& credit);
    void on(const auto& /*other*/) {}

    /// Of the latest record.
    [[nodiscard]] std::uint64_t time() const { return state_.time; }
    /// The bytes of events before the first boundary after the cut, or `nowhere`.
    [[nodiscard]] std::uint64_t head() const { return state_.head; }
    /// When regions ended that had begun in the head, innermost first.
    [[nodiscard]] const std::vector<std::uint64_t>& late_ends() const { return late_ends_; }
    /// From the end of MPI_Init to the start of MPI_Finalize, counted or not: `time` and `in_mpi`.
    [[nodiscard]] SiteSums run() const;

    struct Row {
        SiteId site{};
        Family family{};
        std::uint8_t starts_mpi = 0;
        std::uint8_t ends_mpi = 0;
        std::uint8_t ends_session = 0;
        std::uint64_t name = 0;  ///< A hash.
        SiteSums sums;
    };
    [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

private:
    struct Moment {
        std::uint64_t time = 0;  ///< 0 if it has not come.
        std::uint64_t mpi = 0;
    };
    struct State {
        std::uint64_t time = 0;
        std::uint64_t mpi = 0;          ///< A clock that runs only inside MPI.
        std::uint64_t counted_mpi = 0;  ///< The same, in calls that are counted.
        std::uint64_t head = nowhere;
        Moment run_begin, run_end;
        std::uint32_t open_calls = 0;  ///< Without regions.
        std::uint32_t returned = 0;    ///< The row of the call that returned last.
        std::uint16_t counting = 0;
        std::uint16_t started = 0;
        std::uint32_t finalized = 0;
    };
    struct Open {
        std::uint32_t row = 0;
        std::uint32_t counted = 0;
        std::uint64_t since = 0;
        std::uint64_t mpi = 0;  ///< At its start: State::mpi if it is counted, else State::counted_mpi.
        std::uint64_t nested = 0;
    };
    /// The bytes that an operation has at its start.
    struct Amounts {
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
        std::uint64_t moved = 0;
        std::uint64_t if_blocking = 0;  ///< Else a Credit brings them.
    };

    static constexpr std::uint32_t no_row = UINT32_MAX;

    std::uint32_t row_of(SiteId site);
    std::uint32_t add_row(SiteId site);
    bool index(std::uint32_t row);
    void advance(std::uint64_t ticks);
    void spend_in_mpi(std::uint64_t ticks);
    void note_start_of_call(const Row& row);
    void leave(event::Delay delay);
    void start(event::ArgumentsId arguments, bool blocking);

    Sites sites_;
    std::uint64_t cut_;
    State state_;
    std::vector<Row> rows_;
    std::vector<Open> open_;
    std::vector<Amounts> amounts_;  ///< By the id of the arguments.
    std::vector<std::uint64_t> late_ends_;
    // These follow from the above.
    std::vector<std::uint32_t> row_by_site_;
    FlatMap<std::uint32_t> open_regions_;  ///< By name: one within itself adds no time.
};

}  // namespace mpitrace::trace
