// CTest tells a test nothing about itself, so a job's test is found by its command.
#pragma once

#include "archive/archive.hpp"
#include "launch/child.hpp"

namespace mpitrace::analyzer {

struct Invocation {
    Words command;
    std::filesystem::path folder;
};

class CTestSuite {
public:
    /// Asks ctest for the tests that `command` would run. There are none if it is another program.
    explicit CTestSuite(const Words& command);

    [[nodiscard]] const std::vector<Invocation>& invocations() const { return invocations_; }
    /// The test that started a job; "A or B" if their commands do not tell them apart; empty if none did.
    [[nodiscard]] std::string test_of(const JobDescription& job, Rank ranks) const;

private:
    Words names_;
    std::vector<Invocation> invocations_;
};

}  // namespace mpitrace::analyzer
