#include "trace/stack/modules.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "trace/stack/address_space.hpp"

namespace mpitrace::trace {
namespace {

std::string_view find_build_id(std::uintptr_t bias, const ElfW(Phdr) & segment) {
    const auto padded = [&](std::size_t size) {
        const std::size_t alignment = segment.p_align == 8 ? 8 : 4;
        return (size + alignment - 1) / alignment * alignment;
    };
    const auto* notes = reinterpret_cast<const char*>(bias + segment.p_vaddr);
    for (std::size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
        ElfW(Nhdr) note;
        std::memcpy(&note, notes + offset, sizeof note);
        const auto content = padded(offset + sizeof note + note.n_namesz);
        if (content + note.n_descsz > segment.p_memsz) break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4) return {notes + content, note.n_descsz};
        offset = padded(content + note.n_descsz);
    }
    return {};
}

using Segments = std::span<const ElfW(Phdr)>;

std::optional<LoadedModule> describe(std::uintptr_t address, std::uintptr_t bias, const char* name,
                                     Segments segments) {
    LoadedModule module{bias, UINTPTR_MAX, 0, name, {}};
    for (const auto& segment : segments) {
        if (segment.p_type != PT_LOAD) continue;
        module.begin = std::min<std::uintptr_t>(module.begin, bias + segment.p_vaddr);
        module.end = std::max<std::uintptr_t>(module.end, bias + segment.p_vaddr + segment.p_memsz);
    }
    if (!module.contains(address)) return std::nullopt;
    for (const auto& segment : segments) {
        if (segment.p_type == PT_NOTE && module.build_id.empty())
            module.build_id = find_build_id(bias, segment);
        if (segment.p_type == PT_GNU_EH_FRAME)
            module.frame_index = reinterpret_cast<const char*>(bias + segment.p_vaddr);
    }
    return module;
}

std::optional<LoadedModule> search_modules(std::uintptr_t address) {
    struct Search {
        std::uintptr_t address;
        std::optional<LoadedModule> found;
    } search{address, {}};
    const auto visit = [](dl_phdr_info* info, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        found = describe(wanted, info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum});
        return found ? 1 : 0;
    };
    dl_iterate_phdr(visit, &search);
    return search.found;
}

#ifdef DLFO_STRUCT_HAS_EH_DBASE
/// Empty for a library that does not start with its header.
Segments segments_of(const dl_find_object& object) {
    if (*object.dlfo_link_map->l_name == '\0')
        return {reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
    const auto* start = static_cast<const char*>(object.dlfo_map_start);
    const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(start);
    if (std::memcmp(start, ELFMAG, SELFMAG) != 0 || header.e_phoff != sizeof header) return {};
    return {reinterpret_cast<const ElfW(Phdr)*>(start + header.e_phoff), header.e_phnum};
}
#endif

}  // namespace

std::optional<LoadedModule> module_at(std::uintptr_t address) {
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    dl_find_object object;
    if (_dl_find_object(reinterpret_cast<void*>(address), &object) != 0) return std::nullopt;
    const auto& map = *object.dlfo_link_map;
    if (auto module = describe(address, map.l_addr, map.l_name, segments_of(object))) return module;
#endif
    return search_modules(address);
}

// A call that succeeds clears the error. dlerror would too, but it takes the locale's lock, and under a
// preloaded AddressSanitizer that can hang the program's exit.
void forget_loader_error() { [[maybe_unused]] const void* found = dlsym(RTLD_DEFAULT, "dlsym"); }

std::string LoadedModule::path() const {
    if (name.starts_with('/')) return std::string(name);
    for (const auto& mapping : mappings()) {
        if (!mapping.file.empty() && contains(mapping.begin)) return mapping.file;
    }
    return std::string(name);
}

}  // namespace mpitrace::trace
