#include "intercept/process/launcher.hpp"

#include <unistd.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "catch.hpp"

namespace {

using mpitrace::intercept::Ranks;
using Variables = std::map<std::string, std::string>;

/// The key of a process that has no variables but these.
std::optional<std::uint64_t> key_with(Variables variables, const Variables& changes = {},
                                      Ranks kind = Ranks::processes) {
    for (const auto& [name, value] : changes) variables[name] = value;
    std::vector<std::string> texts;
    for (const auto& [name, value] : variables) texts.push_back(name + "=" + value);
    std::vector<char*> pointers;
    for (auto& text : texts) pointers.push_back(text.data());
    pointers.push_back(nullptr);
    auto* const before = std::exchange(environ, pointers.data());
    const auto key = mpitrace::intercept::job_key(4, kind);
    environ = before;
    return key;
}

}  // namespace

TEST_CASE("each step, array task and requeue of Slurm has a key, which its ranks share") {
    const bool pmix = GENERATE(false, true);
    const auto step = [&](const std::string& job, const std::string& number) {
        Variables variables = {{"SLURM_JOB_ID", job}, {"SLURM_STEP_ID", number}, {"SLURM_PROCID", "0"}};
        if (pmix) variables["PMIX_NAMESPACE"] = "slurm.pmix." + job + "." + number;
        return variables;
    };
    const auto first = key_with(step("1", "10"));
    REQUIRE(first.has_value());
    CHECK(first == key_with(step("1", "10"), {{"SLURM_PROCID", "3"}, {"PMIX_SERVER_URI4", "another host"}}));
    const std::set keys = {first, key_with(step("1", "11")), key_with(step("2", "10")),
                           key_with(step("11", "0")),
                           key_with(step("1", "10"), {{"SLURM_RESTART_COUNT", "1"}})};
    CHECK(keys.size() == 5);
}

TEST_CASE("two runs of mpirun in one step of Slurm have different keys") {
    const Variables step = {{"SLURM_JOB_ID", "1"}, {"SLURM_STEP_ID", "0"}};
    CHECK(key_with(step, {{"PMIX_NAMESPACE", "a"}}) != key_with(step, {{"PMIX_NAMESPACE", "b"}}));
}

TEST_CASE("an allocation alone names no job") { CHECK(!key_with({{"SLURM_JOB_ID", "1"}}).has_value()); }

TEST_CASE("ranks that are threads share a key, in one process and under charmrun") {
    const auto key = [](const char* start) { return key_with({{"NETSTART", start}}, {}, Ranks::threads); };
    REQUIRE(key("").has_value());
    CHECK(key("") == key(""));
    CHECK(key("0 127.0.0.1 40001 77 0") == key("11 127.0.0.1 40001 77 0"));
    CHECK(std::set{key(""), key("0 127.0.0.1 40001 77 0"), key("0 127.0.0.1 40002 78 0")}.size() == 3);
}
