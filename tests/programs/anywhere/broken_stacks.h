// Stacks that cannot be unwound.
#pragma once

#include <stdint.h>

// Switches stacks as a simple library of fibers does: its unwinding table knows nothing of the switch.
void call_on_stack(void (*function)(void), void* top) __asm__("call_on_stack");
#if defined(__x86_64__) || defined(__aarch64__)
__asm__(
    ".pushsection .text\n.p2align 4\ncall_on_stack: .cfi_startproc\n"
#ifdef __x86_64__
    "push %r12\n .cfi_adjust_cfa_offset 8\n mov %rsp, %r12\n mov %rsi, %rsp\n call *%rdi\n"
    "mov %r12, %rsp\n pop %r12\n"
#elif defined(__aarch64__)
    "stp x19, x30, [sp, -16]!\n .cfi_adjust_cfa_offset 16\n .cfi_offset x30, -8\n mov x19, sp\n"
    "mov sp, x1\n blr x0\n mov sp, x19\n ldp x19, x30, [sp], 16\n"
#endif
    "ret\n .cfi_endproc\n.popsection");
#endif

// Calls `function` while the saved frame pointer and the return address are overwritten.
__attribute__((noinline)) static void call_smashed(void (*function)(void), uintptr_t frame,
                                                   uintptr_t address) {
    volatile uintptr_t* record = (volatile uintptr_t*)__builtin_frame_address(0);
    const uintptr_t kept[2] = {record[0], record[1]};
    record[0] = frame;
    if (address != 0) record[1] = address;
    function();
    record[0] = kept[0];
    record[1] = kept[1];
}
