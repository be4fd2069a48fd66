#include "trace/stack/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>
#include <span>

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

LoadedModule describe(const dl_phdr_info& info) {
    LoadedModule module{info.dlpi_addr, UINTPTR_MAX, 0, info.dlpi_name, {}};
    for (const auto& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
        if (segment.p_type != PT_LOAD) continue;
        module.begin = std::min<std::uintptr_t>(module.begin, module.bias + segment.p_vaddr);
        module.end = std::max<std::uintptr_t>(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
    }
    return module;
}

}  // namespace

std::optional<LoadedModule> module_at(std::uintptr_t address) {
    struct Search {
        std::uintptr_t address;
        std::optional<LoadedModule> found;
    } search{address, {}};
    const auto visit = [](dl_phdr_info* info, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        auto module = describe(*info);
        if (!module.contains(wanted)) return 0;
        for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
            if (segment.p_type == PT_NOTE && module.build_id.empty())
                module.build_id = find_build_id(module.bias, segment);
        }
        found = module;
        return 1;
    };
    dl_iterate_phdr(visit, &search);
    return search.found;
}

// A call that succeeds clears the error. dlerror would too, but it takes the locale's lock, and under a
// preloaded AddressSanitizer that can hang the program's exit.
void forget_loader_error() { [[maybe_unused]] const void* found = dlsym(RTLD_DEFAULT, "dlsym"); }

std::string LoadedModule::path() const {
    if (name.starts_with('/')) return std::string(name);
    const std::unique_ptr<FILE, int (*)(FILE*)> maps(std::fopen("/proc/self/maps", "re"), std::fclose);
    std::string line(8192, '\0');
    while (maps && std::fgets(line.data(), static_cast<int>(line.size()), maps.get()) != nullptr) {
        const std::string_view text = line.c_str();
        const auto file = text.find('/');
        const auto start = std::strtoull(line.c_str(), nullptr, 16);
        if (file != std::string_view::npos && contains(start))
            return std::string(text.substr(file, text.size() - file - 1));
    }
    return std::string(name);
}

}  // namespace mpitrace::trace
