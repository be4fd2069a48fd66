#pragma once

#include "intercept/rank/sites.hpp"

namespace mpitrace::intercept {

struct MisuseReport {
    Misuse misuse;
    HandleKind kind;
    const Site* site;
    const Site* made_at = nullptr;
    const Site* released_at = nullptr;
    auto operator<=>(const MisuseReport&) const = default;
};

/// To be called before the call is forwarded, since MPI may not survive it.
[[gnu::cold]] void report_misuse(const MisuseReport& report);
/// Takes back all that was reported.
void withdraw_misuse();

}  // namespace mpitrace::intercept
