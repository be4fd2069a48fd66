#include "parallel/processes.hpp"

namespace mpitrace::analyzer {

std::unique_ptr<Network> join_network() { return nullptr; }

}  // namespace mpitrace::analyzer
