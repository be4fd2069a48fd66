// What stays the same about a finding when lines move, or the code is built again or elsewhere.
#pragma once

#include <compare>

#include "archive/function_name.hpp"
#include "check/finding.hpp"

namespace mpitrace::analyzer {

/// Stands for the folders of a file that is outside the source root.
inline constexpr std::string_view elsewhere = ".../";

struct Place {
    std::string file;
    std::string module;  ///< Only if there is no file; a library's name ends at ".so".
    std::string function;

    auto operator<=>(const Place&) const = default;
};

/// Empty for a null frame.
Place place_of(const Frame* frame);

/// Gives each a fingerprint that no other has.
void add_fingerprints(std::vector<Finding>& findings);

}  // namespace mpitrace::analyzer
