#include "trace/journal/event_reader.hpp"

#include <fcntl.h>

#include <cstring>

#include "trace/checksums.hpp"
#include "trace/error.hpp"
#include "trace/job_folder.hpp"

namespace mpitrace::trace {
namespace {

constexpr std::uint64_t block_size = 1U << 17U;

EventReader::Source source_of(const Ledger& ledger, std::uint32_t thread) {
    const auto& cell = *ledger.threads[thread];
    const auto logged = std::min(cell.drained, cell.written);
    // A buffer that could not be drained ends where it is full; reading it finds out if that is mid-record.
    return {ledger.path, log_path(ledger.path, thread), logged,
            ledger.buffers[thread].substr(0, cell.written - logged)};
}

}  // namespace

EventReader::EventReader(const Ledger& ledger, std::uint32_t thread, std::uint64_t end)
    : EventReader(source_of(ledger, thread)) {
    log_hash_ = ledger.threads[thread]->log_hash;
    has_sized_records_ = ledger.header.version >= 4;
    last_position_ = end;
}

EventReader::EventReader(Source source)
    : ledger_(std::move(source.ledger)),
      log_(std::move(source.log)),
      log_size_(source.log_size),
      end_position_(source.start),
      buffer_(source.buffer) {
    block_.resize(std::min(block_size, std::min(block_size, log_size_) + buffer_.size()) +
                  2 * event::longest);
    next_ = end_ = block_.data();
}

void EventReader::skip(std::size_t type) {
    require(has_sized_records_ && event::is_sized(type), "a record's type is unknown");
    const char* const end = event::end_of_sized(next_ + 1);
    require(end <= end_, "a record is cut off");
    next_ = end;
}

void EventReader::refill() {
    if ((log_offset_ == log_size_ && buffer_.empty()) || end_position_ == last_position_) return;
    if (log_offset_ < log_size_ && !std::filesystem::is_regular_file(log_))
        throw DamageError(log_, "it is missing");
    if (log_offset_ == 0 && log_hash_ != 0 &&
        digest_file(log_, log_size_) != FileDigest{log_size_, log_hash_}) {
        throw DamageError(log_, "its checksum does not match");
    }
    auto filled = static_cast<std::size_t>(end_ - next_);
    const auto first_position = position();
    std::memmove(block_.data(), next_, filled);
    const auto room = [&] { return block_.size() - event::longest - filled; };
    if (const auto wanted = std::min<std::uint64_t>(room(), log_size_ - log_offset_); wanted > 0) {
        // Opened for each block, so that a rank with many threads needs one descriptor.
        const auto got = File(log_, O_RDONLY).read_at(log_offset_, block_.data() + filled, wanted);
        if (got == 0) throw DamageError(log_, "truncated");
        filled += got;
        log_offset_ += got;
    }
    if (log_offset_ == log_size_) {
        const auto copied = buffer_.copy(block_.data() + filled, room());
        filled += copied;
        buffer_.remove_prefix(copied);
    }
    filled = std::min<std::uint64_t>(filled, last_position_ - first_position);
    next_ = block_.data();
    end_ = next_ + filled;
    end_position_ = first_position + filled;
}

void EventReader::fail(const char* what) const {
    throw DamageError(log_offset_ < log_size_ ? log_ : ledger_, what);
}

}  // namespace mpitrace::trace
