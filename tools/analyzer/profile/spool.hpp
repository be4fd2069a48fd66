// Each rank's sends, receives and collectives in the order in which it started them. They are kept in a
// temporary file, so that matching them takes one descriptor and little memory however long the run was.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "archive/definitions.hpp"
#include "trace/file.hpp"

namespace mpitrace::analyzer {

/// One rank's part in a message or a collective.
struct Endpoint {
    enum class Kind : std::uint8_t { none, send, receive, collective };
    /// Bits of `flags`.
    static constexpr std::uint8_t gives = 1;         ///< Others need its data.
    static constexpr std::uint8_t takes = 2;         ///< It needs the data of others,
    static constexpr std::uint8_t synchronises = 4;  ///< and cannot end before they have started.
    static constexpr std::uint8_t prefix = 8;        ///< A scan, which needs only the ranks before it.

    /// Endpoints of one channel match in their order. It is a hash of all that MPI matches them by.
    std::uint64_t channel = 0;
    Ticks start = 0;
    /// The call that blocked until it was complete; both are 0 if none did.
    Ticks blocked_from = 0;
    Ticks blocked_to = 0;
    std::uint32_t place = 0;
    std::uint32_t blocked_place = 0;
    std::uint32_t partner = 0;        ///< The other rank, or a collective's communicator.
    std::uint32_t siblings : 24 = 0;  ///< How many other endpoints the same call blocked for.
    Kind kind : 4 = Kind::none;
    std::uint8_t flags : 4 = 0;

    [[nodiscard]] bool is(std::uint8_t any_of) const { return (flags & any_of) != 0; }
};

/// Threads may share it.
class Spool {
public:
    /// Where a rank's endpoints are: in blocks of block_size, of which the last may be shorter.
    struct Stream {
        std::vector<std::uint64_t> blocks;
        std::uint64_t size = 0;
    };
    static constexpr std::size_t block_size = 4096;

    Spool();

    std::uint64_t append(std::span<const Endpoint> endpoints);
    /// Neither of these crosses the end of a block.
    void read(const Stream& stream, std::uint64_t first, std::span<Endpoint> into) const;
    void write(const Stream& stream, std::uint64_t index, const Endpoint& endpoint) const;

private:
    explicit Spool(const std::filesystem::path& folder);

    trace::File file_;
    std::atomic<std::uint64_t> end_ = 0;
};

/// An endpoint takes its position when it starts, and is filled in when it completes.
class SpoolWriter {
public:
    explicit SpoolWriter(Spool& spool) : spool_(spool) {}

    std::uint64_t add(const Endpoint& endpoint) {
        if (stream_.size - stored_ == ring_size) store_block();
        if (ring_.size() < ring_size) ring_.emplace_back();
        ring_[stream_.size % ring_size] = endpoint;
        return stream_.size++;
    }

    /// Calls change(endpoint).
    template <class Change>
    void update(std::uint64_t index, const Change& change) {
        if (index >= stored_) return change(ring_[index % ring_size]);
        Endpoint endpoint;
        spool_.read(stream_, index, {&endpoint, 1});
        change(endpoint);
        spool_.write(stream_, index, endpoint);
    }

    Spool::Stream finish() &&;

private:
    static constexpr std::size_t ring_size = 4 * Spool::block_size;

    void store_block();

    Spool& spool_;
    Spool::Stream stream_;
    std::uint64_t stored_ = 0;
    std::vector<Endpoint> ring_;  ///< The newest, since most complete soon.
};

}  // namespace mpitrace::analyzer
