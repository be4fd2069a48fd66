#include "trace/convert/debug_information.hpp"

#include <dwarf.h>

#include <filesystem>

#include "trace/convert/debug_file.hpp"

namespace mpitrace::trace {

DebugInformation::DebugInformation(const Libdw& library, const std::string& path, std::string_view build_id)
    : dw(library),
      callbacks_{nullptr, find_debug_file, nullptr, nullptr},
      session_(dw.dwfl_begin(&callbacks_), dw.dwfl_end) {
    module_ = dw.dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dw.dwfl_report_end(session_.get(), nullptr, nullptr);
    if (module_ == nullptr || !has_build_id(build_id)) return;
    symbols_.emplace(dw, module_);
    index_units();
}

bool DebugInformation::has_build_id(std::string_view expected) {
    const unsigned char* bits = nullptr;
    GElf_Addr where = 0;
    const int length = std::max(0, dw.dwfl_module_build_id(module_, &bits, &where));
    return expected.empty() || expected == std::string_view(reinterpret_cast<const char*>(bits),
                                                            static_cast<std::size_t>(length));
}

void DebugInformation::index_units() {
    Dwarf* dwarf = dw.dwfl_module_getdwarf(module_, &bias_);
    Dwarf_CU* unit = nullptr;
    std::uint8_t type = 0;
    Dwarf_Die die{};
    Dwarf_Die split{};
    while (dwarf != nullptr && dw.dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &die, &split) == 0) {
        units_by_address_.add(dw, die, units_.size());
        units_.push_back({die, type == DW_UT_skeleton && split.addr != nullptr ? split : die, {}});
    }
    units_by_address_.sort();
}

DebugInformation::Unit* DebugInformation::unit_at(Dwarf_Addr address) {
    const auto* found = units_by_address_.find(address - bias_);
    return found != nullptr ? &units_[*found] : nullptr;
}

// Functions can lie at any depth: in namespaces, classes, Fortran modules and other functions.
void DebugInformation::index_functions(Dwarf_Die scope, RangeIndex<Dwarf_Die>& index) {
    for_children(scope, [&](Dwarf_Die child) {
        if (tag(child) == DW_TAG_subprogram) index.add(dw, child, child);
        if (tag(child) != DW_TAG_inlined_subroutine) index_functions(child, index);
    });
}

/// The block or inlined call, directly in `scope`, that holds the address; null if there is none.
Dwarf_Die* DebugInformation::inner_scope(const Dwarf_Die& scope, Dwarf_Addr address) {
    const auto [entry, added] = inner_scopes_.try_emplace(scope.addr);
    auto& index = entry->second;
    if (added) {
        for_children(scope, [&](Dwarf_Die child) { index.add(dw, child, child); });
        index.sort();
    }
    return index.find(address);
}

std::vector<Dwarf_Die> DebugInformation::scopes_at(Unit& unit, Dwarf_Addr address) {
    if (!unit.functions) {
        index_functions(unit.entries, unit.functions.emplace());
        unit.functions->sort();
    }
    address -= bias_;
    std::vector<Dwarf_Die> found;
    for (auto* scope = unit.functions->find(address); scope != nullptr; scope = inner_scope(*scope, address))
        found.push_back(*scope);
    return found;
}

std::vector<SourceFrame> DebugInformation::places_at(Unit& unit, Dwarf_Addr address) {
    std::vector<SourceFrame> places(1);
    if (auto* line = dw.dwarf_getsrc_die(&unit.lines, address - bias_)) {
        int row = 0;
        dw.dwarf_lineno(line, &row);
        places.front() = place(unit, dw.dwarf_linesrc(line, nullptr, nullptr), static_cast<Dwarf_Word>(row));
    }
    for (auto scopes = scopes_at(unit, address); !scopes.empty(); scopes.pop_back()) {
        if (tag(scopes.back()) == DW_TAG_inlined_subroutine)
            places.push_back(call_place(unit, scopes.back()));
    }
    return places;
}

bool DebugInformation::has(Dwarf_Die die, unsigned name) const {
    Dwarf_Attribute attribute{};
    return dw.dwarf_attr(&die, name, &attribute) != nullptr;
}

const char* DebugInformation::text(Dwarf_Die die, unsigned name) const {
    Dwarf_Attribute attribute{};
    return dw.dwarf_formstring(dw.dwarf_attr_integrate(&die, name, &attribute));
}

std::optional<Dwarf_Word> DebugInformation::number(Dwarf_Die die, unsigned name) const {
    Dwarf_Attribute attribute{};
    Dwarf_Word value = 0;
    return dw.dwarf_formudata(dw.dwarf_attr(&die, name, &attribute), &value) == 0 ? std::optional(value)
                                                                                  : std::nullopt;
}

SourceFrame DebugInformation::place(const Unit& unit, const char* file, Dwarf_Word line) const {
    if (file == nullptr || line == 0) return {};
    const char* directory = text(unit.lines, DW_AT_comp_dir);
    std::filesystem::path path = file;
    // libdw has joined a relative directory to the name already.
    if (directory != nullptr && *directory == '/') path = directory / path;
    return {{}, path.lexically_normal().string(), static_cast<std::uint32_t>(line)};
}

SourceFrame DebugInformation::call_place(Unit& unit, Dwarf_Die inlined) const {
    Dwarf_Files* files = nullptr;
    if (dw.dwarf_getsrcfiles(&unit.entries, &files, nullptr) != 0) return {};
    return place(unit,
                 dw.dwarf_filesrc(files, number(inlined, DW_AT_call_file).value_or(0), nullptr, nullptr),
                 number(inlined, DW_AT_call_line).value_or(0));
}

}  // namespace mpitrace::trace
