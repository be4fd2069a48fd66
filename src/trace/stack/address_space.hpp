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
std::vector<Mapping> mappings(const std::string& process = "self");

// These ask the kernel, and leave errno alone.
bool is_readable(std::uintptr_t address);
/// For an int, which keeps its value.
bool is_writable(std::uintptr_t address);
/// False only if some page in between is known to belong to no mapping. It touches none of them.
bool is_mapped(std::uintptr_t begin, std::uintptr_t end);

/// Whether it is in the stack that this thread was started on, which stays readable while the thread lives.
/// A fiber's stack is not. To be called aside.
bool is_in_thread_stack(std::uintptr_t address);

}  // namespace mpitrace::trace
