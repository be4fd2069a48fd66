#include "trace/stack/address_space.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::trace {
namespace {

std::string read_maps(const std::string& process) {
    constexpr std::size_t piece = 1U << 16U;
    std::string text;
    try {
        const File file("/proc/" + process + "/maps", O_RDONLY);
        for (std::size_t size = 0; size == text.size(); size += piece) {
            text.resize(size + piece);
            text.resize(size + file.read_at(size, &text[size], piece));
        }
    } catch (const Error&) {
        return {};
    }
    return text;
}

struct ThreadStack {
    std::uintptr_t floor;  ///< It may grow down to here.
    std::uintptr_t begin;
    std::uintptr_t end;
};

// pthread_getattr_np would call malloc. The kernel puts AT_RANDOM's bytes at the top of the first thread's
// stack, and the C library puts each other thread's descriptor at the top of its own.
ThreadStack find_thread_stack() {
    constexpr std::uintptr_t largest_growth = 1U << 30U;
    const bool first = getpid() == syscall(SYS_gettid);
    const std::uintptr_t top = first ? getauxval(AT_RANDOM) : pthread_self();
    std::uintptr_t below = 0;
    for (const auto& [begin, end, file] : mappings()) {
        if (top >= begin && top < end)
            return {first ? begin - std::min(begin - below, largest_growth) : begin, begin, top};
        below = end;
    }
    return {top, top, top};
}

}  // namespace

std::vector<Mapping> mappings(const std::string& process) {
    const auto text = read_maps(process);
    std::vector<Mapping> found;
    for (std::string_view rest = text; !rest.empty();) {
        const auto line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
        const char* end = line.data() + line.size();
        auto& mapping = found.emplace_back();
        const char* dash = std::from_chars(line.data(), end, mapping.begin, 16).ptr;
        if (dash != end) std::from_chars(dash + 1, end, mapping.end, 16);
        mapping.file = line.substr(std::min({line.find('/'), line.find("[anon_shmem:"), line.size()}));
    }
    return found;
}

// This compares the word and moves no waiter. Unlike process_vm_readv, no container forbids it.
bool is_readable(std::uintptr_t address) {
    const int before = errno;
    const auto word = address / sizeof(int) * sizeof(int);
    const bool readable =
        syscall(SYS_futex, word, long{FUTEX_CMP_REQUEUE_PRIVATE}, 0L, 0L, word, 0L) >= 0 || errno == EAGAIN;
    errno = before;
    return readable;
}

// This adds 0 to the word, and wakes no waiter.
bool is_writable(std::uintptr_t address) {
    const int before = errno;
    int unused = 0;
    const long add_nothing = FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1);
    const bool writable = syscall(SYS_futex, &unused, long{FUTEX_WAKE_OP_PRIVATE}, 0L, 0L,
                                  address / sizeof(int) * sizeof(int), add_nothing) >= 0 ||
                          errno != EFAULT;
    errno = before;
    return writable;
}

bool is_mapped(std::uintptr_t begin, std::uintptr_t end) {
    const int before = errno;
    const auto page = static_cast<std::uintptr_t>(getpagesize());
    std::array<unsigned char, 512> resident{};
    bool mapped = true;
    for (auto next = begin / page * page; mapped && next < end;) {
        const auto length = std::min(end - next, resident.size() * page);
        mapped = mincore(reinterpret_cast<void*>(next), length, resident.data()) == 0 || errno != ENOMEM;
        next += length;
    }
    errno = before;
    return mapped;
}

bool is_in_thread_stack(std::uintptr_t address) {
    [[gnu::tls_model("initial-exec")]] static thread_local ThreadStack stack{};
    if (stack.end == 0 || (address >= stack.floor && address < stack.begin)) stack = find_thread_stack();
    return address >= stack.begin && address < stack.end;
}

}  // namespace mpitrace::trace
