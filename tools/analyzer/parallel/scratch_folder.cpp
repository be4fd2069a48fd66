#include "parallel/scratch_folder.hpp"

#include <cstdlib>

#include "trace/error.hpp"

namespace mpitrace::analyzer {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
    const char* parent = std::getenv("TMPDIR");
    auto name =
        (fs::path(parent != nullptr && *parent != '\0' ? parent : "/tmp") / "mpitrace-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) trace::throw_system_error(fs::path(name).parent_path());
    path_ = name;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

}  // namespace mpitrace::analyzer
