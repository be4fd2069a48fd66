#pragma once

#include <filesystem>

namespace mpitrace::analyzer {

/// A folder that is removed with its content.
class ScratchFolder {
public:
    /// A new one under $TMPDIR.
    ScratchFolder();
    explicit ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace mpitrace::analyzer
