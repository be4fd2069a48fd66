#include "trace/memory/aside.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <csignal>
#include <exception>

#include "trace/memory/heap.hpp"
#include "trace/unnoticed.hpp"

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#endif

// NOLINTBEGIN(bugprone-reserved-identifier): AddressSanitizer's, if the program has it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_start_switch_fiber(void**, const void*,
                                                                                         std::size_t);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_finish_switch_fiber(void*, const void**,
                                                                                          std::size_t*);
// NOLINTEND(bugprone-reserved-identifier)

// Written out where we can, since AddressSanitizer warns of any swapcontext. The frame pointer leads a
// debugger back to the caller's stack.
#if defined(__x86_64__) || defined(__aarch64__)
#define MPITRACE_SWITCHES_STACKS
extern "C" void mpitrace_call_on_stack(void (*function)(), char* top);
asm(R"(
    .pushsection .text
    .p2align 4
    .globl mpitrace_call_on_stack
    .hidden mpitrace_call_on_stack
    .type mpitrace_call_on_stack, %function
mpitrace_call_on_stack:
    .cfi_startproc)"
#ifdef __x86_64__
    R"(
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rsi, %rsp
    call *%rdi
    leave
    .cfi_def_cfa %rsp, 8)"
#else
    R"(
    stp x29, x30, [sp, -16]!
    mov x29, sp
    .cfi_def_cfa x29, 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov sp, x1
    blr x0
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30)"
#endif
    R"(
    ret
    .cfi_endproc
    .size mpitrace_call_on_stack, . - mpitrace_call_on_stack
    .popsection)");
#endif

namespace mpitrace::trace {
namespace {

constexpr std::size_t side_stack_size = 1U << 20U;
constexpr std::size_t guard_size = 1U << 16U;  // A multiple of every page size.

struct Errand {
    void (*work)(void*);
    void* data;
    std::exception_ptr thrown{};
};

[[gnu::tls_model("initial-exec")]] thread_local Errand* errand = nullptr;

/// A stack from a pool that threads share. It is null if there is no memory for one.
class SideStack {
public:
    SideStack() {
        for (auto& slot : idle_) {
            if (slot != nullptr && (bottom_ = slot.exchange(nullptr)) != nullptr) return;
        }
        bottom_ = static_cast<char*>(map_pages(side_stack_size));
        if (bottom_ == nullptr) return;
        mprotect(bottom_, guard_size, PROT_NONE);
#ifdef VALGRIND_STACK_REGISTER
        (void)VALGRIND_STACK_REGISTER(bottom_, bottom_ + side_stack_size);
#endif
    }
    SideStack(const SideStack&) = delete;
    SideStack& operator=(const SideStack&) = delete;
    ~SideStack() {
        if (bottom_ == nullptr) return;
        for (auto& slot : idle_) {
            if (char* vacant = nullptr; slot.compare_exchange_strong(vacant, bottom_)) return;
        }
        unmap_pages(bottom_, side_stack_size);
    }

    [[nodiscard]] char* bottom() const { return bottom_; }

private:
    static inline constinit std::array<std::atomic<char*>, 64> idle_{};
    char* bottom_ = nullptr;
};

/// Signals wait while this lives, but for those that the thread itself causes.
class SignalsWait {
public:
    SignalsWait() {
        sigset_t blocked;
        sigfillset(&blocked);
        for (const int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGXFSZ})
            sigdelset(&blocked, own);
        pthread_sigmask(SIG_BLOCK, &blocked, &before_);
    }
    SignalsWait(const SignalsWait&) = delete;
    SignalsWait& operator=(const SignalsWait&) = delete;
    ~SignalsWait() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

[[gnu::noinline]] void run_errand() noexcept {
    try {
        errand->work(errand->data);
    } catch (...) {
        errand->thrown = std::current_exception();
    }
}

[[gnu::no_sanitize_address]] void arrive_aside() {
    if (__sanitizer_finish_switch_fiber == nullptr) return run_errand();
    const void* bottom = nullptr;
    std::size_t size = 0;
    __sanitizer_finish_switch_fiber(nullptr, &bottom, &size);
    run_errand();
    __sanitizer_start_switch_fiber(nullptr, bottom, size);
}

void run_errand_on(char* bottom) {
    void* fake_stack = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr)
        __sanitizer_start_switch_fiber(&fake_stack, bottom, side_stack_size);
#ifdef MPITRACE_SWITCHES_STACKS
    mpitrace_call_on_stack(arrive_aside, bottom + side_stack_size - 64);
#else
    // These are too large for the caller's stack.
    auto* const caller = reinterpret_cast<ucontext_t*>(bottom + side_stack_size) - 1;
    auto* const callee = caller - 1;
    getcontext(callee);
    callee->uc_stack.ss_sp = bottom;
    callee->uc_stack.ss_size = side_stack_size - 2 * sizeof(ucontext_t);
    callee->uc_link = caller;
    makecontext(callee, arrive_aside, 0);
    swapcontext(caller, callee);
#endif
    if (__sanitizer_finish_switch_fiber != nullptr)
        __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

}  // namespace

void run_aside(void (*work)(void*), void* data) {
    if (errand != nullptr) return work(data);
    Errand own{work, data};
    {
        const SignalsWait signals;
        const Unnoticed unnoticed;
        const SideStack stack;
        errand = &own;
        stack.bottom() != nullptr ? run_errand_on(stack.bottom()) : run_errand();
        errand = nullptr;
    }
    if (own.thrown) std::rethrow_exception(own.thrown);
}

}  // namespace mpitrace::trace
