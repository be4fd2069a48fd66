#include "intercept/process/linkage.hpp"

#include <algorithm>
#include <cstring>

#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

LinkedModule read_dynamic_section(const dl_phdr_info& info) {
    std::array<std::uintptr_t, DT_NUM> values{};
    std::size_t without_symbol = 0;
    for (const auto& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
        if (segment.p_type != PT_DYNAMIC) continue;
        for (const auto* item = reinterpret_cast<const ElfW(Dyn)*>(info.dlpi_addr + segment.p_vaddr);
             item->d_tag != DT_NULL; ++item) {
            if (item->d_tag > 0 && item->d_tag < DT_NUM)
                values[static_cast<std::size_t>(item->d_tag)] = item->d_un.d_val;
            if (item->d_tag == DT_RELACOUNT) without_symbol = item->d_un.d_val;
        }
    }
    // The loader relocates these addresses only where it can write to them.
    const auto table = [&](std::size_t tag) {
        return values[tag] + (values[tag] < info.dlpi_addr ? info.dlpi_addr : 0);
    };
    const auto relocations = [&](std::size_t tag, std::size_t size_tag) {
        return std::span(reinterpret_cast<const ElfW(Rela)*>(table(tag)),
                         values[size_tag] / sizeof(ElfW(Rela)));
    };
    LinkedModule module{info.dlpi_name,
                        info.dlpi_addr,
                        {reinterpret_cast<const char*>(table(DT_STRTAB)), values[DT_STRSZ]},
                        reinterpret_cast<const ElfW(Sym)*>(table(DT_SYMTAB))};
    if (values[DT_PLTREL] == DT_RELA) module.relocations[0] = relocations(DT_JMPREL, DT_PLTRELSZ);
    module.relocations[1] = relocations(DT_RELA, DT_RELASZ).subspan(without_symbol);
    return module;
}

/// The name that `relocation` takes from another module, if it looks like one of MPI's functions.
std::string_view mpi_name_of(const LinkedModule& module, const ElfW(Rela) & relocation) {
    const auto& symbol =
        module.symbols[sizeof(void*) == 8 ? ELF64_R_SYM(relocation.r_info) : ELF32_R_SYM(relocation.r_info)];
    if (symbol.st_shndx != SHN_UNDEF) return {};
    const char* name = module.strings.data() + symbol.st_name;
    return strncasecmp(name + (*name == 'P' ? 1 : 0), "MPI", 3) == 0 ? name : "";
}

}  // namespace

std::vector<LinkedModule> linked_modules() {
    std::vector<LinkedModule> modules;
    const auto visit = [](dl_phdr_info* info, std::size_t, void* data) {
        static_cast<std::vector<LinkedModule>*>(data)->push_back(read_dynamic_section(*info));
        return 0;
    };
    dl_iterate_phdr(visit, &modules);
    return modules;
}

bool is_part_of_mpi(std::string_view module) {
    const auto file = module.substr(module.rfind('/') + 1);
    const std::array parts = {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx", "mca_"};
    return std::any_of(parts.begin(), parts.end(), [&](auto part) { return file.starts_with(part); });
}

// It runs within dl_iterate_phdr, since another thread could unload a library otherwise.
std::string find_bypass() {
    struct Search {
        trace::LoadedModule own = trace::module_at(&find_bypass).value_or(trace::LoadedModule{});
        std::string_view own_names;
        std::string found;
    } search;
    for (const auto& module : linked_modules()) {
        if (module.name == search.own.name) search.own_names = module.strings;
    }
    const auto visit = [](dl_phdr_info* info, std::size_t, void* data) {
        auto& [own, own_names, found] = *static_cast<Search*>(data);
        if (is_part_of_mpi(info->dlpi_name)) return 0;
        const auto module = read_dynamic_section(*info);
        for (const auto relocations : module.relocations) {
            for (const auto& relocation : relocations) {
                const auto name = mpi_name_of(module, relocation);
                if (name.empty()) continue;
                std::uintptr_t target = 0;
                std::memcpy(&target, reinterpret_cast<const void*>(module.bias + relocation.r_offset),
                            sizeof target);
                if (own.contains(target)) continue;
                const auto owner = trace::module_at(target);
                if (!owner || !is_part_of_mpi(owner->name) ||
                    own_names.find(std::string(name) + '\0') == own_names.npos)
                    continue;
                found = (module.name.empty() ? "the program" : module.name) + " calls " + std::string(name) +
                        " past mpitrace: load it without RTLD_DEEPBIND";
                return 1;
            }
        }
        return 0;
    };
    dl_iterate_phdr(visit, &search);
    return search.found;
}

}  // namespace mpitrace::intercept
