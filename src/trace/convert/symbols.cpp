#include "trace/convert/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>

#include <cstdlib>
#include <filesystem>

#include "trace/convert/debug_information.hpp"

namespace mpitrace::trace {
namespace {

bool is_mangled(const char* name) { return name != nullptr && std::string_view(name).starts_with("_Z"); }

/// Without the suffixes of symbol versions and of the compiler's clones, such as ".constprop.0".
std::string readable(const char* symbol) {
    if (symbol == nullptr) return {};
    const std::string_view whole = symbol;
    std::string name(whole.substr(0, whole.find_first_of(".@", 1)));
    if (!is_mangled(symbol)) return name;
    const std::unique_ptr<char, decltype(&std::free)> plain(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return plain ? plain.get() : name;
}

std::string function_name(const DebugInformation& file, Dwarf_Die function, const char* symbol) {
    for (const char* name :
         {file.text(function, DW_AT_linkage_name), file.text(function, DW_AT_MIPS_linkage_name), symbol}) {
        if (is_mangled(name)) return readable(name);
    }
    const char* name = file.text(function, DW_AT_name);
    return name != nullptr ? name : readable(symbol);
}

}  // namespace

Symbols::Symbols(const std::string& path, std::string_view build_id) {
    std::error_code code;
    if (!std::filesystem::is_regular_file(path, code)) return;
    if (const auto* dw = Libdw::load()) file_ = std::make_unique<DebugInformation>(*dw, path, build_id);
}

Symbols::~Symbols() = default;

std::vector<SourceFrame> Symbols::resolve(std::uint64_t address) {
    if (!file_ || file_->symbols() == nullptr) return std::vector<SourceFrame>(1);
    const char* symbol = file_->symbols()->name_at(address);
    auto* unit = file_->unit_at(address);
    if (unit == nullptr) return {{readable(symbol), {}, 0}};

    auto frames = file_->places_at(*unit, address);
    const auto scopes = file_->scopes_at(*unit, address);
    auto frame = frames.rbegin();
    frame->function = scopes.empty() ? readable(symbol) : function_name(*file_, scopes.front(), symbol);
    for (const auto& scope : scopes) {
        if (file_->tag(scope) == DW_TAG_inlined_subroutine)
            (++frame)->function = function_name(*file_, scope, nullptr);
    }
    return frames;
}

}  // namespace mpitrace::trace
