// The functions behind include/mpitrace/mpitrace.h.
#include <cstring>

#include "intercept/entry/binding.hpp"
#include "intercept/record/call.hpp"
#include "trace/checksums.hpp"

namespace mpitrace::intercept {
namespace {

/// Gives `record` the thread, if regions are recorded now.
template <class Record>
void with_thread(trace::Anchor anchor, Record record) {
    // Regions that begin before the first MPI call are recorded too, so the MPI is looked for here.
    auto* thread = find_mpi() ? Thread::in_application() : nullptr;
    if (thread == nullptr) return;
    thread->go_inside();
    if (thread->state.callback != nullptr) end_left_callbacks(*thread, anchor);
    // A callback's region has to end before MPI's call does, which nothing could enforce.
    if (thread->state.callback == nullptr) record(*thread);
    thread->go_outside();
}

bool enter(Thread& thread, Family family, const char* name, trace::Anchor anchor) {
    if (!thread.rank.recorder.timeline_has(family)) return false;
    const auto text = name != nullptr ? std::string_view(name, strnlen(name, limit::string_length)) : "";
    const auto& site =
        site_at(thread, anchor, {text, family}, trace::mix(trace::hash_bytes(text), family), nullptr);
    const auto time = Recorder::now();
    thread.events.flush_runs(time);
    thread.events.enter(site.id, time);
    return true;
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] void mpitrace_record_region_begin(const char* name) {
    const trace::Anchor anchor{__builtin_frame_address(0), __builtin_return_address(0)};
    with_thread(anchor, [&](Thread& thread) {
        thread.regions.push_back(enter(thread, Family::region, name, anchor));
    });
}

/// Ends the thread's innermost region.
[[gnu::visibility("default")]] void mpitrace_record_region_end() {
    with_thread({__builtin_frame_address(0), __builtin_return_address(0)}, [](Thread& thread) {
        if (thread.regions.empty()) return;
        const auto time = Recorder::now();
        thread.events.flush_runs(time);
        if (thread.regions.back()) thread.events.leave(time);
        thread.regions.pop_back();
    });
}

[[gnu::visibility("default")]] void mpitrace_record_checkpoint(const char* name) {
    const trace::Anchor anchor{__builtin_frame_address(0), __builtin_return_address(0)};
    with_thread(anchor, [&](Thread& thread) {
        if (enter(thread, Family::checkpoint, name, anchor)) thread.events.leave(Recorder::now());
    });
}

}  // extern "C"

}  // namespace mpitrace::intercept
