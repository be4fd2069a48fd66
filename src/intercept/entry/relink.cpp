#include "intercept/entry/relink.hpp"

#include <dlfcn.h>

#include <atomic>

#include "intercept/abi/blind_spots.hpp"
#include "intercept/abi/library.hpp"
#include "intercept/abi/mpi.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

/// What `modules_loaded` was when all modules had last been dealt with.
std::atomic<std::uint64_t> relinked = 0;
/// Our PMPI_ entry points, which lead to no other tool.
std::array<const void*, function_count> innermost{};

void require(bool changed, const LinkedModule& module) {
    if (!changed)
        note_blind_spot("the system does not let mpitrace redirect the symbols of " +
                        std::string(module.name()));
}

/// MPI's functions become ours, and ours that it lacks vanish.
void exchange_symbols(const Modules& modules) {
    const auto& own = own_module(modules);
    const auto& mpi = *mpi_library();
    std::vector<LinkedModule::Redirection> to_own;
    std::vector<LinkedModule::Redirection> hidden;
    for (std::size_t index = 0; index < function_count; ++index) {
        const auto name = profiling_name(static_cast<FunctionId>(index));
        innermost[index] = own.find(name);
        for (const auto symbol : {name, name.substr(1)}) {
            if (real_functions[index] != nullptr) to_own.push_back({symbol, innermost[index]});
            if (real_functions[index] == nullptr || first_definition(modules, symbol) == nullptr) {
                hidden.push_back({symbol, nullptr});
            }
        }
    }
    require(mpi.redirect(to_own), mpi);
    require(own.redirect(hidden), own);
}

/// Mends what the loader has bound already.
void mend_imports(const LinkedModule& module, const Modules& modules) {
    for (const auto& import : module.imports()) {
        const void* target = *import.slot;
        if (own_module(modules).contains(target)) {
            if (import.weak && first_definition(modules, import.name) == nullptr)
                require(module.rebind(import, nullptr), module);
        } else if (const auto id = function_named(import.name);
                   id && target != nullptr && target == real_functions[index_of(*id)]) {
            require(module.rebind(import, innermost[index_of(*id)]), module);
        }
    }
}

/// Returns whether it has found the MPI.
bool relink_new(const Modules& modules, std::uint64_t loaded) {
    const bool found = mpi_library() == nullptr && find_mpi_library(modules);
    if (found) exchange_symbols(modules);
    const auto count = found ? modules.size() : std::min<std::size_t>(modules.size(), loaded - relinked);
    for (const auto& module : std::span(modules).last(count)) mend_imports(module, modules);
    relinked = loaded;
    return found;
}

}  // namespace

void relink() {
    for (auto loaded = modules_loaded(); loaded != relinked; loaded = modules_loaded()) {
        const trace::Unnoticed unnoticed;
        // This waits for any other thread's dlopen, which may not have relocated its modules yet.
        Dl_info own;
        dladdr(&relinked, &own);
        bool found = false;
        with_modules([&](const Modules& modules) {
            if (modules_loaded() == loaded) found = relink_new(modules, loaded);
        });
        if (found) keep_loaded(*mpi_library());
    }
}

}  // namespace mpitrace::intercept
