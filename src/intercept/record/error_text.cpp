#include "intercept/record/error_text.hpp"

#include "intercept/abi/mpi.hpp"
#include "trace/memory/aside.hpp"

namespace mpitrace::intercept {

trace::StringId error_text(Recorder& recorder, int code) {
    // A callback can make a call return any number, and Open MPI aborts when asked about one beyond its own.
    constexpr int last_safe_class = 72;
    constexpr std::size_t longest_text = 1024;  // No MPI_MAX_ERROR_STRING is greater.
    if (!recorder.active()) return trace::StringId::none;
    const int which = error_class(code);
    if (which <= 0 || which > last_safe_class) return trace::StringId::none;
    std::string text(longest_text, '\0');
    int length = 0;
    if (PMPI(Error_string)(which, text.data(), &length) != mpi::success) return trace::StringId::none;
    return trace::aside([&] { return recorder.journal().add_string(text.c_str()); });
}

}  // namespace mpitrace::intercept
