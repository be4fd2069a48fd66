// What a program or a library shows of itself without being run.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct Elf;

namespace mpitrace::analyzer {

class ElfImage {
public:
    explicit ElfImage(const std::filesystem::path& path);

    /// False for a script, or whatever else is no 64-bit ELF file. Such a file has and holds nothing.
    [[nodiscard]] bool readable() const { return elf_ != nullptr; }
    [[nodiscard]] int machine() const;
    /// Whether the dynamic loader starts it.
    [[nodiscard]] bool dynamic() const;
    [[nodiscard]] bool has_debug_information() const;

    /// Whether it defines the symbol, for others or only for itself.
    [[nodiscard]] bool defines(std::string_view symbol) const;
    [[nodiscard]] bool exports(std::string_view symbol) const;
    /// The value of an exported array of characters, or an empty string.
    [[nodiscard]] std::string exported_text(std::string_view symbol) const;
    /// Whether its constants include this text.
    [[nodiscard]] bool contains(std::string_view text) const;

private:
    std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace mpitrace::analyzer
