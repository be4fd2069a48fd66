#pragma once

#include <algorithm>
#include <vector>

#include "trace/convert/libdw.hpp"

namespace mpitrace::trace {

/// A module's ELF symbols by address. It chooses among them as libdw does, since fingerprints hold the names,
/// but libdw reads the whole table for each address.
class SymbolTable {
public:
    SymbolTable(const Libdw& dw, Dwfl_Module* module);

    struct Symbol {
        const char* name;
        Dwarf_Addr start;
        Dwarf_Addr end;    ///< `start`, for a label of assembly code.
        Dwarf_Addr reach;  ///< The highest end of this symbol and all before it.
        int visibility;    ///< 0 if local, 1 if weak, 2 if global.
    };

    /// Null if no symbol holds the address.
    [[nodiscard]] const char* name_at(Dwarf_Addr address) const;
    /// The longest that does, or null.
    [[nodiscard]] const Symbol* longest_at(Dwarf_Addr address) const;

private:
    [[nodiscard]] auto nearest_to(Dwarf_Addr address) const {
        return std::partition_point(symbols_.rbegin(), symbols_.rend(),
                                    [&](auto& symbol) { return symbol.start > address; });
    }
    [[nodiscard]] bool in_one_section(Dwarf_Addr first, Dwarf_Addr second) const;

    const Libdw& dw_;
    Dwfl_Module* module_;
    std::vector<Symbol> symbols_;  ///< By start, and otherwise as in the file.
};

}  // namespace mpitrace::trace
