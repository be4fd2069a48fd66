// The communicators, windows and files of one rank.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "intercept/rank/recorder.hpp"

namespace mpitrace::intercept {

class Epochs;
struct Loan;

/// It lies in the ledger; the fields added here mean nothing outside the process.
struct Context : trace::ContextCell {
    std::uint64_t children = 0;  ///< Constructors called on it.
    std::uint32_t sources = 0;   ///< Neighbours in its topology.
    std::uint32_t destinations = 0;
    /// Of a Cartesian topology, a bit for each of the first neighbours that is MPI_PROC_NULL.
    std::uint64_t absent_neighbours = 0;
    trace::HandleId split_io{};   ///< A file's split collective that is under way.
    std::optional<int> topology;  ///< What MPI_Topo_test says of an intra-communicator.
    int mode = 0;                 ///< That a file was opened with; of a window, flag::dynamic.
    bool splits = false;          ///< A file has a split collective under way.
    Epochs* epochs = nullptr;     ///< Of a window.
    Loan* loans = nullptr;        ///< To a window's accesses, or to a split collective.
    Loan* exposed = nullptr;      ///< A window's memory.
    bool shown = false;           ///< The timeline may refer to it.
    Context* next_spare = nullptr;

    /// The ranks that messages go to.
    [[nodiscard]] std::uint32_t peers() const { return remote_members > 0 ? remote_members : members; }
};

inline trace::ContextId id_of(const Context* context) {
    return context != nullptr ? context->id : trace::ContextId::none;
}

class Contexts {
public:
    explicit Contexts(Recorder& recorder) : recorder_(recorder) {}

    /// Gives `description` an id and a place in the ledger.
    Context* add(Context description);
    void close(Context& context);
    /// Counts a communicator with these members, and tells how many there have been.
    std::uint64_t count_with(std::uint64_t members);

    /// Where there is no MPI_COMM_WORLD, a session tells the ranks of the job.
    void add_session(std::uint64_t session);
    void remove_session(std::uint64_t session);
    std::optional<std::uint64_t> any_session();

private:
    Recorder& recorder_;
    std::mutex mutex_;
    std::uint32_t last_id_ = static_cast<std::uint32_t>(trace::ContextId::self);
    Context* spare_ = nullptr;
    std::map<std::uint64_t, std::uint64_t> made_by_members_;
    std::vector<std::uint64_t> sessions_;
};

}  // namespace mpitrace::intercept
