// The library has a C++ runtime of its own, which the program does not see. Here it gets its own heap, since
// a call can come from a signal handler that has interrupted malloc.
#ifndef MPITRACE_SANITIZED

#include <cstring>
#include <new>

#include "trace/memory/heap.hpp"

// The runtime's other forms, for arrays and without exceptions, lead to these.
void* operator new(std::size_t bytes) {
    if (void* memory = mpitrace::trace::allocate(bytes)) return memory;
    throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { mpitrace::trace::deallocate(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { mpitrace::trace::deallocate(memory); }

// The runtime would take its exceptions from malloc. The linker's --wrap leads here instead.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

/// More than the runtime keeps in front of an exception.
constexpr std::size_t exception_header = 256;

void* __wrap___cxa_allocate_exception(std::size_t bytes) noexcept {
    // There has to be room for a bad_alloc when there is none for anything else.
    alignas(16) static char last_resort[2 * exception_header];
    void* memory = mpitrace::trace::allocate(exception_header + bytes);
    auto* start = memory != nullptr ? static_cast<char*>(memory) : last_resort;
    std::memset(start, 0, exception_header);
    std::memcpy(start, static_cast<void*>(&memory), sizeof memory);
    return start + exception_header;
}

void __wrap___cxa_free_exception(void* exception) noexcept {
    mpitrace::trace::deallocate(*reinterpret_cast<void**>(static_cast<char*>(exception) - exception_header));
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

#endif
