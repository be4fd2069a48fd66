#pragma once

#include <vector>

#include "trace/convert/libdw.hpp"

namespace mpitrace::trace {

/// A module's ELF symbols by address. It chooses among them as libdw does, since fingerprints hold the names,
/// but libdw reads the whole table for each address.
class SymbolTable {
public:
    SymbolTable(const Libdw& dw, Dwfl_Module* module);

    /// Null if no symbol holds the address.
    [[nodiscard]] const char* name_at(Dwarf_Addr address) const;

private:
    struct Symbol {
        const char* name;
        Dwarf_Addr start;
        Dwarf_Addr end;    ///< `start`, for a label of assembly code.
        Dwarf_Addr reach;  ///< The highest end of this symbol and all before it.
        int visibility;    ///< 0 if local, 1 if weak, 2 if global.
    };

    [[nodiscard]] bool in_one_section(Dwarf_Addr first, Dwarf_Addr second) const;

    const Libdw& dw_;
    Dwfl_Module* module_;
    std::vector<Symbol> symbols_;  ///< By start, and otherwise as in the file.
};

}  // namespace mpitrace::trace
