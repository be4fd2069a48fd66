#pragma once

#include "intercept/record/lifecycle.hpp"

namespace mpitrace::intercept {

/// The group that MPI_Win_post or MPI_Win_start is given, as a detail of its arguments.
class WindowGroup {
public:
    WindowGroup(Call& call, mpi::Group group, mpi::Win window);

    void add_to(trace::ArgumentsKey& key) const { key.add(id_); }
    static void fill(event::Arguments& /*arguments*/) {}
    [[nodiscard]] trace::HandleId id() const { return id_; }
    /// As ranks of the window, in order.
    [[nodiscard]] std::vector<int> ranks() const;
    /// Writes its members, as ranks of the window.
    void list(trace::EventWriter& events) const;

private:
    mpi::Group group_;
    mpi::Win window_;
    trace::HandleId id_{};
    std::uint32_t members_ = 0;  ///< 0 for a group that may be invalid, about which MPI is not asked.
};

}  // namespace mpitrace::intercept
