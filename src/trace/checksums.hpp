// The list of an archive's files, with their sizes and hashes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace mpitrace::trace {

struct FileDigest {
    std::uint64_t size = 0;
    std::uint64_t hash = 0;
    bool operator==(const FileDigest&) const = default;
};

/// The digest of bytes that come in pieces.
class Digester {
public:
    Digester();
    ~Digester();
    void add(std::string_view bytes);
    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] FileDigest digest() const;

private:
    struct State;
    std::unique_ptr<State> state_;
    std::uint64_t size_ = 0;
};

/// Hashes the first `most` bytes of a file. Throws Error.
FileDigest digest_file(const std::filesystem::path& path, std::uint64_t most = UINT64_MAX);
std::uint64_t hash_bytes(std::string_view bytes);

class Checksums {
public:
    /// Where the list of the archive in `folder` is.
    static std::filesystem::path path_in(const std::filesystem::path& folder);
    /// Throws Error if the list is missing, damaged or of a newer format.
    static Checksums read(const std::filesystem::path& folder);

    void add(std::string name, FileDigest digest) { files_[std::move(name)] = digest; }
    void write(const std::filesystem::path& folder) const;

    /// What is wrong with `folder / name`, in a sentence that names the file; nothing if it is as written.
    [[nodiscard]] std::optional<std::string> verify(const std::filesystem::path& folder,
                                                    const std::string& name) const;
    /// By name, such as "traces.def" or "traces/0.evt".
    [[nodiscard]] const std::map<std::string, FileDigest>& files() const { return files_; }

private:
    std::map<std::string, FileDigest> files_;
};

}  // namespace mpitrace::trace
