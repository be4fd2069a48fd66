#include "trace/journal/arena.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>

#include "trace/error.hpp"

namespace mpitrace::trace {
namespace {

constexpr std::size_t granule = 1U << 16U;  // A multiple of every page size.
constexpr std::size_t largest_step = 1U << 24U;

}  // namespace

Arena::~Arena() {
    for (const auto chunk : chunks_) munmap(chunk.data(), chunk.size());
    if (!lock_.empty()) munmap(lock_.data(), lock_.size());
}

std::span<char> Arena::map(void* at, std::size_t bytes, int flags, const File* file,
                           std::size_t offset) const {
    void* start = mmap(at, bytes, PROT_READ | PROT_WRITE, flags | (at != nullptr ? MAP_FIXED : 0),
                       file != nullptr ? file->descriptor() : -1, static_cast<off_t>(offset));
    if (start == MAP_FAILED) throw_system_error(path_);
    // A forked child must neither write the journal nor keep its lock.
    if (file != nullptr) madvise(start, bytes, MADV_DONTFORK);
    return {static_cast<char*>(start), bytes};
}

// Storing to a page that has no disk block would raise SIGBUS on a full disk.
void Arena::reserve(const File& file, std::size_t offset, std::size_t bytes) const {
    const FileSizeSignalBlock block;
    int code = EINTR;
    while (code == EINTR) {
        code = posix_fallocate(file.descriptor(), static_cast<off_t>(offset), static_cast<off_t>(bytes));
    }
    if (code != 0) throw_system_error(path_, code);
}

std::span<char> Arena::grow(std::size_t bytes) {
    bytes = std::max(bytes, std::clamp(size_ / 2, granule, largest_step));
    bytes = (bytes + granule - 1) / granule * granule;
    if (attached_) {
        const File file(path_, O_RDWR);
        reserve(file, size_, bytes);
        chunks_.push_back(map(nullptr, bytes, MAP_SHARED, &file, size_));
    } else {
        chunks_.push_back(map(nullptr, bytes, MAP_PRIVATE | MAP_ANONYMOUS, nullptr, 0));
    }
    size_ += bytes;
    return chunks_.back();
}

void Arena::attach(const std::filesystem::path& path, std::size_t used) {
    path_ = path;
    const File file(path_, O_RDWR);
    // The lock belongs to the open file, which a mapping keeps open: no descriptor of the application's is
    // taken.
    flock(file.descriptor(), LOCK_EX);
    lock_ = map(nullptr, 1, MAP_SHARED, &file, 0);
    reserve(file, 0, size_);
    std::size_t offset = 0;
    for (const auto chunk : chunks_) {
        file.write_at(offset, {chunk.data(), std::min(chunk.size(), used - std::min(used, offset))});
        map(chunk.data(), chunk.size(), MAP_SHARED, &file, offset);
        offset += chunk.size();
    }
    attached_ = true;
}

void Arena::detach() {
    if (!attached_) return;
    attached_ = false;
    try {
        const File file(path_, O_RDONLY);
        std::size_t offset = 0;
        for (const auto chunk : chunks_) {
            map(chunk.data(), chunk.size(), MAP_PRIVATE, &file, offset);
            offset += chunk.size();
        }
    } catch (const Error&) {
        // With no descriptor to spare, the chunks stay shared.
    }
}

}  // namespace mpitrace::trace
