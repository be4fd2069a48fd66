// Converts journals in a fresh process. One that exits is no place for it: its heap may be locked or damaged,
// and its other threads run on without their globals. The program that is started is this library itself.
#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "trace/recovery.hpp"

namespace mpitrace::intercept {

/// Follows the cause of a failure at exit.
inline constexpr const char* left_to_recover = ". `mpitrace recover` can finish the trace.";

class Converter {
public:
    /// Notes where the library is, before the program can change its folder or its environment.
    Converter();

    void add(const trace::SealedRank& rank);
    /// Converts in the place of this process, which ends its threads at once, and exits with `status`.
    /// Returns only if that cannot be done.
    void replace_process(int status);
    /// Converts in a child, and waits for it. Returns false if none could be started.
    bool run_as_child();
    /// The last resort.
    void run_here() const;

    [[nodiscard]] bool has_work() const { return has_work_; }

private:
    [[nodiscard]] bool can_start() const;

    struct stat library_ {};
    std::vector<std::string> command_;
    std::vector<std::string> environment_;  ///< Also says what is to be done.
    bool has_work_ = false;
};

}  // namespace mpitrace::intercept
