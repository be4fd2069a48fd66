// Our event files against those of OTF2's own writer and reader.
#include "trace/convert/location.hpp"

#include <unistd.h>

#include <random>
#include <tuple>

#include "catch.hpp"
#include "trace/checksums.hpp"
#include "trace/convert/otf2_archive.hpp"

namespace mpitrace::trace {
namespace {

/// Writes each event both ways.
class TwoWriters {
public:
    TwoWriters() {
        archive_.check(OTF2_Archive_OpenEvtFiles(archive_.get()));
        theirs_ = archive_.check(OTF2_Archive_GetEvtWriter(archive_.get(), 0));
    }
    TwoWriters(const TwoWriters&) = delete;
    TwoWriters& operator=(const TwoWriters&) = delete;
    ~TwoWriters() {
        OTF2_AttributeList_Delete(list_);
        std::filesystem::remove_all(folder);
    }

    /// An event with random attributes and fields.
    template <class... Fields, class Write>
    void write(otf2::Record<Fields...> record, Write write_theirs) {
        time_ += random_() % 2 * (random_() >> 30U);
        auto event = ours.at(time_);
        auto attribute = random_() % attribute_definitions.size();
        for (auto left = random_() % 2 * (random_() % 17); left > 0; --left) {
            attribute = (attribute + 1) % attribute_definitions.size();
            OTF2_AttributeValue value;
            value.uint64 = number();
            event.with(static_cast<Attribute>(attribute), value.uint64);
            archive_.check(OTF2_AttributeList_AddAttribute(list_, static_cast<OTF2_AttributeRef>(attribute),
                                                           attribute_definitions.at(attribute).type, value));
        }
        std::apply(
            [&](auto... fields) {
                archive_.check(write_theirs(theirs_, list_, time_, fields...));
                event.write(record, fields...);
            },
            std::tuple<Fields...>{static_cast<Fields>(number())...});
    }

    FileDigest close() {
        archive_.check(OTF2_Archive_CloseEvtWriter(archive_.get(), theirs_));
        archive_.check(OTF2_Archive_CloseEvtFiles(archive_.get()));
        archive_.close();
        return ours.close();
    }
    [[nodiscard]] std::string bytes(const char* name) const { return read_file(folder / name, UINT64_MAX); }

    std::filesystem::path folder =
        std::filesystem::temp_directory_path() / ("mpitrace-location-" + std::to_string(getpid()));
    Location ours{folder / "ours.evt"};

private:
    /// Of any width, and often at the edge of one.
    std::uint64_t number() {
        const auto power = std::uint64_t{1} << random_() % 8 * 8;
        const std::array<std::uint64_t, 4> choices = {power, power - 1, UINT64_MAX,
                                                      random_() >> random_() % 64};
        return choices.at(random_() % choices.size());
    }

    Otf2Archive archive_{folder, Otf2Archive::Part::global, 0};
    OTF2_EvtWriter* theirs_ = nullptr;
    OTF2_AttributeList* list_ = OTF2_AttributeList_New();
    std::mt19937_64 random_{1};
    std::uint64_t time_ = 1;
};

TEST_CASE("an event file has the bytes that OTF2 would write") {
    TwoWriters both;
    const int rounds = GENERATE(0, 200);
    for (int round = 0; round < rounds; ++round) {
        both.write(otf2::enter, OTF2_EvtWriter_Enter);
        both.write(otf2::leave, OTF2_EvtWriter_Leave);
        both.write(otf2::mpi_send, OTF2_EvtWriter_MpiSend);
        both.write(otf2::mpi_isend, OTF2_EvtWriter_MpiIsend);
        both.write(otf2::mpi_isend_complete, OTF2_EvtWriter_MpiIsendComplete);
        both.write(otf2::mpi_irecv_request, OTF2_EvtWriter_MpiIrecvRequest);
        both.write(otf2::mpi_recv, OTF2_EvtWriter_MpiRecv);
        both.write(otf2::mpi_irecv, OTF2_EvtWriter_MpiIrecv);
        both.write(otf2::mpi_request_cancelled, OTF2_EvtWriter_MpiRequestCancelled);
        both.write(otf2::mpi_collective_begin, OTF2_EvtWriter_MpiCollectiveBegin);
        both.write(otf2::mpi_collective_end, OTF2_EvtWriter_MpiCollectiveEnd);
        both.write(otf2::metric,
                   [](auto writer, auto list, auto time, auto id, auto& count, auto type, auto bits) {
                       OTF2_MetricValue value;
                       value.unsigned_int = bits;
                       return OTF2_EvtWriter_Metric(writer, list, time, id, count = 1, &type, &value);
                   });
        both.write(otf2::parameter_unsigned_int, OTF2_EvtWriter_ParameterUnsignedInt);
        both.write(otf2::rma_win_create, OTF2_EvtWriter_RmaWinCreate);
        both.write(otf2::rma_win_destroy, OTF2_EvtWriter_RmaWinDestroy);
        both.write(otf2::rma_collective_begin, OTF2_EvtWriter_RmaCollectiveBegin);
        both.write(otf2::rma_collective_end, OTF2_EvtWriter_RmaCollectiveEnd);
        both.write(otf2::rma_request_lock, OTF2_EvtWriter_RmaRequestLock);
        both.write(otf2::rma_release_lock, OTF2_EvtWriter_RmaReleaseLock);
        both.write(otf2::rma_put, OTF2_EvtWriter_RmaPut);
        both.write(otf2::rma_get, OTF2_EvtWriter_RmaGet);
        both.write(otf2::rma_atomic, OTF2_EvtWriter_RmaAtomic);
        both.write(otf2::rma_op_complete_non_blocking, OTF2_EvtWriter_RmaOpCompleteNonBlocking);
        both.write(otf2::io_create_handle, OTF2_EvtWriter_IoCreateHandle);
        both.write(otf2::io_destroy_handle, OTF2_EvtWriter_IoDestroyHandle);
        both.write(otf2::io_operation_begin, OTF2_EvtWriter_IoOperationBegin);
        both.write(otf2::io_operation_issued, OTF2_EvtWriter_IoOperationIssued);
        both.write(otf2::io_operation_complete, OTF2_EvtWriter_IoOperationComplete);
        both.write(otf2::program_begin, [](auto writer, auto list, auto time, auto name, auto& count) {
            return OTF2_EvtWriter_ProgramBegin(writer, list, time, name, count = 0, nullptr);
        });
        both.write(otf2::program_end, OTF2_EvtWriter_ProgramEnd);
        both.write(otf2::non_blocking_collective_request, OTF2_EvtWriter_NonBlockingCollectiveRequest);
        both.write(otf2::non_blocking_collective_complete, OTF2_EvtWriter_NonBlockingCollectiveComplete);
        both.write(otf2::comm_create, OTF2_EvtWriter_CommCreate);
        both.write(otf2::comm_destroy, OTF2_EvtWriter_CommDestroy);
    }
    const auto digest = both.close();
    const auto ours = both.bytes("ours.evt");
    const auto theirs = both.bytes("traces/0.evt");
    const auto differs_at = std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end()).first;
    CHECK(static_cast<std::size_t>(differs_at - ours.begin()) == theirs.size());
    CHECK(digest == FileDigest{theirs.size(), hash_bytes(theirs)});
}

TEST_CASE("OTF2 reads an event file of several chunks from any event on") {
    constexpr std::uint64_t events = 700'000;
    TwoWriters both;
    // Events share a time, and a chunk must state it again.
    for (std::uint64_t event = 1; event <= events; ++event)
        both.ours.at(event / 1000).with(Attribute::bytes, UINT64_MAX - 1).write_parameter(1, event);
    const auto digest = both.close();
    CHECK(digest.size > 3 * otf2::event_chunk);
    CHECK(digest == digest_file(both.folder / "ours.evt"));
    std::filesystem::rename(both.folder / "ours.evt", both.folder / "traces/0.evt");

    auto* archive = OTF2_Reader_Open((both.folder / "traces.otf2").c_str());
    OTF2_Reader_SetSerialCollectiveCallbacks(archive);
    OTF2_Reader_OpenEvtFiles(archive);
    auto* callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(
        callbacks, [](auto, auto time, auto position, void* right, auto, auto, auto value) {
            *static_cast<std::uint64_t*>(right) += value == position && time == position / 1000 ? 1 : 0;
            return OTF2_CALLBACK_SUCCESS;
        });
    for (const auto first : {std::uint64_t{1}, events / 2, events}) {
        // A reader for each, since OTF2 frees a chunk twice if it seeks after it has read.
        auto* reader = OTF2_Reader_GetEvtReader(archive, 0);
        std::uint64_t read = 0;
        std::uint64_t right = 0;
        REQUIRE(OTF2_EvtReader_SetCallbacks(reader, callbacks, &right) == OTF2_SUCCESS);
        REQUIRE(OTF2_EvtReader_Seek(reader, first) == OTF2_SUCCESS);
        REQUIRE(OTF2_EvtReader_ReadEvents(reader, 2 * events, &read) == OTF2_SUCCESS);
        CHECK(read == events - first + 1);
        CHECK(right == read);
        OTF2_Reader_CloseEvtReader(archive, reader);
    }
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_Close(archive);
}

}  // namespace
}  // namespace mpitrace::trace
