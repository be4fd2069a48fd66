#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/convert/symbol_table.hpp"
#include "trace/convert/symbols.hpp"

namespace mpitrace::trace {

/// Debugging entries by address. libdw's own search needs .debug_aranges, which Clang does not write.
template <class Value>
class RangeIndex {
public:
    void add(const Libdw& dw, Dwarf_Die die, const Value& value) {
        Dwarf_Addr base = 0;
        Dwarf_Addr low = 0;
        Dwarf_Addr high = 0;
        for (ptrdiff_t next = 0; (next = dw.dwarf_ranges(&die, next, &base, &low, &high)) > 0;) {
            // Code that the linker dropped is left at address 0 or 1.
            if (low > 1 && low < high) ranges_.push_back({low, high, value});
        }
    }
    void sort() {
        std::stable_sort(ranges_.begin(), ranges_.end(), [](auto& a, auto& b) { return a.low < b.low; });
    }
    Value* find(Dwarf_Addr address) {
        const auto after = std::partition_point(ranges_.begin(), ranges_.end(),
                                                [&](auto& range) { return range.low <= address; });
        return after != ranges_.begin() && address < std::prev(after)->high ? &std::prev(after)->value
                                                                            : nullptr;
    }

private:
    struct Range {
        Dwarf_Addr low, high;
        Value value;
    };
    std::vector<Range> ranges_;
};

/// The DWARF and the symbols of one module. Addresses are those of its ELF file.
class DebugInformation {
public:
    struct Unit {
        Dwarf_Die lines;
        Dwarf_Die entries;  ///< In another file, with split debug information.
        std::optional<RangeIndex<Dwarf_Die>> functions;
    };

    /// Knows nothing if the file is not the build that ran.
    DebugInformation(const Libdw& library, const std::string& path, std::string_view build_id);

    /// Null if the file cannot be read.
    [[nodiscard]] const SymbolTable* symbols() const { return symbols_ ? &*symbols_ : nullptr; }
    std::vector<Unit>& units() { return units_; }
    /// Null if there is none.
    Unit* unit_at(Dwarf_Addr address);
    /// The function that holds the address, then each block and inlined call that does.
    std::vector<Dwarf_Die> scopes_at(Unit& unit, Dwarf_Addr address);
    /// The place of the address, then that of each inlined call that leads there. No function is named.
    std::vector<SourceFrame> places_at(Unit& unit, Dwarf_Addr address);
    /// What an address in the DWARF is in the ELF file, less that.
    [[nodiscard]] Dwarf_Addr bias() const { return bias_; }

    template <class Visit>
    void for_children(Dwarf_Die parent, Visit visit) const {
        Dwarf_Die child{};
        for (int end = dw.dwarf_child(&parent, &child); end == 0; end = dw.dwarf_siblingof(&child, &child))
            visit(child);
    }
    [[nodiscard]] int tag(Dwarf_Die die) const { return dw.dwarf_tag(&die); }
    [[nodiscard]] bool has(Dwarf_Die die, unsigned name) const;
    /// Null if it has no such attribute.
    [[nodiscard]] const char* text(Dwarf_Die die, unsigned name) const;
    [[nodiscard]] std::optional<Dwarf_Word> number(Dwarf_Die die, unsigned name) const;

    const Libdw& dw;

private:
    bool has_build_id(std::string_view expected);
    void index_units();
    void index_functions(Dwarf_Die scope, RangeIndex<Dwarf_Die>& index);
    Dwarf_Die* inner_scope(const Dwarf_Die& scope, Dwarf_Addr address);
    SourceFrame place(const Unit& unit, const char* file, Dwarf_Word line) const;
    SourceFrame call_place(Unit& unit, Dwarf_Die inlined) const;

    Dwfl_Callbacks callbacks_;
    std::unique_ptr<Dwfl, decltype(Libdw::dwfl_end)> session_;
    Dwfl_Module* module_ = nullptr;
    Dwarf_Addr bias_ = 0;
    std::optional<SymbolTable> symbols_;
    std::vector<Unit> units_;
    std::unordered_map<const void*, RangeIndex<Dwarf_Die>> inner_scopes_;
    RangeIndex<std::size_t> units_by_address_;
};

}  // namespace mpitrace::trace
