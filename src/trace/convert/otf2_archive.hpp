#pragma once

#include <otf2/otf2.h>

#include <filesystem>

#include "trace/file.hpp"

namespace mpitrace::trace {

/// One writer's view of an archive that several processes write without talking. Every failure throws Error.
class Otf2Archive {
public:
    enum class Part {
        locations,  ///< Event and definition files of locations, in `folder/traces`, which must exist.
        global,     ///< The anchor, global definitions and markers. It makes `folder/traces`.
    };

    /// `longest_list` counts the entries of the largest group or mapping table. All who write an archive's
    /// definitions must give the same number.
    Otf2Archive(std::filesystem::path folder, Part part, std::uint64_t longest_list = 0);
    Otf2Archive(const Otf2Archive&) = delete;
    Otf2Archive& operator=(const Otf2Archive&) = delete;
    /// Abandons an archive that was not closed: OTF2 frees a buffer twice when it closes after a failed
    /// write.
    ~Otf2Archive();

    [[nodiscard]] OTF2_Archive* get() const { return archive_; }
    void close();

    void check(OTF2_ErrorCode code) const {
        if (code != OTF2_SUCCESS) [[unlikely]] {
            fail(code);
        }
    }
    template <class Object>
    Object* check(Object* object) const {
        if (object == nullptr) fail(OTF2_ERROR_MEM_ALLOC_FAILED);
        return object;
    }

private:
    [[noreturn]] void fail(OTF2_ErrorCode code) const;

    std::filesystem::path folder_;
    FileSizeSignalBlock signal_block_;
    OTF2_ErrorCallback earlier_callback_;
    OTF2_Archive* archive_ = nullptr;
};

}  // namespace mpitrace::trace
