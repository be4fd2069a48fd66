// Steps from frame to frame. It reads only memory that it knows to be readable, so junk ends it and no more.
#pragma once

#include <optional>

#include "trace/stack/frame_rules.hpp"
#include "trace/stack/modules.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::trace {

// The DWARF numbers of two registers, and how to read the first.
#if defined(__x86_64__)
#define MPITRACE_READ_STACK_POINTER "mov %%rsp, %0"
inline constexpr std::size_t stack_register = 7, frame_register = 6;
#elif defined(__aarch64__)
#define MPITRACE_READ_STACK_POINTER "mov %0, sp"
inline constexpr std::size_t stack_register = 31, frame_register = 29;
#elif defined(__powerpc64__)
#define MPITRACE_READ_STACK_POINTER "mr %0, 1"
inline constexpr std::size_t stack_register = 1, frame_register = 31;
#else
// No walk is taken here: see unwind.cpp.
inline constexpr std::size_t stack_register = return_register - 1, frame_register = return_register - 2;
#endif

class Walk {
public:
    /// A place in a function that is still running, and has saved the registers that it must keep.
    struct Start {
        std::uintptr_t return_address;
        std::uintptr_t stack_pointer;
        std::uintptr_t frame_pointer;
    };
    /// The words from `start` up to `witness_from` are no witnesses: they are in frames of our own.
    Walk(Start start, const void* witness_from);

    /// Goes on to the caller. Returns false at the end of the stack, or where it makes no sense.
    bool step();

    [[nodiscard]] std::uintptr_t return_address() const { return return_address_; }
    [[nodiscard]] std::uintptr_t stack_pointer() const { return registers_[stack_register].word; }
    /// 0 if it is not known. It makes no witness, since most functions use the register for something else.
    [[nodiscard]] std::uintptr_t frame_pointer();
    [[nodiscard]] const std::optional<LoadedModule>& module() const { return module_; }
    /// One of the steps so far has led from a signal handler to the code that it interrupted.
    [[nodiscard]] bool passed_signal() const { return passed_signal_; }

    /// Each word that the steps so far have depended on.
    std::vector<Witness> witnesses;

private:
    /// A saved register is not read unless a frame needs it, since most change from call to call.
    struct Register {
        enum : std::uint8_t { unknown, known, saved } state = unknown;
        std::uintptr_t word = 0;  ///< Its value, or where that is saved.
    };

    [[nodiscard]] std::optional<FrameRules> rules();
    Register apply(const Rule& rule, std::uintptr_t base);
    std::optional<std::uintptr_t> value_of(Register source);
    std::optional<std::uintptr_t> load(std::uintptr_t address);
    void arrive_at(std::uintptr_t return_address);

    std::uintptr_t witness_from_;
    std::uintptr_t lowest_;
    std::array<Register, return_register> registers_{};
    std::uintptr_t return_address_ = 0;
    std::optional<LoadedModule> module_;
    bool interrupted_ = false;
    bool passed_signal_ = false;
    std::uintptr_t readable_page_;
};

}  // namespace mpitrace::trace
