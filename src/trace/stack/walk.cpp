#include "trace/stack/walk.hpp"

#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "trace/stack/address_space.hpp"

/// libgcc's. It knows the tables that a just-in-time compiler has registered.
extern "C" const char* _Unwind_Find_FDE(std::uintptr_t, void*);  // NOLINT(bugprone-reserved-identifier)

namespace mpitrace::trace {
namespace {

#ifdef __aarch64__
std::uintptr_t without_signature(std::uintptr_t address) {
    asm("mov x30, %0; hint 7; mov %0, x30" : "+r"(address) : : "x30");  // xpaclri, or nothing
    return address;
}

/// The kernel's way back from a signal handler has no table that would do.
std::optional<FrameRules> signal_rules(std::uintptr_t address) {
    constexpr std::array<std::uint32_t, 2> sigreturn = {0xd2801168, 0xd4000001};  // mov x8, 139; svc 0
    if (address % 4 != 0 || !is_readable(address) || !is_readable(address + 4) ||
        std::memcmp(reinterpret_cast<const void*>(address), sigreturn.data(), sizeof sigreturn) != 0)
        return std::nullopt;
    const auto saved = [](std::size_t offset) {
        return Rule{Rule::saved_at_offset, 0, static_cast<std::intptr_t>(offset)};
    };
    FrameRules rules{{Rule::register_plus_offset, stack_register, sizeof(siginfo_t)}, {}, true};
    rules.registers[stack_register] = saved(offsetof(ucontext_t, uc_mcontext.sp));
    rules.registers[frame_register] = saved(offsetof(ucontext_t, uc_mcontext.regs[frame_register]));
    rules.registers[return_register] = saved(offsetof(ucontext_t, uc_mcontext.pc));
    return rules;
}
#else
std::uintptr_t without_signature(std::uintptr_t address) { return address; }
std::optional<FrameRules> signal_rules(std::uintptr_t /*address*/) { return std::nullopt; }
#endif

}  // namespace

Walk::Walk(Start start, const void* witness_from)
    : witness_from_(reinterpret_cast<std::uintptr_t>(witness_from)),
      lowest_(start.stack_pointer),
      readable_page_(witness_from_ / small_page) {
    registers_[stack_register] = {Register::known, start.stack_pointer};
    registers_[frame_register] = {Register::known, start.frame_pointer};
    arrive_at(start.return_address);
}

bool Walk::step() {
    const auto found = rules();
    const auto base = found ? value_of(apply(found->base, 0)) : std::nullopt;
    if (!base) return false;
    auto caller = registers_;
    caller[stack_register] = {Register::known, *base};
    for (std::size_t number = 0; number < caller.size(); ++number) {
        if (const auto& rule = found->registers[number]; rule.kind != Rule::unchanged)
            caller[number] = apply(rule, *base);
    }
    const auto address = value_of(apply(found->registers[return_register], *base));
    const auto stack_pointer = value_of(caller[stack_register]);
    if (!address || *address == 0 || !stack_pointer) return false;
    registers_ = caller;
    registers_[stack_register] = {Register::known, *stack_pointer};
    interrupted_ = found->of_signal;
    passed_signal_ = passed_signal_ || interrupted_;
    arrive_at(without_signature(*address));
    return module_ || is_readable(return_address_);
}

std::uintptr_t Walk::frame_pointer() {
    const auto known = witnesses.size();
    const auto value = value_of(registers_[frame_register]);
    witnesses.resize(known);
    return value.value_or(0);
}

void Walk::arrive_at(std::uintptr_t return_address) {
    return_address_ = return_address;
    if (!module_ || !module_->contains(return_address)) module_ = module_at(return_address);
}

std::optional<FrameRules> Walk::rules() {
    if (auto of_signal = signal_rules(return_address_)) return of_signal;
    // A return address can belong to the next function. The byte before it is in the call.
    const auto instruction = return_address_ - (interrupted_ ? 0 : 1);
    if (module_) return frame_rules(find_frame_entry(module_->frame_index, instruction), instruction);
    // libgcc may take a lock, which the interrupted code could hold.
    std::array<void*, 3> bases{};
    return frame_rules(passed_signal_ ? nullptr : _Unwind_Find_FDE(instruction, bases.data()), instruction);
}

Walk::Register Walk::apply(const Rule& rule, std::uintptr_t base) {
    const auto register_value = [this](std::size_t number) {
        return number < registers_.size() ? value_of(registers_[number]) : std::nullopt;
    };
    const auto offset = static_cast<std::uintptr_t>(rule.offset);
    std::optional<std::uintptr_t> word;
    if (rule.kind == Rule::saved_at_offset || rule.kind == Rule::base_plus_offset) {
        word = base + offset;
    } else if (rule.kind == Rule::register_plus_offset) {
        if (const auto value = register_value(rule.source)) word = *value + offset;
    } else if (rule.kind == Rule::saved_at_expression || rule.kind == Rule::expression_itself) {
        word =
            evaluate(rule.expression, base, {register_value, [this](auto address) { return load(address); }});
    }
    if (!word) return {};
    const bool saved = rule.kind == Rule::saved_at_offset || rule.kind == Rule::saved_at_expression;
    return {saved ? Register::saved : Register::known, *word};
}

std::optional<std::uintptr_t> Walk::value_of(Register source) {
    if (source.state == Register::saved) return load(source.word);
    return source.state == Register::known ? std::optional(source.word) : std::nullopt;
}

std::optional<std::uintptr_t> Walk::load(std::uintptr_t address) {
    if (address % sizeof address != 0) return std::nullopt;
    if (address / small_page != readable_page_ && !is_in_thread_stack(address)) {
        if (!is_readable(address)) return std::nullopt;
        readable_page_ = address / small_page;
    }
    Witness witness{reinterpret_cast<const std::uintptr_t*>(address), 0};
    witness.value = witness.read();
    const bool repeated = std::any_of(witnesses.begin(), witnesses.end(),
                                      [&](const Witness& known) { return known.address == witness.address; });
    if (!repeated && (address >= witness_from_ || address < lowest_)) witnesses.push_back(witness);
    return witness.value;
}

}  // namespace mpitrace::trace
