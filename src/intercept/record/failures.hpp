// The errors that MPI raises.
#pragma once

#include "intercept/rank/thread.hpp"

namespace mpitrace::intercept {

/// MPI's words for the class of an error; none if MPI cannot be asked.
trace::StringId error_text(Recorder& recorder, int code);

/// The thread's call has returned an error.
void note_failure(Thread& thread, int code);

/// To be called once MPI has started.
void watch_fatal_errors();

}  // namespace mpitrace::intercept
