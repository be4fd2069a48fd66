// Memory that can be asked for anywhere: in a signal handler that has interrupted malloc, or these functions.
// They never wait, and never reach the program's allocator. The library's operator new leads here.
#pragma once

#include <cstddef>

namespace mpitrace::trace {

/// Null only if the system has no more, and the reserve has none either.
void* allocate(std::size_t bytes) noexcept;
void deallocate(void* memory) noexcept;

/// Keeps some memory back from now on. When the system first refuses any, `exhausted` is called, and the
/// calls that are under way end on that reserve. It is enough for small objects, and for any table to double.
void keep_reserve(void (*exhausted)()) noexcept;
/// Makes the reserve cover `bytes` more than that, or else calls `exhausted` and returns false.
bool widen_reserve(std::size_t bytes) noexcept;

/// Zeroed pages, or null. MPIs patch mmap and munmap with hooks that take locks, and these go past them.
void* map_pages(std::size_t bytes) noexcept;
void unmap_pages(void* pages, std::size_t bytes) noexcept;

}  // namespace mpitrace::trace
