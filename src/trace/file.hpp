#pragma once

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace mpitrace::trace {

/// Like open(2), but the descriptor is closed on exec, and never takes the number of a closed standard
/// stream.
int open_descriptor(const char* path, int flags);

/// An open regular file. Every failure throws an Error with its path.
class File {
public:
    File(std::filesystem::path path, int flags);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    [[nodiscard]] int descriptor() const { return descriptor_; }
    /// Refuses a file of more than `most` bytes.
    [[nodiscard]] std::uint64_t size(std::uint64_t most = UINT64_MAX) const;
    /// Returns fewer bytes than asked only at the end of the file.
    std::size_t read_at(std::uint64_t offset, void* into, std::size_t bytes) const;
    void write_at(std::uint64_t offset, std::string_view bytes) const;
    /// A network file system can report a failed write as late as this.
    void close();

private:
    std::filesystem::path path_;
    int descriptor_;
};

/// Refuses a file of more than `most` bytes.
std::string read_file(const std::filesystem::path& path, std::uint64_t most);
/// Others see the file whole or not at all.
void replace_file(const std::filesystem::path& path, std::string_view content);
void make_folders(const std::filesystem::path& folder);
/// The text of a file in /proc or /sys, without a last newline; empty if there is none.
std::string read_system_file(const char* path);
/// The number in that field of /proc/PROCESS/stat, as proc(5) counts them; 0 if there is none.
std::uint64_t process_statistic(const std::string& process, int field);

/// While this lives, a write past the file-size limit fails, where it would kill the process with SIGXFSZ.
class FileSizeSignalBlock {
public:
    FileSizeSignalBlock();
    FileSizeSignalBlock(const FileSizeSignalBlock&) = delete;
    FileSizeSignalBlock& operator=(const FileSizeSignalBlock&) = delete;
    ~FileSizeSignalBlock();

private:
    sigset_t signal_{};
    sigset_t before_{};
};

}  // namespace mpitrace::trace
