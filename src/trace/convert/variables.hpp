// Which variable a placement lies in, by the debug information.
#pragma once

#include <map>
#include <unordered_set>

#include "trace/convert/debug_information.hpp"
#include "trace/journal/cells.hpp"

namespace mpitrace::trace {

/// A variable. Its bounds count from a placement's byte.
struct Declared {
    std::string_view name;
    std::int64_t begin = 0;
    std::int64_t end = 0;
    Dwarf_Die type{};
    bool fortran = false;
};

struct Storage {
    /// The outermost variable or COMMON block.
    Declared whole;
    /// Those that name parts of it. They can overlap, as EQUIVALENCE and COMMON let them.
    std::vector<Declared> variables;
};

class Variables {
public:
    explicit Variables(DebugInformation& file) : file_(file) {}

    /// Nothing unless it is certain. `callers` are addresses in this module whose units may know a static
    /// one.
    std::optional<Storage> at(const Placement& placement, const std::vector<Dwarf_Addr>& callers);

private:
    using Unit = DebugInformation::Unit;

    std::optional<Storage> static_at(Dwarf_Addr address, const std::vector<Dwarf_Addr>& callers);
    void index_statics(Unit& unit);
    void index_statics(Dwarf_Die scope, bool fortran);

    DebugInformation& file_;
    std::multimap<Dwarf_Addr, Declared> statics_;  ///< By address; the bounds count from there.
    /// By their symbols. Their members may have no location.
    std::unordered_set<std::string_view> common_blocks_;
    std::unordered_set<const Unit*> indexed_;
};

/// The type of a variable, member or array, without typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(const DebugInformation& file, Dwarf_Die die);
/// 0 if it is not a constant.
std::int64_t bytes_of(const DebugInformation& file, Dwarf_Die type);

}  // namespace mpitrace::trace
