// Which records of a rank an excerpt keeps. Whether to keep a beginning can depend on its end, and the two
// can be on different threads, so this reads the rank ahead of the copy.
#pragma once

#include "export/kept_endpoints.hpp"

namespace mpitrace::analyzer {

/// One bit for each event. It is set only for calls, messages, collectives, accesses and locks.
class KeptRecords {
public:
    /// Throws trace::Error.
    KeptRecords(const Archive& archive, const Selection& selection, const KeptEndpoints& endpoints,
                Rank rank);

    [[nodiscard]] bool has(std::size_t thread, std::uint64_t position) const {
        return position < kept_[thread].size() && kept_[thread][position];
    }
    void keep(std::size_t thread, std::uint64_t position, bool kept = true) {
        if (kept_[thread].size() <= position) kept_[thread].resize(position + 1);
        kept_[thread][position] = kept;
    }

private:
    std::vector<std::vector<bool>> kept_;
};

}  // namespace mpitrace::analyzer
