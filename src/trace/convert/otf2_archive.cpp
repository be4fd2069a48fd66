#include "trace/convert/otf2_archive.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "trace/convert/otf2_records.hpp"
#include "trace/error.hpp"

namespace mpitrace::trace {
namespace {

// A list has to fit in one chunk. OTF2 clears a whole chunk for each location that it writes or reads, so
// a larger one than needed would be most of the cost of a job with many ranks.
std::uint64_t definition_chunk(std::uint64_t longest_list) {
    return std::clamp(10 * longest_list + 1024, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
}

// OTF2 reports a failure of a file's last write only here, and returns success.
thread_local OTF2_ErrorCode first_error = OTF2_SUCCESS;

OTF2_ErrorCode remember_error(void*, const char*, uint64_t, const char*, OTF2_ErrorCode code, const char*,
                              va_list) {
    if (first_error == OTF2_SUCCESS && code > OTF2_SUCCESS) first_error = code;
    return code;
}

constexpr OTF2_FlushCallbacks always_flush = {
    [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
    nullptr};

// Each writer has one chunk. Refusing a second makes OTF2 write the first and hand it back.
struct Chunk {
    void* memory;
    bool lent;
};

void* lend_chunk(void*, OTF2_FileType, OTF2_LocationRef, void** state, uint64_t size) {
    if (*state == nullptr) *state = new Chunk{std::malloc(size), false};
    auto& chunk = *static_cast<Chunk*>(*state);
    return std::exchange(chunk.lent, true) ? nullptr : chunk.memory;
}

void take_chunk_back(void*, OTF2_FileType, OTF2_LocationRef, void** state, bool final) {
    auto* chunk = static_cast<Chunk*>(*state);
    if (chunk == nullptr) return;
    chunk->lent = false;
    if (!final) return;
    std::free(chunk->memory);
    delete chunk;
    *state = nullptr;
}

constexpr OTF2_MemoryCallbacks one_chunk = {lend_chunk, take_chunk_back};

// A writer that is "rank 1 of 2" makes no folder and no anchor. The only broadcast says that rank 0
// succeeded.
constexpr OTF2_CollectiveCallbacks secondary = [] {
    const auto nothing = [](auto...) -> OTF2_CallbackCode { return OTF2_CALLBACK_SUCCESS; };
    OTF2_CollectiveCallbacks callbacks{};
    callbacks.otf2_get_size = [](void*, OTF2_CollectiveContext*, uint32_t* size) {
        *size = 2;
        return OTF2_CALLBACK_SUCCESS;
    };
    callbacks.otf2_get_rank = [](void*, OTF2_CollectiveContext*, uint32_t* rank) {
        *rank = 1;
        return OTF2_CALLBACK_SUCCESS;
    };
    callbacks.otf2_bcast = [](void*, OTF2_CollectiveContext*, void* data, uint32_t, OTF2_Type type,
                              uint32_t) {
        const bool wide = type == OTF2_TYPE_INT64 || type == OTF2_TYPE_UINT64;
        std::memset(data, 0, wide ? 8 : type == OTF2_TYPE_INT32 || type == OTF2_TYPE_UINT32 ? 4 : 1);
        return OTF2_CALLBACK_SUCCESS;
    };
    callbacks.otf2_barrier = nothing;
    callbacks.otf2_gather = nothing;
    callbacks.otf2_gatherv = nothing;
    callbacks.otf2_scatter = nothing;
    callbacks.otf2_scatterv = nothing;
    return callbacks;
}();

}  // namespace

Otf2Archive::Otf2Archive(std::filesystem::path folder, Part part, std::uint64_t longest_list)
    : folder_(std::move(folder)), earlier_callback_(OTF2_Error_RegisterCallback(remember_error, nullptr)) {
    first_error = OTF2_SUCCESS;
    archive_ =
        check(OTF2_Archive_Open(folder_.c_str(), "traces", OTF2_FILEMODE_WRITE, otf2::event_chunk,
                                definition_chunk(longest_list), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
    check(OTF2_Archive_SetFlushCallbacks(archive_, &always_flush, nullptr));
    check(OTF2_Archive_SetMemoryCallbacks(archive_, &one_chunk, nullptr));
    check(part == Part::global
              ? OTF2_Archive_SetSerialCollectiveCallbacks(archive_)
              : OTF2_Archive_SetCollectiveCallbacks(archive_, &secondary, nullptr, nullptr, nullptr));
}

Otf2Archive::~Otf2Archive() {
    OTF2_Error_RegisterCallback(earlier_callback_, nullptr);
    // Reachable, so that a leak checker in the application has nothing to report.
    static auto* const abandoned = new std::vector<OTF2_Archive*>();
    if (archive_ != nullptr) abandoned->push_back(archive_);
}

void Otf2Archive::close() {
    check(first_error);
    check(OTF2_Archive_Close(std::exchange(archive_, nullptr)));
    check(first_error);
}

void Otf2Archive::fail(OTF2_ErrorCode code) const {
    throw Error(folder_, std::string("cannot write the archive: ") +
                             OTF2_Error_GetDescription(first_error != OTF2_SUCCESS ? first_error : code));
}

}  // namespace mpitrace::trace
