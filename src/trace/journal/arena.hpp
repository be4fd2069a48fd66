#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "trace/file.hpp"

namespace mpitrace::trace {

/// Memory that is also a file, and so outlives a killed process. Its chunks never move.
/// Until `attach` and after `detach` it is the process's alone.
class Arena {
public:
    Arena() = default;
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena();

    /// Adds a zeroed chunk of at least `bytes` at the end. Throws Error if the file cannot grow.
    std::span<char> grow(std::size_t bytes);

    /// Moves the chunks into the empty file at `path`, and locks it for as long as the process lives.
    void attach(const std::filesystem::path& path, std::size_t used);
    /// Later writes stay out of the file.
    void detach();
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::span<char> map(void* at, std::size_t bytes, int flags, const File* file, std::size_t offset) const;
    void reserve(const File& file, std::size_t offset, std::size_t bytes) const;

    std::filesystem::path path_;
    std::vector<std::span<char>> chunks_;
    std::span<char> lock_;
    std::size_t size_ = 0;
    bool attached_ = false;
};

}  // namespace mpitrace::trace
