#include "trace/tasks.hpp"

#include <dirent.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "trace/file.hpp"
#include "trace/stack/address_space.hpp"

namespace mpitrace::trace {
namespace {

std::string task_folder(std::uint32_t pid) { return "/proc/" + std::to_string(pid) + "/task/"; }

struct TaskState {
    /// The number and arguments of the system call that it is blocked in, or "running". Empty without the
    /// right to trace it.
    std::string call;
    std::string switches;  ///< How often it has left a processor.

    bool operator==(const TaskState&) const = default;

    /// Of its system call: 0 for the number, and then the arguments.
    [[nodiscard]] std::uint64_t word(unsigned index) const {
        char* next = const_cast<char*>(call.c_str());
        std::uint64_t value = 0;
        for (unsigned read = 0; read <= index; ++read) value = std::strtoull(next, &next, 0);
        return value;
    }
    /// It waits for a lock, a condition or another thread's end, with no time limit. So does an idle pool.
    [[nodiscard]] bool waits_to_be_woken(const std::vector<Mapping>& memory) const {
        const auto command = static_cast<int>(word(2)) & FUTEX_CMD_MASK;
        // Another process can wake a futex that is not private, if it lies in a file. That of pthread_join
        // does not.
        const auto is_own = [futex = word(1)](const Mapping& mapping) {
            return mapping.begin <= futex && futex < mapping.end && mapping.file.empty();
        };
        return word(0) == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
               word(4) == 0 && ((word(2) & FUTEX_PRIVATE_FLAG) != 0 || std::ranges::any_of(memory, is_own));
    }
    [[nodiscard]] bool computes_or_naps() const {
        return call == "running" || word(0) == SYS_clock_nanosleep;
    }
};

std::map<std::uint32_t, TaskState> states_of(std::uint32_t pid) {
    std::map<std::uint32_t, TaskState> states;
    for (const auto task : tasks_of(pid)) {
        const auto folder = task_folder(pid) + std::to_string(task);
        auto& state = states[task];
        state.call = read_system_file((folder + "/syscall").c_str());
        const auto status = read_system_file((folder + "/status").c_str());
        state.switches = status.substr(std::min(status.find("voluntary_ctxt_switches"), status.size()));
    }
    return states;
}

}  // namespace

std::vector<std::uint32_t> tasks_of(std::uint32_t pid) {
    std::vector<std::uint32_t> tasks;
    auto* folder = opendir(task_folder(pid).c_str());
    if (folder == nullptr) return tasks;
    while (const auto* entry = readdir(folder)) {
        if (const auto task = std::strtoul(entry->d_name, nullptr, 10); task != 0)
            tasks.push_back(static_cast<std::uint32_t>(task));
    }
    closedir(folder);
    std::sort(tasks.begin(), tasks.end());
    return tasks;
}

// A thread that looks the same twice has slept in between, so there was a moment at which all such did.
std::vector<std::uint32_t> awake_threads(const Ledger& ledger) {
    const auto pid = ledger.header.pid;
    // In another namespace, the rank's id would be another process's.
    const auto is_ledger = [name = '/' + ledger.path.filename().string()](const Mapping& mapping) {
        return mapping.file.ends_with(name);
    };
    const auto memory = mappings(std::to_string(pid));
    if (std::ranges::none_of(memory, is_ledger)) return {TaskCell::no_thread};

    std::map<std::uint32_t, std::uint32_t> known;
    for (const auto* cell : ledger.tasks) known[cell->task] = cell->thread;
    auto before = states_of(pid);
    const auto after = states_of(pid);
    std::vector<std::uint32_t> awake;
    if (after.empty()) awake.push_back(TaskCell::no_thread);
    for (const auto& [task, state] : after) {
        if (state == before[task] && state.waits_to_be_woken(memory)) continue;
        const auto thread = known.try_emplace(task, TaskCell::no_thread).first->second;
        // The program may have started a thread of its own while MPI_Init ran.
        if (thread == TaskCell::of_mpi && !state.computes_or_naps()) continue;
        awake.push_back(thread);
    }
    return awake;
}

}  // namespace mpitrace::trace
