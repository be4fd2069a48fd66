// Who needs whom in a collective.
#pragma once

#include "replay/operations.hpp"

namespace mpitrace::analyzer::replay {

struct Dependence {
    bool gives = false;  ///< Others need its data.
    bool takes = false;  ///< It needs the data of those who give,
    /// and cannot end before all of them have started, if it takes any bytes. Where sizes differ by rank, it
    /// may need nothing from the one that comes last.
    bool synchronises = false;
    bool prefix = false;  ///< A scan, which needs only the ranks before it.
};

/// `operation` is an OTF2_CollectiveOp.
Dependence dependence_in(std::uint8_t operation, bool is_root);
Dependence dependence_of(const Endpoint& member);

}  // namespace mpitrace::analyzer::replay
