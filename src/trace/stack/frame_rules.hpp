// The call frame information in `.eh_frame`: for each instruction, where its caller's registers are.
//
// libgcc's unwinder reads the same tables, but it trusts the stack, and crashes on one that is smashed or
// hand-made. These functions read only the tables.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace mpitrace::trace {

/// Registers go by their DWARF numbers. One more follows those, for the return address.
inline constexpr std::size_t return_register = 32;

struct Rule {
    enum Kind : std::uint8_t {
        unchanged,
        unknown,
        saved_at_offset,  ///< From the frame's base.
        base_plus_offset,
        register_plus_offset,
        saved_at_expression,
        expression_itself,
    };
    Kind kind = unchanged;
    std::size_t source = 0;  ///< A register.
    std::intptr_t offset = 0;
    std::string_view expression{};
};

struct FrameRules {
    Rule base;  ///< DWARF's canonical frame address: the caller's stack pointer.
    std::array<Rule, return_register + 1> registers{};
    bool of_signal = false;  ///< The "caller" was interrupted, and has made no call.
};

/// The table's entry that may cover `instruction`, from a module's `.eh_frame_hdr`. Null if there is none.
const char* find_frame_entry(const char* index, std::uintptr_t instruction);
/// None if the entry does not cover the instruction, or uses what no compiler writes.
std::optional<FrameRules> frame_rules(const char* entry, std::uintptr_t instruction);

/// What an expression can ask for. Either may have no answer.
struct Machine {
    std::function<std::optional<std::uintptr_t>(std::size_t number)> register_value;
    std::function<std::optional<std::uintptr_t>(std::uintptr_t address)> load;
};
/// Compilers write these for frames that they align, and the C library for signals. `base` is on the stack at
/// the start.
std::optional<std::uintptr_t> evaluate(std::string_view expression, std::uintptr_t base,
                                       const Machine& machine);

}  // namespace mpitrace::trace
