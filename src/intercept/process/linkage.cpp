#include "intercept/process/linkage.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace mpitrace::intercept {
namespace {

std::uint32_t gnu_hash_of(std::string_view symbol) {
    return std::accumulate(symbol.begin(), symbol.end(), 5381U,
                           [](std::uint32_t hash, unsigned char letter) { return hash * 33 + letter; });
}

std::uint32_t old_hash_of(std::string_view symbol) {
    return std::accumulate(symbol.begin(), symbol.end(), 0U, [](std::uint32_t hash, unsigned char letter) {
        hash = (hash << 4U) + letter;
        return (hash ^ (hash >> 24U & 0xf0U)) & 0x0fffffffU;
    });
}

std::uintptr_t page_of(std::uintptr_t address) {
    return address & -static_cast<std::uintptr_t>(getpagesize());
}

/// Lets `change` write to the pages from `begin` to `end`, which have `protection` before and after.
bool with_write_access(std::uintptr_t begin, std::uintptr_t end, int protection, const auto& change) {
    auto* const first = reinterpret_cast<void*>(page_of(begin));
    if (mprotect(first, end - page_of(begin), protection | PROT_WRITE) != 0) return false;
    change();
    mprotect(first, end - page_of(begin), protection);
    return true;
}

}  // namespace

LinkedModule::LinkedModule(const dl_phdr_info& info)
    : name_(info.dlpi_name), bias_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
    std::array<std::uintptr_t, DT_NUM> values{};
    std::uintptr_t gnu_hash = 0;
    std::size_t without_symbol = 0;
    for (const auto& segment : segments_) {
        if (segment.p_type != PT_DYNAMIC) continue;
        for (const auto* item = reinterpret_cast<const ElfW(Dyn)*>(bias_ + segment.p_vaddr);
             item->d_tag != DT_NULL; ++item) {
            if (item->d_tag > 0 && item->d_tag < DT_NUM)
                values[static_cast<std::size_t>(item->d_tag)] = item->d_un.d_val;
            if (item->d_tag == DT_GNU_HASH) gnu_hash = item->d_un.d_val;
            if (item->d_tag == DT_RELACOUNT) without_symbol = item->d_un.d_val;
        }
    }
    // The loader relocates these addresses only where it can write to them.
    const auto table = [&](std::uintptr_t address) {
        return address != 0 && address < bias_ ? address + bias_ : address;
    };
    const auto relocations = [&](std::size_t tag, std::size_t size_tag) {
        return std::span(reinterpret_cast<const ElfW(Rela)*>(table(values[tag])),
                         values[size_tag] / sizeof(ElfW(Rela)));
    };
    strings_ = {reinterpret_cast<const char*>(table(values[DT_STRTAB])), values[DT_STRSZ]};
    symbols_ = reinterpret_cast<Symbol*>(table(values[DT_SYMTAB]));
    gnu_hash_ = reinterpret_cast<const std::uint32_t*>(table(gnu_hash));
    old_hash_ = reinterpret_cast<const std::uint32_t*>(table(values[DT_HASH]));
    if (values[DT_PLTREL] == DT_RELA) relocations_[0] = relocations(DT_JMPREL, DT_PLTRELSZ);
    relocations_[1] = relocations(DT_RELA, DT_RELASZ).subspan(without_symbol);
}

const ElfW(Phdr) * LinkedModule::segment_at(const void* address, std::uint32_t type) const {
    const auto found = std::find_if(segments_.begin(), segments_.end(), [&](const auto& segment) {
        return segment.p_type == type &&
               reinterpret_cast<std::uintptr_t>(address) - bias_ - segment.p_vaddr < segment.p_memsz;
    });
    return found != segments_.end() ? &*found : nullptr;
}

bool LinkedModule::contains(const void* address) const { return segment_at(address, PT_LOAD) != nullptr; }

bool LinkedModule::is_own() const { return contains(reinterpret_cast<const void*>(&with_modules)); }

bool is_part_of_mpi(std::string_view name) {
    const auto file = name.substr(name.rfind('/') + 1);
    const std::array parts = {"libmpi.",      "libmpi_",       "libmpich", "libmpifort", "libmpicxx",
                              "libopen_mpi.", "libmoduleampi", "libampi",  "mca_"};
    return std::any_of(parts.begin(), parts.end(), [&](auto part) { return file.starts_with(part); });
}

bool LinkedModule::is_part_of_mpi() const { return intercept::is_part_of_mpi(name_); }

bool LinkedModule::defines(std::uint32_t index, std::string_view symbol) const {
    const auto& found = symbols_[index];
    return found.st_shndx != SHN_UNDEF && found.st_value != 0 && strings_.data() + found.st_name == symbol;
}

LinkedModule::Symbol* LinkedModule::definition(std::string_view symbol) const {
    if (gnu_hash_ != nullptr) {
        const auto hash = gnu_hash_of(symbol);
        const auto* buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / sizeof(std::uint32_t));
        const auto* hashes = buckets + gnu_hash_[0];
        for (auto index = buckets[hash % gnu_hash_[0]]; index != 0; ++index) {
            const auto other = hashes[index - gnu_hash_[1]];
            if ((other | 1U) == (hash | 1U) && defines(index, symbol)) return &symbols_[index];
            if ((other & 1U) != 0) break;
        }
    } else if (old_hash_ != nullptr) {
        const auto* buckets = old_hash_ + 2;
        for (auto index = buckets[old_hash_of(symbol) % old_hash_[0]]; index != 0;
             index = buckets[old_hash_[0] + index]) {
            if (defines(index, symbol)) return &symbols_[index];
        }
    }
    return nullptr;
}

void* LinkedModule::find(std::string_view symbol) const {
    const auto* found = definition(symbol);
    return found != nullptr ? reinterpret_cast<void*>(bias_ + found->st_value) : nullptr;
}

std::vector<LinkedModule::Import> LinkedModule::imports(bool (*wanted)(const char*)) const {
    std::vector<Import> found;
    for (const auto relocations : relocations_) {
        for (const auto& relocation : relocations) {
            const auto& symbol = symbols_[sizeof(void*) == 8 ? ELF64_R_SYM(relocation.r_info)
                                                             : ELF32_R_SYM(relocation.r_info)];
            const char* name = strings_.data() + symbol.st_name;
            const auto slot = bias_ + relocation.r_offset;
            if (symbol.st_shndx != SHN_UNDEF || !wanted(name) || slot % alignof(void*) != 0) continue;
            found.push_back(
                {name, ELF64_ST_BIND(symbol.st_info) == STB_WEAK, reinterpret_cast<const void**>(slot)});
        }
    }
    return found;
}

bool LinkedModule::redirect(std::span<const Redirection> redirections) const {
    const auto& segment = *segment_at(symbols_, PT_LOAD);
    const auto change = [&] {
        for (const auto& [symbol, target] : redirections) {
            // The loader passes over a symbol whose value is 0.
            if (auto* found = definition(symbol))
                found->st_value = target != nullptr ? reinterpret_cast<std::uintptr_t>(target) - bias_ : 0;
        }
    };
    // patchelf moves the table to a segment that can be written already.
    const int protection = PROT_READ | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0) |
                           ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0);
    return with_write_access(reinterpret_cast<std::uintptr_t>(symbols_),
                             bias_ + segment.p_vaddr + segment.p_memsz, protection, change);
}

bool LinkedModule::rebind(const Import& import, const void* target) const {
    if ((segment_at(import.slot, PT_LOAD)->p_flags & PF_W) == 0) return false;
    const auto slot = reinterpret_cast<std::uintptr_t>(import.slot);
    // The loader makes only whole pages of this segment read-only.
    const auto* sealed = segment_at(import.slot, PT_GNU_RELRO);
    const bool read_only = sealed != nullptr && slot < page_of(bias_ + sealed->p_vaddr + sealed->p_memsz);
    return with_write_access(slot, slot + sizeof target, read_only ? PROT_READ : PROT_READ | PROT_WRITE,
                             [&] { *import.slot = target; });
}

// dl_iterate_phdr holds the loader's lock of the list, which a thread can take again.
void with_modules(const std::function<void(const Modules&)>& work) {
    const auto locked = [](dl_phdr_info*, std::size_t, void* data) {
        Modules modules;
        const auto add = [](dl_phdr_info* info, std::size_t, void* list) {
            static_cast<Modules*>(list)->emplace_back(*info);
            return 0;
        };
        dl_iterate_phdr(add, &modules);
        (*static_cast<const std::function<void(const Modules&)>*>(data))(modules);
        return 1;
    };
    dl_iterate_phdr(locked, const_cast<std::function<void(const Modules&)>*>(&work));
}

void* first_definition(const Modules& modules, std::string_view symbol) {
    for (const auto& module : modules) {
        if (void* found = module.find(symbol); found != nullptr && !module.is_own()) return found;
    }
    return nullptr;
}

const LinkedModule& own_module(const Modules& modules) {
    return *std::find_if(modules.begin(), modules.end(), [](const auto& module) { return module.is_own(); });
}

void keep_loaded(const LinkedModule& module) {
    if (!module.name().empty()) dlopen(module.name().data(), RTLD_LAZY | RTLD_NOLOAD);
}

std::uint64_t modules_loaded() {
    std::uint64_t count = 0;
    const auto read = [](dl_phdr_info* info, std::size_t, void* data) {
        *static_cast<std::uint64_t*>(data) = info->dlpi_adds;
        return 1;
    };
    dl_iterate_phdr(read, &count);
    return count;
}

}  // namespace mpitrace::intercept
