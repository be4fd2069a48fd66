#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace mpitrace::trace {

class DebugInformation;

/// Unknown parts are empty.
struct SourceFrame {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
};

/// The symbols and debug information of one program or library. Nothing is fetched from the network.
class Symbols {
public:
    /// Knows nothing if the file is gone, or is not the build that ran.
    Symbols(const std::string& path, std::string_view build_id);
    ~Symbols();

    /// The functions at an address: inlined ones first, then the one that holds them. Never empty.
    std::vector<SourceFrame> resolve(std::uint64_t address);
    /// Null if the file is gone.
    DebugInformation* debug_information() { return file_.get(); }

private:
    std::unique_ptr<DebugInformation> file_;
};

}  // namespace mpitrace::trace
