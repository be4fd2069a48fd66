#include "launch/elf_image.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <optional>

namespace mpitrace::analyzer {
namespace {

Elf_Scn* find_section(Elf* elf, std::string_view name) {
    std::size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0) return nullptr;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        const auto* header = elf64_getshdr(section);
        const char* text = header != nullptr ? elf_strptr(elf, names, header->sh_name) : nullptr;
        if (text != nullptr && name == text) return section;
    }
    return nullptr;
}

std::string_view content_of(Elf_Scn* section) {
    const auto* data = elf_getdata(section, nullptr);
    if (data == nullptr || data->d_buf == nullptr) return {};
    return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::optional<GElf_Sym> find_definition(Elf* elf, std::string_view table, std::string_view name) {
    auto* section = find_section(elf, table);
    auto* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
        const char* text = elf_strptr(elf, elf64_getshdr(section)->sh_link, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && text != nullptr && name == text) return symbol;
    }
    return std::nullopt;
}

}  // namespace

ElfImage::ElfImage(const std::filesystem::path& path) : elf_(nullptr, elf_end) {
    elf_version(EV_CURRENT);
    const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    elf_.reset(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr));
    close(descriptor);
    if (elf64_getehdr(elf_.get()) == nullptr) elf_.reset();
}

int ElfImage::machine() const { return readable() ? elf64_getehdr(elf_.get())->e_machine : EM_NONE; }

bool ElfImage::dynamic() const {
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf_.get(), index, &segment) != nullptr; ++index) {
        if (segment.p_type == PT_INTERP) return true;
    }
    return false;
}

bool ElfImage::has_debug_information() const {
    const auto has = [&](const char* name) { return find_section(elf_.get(), name) != nullptr; };
    return has(".debug_line") || has(".zdebug_line") || has(".gnu_debuglink");
}

bool ElfImage::defines(std::string_view symbol) const {
    return exports(symbol) || find_definition(elf_.get(), ".symtab", symbol);
}

bool ElfImage::exports(std::string_view symbol) const {
    return find_definition(elf_.get(), ".dynsym", symbol).has_value();
}

std::string ElfImage::exported_text(std::string_view symbol) const {
    const auto found = find_definition(elf_.get(), ".dynsym", symbol);
    auto* section = found ? elf_getscn(elf_.get(), found->st_shndx) : nullptr;
    const auto* header = elf64_getshdr(section);
    if (!found || header == nullptr) return {};
    const auto content = content_of(section);
    const auto text = content.substr(std::min(found->st_value - header->sh_addr, content.size()));
    return std::string(text.substr(0, text.find('\0')));
}

bool ElfImage::contains(std::string_view text) const {
    return content_of(find_section(elf_.get(), ".rodata")).find(text) != std::string_view::npos;
}

}  // namespace mpitrace::analyzer
