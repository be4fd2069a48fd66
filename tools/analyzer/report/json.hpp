#pragma once

#include <iosfwd>
#include <nlohmann/json_fwd.hpp>

#include "check/check.hpp"

namespace mpitrace::analyzer {

using Json = nlohmann::ordered_json;

/// What `check --format json` prints.
Json json_of(const CheckResult& result);
/// The keys call, file, line, function, module and library; with `stack`, that too.
Json json_of(const CallStack& site, bool stack);

/// Indented, and all ASCII, so that no name acts on a terminal; invalid UTF-8 becomes U+FFFD.
void print_json(const Json& json, std::ostream& out);

}  // namespace mpitrace::analyzer
