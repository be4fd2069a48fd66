#include "intercept/abi/blind_spots.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>

#include "intercept/abi/functions.hpp"
#include "intercept/abi/library.hpp"

namespace mpitrace::intercept {
namespace {

std::atomic<const std::string*> noted = nullptr;

/// Whether `symbol`, of C or Fortran, stands for a function of the loaded MPI that has no description.
bool is_undescribed(std::string_view symbol, const Modules& modules) {
    // These make no handles and move no data. docs/coverage.md says why they are left out.
    constexpr std::array left_out = {"PMPI_T_", "PMPI_Wtime", "PMPI_Wtick"};
    std::string name(symbol.substr(symbol.starts_with('P') ? 1 : 0));
    if (name.starts_with('m')) {
        name.resize(std::min(name.find("_f08"), name.find_last_not_of('_') + 1));
        const auto capitals =
            name.begin() + static_cast<std::ptrdiff_t>(std::min(name.find('_') + 2, name.size()));
        std::transform(name.begin(), capitals, name.begin(),
                       [](unsigned char letter) { return std::toupper(letter); });
    }
    name.insert(0, "P");
    // So do the predefined callbacks, whose names are in capitals.
    return std::any_of(name.begin(), name.end(),
                       [](unsigned char letter) { return std::islower(letter) != 0; }) &&
           std::none_of(left_out.begin(), left_out.end(),
                        [&](auto start) { return name.starts_with(start); }) &&
           !function_named(name) && find_in_mpi(modules, name) != nullptr;
}

std::string undescribed(std::string_view symbol) {
    return "the program can call " + std::string(symbol) + ", which this version of mpitrace does not record";
}

std::string blind_spot_of(const LinkedModule& module, const Modules& modules) {
    for (const auto& import : module.imports()) {
        if (own_module(modules).find(import.name) == nullptr) {
            if (is_undescribed(import.name, modules)) return undescribed(import.name);
        } else if (std::any_of(modules.begin(), modules.end(), [&](const auto& owner) {
                       return owner.is_part_of_mpi() && owner.contains(*import.slot);
                   })) {
            return std::string(module.name().empty() ? "the program" : module.name()) + " calls " +
                   std::string(import.name) + " past mpitrace: load it without RTLD_DEEPBIND";
        }
    }
    return {};
}

}  // namespace

std::string find_blind_spot() {
    if (const auto* how = noted.load()) return *how;
    std::string found;
    with_modules([&](const Modules& modules) {
        for (const auto& module : modules) {
            if (found.empty() && !module.is_part_of_mpi()) found = blind_spot_of(module, modules);
        }
    });
    return found;
}

void note_blind_spot(std::string how) {
    const std::string* none = nullptr;
    const auto* kept = new std::string(std::move(how));
    if (!noted.compare_exchange_strong(none, kept)) delete kept;
}

void keep_blind_spot() {
    if (auto how = find_blind_spot(); !how.empty()) note_blind_spot(std::move(how));
}

void note_lookup(std::string_view symbol, const Modules& modules) {
    if (mpi_library() != nullptr && is_undescribed(symbol, modules)) note_blind_spot(undescribed(symbol));
}

}  // namespace mpitrace::intercept
