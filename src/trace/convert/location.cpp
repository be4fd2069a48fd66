#include "trace/convert/location.hpp"

#include <fcntl.h>

#include "trace/file.hpp"

namespace mpitrace::trace {
namespace {

/// Two marks, then the numbers of the chunk's first and last event.
constexpr std::size_t chunk_header = 18;
/// More than a time, every attribute, a record and the marks that end a file.
constexpr std::size_t event_room = 1024;

}  // namespace

// The chunk is not cleared, so a thread with few events touches few pages.
Location::Location(std::filesystem::path file)
    : file_(std::move(file)),
      chunk_(new char[otf2::event_chunk]),
      next_(chunk_.get() + chunk_header),
      limit_(chunk_.get()) {}

void Location::begin_chunk(std::uint64_t time) {
    char* const end = chunk_.get() + otf2::event_chunk;
    if (events_ > 0) {
        next_ = std::fill_n(next_, end - next_, static_cast<char>(otf2::Mark::end_of_chunk));
        write_chunk();
    }
    limit_ = end - event_room;
    stamp(std::max(time, time_));
}

void Location::write_chunk() {
    char* numbers = otf2::put(otf2::put(chunk_.get(), otf2::Mark::chunk_header), otf2::Mark::little_endian);
    otf2::put_whole(otf2::put_whole(numbers, earlier_events_ + 1), events_);
    const std::string_view bytes(chunk_.get(), next_);
    // Opened for each chunk, so that a rank with many threads needs one descriptor.
    File file(file_, O_WRONLY | O_CREAT | (written_.size() == 0 ? O_TRUNC : 0));
    file.write_at(written_.size(), bytes);
    file.close();
    written_.add(bytes);
    earlier_events_ = events_;
    next_ = chunk_.get() + chunk_header;
}

FileDigest Location::close() {
    next_ = otf2::put(otf2::put(next_, otf2::Mark::end_of_file), otf2::Mark::end_of_buffer);
    write_chunk();
    return written_.digest();
}

}  // namespace mpitrace::trace
