#include "intercept/rank/scheduling.hpp"

#include <sys/resource.h>

#include <charconv>

#include "intercept/abi/abi.hpp"
#include "trace/file.hpp"
#include "trace/memory/aside.hpp"

namespace mpitrace::intercept {
namespace {

trace::SchedulingCell scheduling_so_far() {
    trace::SchedulingCell counts;
    rusage used{};
    getrusage(RUSAGE_THREAD, &used);
    counts.preemptions = static_cast<std::uint64_t>(used.ru_nivcsw);
    // Nanoseconds on a core, nanoseconds in the queue for one, and turns.
    const auto times = trace::read_system_file("/proc/thread-self/schedstat");
    if (const auto space = times.find(' '); space != std::string::npos)
        std::from_chars(times.data() + space + 1, times.data() + times.size(), counts.preempted_ns);
    return counts;
}

std::string allowed_cores() {
    constexpr std::string_view label = "\nCpus_allowed_list:\t";
    const auto status = trace::read_system_file("/proc/thread-self/status");
    const auto found = status.find(label);
    if (found == std::string::npos) return {};
    const auto from = found + label.size();
    const auto to = status.find('\n', from);
    return to != std::string::npos ? status.substr(from, to - from) : "";
}

}  // namespace

void Scheduling::begin() { first_ = trace::aside(scheduling_so_far); }

void Scheduling::end(trace::Journal& journal) const {
    // Ranks that are user-level threads share the kernel's counts.
    if (abi.running_rank != nullptr) return;
    trace::aside([&] {
        const auto last = scheduling_so_far();
        const auto cores = allowed_cores();
        auto& cell = journal.add<trace::SchedulingCell>(cores.size());
        cell.preemptions = last.preemptions - std::min(last.preemptions, first_.preemptions);
        cell.preempted_ns = last.preempted_ns - std::min(last.preempted_ns, first_.preempted_ns);
        cell.length = cores.copy(trace::tail_of(cell), cores.size());
        trace::Journal::show(cell);
    });
}

}  // namespace mpitrace::intercept
