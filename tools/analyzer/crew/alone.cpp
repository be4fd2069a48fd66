#include "analyse/crew.hpp"

namespace mpitrace::analyzer {

int run_with_crew(const std::function<int()>& command) { return command(); }

}  // namespace mpitrace::analyzer
