#pragma once

#include "intercept/rank/sites.hpp"

namespace mpitrace::intercept {

struct MisuseReport {
    Misuse misuse;
    HandleKind kind;
    const Site* site;
    const Site* made_at = nullptr;      ///< Or the other call that is involved.
    const Site* released_at = nullptr;  ///< Or the call that started a persistent request.
    std::size_t argument = 0;           ///< Tells apart the faults of one call.
    std::uint32_t flags = 0;
    auto operator<=>(const MisuseReport&) const = default;
};

/// The rules that one rank has broken.
class Misuses {
public:
    explicit Misuses(trace::Journal& journal) : journal_(journal) {}

    /// To be called before the call is forwarded, since MPI may not survive it.
    [[gnu::cold]] void report(const MisuseReport& report, trace::StringId text = {},
                              std::uint32_t thread = 0);
    /// Counts it once more, if it has been reported.
    bool repeat(const MisuseReport& report);
    /// It rises with each report, and each repeat.
    [[nodiscard]] std::uint64_t count() const { return count_.load(std::memory_order_relaxed); }
    /// Takes back all that was reported.
    void withdraw();

private:
    trace::Journal& journal_;
    std::mutex mutex_;
    std::atomic<std::uint64_t> count_ = 0;
    std::map<MisuseReport, trace::MisuseCell*> cells_;
};

}  // namespace mpitrace::intercept
