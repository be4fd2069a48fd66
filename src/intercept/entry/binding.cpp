#include "intercept/entry/binding.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "intercept/abi/mpi.hpp"
#include "intercept/process/launcher.hpp"
#include "intercept/process/linkage.hpp"
#include "intercept/process/settings.hpp"
#include "trace/job_folder.hpp"
#include "trace/stack/modules.hpp"

#define MPITRACE_QUOTE(text) #text
#define MPITRACE_TEXT(macro) MPITRACE_QUOTE(macro)

namespace mpitrace::intercept {
namespace {

#ifdef OPEN_MPI
constexpr const char* built_for =
    "Open MPI " MPITRACE_TEXT(OMPI_MAJOR_VERSION) "." MPITRACE_TEXT(OMPI_MINOR_VERSION);
#else
constexpr const char* built_for = "MPICH " MPICH_VERSION;
#endif

enum class Verdict { no_mpi, foreign, ours };

std::atomic<Verdict> verdict = Verdict::no_mpi;
trace::LoadedModule library;
void* library_handle = nullptr;

/// The definition that ours hides. Python loads MPI late and privately, out of RTLD_NEXT's sight.
void* find_next(const char* symbol) {
    if (void* next = dlsym(RTLD_NEXT, symbol)) return next;
    if (void* in_mpi = library_handle != nullptr ? dlsym(library_handle, symbol) : nullptr) return in_mpi;
    const auto own = trace::module_at(&find_next).value_or(trace::LoadedModule{});
    for (const auto& module : linked_modules()) {
        if (module.name.empty() || module.name == own.name ||
            module.strings.find(symbol) == std::string_view::npos)
            continue;
        // The handle is kept, so that dlclose cannot take the function away.
        void* handle = dlopen(module.name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        void* found = handle != nullptr ? dlsym(handle, symbol) : nullptr;
        if (found != nullptr && !own.contains(reinterpret_cast<Word>(found))) return found;
        if (handle != nullptr) dlclose(handle);
    }
    trace::forget_loader_error();
    return nullptr;
}

bool is_our_family() {
    if constexpr (is_open_mpi) return dlsym(library_handle, "ompi_mpi_comm_world") != nullptr;
    const auto version = mpi_version();
    const std::array relatives = {"MPICH", "MVAPICH", "Intel(R) MPI"};
    return std::any_of(relatives.begin(), relatives.end(),
                       [&](auto name) { return version.find(name) != version.npos; });
}

void take_symbols() {
    for (std::size_t index = 0; index < function_count; ++index) {
        const std::string name(function(static_cast<FunctionId>(index)).name);
        void* profiled = dlsym(library_handle, ("P" + name).c_str());
        real_functions[index] = profiled != nullptr ? profiled : dlsym(library_handle, name.c_str());
    }
#ifdef OPEN_MPI
    // A program can hold its own copy of a library's variable, and that copy is then the one in use.
    const auto variable = [](const char* name) {
        void* found = dlsym(RTLD_DEFAULT, name);
        return found != nullptr ? found : dlsym(library_handle, name);
    };
#define MPITRACE_GLOBAL(name) global::name = variable(#name);
#include "globals.inc"
#undef MPITRACE_GLOBAL
    raise_request_errors = reinterpret_cast<decltype(raise_request_errors)>(
        dlsym(library_handle, "ompi_errhandler_request_invoke"));
#endif
    trace::forget_loader_error();
}

// A program can look for MPI at run time, find our entry points, and ask whether it is initialized.
int answer_no(int* flag) {
    *flag = 0;
    return MPI_SUCCESS;
}

int refuse() {
    tell("the program called an MPI function that no loaded library has");
    return MPI_ERR_OTHER;
}

void* or_substitute(void* target, std::string_view symbol, bool& settled) {
    // A private stand-in for MPI, as serial builds of some libraries have, gives way to an MPI that is loaded
    // later.
    settled = target != nullptr && (verdict != Verdict::no_mpi || target == dlsym(RTLD_NEXT, symbol.data()));
    if (target != nullptr) return target;
    const bool question = symbol.ends_with("MPI_Initialized") || symbol.ends_with("MPI_Finalized");
    return question ? reinterpret_cast<void*>(&answer_no) : reinterpret_cast<void*>(&refuse);
}

template <class Visit>
void for_each_string(std::string_view table, Visit visit) {
    while (!table.empty()) {
        const auto text = table.substr(0, table.find('\0'));
        visit(text);
        table.remove_prefix(std::min(table.size(), text.size() + 1));
    }
}

}  // namespace

void find_mpi() {
    if (verdict != Verdict::no_mpi) return;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (verdict != Verdict::no_mpi) return;
    const auto found = trace::module_at(find_next("PMPI_Init"));
    if (!found) return;
    library = *found;
    library_handle = dlopen(std::string(library.name).c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library_handle == nullptr) return;
    if (is_our_family()) {
        take_symbols();
        verdict = Verdict::ours;
        return;
    }
    verdict = Verdict::foreign;
    if (!speaks_for_host()) return;
    trace::JobFolder::forget_latest(Settings::read().directory);
    tell(std::string("this library was built for ") + built_for + ", and the program uses " + mpi_version() +
         ", so it runs untraced. Preload a build for that MPI.");
}

void* bind_c(const char* symbol, FunctionId id, bool& settled) {
    find_mpi();
    void* next = find_next(symbol);
    // Another tool's MPI_ function stays in charge. We see the PMPI_ call that it makes.
    const bool traced =
        is_bound() && real_functions[index_of(id)] != nullptr && (*symbol == 'P' || is_in_mpi_library(next));
    return or_substitute(traced ? wrapper_of(id) : next, symbol, settled);
}

void* bind_fortran(const char* symbol, bool& settled) {
    find_mpi();
    return or_substitute(find_next(symbol), symbol, settled);
}

bool is_bound() { return verdict == Verdict::ours; }

bool is_in_mpi_library(const void* address) { return library.contains(reinterpret_cast<Word>(address)); }

std::string mpi_version() {
    using GetVersion = int (*)(char*, int*);
    const auto get = reinterpret_cast<GetVersion>(dlsym(library_handle, "PMPI_Get_library_version"));
    std::string text(1U << 16U, '\0');  // More than any MPI's MPI_MAX_LIBRARY_VERSION_STRING.
    int length = 0;
    if (get == nullptr || get(text.data(), &length) != MPI_SUCCESS) return std::string(library.name);
    text.resize(std::strcspn(text.c_str(), ",\n"));
    std::replace(text.begin(), text.end(), '\t', ' ');
    return text;
}

UnknownFunctions unknown_functions() {
    const std::initializer_list<std::string_view> known = {
#include "offered.inc"
    };
    UnknownFunctions unknown;
    std::set<std::string, std::less<>> references;
    const auto modules = linked_modules();
    for (const auto& module : modules) {
        if (module.name != library.name) continue;
        for_each_string(module.strings, [&](std::string_view name) {
            if (!name.starts_with("PMPI") || name.starts_with("PMPI_T_") ||
                std::binary_search(known.begin(), known.end(), name))
                return;
            if (dlsym(library_handle, name.data()) == nullptr) return;
            auto lower = unknown.offered.emplace_back(name.substr(1));
            std::transform(lower.begin(), lower.end(), lower.begin(),
                           [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
            references.insert(
                {std::string(name), unknown.offered.back(), lower + "_", lower + "_f08_", lower + "_f08ts_"});
        });
    }
    std::sort(unknown.offered.begin(), unknown.offered.end());
    for (const auto& module : modules) {
        if (references.empty() || is_part_of_mpi(module.name)) continue;
        for_each_string(module.strings, [&](std::string_view name) {
            if (references.contains(name)) unknown.used = name;
        });
    }
    trace::forget_loader_error();
    return unknown;
}

}  // namespace mpitrace::intercept
