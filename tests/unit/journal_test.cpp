#include <sys/resource.h>

#include <random>
#include <thread>

#include "catch.hpp"
#include "recorded_job.hpp"
#include "trace/error.hpp"

using namespace mpitrace;
using namespace mpitrace::trace;

namespace {

std::vector<std::uint64_t> numbers_of(event::Event record) {
    std::vector<std::uint64_t> numbers = {record.index()};
    std::visit(
        [&](auto& any) {
            std::apply([&](auto... field) { (numbers.push_back(event::to_bits(field)), ...); }, any.fields());
        },
        record);
    return numbers;
}

template <std::size_t... Type>
event::Event random_event(std::mt19937_64& random, std::index_sequence<Type...>) {
    auto record = std::array{event::Event(std::in_place_index<Type>)...}.at(random() % sizeof...(Type));
    const auto fill = [&]<class... Field>(Field&... field) {
        ((field = static_cast<Field>(random() >> random() % 64)), ...);
    };
    std::visit([&](auto& any) { std::apply(fill, any.fields()); }, record);
    return record;
}

}  // namespace

TEST_CASE("events of every type and width read back as written, across drains and rewinds") {
    // The smallest buffer, one that grows by less than a record, and one that doubles.
    const auto bound = GENERATE(1U << 16U, 96U * (16384 + 8), 96U * 32768);
    RecordedJob job(bound);
    std::mt19937_64 random(7);
    std::vector<event::Event> expected;
    const auto write = [&](std::size_t count) {
        for (; count > 0; --count) {
            expected.push_back(
                random_event(random, std::make_index_sequence<std::variant_size_v<event::Event>>()));
            std::visit([&](auto record) { job.events.put(record); }, expected.back());
        }
    };
    for (int round = 0; round < 40; ++round) {
        write(random() % 300);
        const auto mark = job.events.mark();
        const auto kept = expected.size();
        write(random() % 600);
        job.events.rewind(mark);
        expected.resize(kept);
    }
    const auto found = job.read_events();
    REQUIRE(found.size() == expected.size());
    CHECK(std::equal(found.begin(), found.end(), expected.begin(),
                     [](auto a, auto b) { return numbers_of(a) == numbers_of(b); }));
    CHECK(job.times_full == (job.events.written() > bound / 6 ? 1 : 0));
}

TEST_CASE("a ledger stays small until its thread is busy, and loses no event as it grows") {
    RecordedJob job;
    std::size_t written = 0;
    for (; std::filesystem::file_size(job.folder / "0.ledger") <= 64 * 1024UL; ++written) {
        job.events.put(event::SendDone{HandleId{written}});
    }
    CHECK(job.events.written() > 15 * 1024UL);
    CHECK(job.ledger().buffers.at(0).size() == 64 * 1024UL);
    CHECK_FALSE(std::filesystem::exists(job.folder / "0.0.log"));
    const auto found = job.read_events();
    REQUIRE(found.size() == written);
    for (const auto index : {std::size_t{0}, written - 2, written - 1}) {
        CHECK(numbers_of(found[index]) == numbers_of(event::SendDone{HandleId{index}}));
    }
}

TEST_CASE("alternating polls fold into one record for each site") {
    RecordedJob job;
    for (std::uint64_t time = 10'000; time < 100'010'000; time += 10'000) {
        job.events.polls.begin(SiteId{time % 20'000 == 0 ? 0U : 1U}, [&] { return time; });
        job.events.fold_poll([&] { return time + 3; });
    }
    CHECK(job.ledger().threads.at(0)->run_count == 2);
    job.events.flush_runs(100'010'000);
    const auto found = job.read_events();
    REQUIRE(found.size() == 2);
    const auto first = std::get<event::Fold>(found[0]);
    CHECK(first.calls == 5000);
    CHECK(first.inside == 15'000);
    CHECK(first.span == 99'980'003);
}

TEST_CASE("polls from more sites than there are runs all keep their count") {
    RecordedJob job;
    std::uint64_t time = 1;
    for (std::uint32_t poll = 0; poll < 20'000; ++poll) {
        job.events.polls.begin(SiteId{poll / 1000}, [&] { return time; });
        job.events.fold_poll([&] { return time + 50; });
        time += 100;
    }
    job.events.flush_runs(time);
    const auto found = job.read_events();
    CHECK(found.size() == 20);
    for (const auto& record : found) CHECK(std::get<event::Fold>(record).calls == 1000);
}

TEST_CASE("cells stay in place and readable as the ledger grows") {
    RecordedJob job;
    const auto site = job.journal.add_site("MPI_Isend", Family::p2p, Role::point_to_point, {});
    std::vector<HandleCell*> cells;
    for (std::uint64_t id = 1; id <= 20'000; ++id) {
        cells.push_back(&job.journal.add<HandleCell>());
        cells.back()->id = HandleId{id};
        cells.back()->site = site;
        Journal::show(*cells.back());
    }
    cells.front()->type = CellType::vacant;
    const auto ledger = job.ledger();
    REQUIRE(ledger.handles.size() == 19'999);
    CHECK(ledger.handles.front()->id == HandleId{2});
    CHECK(ledger.handles.back()->id == HandleId{20'000});
}

TEST_CASE("a ledger can be read while it grows") {
    std::size_t refused = 0;
    for (int round = 0; round < 20; ++round) {
        RecordedJob job;
        std::atomic<bool> grown = false;
        const std::jthread writer([&] {
            for (int cell = 0; cell < 20'000; ++cell) job.journal.add<HandleCell>();
            grown = true;
        });
        while (!grown) {
            try {
                Ledger::read(job.folder / "0.ledger");
            } catch (const Error&) {
                ++refused;
            }
        }
    }
    CHECK(refused == 0);
}

TEST_CASE("a stopped journal says why once, and keeps later writes out of its file") {
    RecordedJob job;
    job.events.put(event::SendDone{HandleId{1}});
    job.journal.stop("the disk is full");
    job.journal.stop("again");
    for (int more = 0; more < 200'000; ++more) job.events.put(event::SendDone{HandleId{2}});
    job.journal.seal(Ending::exited, 0, true);
    CHECK(job.stops == std::vector<std::string>{"the disk is full"});
    CHECK(job.ledger().header.ending == Ending::cut_short);
    CHECK(job.read_events().size() == 1);
}

// The sanitizers need a pipe to check the type of an exception, and without one report it as invalid.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE("a journal that cannot grow for want of a descriptor keeps what it has") {
    RecordedJob job;
    const auto site = job.journal.add_site("MPI_Isend", Family::p2p, Role::point_to_point, {});
    rlimit before{};
    REQUIRE(getrlimit(RLIMIT_NOFILE, &before) == 0);
    const rlimit none{0, before.rlim_max};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &none) == 0);
    std::size_t shown = 0;
    for (; job.stops.empty(); shown += job.stops.empty() ? 1 : 0) {
        auto& cell = job.journal.add<HandleCell>();
        cell.site = site;
        Journal::show(cell);
    }
    REQUIRE(setrlimit(RLIMIT_NOFILE, &before) == 0);
    CHECK(job.ledger().header.ending == Ending::cut_short);
    CHECK(job.ledger().handles.size() == shown);
}
#endif

TEST_CASE("only a ledger that was cut short may count room that it never used") {
    RecordedJob job;
    job.journal.add_site("MPI_Isend", Family::p2p, Role::point_to_point, {});
    job.journal.header().used += 64;
    CHECK_THROWS(job.ledger());
    job.journal.stop("no memory");
    CHECK(job.ledger().sites.size() == 1);
}

TEST_CASE("a sealed ledger is refused if any byte of it changes") {
    RecordedJob job(1U << 16U);
    job.journal.seal(Ending::exited, 0, true);
    auto image = read_file(job.folder / "0.ledger", UINT64_MAX);
    image.resize(job.ledger().header.used);
    std::size_t refused = 0;
    for (auto& byte : image) {
        byte ^= 1;
        try {
            const Ledger altered("altered", image);
        } catch (const Error&) {
            ++refused;
        }
        byte ^= 1;
    }
    CHECK(refused == image.size());
}
