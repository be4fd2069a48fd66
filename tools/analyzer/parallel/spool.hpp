// Sequences that may be too long for memory. However many there are, they take one descriptor.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <optional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "trace/file.hpp"

namespace mpitrace::analyzer {

/// Bytes, of which the first stay in memory and the rest go to a file in $TMPDIR. Threads may share it.
class Spool {
public:
    /// Returns where they are.
    std::uint64_t append(std::span<const std::byte> bytes);
    void read(std::uint64_t offset, std::span<std::byte> into) const;
    void write(std::uint64_t offset, std::span<const std::byte> bytes);

private:
    static constexpr std::size_t in_memory = 8U << 20U;
    using Memory = std::array<std::byte, in_memory>;

    // Pages that are never written cost nothing.
    std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
    std::atomic<std::uint64_t> end_ = 0;
    std::mutex opening_;
    std::optional<trace::File> file_;
};

/// A sequence of plain values in a spool.
template <class Value>
class Stream {
public:
    static constexpr std::size_t block_size = std::bit_floor((128U << 10U) / sizeof(Value));

    explicit Stream(Spool& spool) : spool_(&spool) {}

    [[nodiscard]] std::uint64_t size() const { return size_; }

    /// Only the last block may be shorter than block_size.
    void append(std::span<const Value> block) {
        if (!block.empty()) blocks_.push_back(spool_->append(std::as_bytes(block)));
        size_ += block.size();
    }
    /// They must lie in one block.
    void overwrite(std::uint64_t first, std::span<const Value> values) {
        spool_->write(offset_of(first), std::as_bytes(values));
    }
    /// Reads up to `most` values, but not past the end of a block.
    void read(std::uint64_t first, std::size_t most, std::vector<Value>& into) const {
        into.resize(std::min<std::uint64_t>({most, block_size - first % block_size, size_ - first}));
        if (!into.empty()) spool_->read(offset_of(first), std::as_writable_bytes(std::span(into)));
    }

private:
    [[nodiscard]] std::uint64_t offset_of(std::uint64_t index) const {
        return blocks_[index / block_size] + index % block_size * sizeof(Value);
    }

    Spool* spool_;
    std::vector<std::uint64_t> blocks_;
    std::uint64_t size_ = 0;
};

template <class Value>
class StreamWriter {
public:
    explicit StreamWriter(Spool& spool) : stream_(spool) {}

    [[nodiscard]] std::uint64_t size() const { return stream_.size() + block_.size(); }
    void push_back(const Value& value) { append({&value, 1}); }
    void append(std::span<const Value> values) {
        block_.insert(block_.end(), values.begin(), values.end());
        auto left = std::span(block_);
        for (; left.size() >= block_size; left = left.subspan(block_size))
            stream_.append(left.first(block_size));
        block_.erase(block_.begin(), block_.end() - std::ssize(left));
    }
    void overwrite(std::uint64_t first, std::span<const Value> values) {
        while (!values.empty()) {
            const auto place = first % block_size;
            const auto piece = values.first(std::min(values.size(), block_size - place));
            first < stream_.size() ? stream_.overwrite(first, piece)
                                   : void(std::ranges::copy(piece, &block_[place]));
            first += piece.size();
            values = values.subspan(piece.size());
        }
    }
    Stream<Value> finish() && {
        stream_.append(block_);
        return std::move(stream_);
    }

private:
    static constexpr std::size_t block_size = Stream<Value>::block_size;

    Stream<Value> stream_;
    std::vector<Value> block_;
};

template <class Value>
class StreamReader {
public:
    StreamReader(const Stream<Value>& stream, std::size_t buffered, std::uint64_t first = 0)
        : stream_(&stream), buffered_(buffered), read_(first) {}

    /// Null at the end. The value lasts until the call after the next `take`.
    Value* peek() {
        if (next_ == buffer_.size()) refill();
        return buffer_.empty() ? nullptr : &buffer_[next_];
    }
    [[nodiscard]] std::uint64_t position() const { return read_ - (buffer_.size() - next_); }
    Value& take() {
        auto* value = peek();
        if (value == nullptr) throw std::logic_error("a stream was read past its end");
        ++next_;
        return *value;
    }

private:
    [[gnu::noinline]] void refill() {
        stream_->read(read_, buffered_, buffer_);
        read_ += buffer_.size();
        next_ = 0;
    }

    const Stream<Value>* stream_;
    std::size_t buffered_;
    std::uint64_t read_;
    std::vector<Value> buffer_;
    std::size_t next_ = 0;
};

/// How many values each of that many readers should buffer.
template <class Value>
std::size_t share_of_buffers(std::size_t readers) {
    constexpr std::size_t all = (32U << 20U) / sizeof(Value);
    return std::clamp<std::size_t>(all / std::max<std::size_t>(readers, 1), 4, Stream<Value>::block_size);
}

/// Calls `visit(index, value)` for the values of each stream in their order. Streams take short turns, and
/// the next is the one whose value has the earliest `start`. So none runs far ahead of the others.
template <class Reader, class Value, class Visit>
void interleave(const std::vector<Stream<Value>>& streams, const Visit& visit) {
    using Turn = std::pair<std::uint64_t, std::size_t>;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    std::vector<Reader> readers;
    for (const auto& stream : streams) {
        turns.emplace(0, readers.size());
        readers.emplace_back(stream, share_of_buffers<Value>(streams.size()));
    }
    while (!turns.empty()) {
        const auto index = turns.top().second;
        turns.pop();
        auto& reader = readers[index];
        for (auto left = std::clamp<std::size_t>(1024 / streams.size(), 4, 64); left > 0; --left) {
            if (reader.peek() != nullptr) visit(index, reader.take());
        }
        if (const auto* next = reader.peek()) turns.emplace(next->start, index);
    }
}

}  // namespace mpitrace::analyzer
