#pragma once

#include <unordered_map>

#include "trace/convert/registry.hpp"
#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// The job's communicators, windows and files. Each rank records only its own place in one, so that nothing
/// takes ranks squared; the members are put together here.
class Communicators {
public:
    explicit Communicators(std::uint32_t ranks);

    /// Returns the global id of each of the rank's contexts, among those of its kind.
    std::vector<std::uint32_t> add(const Ledger& receipt);
    /// After all ranks were added, and the locations defined.
    void define(Definitions& definitions);

private:
    static constexpr std::uint32_t unknown = UINT32_MAX;
    using Members = std::vector<std::uint64_t>;

    struct Shared {
        std::uint32_t parent = unknown;  ///< A communicator.
        bool like_parent = false;
        std::string name;
        std::array<Members, 2> sides;
    };

    std::uint32_t add(const Ledger& receipt, const ContextCell& cell, std::uint32_t parent);
    void fill_gaps(Shared& comm) const;
    void define_communicators(Definitions& definitions);
    void define_files(Definitions& definitions);

    std::uint32_t ranks_;
    std::vector<std::uint32_t> lost_ranks_;
    std::map<HandleKind, std::vector<Shared>> shared_;
    std::unordered_map<std::uint64_t, std::uint32_t> ids_;
};

}  // namespace mpitrace::trace
