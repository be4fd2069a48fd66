#include "intercept/rank/sites.hpp"

#include "trace/hash.hpp"
#include "trace/memory/aside.hpp"
#include "trace/relaxed.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

using trace::Frame;

constexpr std::size_t most_whole_stacks = 1U << 14U;
constexpr std::size_t short_stack = 8;

/// How many frames lie between MPI and the Python interpreter; 0 if Python did not make the call.
std::size_t frames_below_python(std::span<const std::uintptr_t> return_addresses) {
    std::optional<trace::LoadedModule> module;
    for (std::size_t index = 0; index < return_addresses.size(); ++index) {
        if (module && module->contains(return_addresses[index])) continue;
        module = trace::module_at(return_addresses[index]);
        if (module && python::is_running_in(*module)) return index;
    }
    return 0;
}

}  // namespace

// The loader's lock is never taken under ours: a library's constructor holds it, and may call MPI.
Frame Sites::frame_at(std::uintptr_t address) {
    const auto module = trace::module_at(address);
    if (!module) return {trace::ModuleId::none, 0, address};
    const std::lock_guard lock(mutex_);
    if (const auto now = trace::peek(trace::unloadings); std::exchange(unloadings_, now) != now)
        loaded_.clear();
    const auto [loaded, unknown] = loaded_.try_emplace(module->begin);
    if (unknown) {
        const auto [entry, added] = modules_.try_emplace({module->path(), std::string(module->build_id)});
        if (added)
            entry->second =
                journal_.add_module(trace::Language::native, entry->first.first, module->build_id);
        loaded->second = entry->second;
    }
    return {loaded->second, 0, address - module->bias};
}

Frame Sites::frame_at(const python::SourceLine& place) {
    const std::lock_guard lock(mutex_);
    const auto [entry, added] = python_functions_.try_emplace({place.file, place.function});
    if (added) entry->second = journal_.add_module(trace::Language::python, place.file, place.function);
    return {entry->second, 0, place.line};
}

Site& Sites::intern(SiteName name, std::vector<Frame> stack, std::span<const Frame> outer, bool partial) {
    stack.insert(stack.end(), outer.begin(), outer.end());
    stack.resize(std::min<std::size_t>(stack.size(), limit::stack_depth));
    const std::lock_guard lock(mutex_);
    // Recursion can make a new stack for each call.
    if (sites_.size() >= most_whole_stacks &&
        !sites_.contains({std::string(name.name), name.family, partial, stack})) {
        stack.resize(std::min(stack.size(), short_stack));
    }
    const auto [entry, added] = sites_.try_emplace({std::string(name.name), name.family, partial, stack});
    auto& site = entry->second;
    if (added) {
        site.partial = partial;
        site.id = partial ? trace::SiteId::none : journal_.add_site(name.name, name.family, name.role, stack);
        site.family = name.family;
        site.journal = &journal_;
        site.stack = std::move(stack);
    }
    return site;
}

Site& Sites::of_call(const SiteName& name, trace::Backtrace& trace, const Site* callback) {
    const auto below_python = frames_below_python(trace.return_addresses);
    const bool partial = below_python > 0;
    if (partial) trace.cut_at(below_python);
    std::vector<Frame> stack;
    // A return address can belong to the next line, or the next function. The byte before it is in the call.
    for (const auto address : trace.return_addresses) stack.push_back(frame_at(address - 1));
    std::span<const Frame> outer;
    // The callback's own frame stands in only where a tail call has left none.
    if (trace.own_frame && callback != nullptr && !partial)
        outer = std::span(callback->stack).subspan(stack.empty() ? 0 : 1);
    return intern(name, std::move(stack), outer, partial);
}

Site& Sites::complete(const SiteName& name, const Site& partial, trace::FlatMap<Site*>& cache) {
    // A script can compile new code without end.
    constexpr std::size_t most_stacks = 1U << 14U;
    const auto start = reinterpret_cast<std::uintptr_t>(&partial);
    const auto fleeting = trace::mix(python::fleeting_fingerprint(), start);
    if (auto* const* known = cache.find(fleeting)) return **known;
    if (cache.size() >= most_stacks) cache = {};
    const auto lasting = trace::mix(python::fingerprint(), start);
    if (cache.find(lasting) == nullptr) {
        auto* const site = trace::aside([&] {
            std::vector<Frame> outer;
            for (const auto& place : python::stack()) outer.push_back(frame_at(place));
            return &intern(name, partial.stack, outer);
        });
        cache[lasting] = site;
    }
    auto* const site = *cache.find(lasting);
    return *(cache[fleeting] = site);
}

Site& Sites::of_callback(SiteName name, const void* function, const Site* call) {
    return *trace::aside([&] {
        return &intern(name, {frame_at(reinterpret_cast<std::uintptr_t>(function))},
                       call != nullptr ? std::span(call->stack) : std::span<const Frame>());
    });
}

}  // namespace mpitrace::intercept
