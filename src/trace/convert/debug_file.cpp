#include "trace/convert/debug_file.hpp"

#include <fcntl.h>

#include <cstring>
#include <vector>

#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::trace {
namespace {

namespace fs = std::filesystem;

bool has_crc(const Libdw& dw, const File& file, GElf_Word expected) {
    std::vector<unsigned char> block(1U << 16U);
    unsigned long crc = 0;
    for (std::uint64_t offset = 0; const auto bytes = file.read_at(offset, block.data(), block.size());) {
        crc = dw.crc32(crc, block.data(), static_cast<unsigned>(bytes));
        offset += bytes;
    }
    return crc == expected;
}

}  // namespace

int find_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base,
                    const char* path, const char* link, GElf_Word link_crc, char** found) {
    const auto& dw = *Libdw::load();
    const int by_id =
        dw.dwfl_build_id_find_debuginfo(module, user_data, name, base, path, link, link_crc, found);
    if (by_id >= 0 || path == nullptr || link == nullptr) return by_id;

    std::error_code ignored;
    const auto folder = fs::canonical(path, ignored).parent_path();
    for (const auto& place : {folder, folder / ".debug", "/usr/lib/debug" / folder.relative_path()}) {
        try {
            const File file(place / link, O_RDONLY);
            if (!has_crc(dw, file, link_crc)) continue;
            *found = strdup((place / link).c_str());
            return fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 3);
        } catch (const Error&) {
            // It is in another place, or in none.
        }
    }
    return -1;
}

}  // namespace mpitrace::trace
