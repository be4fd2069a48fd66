#include "trace/convert/symbol_table.hpp"

#include <algorithm>
#include <tuple>

namespace mpitrace::trace {

SymbolTable::SymbolTable(const Libdw& dw, Dwfl_Module* module) : dw_(dw), module_(module) {
    const int count = dw.dwfl_module_getsymtab(module);
    for (int index = 1; index < count; ++index) {
        GElf_Sym symbol{};
        GElf_Addr start = 0;
        const char* name =
            dw.dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
        const auto type = GELF_ST_TYPE(symbol.st_info);
        if (name == nullptr || *name == '\0' || symbol.st_shndx == SHN_UNDEF || type == STT_SECTION ||
            type == STT_FILE || type == STT_TLS) {
            continue;
        }
        const auto binding = GELF_ST_BIND(symbol.st_info);
        const int visibility = binding == STB_LOCAL ? 0 : binding == STB_WEAK ? 1 : 2;
        symbols_.push_back({name, start, start + symbol.st_size, 0, visibility});
    }
    std::stable_sort(symbols_.begin(), symbols_.end(), [](auto& a, auto& b) { return a.start < b.start; });
    Dwarf_Addr reach = 0;
    for (auto& symbol : symbols_) symbol.reach = reach = std::max(reach, symbol.end);
}

const char* SymbolTable::name_at(Dwarf_Addr address) const {
    const auto nearest = nearest_to(address);
    if (nearest == symbols_.rend()) return nullptr;

    const auto merit = [](const Symbol& symbol) {
        return std::tuple(symbol.visibility > 0, symbol.start, symbol.visibility, ~symbol.end);
    };
    const Symbol* best = nullptr;
    for (auto next = nearest; next != symbols_.rend() && next->reach > address; ++next) {
        if (next->end > address && (best == nullptr || merit(*next) >= merit(*best))) best = &*next;
    }
    if (best != nullptr) return best->name;

    // A label holds what follows it in its section, unless it lies inside another symbol.
    if (nearest->reach != nearest->start || !in_one_section(nearest->start, address)) return nullptr;
    for (auto next = nearest; next != symbols_.rend() && next->start == nearest->start; ++next) {
        if (best == nullptr || (next->visibility == 0 && best->visibility > 0)) best = &*next;
    }
    return best->name;
}

const SymbolTable::Symbol* SymbolTable::longest_at(Dwarf_Addr address) const {
    const Symbol* best = nullptr;
    for (auto next = nearest_to(address); next != symbols_.rend() && next->reach > address; ++next) {
        if (next->end > address && (best == nullptr || next->end - next->start > best->end - best->start))
            best = &*next;
    }
    return best;
}

bool SymbolTable::in_one_section(Dwarf_Addr first, Dwarf_Addr second) const {
    Dwarf_Addr bias = 0;
    const auto* section = dw_.dwfl_module_address_section(module_, &first, &bias);
    return section != nullptr && section == dw_.dwfl_module_address_section(module_, &second, &bias);
}

}  // namespace mpitrace::trace
