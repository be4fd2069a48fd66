#include "parallel/spool.hpp"

#include <fcntl.h>

#include <cstring>

#include "parallel/scratch_folder.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

/// A trace::Error would pass for damage to the job that is being read.
template <class Work>
void with_advice(const Work& work) {
    try {
        work();
    } catch (const trace::Error& error) {
        throw std::runtime_error(std::string(error.what()) + ": set TMPDIR to a folder with room");
    }
}

}  // namespace

std::uint64_t Spool::append(std::span<const std::byte> bytes) {
    auto offset = end_.fetch_add(bytes.size());
    if (offset + bytes.size() > in_memory) {
        // No piece lies partly in memory.
        if (offset < in_memory) offset = end_.fetch_add(bytes.size());
        const std::lock_guard lock(opening_);
        // The folder goes at once, so nothing is left however the process ends.
        if (!file_)
            with_advice([&] { file_.emplace(ScratchFolder().path() / "spool", O_RDWR | O_CREAT | O_EXCL); });
    }
    write(offset, bytes);
    return offset;
}

void Spool::read(std::uint64_t offset, std::span<std::byte> into) const {
    if (offset < in_memory) return void(std::memcpy(into.data(), memory_->data() + offset, into.size()));
    file_->read_at(offset - in_memory, into.data(), into.size());
}

void Spool::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    if (offset < in_memory) return void(std::memcpy(memory_->data() + offset, bytes.data(), bytes.size()));
    const trace::FileSizeSignalBlock fail_instead;
    with_advice([&] {
        file_->write_at(offset - in_memory, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    });
}

}  // namespace mpitrace::analyzer
