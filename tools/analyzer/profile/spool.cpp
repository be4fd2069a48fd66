#include "profile/spool.hpp"

#include <fcntl.h>

#include <algorithm>

#include "archive/archive.hpp"

namespace mpitrace::analyzer {
namespace {

std::string_view bytes_of(std::span<const Endpoint> endpoints) {
    return {reinterpret_cast<const char*>(endpoints.data()), endpoints.size_bytes()};
}

std::uint64_t offset_of(const Spool::Stream& stream, std::uint64_t index) {
    return stream.blocks[index / Spool::block_size] + index % Spool::block_size * sizeof(Endpoint);
}

}  // namespace

// The folder goes at once, so nothing is left however the process ends.
Spool::Spool() : Spool(ScratchFolder().path()) {}

Spool::Spool(const std::filesystem::path& folder) : file_(folder / "messages", O_RDWR | O_CREAT | O_EXCL) {}

std::uint64_t Spool::append(std::span<const Endpoint> endpoints) {
    const trace::FileSizeSignalBlock fail_instead;
    const auto offset = end_.fetch_add(endpoints.size_bytes());
    file_.write_at(offset, bytes_of(endpoints));
    return offset;
}

void Spool::read(const Stream& stream, std::uint64_t first, std::span<Endpoint> into) const {
    file_.read_at(offset_of(stream, first), into.data(), into.size_bytes());
}

void Spool::write(const Stream& stream, std::uint64_t index, const Endpoint& endpoint) const {
    file_.write_at(offset_of(stream, index), bytes_of({&endpoint, 1}));
}

void SpoolWriter::store_block() {
    const auto count = std::min<std::uint64_t>(Spool::block_size, stream_.size - stored_);
    stream_.blocks.push_back(spool_.append(std::span(ring_).subspan(stored_ % ring_size, count)));
    stored_ += count;
}

Spool::Stream SpoolWriter::finish() && {
    while (stored_ < stream_.size) store_block();
    return std::move(stream_);
}

}  // namespace mpitrace::analyzer
