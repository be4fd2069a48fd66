// The decoder gives what OTF2's reader gives.
#include <random>

#include "archive/events.hpp"
#include "catch.hpp"
#include "scripted_archive.hpp"

namespace mpitrace::analyzer::decoding {
namespace {

using std::uint64_t;

struct Transcript : EventVisitor {
    std::vector<uint64_t> words;
    std::size_t events = 0;

    template <class... Fields>
    void note(const Event& event, int kind, Fields... fields) {
        ++events;
        words.insert(words.end(), {event.time, event.position, static_cast<uint64_t>(kind),
                                   static_cast<uint64_t>(fields)...});
        event.store([&](uint64_t word) { words.push_back(word); });
    }
    void enter(const Event& event, RegionId region) override { note(event, 0, region); }
    void leave(const Event& event, RegionId region) override { note(event, 1, region); }
    void send(const Event& event, const MessageRecord& m) override {
        note(event, 2, m.peer, m.comm, m.tag, m.bytes, m.request.value_or(0));
    }
    void receive(const Event& event, const MessageRecord& m) override {
        note(event, 3, m.peer, m.comm, m.tag, m.bytes, m.request.value_or(0));
    }
    void collective_ended(const Event& event, const CollectiveRecord& c) override {
        note(event, 4, c.operation, c.comm, c.root, c.sent, c.received, c.request.value_or(0), c.window);
    }
    void access(const Event& event, const AccessRecord& a) override {
        note(event, 5, a.window, a.target, a.sent, a.received, a.id);
    }
    void file_access(const Event& event, FileId file, uint64_t bytes, uint64_t id) override {
        note(event, 6, file, bytes, id);
    }
    void created(const Event& event, HandleKind kind, uint64_t id) override { note(event, 7, kind, id); }
    void parameter(const Event& event, Parameter parameter, uint64_t value) override {
        note(event, 8, parameter, value);
    }
};

/// Returns how many events it has compared.
std::size_t compare(const Archive& archive, const Location& location, EventRange range = {}) {
    Transcript decoded;
    Transcript read;
    read_events(archive, location, decoded, range);
    read_events_with_otf2(archive, location, read, range);
    CHECK((decoded.words == read.words));
    return read.events;
}

}  // namespace

TEST_CASE("the decoder reads a real archive as OTF2 does") {
    const Archive archive({MPITRACE_TESTS_DIR "/samples/archive-1"}, Archive::Foreign::refuse);
    for (const auto& process : archive.definitions().ranks)
        CHECK(compare(archive, process.threads.front()) > 10);
}

TEST_CASE("the decoder follows OTF2 over chunks, mappings, clock offsets and records that it does not know") {
    std::mt19937_64 random(1);
    const auto any = [&] { return random() % 8 == 0 ? UINT64_MAX : random() >> random() % 64; };
    const auto any32 = [&] { return static_cast<std::uint32_t>(any()); };
    const auto small = [&] { return static_cast<std::uint32_t>(random() % 5); };
    ScriptedArchive out(1, 1, {{{0}}}, false);
    out.define_locally = [](OTF2_DefWriter* writer) {
        for (const auto type :
             {OTF2_MAPPING_REGION, OTF2_MAPPING_COMM, OTF2_MAPPING_RMA_WIN, OTF2_MAPPING_IO_HANDLE}) {
            const std::array<std::uint32_t, 3> ids = {7U + type, 0, 70'000};
            auto* map = OTF2_IdMap_CreateFromUint32Array(ids.size(), ids.data(), false);
            OTF2_DefWriter_WriteMappingTable(writer, static_cast<OTF2_MappingType>(type), map);
            OTF2_IdMap_Free(map);
        }
        OTF2_DefWriter_WriteClockOffset(writer, 1'000'000, 86'400'000'000'000, 0);
        OTF2_DefWriter_WriteClockOffset(writer, 9'000'000, 86'400'000'000'000 - 1601, 0);
    };
    constexpr std::size_t rounds = 30'000;
    for (std::size_t round = 0; round < rounds; ++round) {
        out.pass_time(random() % 1000);
        out.put(OTF2_EvtWriter_Enter, {{Attribute::calls, any()}, {Attribute{900}, any()}}, small());
        out.put(OTF2_EvtWriter_MpiIsend, {}, any32(), small(), any32(), any(), any());
        out.put(OTF2_EvtWriter_ThreadFork, {{Attribute::age, any()}}, OTF2_PARADIGM_USER, any32());
        out.put(OTF2_EvtWriter_RmaAtomic, {}, small(), any32(), OTF2_RMA_ATOMIC_TYPE_SWAP, any(), any(),
                any());
        out.put(OTF2_EvtWriter_IoOperationBegin, {}, small(), OTF2_IO_OPERATION_MODE_WRITE, 0U, any(), any());
    }
    const auto& archive = out.finish();
    const auto& location = archive.definitions().ranks[0].threads[0];
    REQUIRE(std::filesystem::file_size(archive.file_of(location, ".evt")) > (4U << 20U));
    CHECK(compare(archive, location) == 4 * rounds);
    for (const uint64_t first : {5U, 75'000U, 149'995U}) CHECK(compare(archive, location, {first, 5}) == 4);
}

}  // namespace mpitrace::analyzer::decoding
