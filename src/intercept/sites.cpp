#include "intercept/sites.hpp"

#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "intercept/recorder.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

using trace::Frame;

struct Registry {
    std::mutex mutex;
    /// By name and build id, since an address can be another library's after dlclose.
    std::map<std::pair<std::string, std::string>, trace::ModuleId> modules;
    std::map<std::tuple<std::string, Family, std::vector<Frame>>, Site> sites;
};

Registry& registry() {
    static auto* const instance = new Registry();
    return *instance;
}

// The loader's lock is never taken under ours: a library's constructor holds it, and may call MPI.
Frame frame_at(std::uintptr_t address) {
    const auto module = trace::module_at(address);
    if (!module) return {trace::ModuleId::none, 0, address};
    const std::lock_guard lock(registry().mutex);
    const auto [entry, added] =
        registry().modules.try_emplace({std::string(module->name), std::string(module->build_id)});
    if (added)
        entry->second =
            recorder().journal().add_module(trace::Language::native, module->path(), module->build_id);
    return {entry->second, 0, address - module->bias};
}

Site& intern(SiteName name, std::vector<Frame> stack, std::span<const Frame> outer) {
    stack.insert(stack.end(), outer.begin(), outer.end());
    stack.resize(std::min<std::size_t>(stack.size(), limit::stack_depth));
    const std::lock_guard lock(registry().mutex);
    const auto [entry, added] = registry().sites.try_emplace({std::string(name.name), name.family, stack});
    auto& site = entry->second;
    if (added) {
        site.id = recorder().journal().add_site(name.name, name.family, name.role, stack);
        site.family = name.family;
        site.stack = std::move(stack);
    }
    return site;
}

}  // namespace

Site& site_of_call(SiteName name, const trace::Backtrace& trace, const Site* callback) {
    const int saved = errno;
    std::vector<Frame> stack;
    // A return address can belong to the next line, or the next function. The byte before it is in the call.
    for (const auto address : trace.return_addresses) stack.push_back(frame_at(address - 1));
    std::span<const Frame> outer;
    // The callback's own frame stands in only where a tail call has left none.
    if (trace.in_callback && callback != nullptr)
        outer = std::span(callback->stack).subspan(stack.empty() ? 0 : 1);
    auto& site = intern(name, std::move(stack), outer);
    errno = saved;
    return site;
}

Site& site_of_callback(SiteName name, const void* function, const Site* call) {
    return intern(name, {frame_at(reinterpret_cast<std::uintptr_t>(function))},
                  call != nullptr ? std::span(call->stack) : std::span<const Frame>());
}

}  // namespace mpitrace::intercept
