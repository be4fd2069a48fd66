// CTest tells a test nothing about itself, so a job's test is found by its command.
#pragma once

#include "archive/archive.hpp"
#include "launch/child.hpp"

namespace mpitrace::analyzer {

class CTestSuite {
public:
    /// Asks ctest for the tests that `command` would run. There are none if it is another program.
    explicit CTestSuite(const Words& command);

    [[nodiscard]] bool empty() const { return tests_.empty(); }
    /// The test that started a job; "A or B" if their commands do not tell them apart; empty if none did.
    [[nodiscard]] std::string test_of(const JobDescription& job, Rank ranks) const;

private:
    struct Test {
        std::string name;
        Words command;
        std::filesystem::path folder{};
    };

    std::vector<Test> tests_;
};

}  // namespace mpitrace::analyzer
