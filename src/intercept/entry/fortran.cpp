#include "intercept/entry/fortran.hpp"

#include <utility>

#include "intercept/entry/binding.hpp"
#include "intercept/record/callbacks.hpp"
#include "intercept/record/lifecycle.hpp"

namespace mpitrace::intercept {
namespace {

[[gnu::always_inline]] inline Word forward(const FortranCall& call, void* binding) {
    const auto pass = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        return reinterpret_cast<Word (*)(decltype(Word{Index})...)>(binding)(call.arguments[Index]...);
    };
    return call.arguments.size() == few_fortran_words
               ? pass(std::make_index_sequence<few_fortran_words>())
               : pass(std::make_index_sequence<2 * few_fortran_words>());
}

class BindingScope {
public:
    BindingScope(Thread& thread, FortranCall& call) : thread_(thread) {
        thread.go_inside();
        if (thread.binding == nullptr) add_cell(thread);
        thread.state.call.site = nullptr;
        thread.state.fortran = &call;
    }
    BindingScope(const BindingScope&) = delete;
    BindingScope& operator=(const BindingScope&) = delete;
    ~BindingScope() {
        trace::poke(thread_.binding->site, trace::SiteId::none);
        thread_.state.fortran = nullptr;
        thread_.go_outside();
    }

private:
    [[gnu::cold]] static void add_cell(Thread& thread) {
        thread.binding = &thread.rank.recorder.journal().add<trace::BindingCell>();
        thread.binding->thread = thread.events.thread();
        trace::Journal::show(*thread.binding);
    }

    Thread& thread_;
};

// Open MPI makes Fortran's keyvals and error handlers without its C functions.
enum class Bypass { none, keyval, errhandler };

Bypass bypass_of(const Function& called) {
    if (likely(called.family != Family::other) || !abi.fortran_bypasses_callbacks) return Bypass::none;
    if (called.meaning.ends_with("_create_keyval")) return Bypass::keyval;
    return called.meaning.ends_with("_create_errhandler") ? Bypass::errhandler : Bypass::none;
}

void wrap_callbacks(Recorder& recorder, FortranCall& call, Bypass bypass) {
    const auto wrap = [&](std::size_t index, CallbackKind kind) {
        call.arguments[index] = reinterpret_cast<Word>(
            trampoline_for(recorder, reinterpret_cast<void*>(call.arguments[index]), kind));
    };
    if (bypass == Bypass::errhandler) wrap(0, CallbackKind::error_handler);
    if (bypass != Bypass::keyval) return;
    wrap(0, CallbackKind::attribute_copy);
    wrap(1, CallbackKind::attribute_delete);
}

/// A call that the binding has dealt with by itself is recorded afterwards, without a duration.
[[gnu::noinline]] void record_bypassed(Thread& thread, const FortranCall& fortran, Bypass bypass) {
    CallScope call(thread, fortran.function, fortran.anchor);
    thread.state.call.function = nullptr;
    const auto integer = [&](std::size_t index) {
        return reinterpret_cast<const int*>(fortran.arguments[index]);
    };
    const auto id = fortran.function.id;
    // MPICH's keyval for Fortran is the one after that for C.
    if ((id == FunctionId::MPI_Comm_get_attr_ || id == FunctionId::MPI_Attr_get_) &&
        (*integer(1) == abi.tag_ub || *integer(1) == abi.tag_ub + 1))
        call.recorder().note_tag_limit_asked();
    if (bypass == Bypass::none) return call.returned(mpi::success);
    const auto* error = integer(bypass == Bypass::keyval ? 4 : 2);
    call.returned(error != nullptr ? *error : mpi::success);
    if (error != nullptr && *error != mpi::success) return;
    if (bypass == Bypass::keyval)
        create(call, HandleKind::keyval, value_of(*integer(2)), fortran.arguments[2]);
    if (bypass == Bypass::errhandler) {
        create(call, HandleKind::errhandler, value_of(PMPI(Errhandler_f2c)(*integer(1))),
               fortran.arguments[1]);
    }
}

}  // namespace

Word call_fortran(FortranCall& call, void* binding) {
    auto* thread = Thread::has_called() || is_bound() ? Thread::in_application() : nullptr;
    if (thread == nullptr) return forward(call, binding);
    auto& recorder = thread->rank.recorder;
    const auto& called = call.function;
    if (unlikely(!recorder.active()) && is_untimely(recorder, called)) {
        // The binding may abort before it reaches the C function.
        record_bypassed(*thread, call, Bypass::none);
        call.recorded = true;
    }
    const auto bypass = bypass_of(called);
    if (unlikely(bypass != Bypass::none)) wrap_callbacks(recorder, call, bypass);
    Word result = 0;
    {
        const BindingScope scope(*thread, call);
        result = forward(call, binding);
    }
    if (!call.recorded && recorder.recording()) record_bypassed(*thread, call, bypass);
    return result;
}

}  // namespace mpitrace::intercept
