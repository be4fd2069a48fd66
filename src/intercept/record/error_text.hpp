#pragma once

#include "intercept/rank/recorder.hpp"

namespace mpitrace::intercept {

/// MPI's words for the class of an error. None if MPI cannot be asked.
trace::StringId error_text(Recorder& recorder, int code);

}  // namespace mpitrace::intercept
