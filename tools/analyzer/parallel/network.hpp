// What joins the processes of one analyzer. Each program defines it with a file of programs/.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace mpitrace::analyzer {

class Network {
public:
    virtual ~Network() = default;
    [[nodiscard]] virtual unsigned size() const = 0;
    [[nodiscard]] virtual unsigned own_number() const = 0;
    /// All processes call it, with a message for each. Returns the message from each.
    virtual std::vector<std::string> exchange(const std::vector<std::string>& messages) = 0;
};

/// Null if this process is alone.
std::unique_ptr<Network> join_network();

}  // namespace mpitrace::analyzer
