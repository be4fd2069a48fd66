// What the loader knows of the process's programs and libraries: the names that they define and use, and
// where those lead. Unlike dlsym, nothing here sets dlerror or depends on a library's scope.
#pragma once

#include <link.h>

#include <array>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace mpitrace::intercept {

/// Whether a symbol starts as those of MPI's C and Fortran functions do. It calls nothing.
constexpr bool looks_like_mpi(const char* symbol) {
    if (*symbol == 'P' || *symbol == 'A') ++symbol;
    return (symbol[0] | ' ') == 'm' && (symbol[1] | ' ') == 'p' && (symbol[2] | ' ') == 'i' &&
           (symbol[3] == '_' || (symbol[3] | ' ') == 'x');
}

class LinkedModule {
public:
    using Symbol = ElfW(Sym);
    /// A place that holds the address of another module's symbol.
    struct Import {
        std::string_view name;
        bool weak;
        const void** slot;
    };

    explicit LinkedModule(const dl_phdr_info& info);

    /// Empty for the program.
    [[nodiscard]] std::string_view name() const { return name_; }
    [[nodiscard]] bool contains(const void* address) const;
    [[nodiscard]] bool is_own() const;
    /// By its file's name.
    [[nodiscard]] bool is_part_of_mpi() const;

    /// Null unless it defines this name.
    [[nodiscard]] void* find(std::string_view symbol) const;
    /// The imports with a name that is `wanted`. There are none on processors with another form of
    /// relocation.
    [[nodiscard]] std::vector<Import> imports(bool (*wanted)(const char*) = looks_like_mpi) const;

    /// Lookups that come to this module will find `target` under the name, or nothing if that is null.
    struct Redirection {
        std::string_view symbol;
        const void* target;
    };
    // These two return false if the system does not let the module be changed.
    [[nodiscard]] bool redirect(std::span<const Redirection> redirections) const;
    [[nodiscard]] bool rebind(const Import& import, const void* target) const;

private:
    [[nodiscard]] Symbol* definition(std::string_view symbol) const;
    [[nodiscard]] bool defines(std::uint32_t index, std::string_view symbol) const;
    [[nodiscard]] const ElfW(Phdr) * segment_at(const void* address, std::uint32_t type) const;

    std::string_view name_;
    std::uintptr_t bias_;
    std::span<const ElfW(Phdr)> segments_;
    std::string_view strings_;
    Symbol* symbols_ = nullptr;
    const std::uint32_t* gnu_hash_ = nullptr;
    const std::uint32_t* old_hash_ = nullptr;
    std::array<std::span<const ElfW(Rela)>, 2> relocations_{};
};

/// In the order in which they were loaded.
using Modules = std::vector<LinkedModule>;

/// While `work` runs, no module comes or goes, and no other thread is in this function. It may not call
/// dlopen or dlsym.
void with_modules(const std::function<void(const Modules&)>& work);

/// The first definition that is not this library's. Null if there is none.
void* first_definition(const Modules& modules, std::string_view symbol);
const LinkedModule& own_module(const Modules& modules);

/// By the name of its file.
bool is_part_of_mpi(std::string_view name);

/// Keeps dlclose from taking the module away. Not to be called from with_modules.
void keep_loaded(const LinkedModule& module);

/// How many modules have been loaded so far, the unloaded ones included.
std::uint64_t modules_loaded();

}  // namespace mpitrace::intercept
