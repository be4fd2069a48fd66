#include <random>
#include <sstream>

#include "catch.hpp"
#include "check/gate/baseline.hpp"
#include "check/gate/suppressions.hpp"
#include "check/rules/rules.hpp"
#include "report/formats.hpp"

using namespace mpitrace::analyzer;

namespace {

CallSite site_at(StackTable& stacks, const std::string& function, std::uint32_t line) {
    Frame frame;
    frame.function = function;
    frame.path = "/checkout/a.c";
    frame.line = line;
    return stacks.intern("MPI_Isend", {frame});
}

Finding leak(const CallSite& site, Rank rank, std::uint64_t count) {
    Finding finding(rule_named("request-leak"), site, count);
    finding.assign_to(rank);
    return finding;
}

}  // namespace

TEST_CASE("a plain name has no types") {
    CHECK(plain_name("void ns::Grid<std::pair<int, int> >::swap<3>(int (*)(char)) const &") ==
          "ns::Grid::swap");
    CHECK(plain_name("(anonymous namespace)::Halo::~Halo()") == "Halo::~Halo");
    CHECK(plain_name("name[abi:cxx11](int)") == "name");
    CHECK(plain_name("main::{lambda(int)#2}::operator()(int) const") == "main::operator()");
    CHECK(plain_name("Log& operator<< <int>(Log&, int)") == "operator<<");
    CHECK(plain_name("apply_operator<int>()") == "apply_operator");
    CHECK(plain_name("<module>") == "<module>");
    CHECK(unqualified_name("ns::Grid<int>::swap(int)") == "swap");
}

TEST_CASE("any value reads back as it was written, and matches only itself") {
    std::mt19937 random(1);
    const std::string alphabet = "a*?[]\\\"'#=: \t\r\nx0\x1a\xc2\xa0\xff";
    for (int round = 0; round < 2000; ++round) {
        std::string value;
        for (auto length = 1 + random() % 6; length > 0; --length)
            value += alphabet[random() % alphabet.size()];
        const auto file = parse_entry_file("file", "rule" + field_text("key", value), "baseline");
        const auto& field = file.entries.at(0).fields.at(1);
        REQUIRE(field.value == value);
        REQUIRE(matches(field.pattern, value));
        REQUIRE_FALSE(matches(field.pattern, value + "z"));
    }
}

TEST_CASE("a baseline allows the run that it came from, and not a leak more on its worst rank") {
    std::mt19937 random(2);
    StackTable stacks{SourceRoot("/checkout")};
    for (int round = 0; round < 200; ++round) {
        Findings findings;
        std::array<std::uint64_t, 6> in_f{};
        for (Rank rank = 0; rank < in_f.size(); ++rank) {
            for (std::uint32_t line = 1; line <= 4; ++line) {
                const auto count = random() % 3;
                if (count == 0) continue;
                auto finding = leak(site_at(stacks, line <= 2 ? "f" : "g", line), rank, count);
                if (line == 3)
                    finding.candidates.add(
                        {std::make_shared<std::vector<CallSite>>(1, site_at(stacks, "f", 1)), 1});
                findings.add(finding);
                if (line <= 2) in_f.at(rank) += count;
            }
        }
        CheckResult same;
        same.findings = std::move(findings).take();
        auto worse = same;
        const Baseline baseline(parse_entry_file("file", Baseline(same).text(), Baseline::kind));
        baseline.apply(same);
        REQUIRE(same.findings.empty());

        const auto worst = static_cast<Rank>(std::max_element(in_f.begin(), in_f.end()) - in_f.begin());
        worse.findings.push_back(leak(site_at(stacks, "f", 9), worst, 1));
        baseline.apply(worse);
        REQUIRE(worse.verdict() == Verdict::findings);
    }
}

TEST_CASE("findings that differ only in their lines have fingerprints of their own, whatever their rank") {
    StackTable stacks{SourceRoot("/checkout")};
    std::vector before = {leak(site_at(stacks, "f", 1), 0, 1), leak(site_at(stacks, "f", 2), 0, 1)};
    std::vector after = {leak(site_at(stacks, "f", 12), 0, 5), leak(site_at(stacks, "f", 11), 0, 1)};
    add_fingerprints(before);
    add_fingerprints(after);
    CHECK(before[0].fingerprint != before[1].fingerprint);
    CHECK(before[0].fingerprint == after[1].fingerprint);
    CHECK(before[1].fingerprint == after[0].fingerprint);
}

TEST_CASE("a generated suppression covers the next version of a library") {
    StackTable stacks{SourceRoot("/checkout")};
    const auto leak_in = [&](const std::string& module) {
        Frame frame;
        frame.module_path = module;
        return leak(stacks.intern("MPI_Isend", {frame}), 0, 1);
    };
    Suppressions suppressions;
    suppressions.add(parse_entry_file("file", suppression_for(leak_in("/a/libx.so.1")), Suppressions::kind));
    CheckResult result;
    result.findings = {leak_in("/b/libx.so.2.0"), leak_in("/a/libxy.so.1")};
    suppressions.apply(result);
    REQUIRE(result.findings.size() == 1);
    CHECK(result.findings[0].site->place()->module == "libxy.so.1");
}

TEST_CASE("Markdown fits into a step summary, and says what it left out") {
    StackTable stacks{SourceRoot("/checkout")};
    CheckResult result;
    result.findings.assign(600, leak(site_at(stacks, std::string(1000, 'f'), 1), 0, 1));
    std::ostringstream out;
    write_markdown(result, {}, out);
    CHECK(out.str().size() < 1024 * 1024);
    CHECK(out.str().find("left out for lack of room") != std::string::npos);
}

TEST_CASE("a finding counts for the first entry that covers it, whatever key finds that entry") {
    std::mt19937 random(3);
    StackTable stacks{SourceRoot("/checkout")};
    const auto pick = [&](std::vector<std::string> words) { return words[random() % words.size()]; };
    const auto covered = [](const std::string& text, const Finding& finding) {
        Suppressions suppressions;
        suppressions.add(parse_entry_file("file", text, Suppressions::kind));
        CheckResult result;
        result.findings = {finding};
        suppressions.apply(result);
        return std::ranges::find(result.suppressions, 1U, &SuppressionUse::findings) -
               result.suppressions.begin();
    };
    const auto finding = leak(site_at(stacks, "ns::swap(int)", 1), 0, 1);
    const std::vector<std::string> right = {"function=swap", "function=ns::s*", "function=*ap",
                                            "file=a.c",      "file=/checkout/", "file=?.c"};
    const std::vector<std::string> wrong = {"function=swa",   "function=swap2", "function=*x", "file=a",
                                            "file=checkout/", "module=a.c",     "caller=swap"};
    for (int round = 0; round < 200; ++round) {
        const auto first = static_cast<std::ptrdiff_t>(random() % 6);
        std::string text;
        for (int line = 0; line < 8; ++line)
            text += pick(line == first || (line > first && random() % 2 == 0) ? right : wrong) + '\n';
        REQUIRE(covered(text, finding) == first);
    }
}

TEST_CASE("wrappers are recognised by a word for MPI together with a word of the call") {
    const auto wraps = [](const std::string& function, const std::string& file = "a.c") {
        return Wrappers().include(function, file, "MPI_Comm_split");
    };
    for (const auto* name : {"mp_split", "xmpi_comm_split", "__mp_MOD_mp_comm_split", "mpi::Comm::split(int)",
                             "checkedMpiSplit", "wrap_split"})
        CHECK(wraps(name));
    for (const auto* name :
         {"split", "mp_start_pools", "test_mpi_split", "work_mp_split_", "split(ompi_communicator_t*)", ""})
        CHECK_FALSE(wraps(name));
    CHECK(wraps("divide", "src/message_passing.F"));
    CHECK_FALSE(wraps("divide", "src/bump.f90"));
    CHECK(Wrappers({"src/comm/"}).include("divide", "src/comm/a.c", "MPI_Comm_split"));
}
