#pragma once

namespace mpitrace::intercept {

/// Does, once MPI has started, what would not be safe at exit.
void prepare_exit();

}  // namespace mpitrace::intercept
