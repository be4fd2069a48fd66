#include <atomic>
#include <numeric>
#include <random>
#include <set>

#include "catch.hpp"
#include "check/growth.hpp"
#include "check/rank_state.hpp"
#include "check/rules/wait_graph.hpp"
#include "parallel/map_ranks.hpp"
#include "profile/traffic.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

using namespace mpitrace;
using namespace mpitrace::analyzer;

namespace {

Frame frame(std::string function, std::string path, std::string module) {
    Frame result;
    result.function = std::move(function);
    result.line = path.empty() ? 0 : 7;
    result.path = std::move(path);
    result.python = module.empty();
    result.module_path = std::move(module);
    return result;
}

/// "FILE inside LIBRARY" for a stack of a project in /home/u/project.
std::string blame(std::vector<Frame> frames) {
    const auto site = StackTable(SourceRoot("/home/u/project")).intern("MPI_Comm_dup", std::move(frames));
    const auto& place = *site->place();
    return (place.file.empty() ? place.function : place.file) +
           (site->library.empty() ? "" : " inside " + site->library);
}

/// A site whose Nth handle is made at progress `when(N)`, with levels as the library keeps them.
template <class When>
SiteCounts site_making(std::uint64_t handles, const When& when) {
    SiteCounts site{HandleKind::comm, CallingContextId::none, handles, 0, {handles, when(handles)}, {}};
    for (std::uint64_t live = 1; live <= handles; live += std::max<std::uint64_t>(1, live / 4)) {
        site.growth.push_back({live, when(live)});
    }
    return site;
}

bool piles_up(const SiteCounts& site, std::uint64_t progress) { return !piling_up({site}, progress).empty(); }

}  // namespace

TEST_CASE("a rank set holds what a plain set does") {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        RankSet set;
        RankSet other;
        std::set<Rank> model;
        for (int i = 0; i < 30; ++i) {
            const auto rank = static_cast<Rank>(random() % 40);
            (i % 2 == 0 ? set : other).add(rank);
            model.insert(rank);
        }
        set.add(other);
        REQUIRE(set.list() == std::vector<Rank>(model.begin(), model.end()));
        REQUIRE(set.size() == model.size());
    }
}

TEST_CASE("ranks are written as ranges") {
    RankSet set(7);
    CHECK(set.text() == "rank 7");
    for (const Rank rank : {2, 0, 1, 3}) set.add(rank);
    CHECK(set.text() == "ranks 0-3, 7");
    for (Rank rank = 10; rank < 1000; rank += 2) set.add(rank);
    CHECK(set.text() == "ranks 0-3, 7, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28 and 485 more");
}

TEST_CASE("printable text keeps characters and escapes the rest") {
    CHECK(printable("caf\xc3\xa9 \xe6\x97\xa5 \xf0\x9f\x99\x82") ==
          "caf\xc3\xa9 \xe6\x97\xa5 \xf0\x9f\x99\x82");
    CHECK(printable("a\033[2J\r\n\x7f") == "a\\x1b[2J\\x0d\\x0a\\x7f");
    CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");           // a control sequence introducer
    CHECK(printable("\xe2\x80\xa8") == "\\xe2\\x80\\xa8");  // a line separator
    CHECK(printable("\xc0\xaf") == "\\xc0\\xaf");           // overlong
    CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");  // a surrogate
    CHECK(printable("\xe6\x97") == "\\xe6\\x97");           // cut off
}

TEST_CASE("the user's own frame is blamed") {
    const std::string app = "/home/u/project/build/app";
    const auto main = frame("main", "/home/u/project/build/../src/main.cpp", app);
    const auto start =
        frame("__libc_start_call_main", "./csu/../sysdeps/start.h", "/lib/x86_64-linux-gnu/libc.so.6");
    const auto script = frame("step", "/home/u/project/run.py", "");
    const auto mpi4py = frame("", "", "/home/u/project/.venv/lib/python3.11/site-packages/mpi4py/MPI.so");

    CHECK(blame({main, start}) == "src/main.cpp");
    CHECK(blame({frame("main", "", app), start, frame("_start", "", app)}) == "main");
    CHECK(blame({frame("solve", "", "/opt/x/libsolver.so"), main}) == "src/main.cpp inside libsolver.so");
    CHECK(blame({frame("solve", "/tmp/x/solve.c", "/opt/x/libsolver.so"), main}) ==
          "src/main.cpp inside libsolver.so");
    CHECK(blame({frame("isend", "/usr/include/boost/mpi/communicator.hpp", app), main}) ==
          "src/main.cpp inside Boost.MPI");
    CHECK(blame({frame("construct", "/usr/include/c++/12/bits/stl_construct.h", app), main}) ==
          "src/main.cpp");
    CHECK(blame({frame("f", "/home/u/project/build/_deps/amg-src/a.c", app), main}) ==
          "src/main.cpp inside amg-src");
    CHECK(blame({frame("f", "/home/u/project-2/a.c", app), main}) == "src/main.cpp inside a.c");
    CHECK(blame({frame("f", "/home/u/project/lib/a.c", "/usr/local/lib/libown.so"), main}) == "lib/a.c");
    CHECK(blame({mpi4py, script}) == "run.py inside mpi4py");
    CHECK(blame({mpi4py, frame("open", "/usr/lib/python3/dist-packages/h5py/files.py", ""), script}) ==
          "run.py inside h5py");
    CHECK(blame({mpi4py, frame("f", "/tmp/t.py", ""),
                 frame("run", "/usr/lib/python3.11/threading.py", "")}) == "/tmp/t.py inside mpi4py");
    // A program that was built elsewhere, or installed.
    CHECK(blame({frame("f", "/usr/include/boost/mpi/a.hpp", app), frame("main", "/src/a.cpp", app)}) ==
          "/src/a.cpp inside Boost.MPI");
    CHECK(blame({frame("f", "", "/usr/lib/libx.so"), frame("main", "", "/usr/bin/x"), start}) ==
          "main inside libx.so");
}

TEST_CASE("stacks that differ only in their addresses are one site") {
    StackTable table(SourceRoot("/p"));
    auto first = frame("f", "/p/a.c", "/p/build/app");
    auto second = frame("f", "/p/a.c", "/p/build-2/app");
    second.offset = 64;
    CHECK(table.intern("MPI_Isend", {first}) == table.intern("MPI_Isend", {second}));
    CHECK(table.intern("MPI_Isend", {first}) != table.intern("MPI_Irecv", {first}));
    first.line = second.line = 0;
    CHECK(table.intern("MPI_Isend", {first}) != table.intern("MPI_Isend", {second}));
}

TEST_CASE("growth is a rise all through the run") {
    for (std::uint64_t handles = 20; handles < 3000; handles += 7) {
        REQUIRE(piles_up(site_making(handles, [](auto n) { return 3 * n; }), 3 * handles + 2));
    }
    CHECK(piles_up(site_making(400, [](auto n) { return 100 + n / 4; }), 200));
    CHECK_FALSE(piles_up(site_making(5, [](auto n) { return 100 * n; }), 500));
    CHECK_FALSE(piles_up(site_making(100, [](auto n) { return n; }), 1000));
    CHECK_FALSE(piles_up(site_making(100, [](auto n) { return 900 + n; }), 1000));
    CHECK_FALSE(piles_up(site_making(100, [](auto) { return std::uint64_t{0}; }), 0));
    CHECK_FALSE(piles_up(site_making(100, [](auto n) { return n <= 50 ? n : 900 + n; }), 1000));
    CHECK_FALSE(piles_up(site_making(100, [](auto n) { return n < 100 ? n : 1000; }), 1000));
}

TEST_CASE("a wait graph has a deadlock only where nothing can go on") {
    using Cycles = std::vector<std::vector<WaitGraph::Node>>;
    const auto needs = GENERATE(WaitGraph::Needs::all, WaitGraph::Needs::any);
    WaitGraph graph;
    const auto bystander = graph.add(WaitGraph::Needs::all);
    const auto a = graph.add(needs);
    const auto b = graph.add(WaitGraph::Needs::all);
    const auto slow = graph.add(WaitGraph::Needs::all);
    graph.wait_for(bystander, b);
    graph.wait_for(a, slow);
    graph.wait_for(b, a);
    CHECK(graph.deadlocks().empty());
    graph.wait_for(a, b);
    CHECK(graph.deadlocks() == (needs == WaitGraph::Needs::all ? Cycles{{a, b}} : Cycles{}));
    graph.wait_for(slow, slow);
    CHECK(graph.deadlocks() == Cycles{{slow}});
}

TEST_CASE("parts are merged in rank order, and few exist at once") {
    const auto threads = GENERATE(1U, 2U, 7U);
    set_thread_count(threads);
    std::atomic<unsigned> alive = 0;
    unsigned most_alive = 0;
    std::vector<Rank> merged;
    const auto work = [&](Rank rank) {
        if (rank >= 500) throw std::runtime_error("rank " + std::to_string(rank));
        ++alive;
        return 2 * rank;
    };
    const auto merge = [&](Rank rank, Rank part) {
        most_alive = std::max(most_alive, alive--);
        merged.push_back(part - rank);
    };
    std::string failure;
    try {
        map_ranks(600, "folding", work, merge);
    } catch (const std::runtime_error& error) {
        failure = error.what();
    }
    CHECK(failure == "rank 500");
    std::vector<Rank> expected(500);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(merged == expected);
    CHECK(most_alive <= 2 * threads + 1);
    set_thread_count(0);
}

TEST_CASE("a size that rounds up to the next unit is written in it") {
    CHECK(bytes_text(1'048'575) == "1.0 MiB");
    CHECK(bytes_text(1'048'500) == "1023.9 KiB");
}

TEST_CASE("traffic between too many pairs is summed in the narrowest blocks that fit, in any order") {
    constexpr Rank ranks = 513;
    TrafficTotals few;
    TrafficTotals all;
    for (Rank from = 0; from < ranks; ++from) {
        for (Rank to = 0; to < ranks; ++to) (from == 1 && to < 2 ? few : all).add(from, to, 8);
    }
    CHECK(few.block() == 1);
    few.merge(all);
    const auto pairs = few.pairs();
    CHECK(few.block() == 2);
    REQUIRE(pairs.size() == 257 * 257);
    CHECK((pairs.front().messages == 4 && pairs.front().bytes == 32));
    CHECK((pairs.back().from == 512 && pairs.back().to == 512 && pairs.back().messages == 1));
}
