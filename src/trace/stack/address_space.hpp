// Which memory of this process can be read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mpitrace::trace {

/// No page is smaller.
inline constexpr std::uintptr_t small_page = 4096;

struct Mapping {
    std::uintptr_t begin;
    std::uintptr_t end;
    std::string file;  ///< Empty if it is no file's.
};
/// In the order of their addresses. Empty where there is no /proc.
std::vector<Mapping> mappings();

/// Asks the kernel, and leaves errno alone.
bool is_readable(std::uintptr_t address);
/// Whether it is in the stack that this thread was started on, which stays readable while the thread lives.
/// A fiber's stack is not. To be called aside.
bool is_in_thread_stack(std::uintptr_t address);

}  // namespace mpitrace::trace
