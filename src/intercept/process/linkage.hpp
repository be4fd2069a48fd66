// What the loader knows of the process's programs and libraries: the names that they use, and where those
// lead.
#pragma once

#include <link.h>

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mpitrace::intercept {

struct LinkedModule {
    std::string name;  ///< Empty for the program.
    std::uintptr_t bias = 0;
    std::string_view strings{};  ///< The names of its dynamic symbols.
    const ElfW(Sym) * symbols = nullptr;
    /// Those of its calls, and the others that can name a symbol. Empty on processors with another form.
    std::array<std::span<const ElfW(Rela)>, 2> relocations{};
};

std::vector<LinkedModule> linked_modules();
/// By its file's name.
bool is_part_of_mpi(std::string_view module);

/// Says which library calls MPI past this one, as it does if it was loaded with RTLD_DEEPBIND. Empty if none.
std::string find_bypass();

}  // namespace mpitrace::intercept
