#include "intercept/entry/relink.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>

#include "intercept/abi/blind_spots.hpp"
#include "intercept/abi/library.hpp"
#include "intercept/abi/mpi.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

/// What `modules_loaded` was when all modules had last been dealt with.
std::atomic<std::uint64_t> relinked = 0;
/// It was not among the first modules, which stay for good.
std::atomic<bool> mpi_can_go = false;
/// Our PMPI_ entry points, which lead to no other tool.
std::array<const void*, function_count> innermost{};

void require(bool changed, const LinkedModule& module) {
    if (!changed)
        note_blind_spot("the system does not let mpitrace redirect the symbols of " +
                        std::string(module.name()));
}

/// MPI's functions become ours, and our own names for them vanish, as do those for functions that it lacks.
/// The loader then finds what it finds untraced: another tool first, and no MPI that is private to a plugin.
void exchange_symbols(const Modules& modules) {
    const auto& own = own_module(modules);
    const auto& mpi = *mpi_library();
    std::vector<LinkedModule::Redirection> to_own;
    std::vector<LinkedModule::Redirection> hidden;
    for (std::size_t index = 0; index < function_count; ++index) {
        const auto name = profiling_name(static_cast<FunctionId>(index));
        innermost[index] = own.find(name);
        for (const auto symbol : {name, name.substr(1)}) {
            if (real_functions[index] == nullptr || first_definition(modules, symbol) == nullptr) {
                hidden.push_back({symbol, nullptr});
            } else if (mpi.find(symbol) != nullptr) {
                to_own.push_back({symbol, innermost[index]});
            }
        }
    }
    const bool redirected = mpi.redirect(to_own);
    require(redirected, mpi);
    // The stubs of a program with AMPI inside it look for our names.
    if (redirected && !mpi.name().empty()) {
        for (const auto& each : to_own) hidden.push_back({each.symbol, nullptr});
    }
    require(own.redirect(hidden), own);
}

/// Where an import should lead that the loader has bound already.
const void* mended(const LinkedModule::Import& import, const Modules& modules) {
    void* const target = const_cast<void*>(*import.slot);
    const auto& own = own_module(modules);
    if (own.contains(target)) {
        const void* first = first_definition(modules, import.name);
        if (first == nullptr) return import.weak ? nullptr : target;
        // Our PMPI_ entry point would pass by a tool that has that name too.
        return import.name.starts_with('P') && own.find(import.name) == nullptr ? first : target;
    }
    const auto id = function_named(import.name);
    if (id && target != nullptr && target == real_functions[index_of(*id)]) return innermost[index_of(*id)];
    return entry_point_for(import.name, target, modules);
}

std::string relink_new(const Modules& modules, std::uint64_t loaded) {
    const bool found = mpi_library() == nullptr && find_mpi_library(modules);
    if (found) {
        exchange_symbols(modules);
        mpi_can_go = relinked != 0;
    }
    std::string second_mpi;
    const auto count = found ? modules.size() : std::min<std::size_t>(modules.size(), loaded - relinked);
    for (const auto& module : std::span(modules).last(count)) {
        for (const auto& import : module.imports()) {
            if (const void* target = mended(import, modules); target != *import.slot)
                require(module.rebind(import, target), module);
        }
        if (!found && is_an_mpi(module) && module.name() != mpi_library()->name()) second_mpi = module.name();
    }
    relinked = loaded;
    return second_mpi;
}

}  // namespace

std::string relink() {
    std::string second_mpi;
    for (auto loaded = modules_loaded(); loaded != relinked && second_mpi.empty();
         loaded = modules_loaded()) {
        const trace::Unnoticed unnoticed;
        // This waits for any other thread's dlopen, which may not have relocated its modules yet.
        Dl_info own;
        dladdr(&relinked, &own);
        with_modules([&](const Modules& modules) {
            if (modules_loaded() == loaded) second_mpi = relink_new(modules, loaded);
        });
    }
    return second_mpi;
}

void keep_mpi_loaded() {
    if (mpi_can_go.exchange(false)) keep_loaded(*mpi_library());
}

void* entry_point_for(std::string_view symbol, void* found, const Modules& modules) {
    void* const own = own_module(modules).find(symbol);
    // A tool in between would get the call back.
    if (own == nullptr || found == nullptr || found != first_definition(modules, symbol)) return found;
    const auto holds_it = [&](const auto& module) {
        return module.is_part_of_mpi() && module.contains(found);
    };
    return std::any_of(modules.begin(), modules.end(), holds_it) ? own : found;
}

}  // namespace mpitrace::intercept
