// Definitions of arguments, and what a reader does with additions that it does not know.
#include <set>

#include "catch.hpp"
#include "recorded_job.hpp"
#include "trace/convert/finish.hpp"
#include "trace/convert/rank.hpp"
#include "trace/error.hpp"

namespace mpitrace::trace {
namespace {

ArgumentsKey key_of(std::uint64_t address, int tag = 0) { return ArgumentsKey().add(1, address, tag); }

/// The job's ledger, with the type of its first record changed.
Ledger with_first_record_as(const RecordedJob& job, std::size_t type,
                            std::uint32_t version = journal_format_version) {
    const auto ledger = job.ledger();
    auto image = read_file(ledger.path, UINT64_MAX);
    const auto events = ledger.buffers.at(0).substr(0, job.events.written());
    image.at(image.find(events)) = static_cast<char>(type);
    reinterpret_cast<Header*>(image.data())->version = version;
    return {ledger.path, image};
}

bool converts_whole(const RecordedJob& job) {
    const JobFolder target(job.folder / "job");
    make_folders(target.journal());
    const bool whole = convert_rank(job.ledger(), target);
    finish_archive(target, 1);
    return whole;
}

TEST_CASE("arguments that repeat keep their id, up to the limit") {
    RecordedJob job;
    std::set<event::ArgumentsId> ids;
    for (std::uint64_t call = 0; call < limit::arguments; ++call) {
        const auto key = key_of(0x7000'0000 + call / 32 * 4096, static_cast<int>(call % 32));
        REQUIRE(job.events.find(key) == event::ArgumentsId::none);
        const auto id = job.events.define(key, {});
        REQUIRE(job.events.find(key) == id);
        ids.insert(id);
    }
    CHECK(ids.size() == limit::arguments);
    CHECK(job.events.find(key_of(0x7000'0000)) == event::ArgumentsId{1});

    CHECK(job.events.define(key_of(8), {}) == event::ArgumentsId{1});
    CHECK(job.events.find(key_of(0x7000'0000)) == event::ArgumentsId::none);
}

TEST_CASE("arguments that never repeat are never taken for others") {
    DefinedArguments defined;
    std::size_t mistaken = 0;
    for (std::uint64_t call = 0; call < 300'000; ++call) {
        const auto key = key_of(call / 7 * 8, static_cast<int>(call % 7));
        mistaken += defined.find(key) != event::ArgumentsId::none ? 1 : 0;
        mistaken += index_of(defined.add(key)) > limit::arguments ? 1 : 0;
    }
    CHECK(mistaken == 0);
}

TEST_CASE("a definition that is taken back is not referred to") {
    RecordedJob job;
    const auto kept = job.events.define(key_of(8), {});
    const auto mark = job.events.mark();
    job.events.put(event::Start{kept});
    job.events.rewind(mark);
    CHECK(job.events.find(key_of(8)) == kept);
    job.events.define(key_of(16), {});
    job.events.rewind(mark);
    CHECK(job.events.find(key_of(16)) == event::ArgumentsId::none);
}

TEST_CASE("a start that refers to no definition is damage") {
    RecordedJob job;
    job.events.enter(job.journal.add_site("MPI_Send", Family::p2p, Role::point_to_point, {}), 1);
    job.events.put(event::Start{job.events.define(key_of(8), {})});
    CHECK(converts_whole(job));
    job.events.put(event::Start{event::ArgumentsId{2}});
    CHECK_FALSE(converts_whole(job));
}

TEST_CASE("regions that never end are no damage, however many") {
    RecordedJob job;
    const auto site = job.journal.add_site("step", Family::region, Role::function, {});
    for (std::uint64_t time = 1; time <= 70'000; ++time) job.events.enter(site, time);
    CHECK(converts_whole(job));
}

TEST_CASE("equal strings share an id, and all of them take bounded room") {
    RecordedJob job;
    const auto first = job.journal.add_string("MPI_INT");
    CHECK(job.journal.add_string("MPI_DOUBLE") != first);
    int added = 0;
    while (job.journal.add_string(std::string(1000, 'x') + std::to_string(added)) != StringId::none)
        REQUIRE(++added < 1000);
    CHECK(job.journal.add_string("MPI_INT") == first);
    CHECK(job.ledger().strings.at(index_of(first) - 1) == "MPI_INT");
}

TEST_CASE("a reader of events skips the records and fields that it does not know") {
    RecordedJob job;
    job.events.put(event::Blocks{true, 300, StringId{3}, 4, 5000});
    job.events.put(event::SendDone{HandleId{77}});

    const auto without = RecordedJob::events_of(with_first_record_as(job, 127));
    REQUIRE(without.size() == 1);
    CHECK(std::get<event::SendDone>(without[0]).request == HandleId{77});

    const auto with_more_fields =
        RecordedJob::events_of(with_first_record_as(job, event::type_of<event::Members>));
    REQUIRE(with_more_fields.size() == 2);
    CHECK(std::get<event::Members>(with_more_fields[0]).count == 300);

    CHECK_THROWS_AS(RecordedJob::events_of(with_first_record_as(job, 128)), DamageError);
    CHECK_THROWS_AS(RecordedJob::events_of(with_first_record_as(job, 127, 3)), DamageError);
}

TEST_CASE("a reader of a ledger skips the cells and texts that it does not know") {
    RecordedJob job;
    auto& later = job.journal.add<Cell>(40);
    later.type = CellType{cell_type_limit - 1};
    job.journal.add_text(Topic{1000}, "of a later version");
    job.journal.add_text(Topic::host, "node7");
    CHECK(job.ledger().text(Topic::host) == "node7");
    CHECK(converts_whole(job));
    later.type = CellType{cell_type_limit};
    CHECK_THROWS_AS(job.ledger(), DamageError);
}

}  // namespace
}  // namespace mpitrace::trace
