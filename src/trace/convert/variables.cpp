#include "trace/convert/variables.hpp"

#include <dwarf.h>

#include <span>

#include "trace/convert/statements.hpp"
#include "trace/stack/walk.hpp"

namespace mpitrace::trace {
namespace {

bool is_fortran(const DebugInformation& file, const DebugInformation::Unit& unit) {
    constexpr std::array<Dwarf_Word, 5> languages = {DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95,
                                                     DW_LANG_Fortran03, DW_LANG_Fortran08};
    return std::ranges::count(languages, file.number(unit.entries, DW_AT_language).value_or(0)) > 0;
}

std::optional<Declared> declared(const DebugInformation& file, Dwarf_Die die, std::int64_t begin,
                                 bool fortran) {
    const char* name = file.text(die, DW_AT_name);
    const auto type = type_of(file, die);
    const auto size = type ? bytes_of(file, *type) : 0;
    if (size == 0) return std::nullopt;
    return Declared{name != nullptr ? name : "", begin, begin + size, *type, fortran};
}

/// The variables of the function that is making a call.
class Locals {
public:
    Locals(DebugInformation& file, DebugInformation::Unit& unit, const Placement& placement)
        : file_(file),
          unit_(unit),
          placement_(placement),
          fortran_(is_fortran(file, unit)),
          scopes_(file.scopes_at(unit, placement.frame.offset)) {
        if (scopes_.empty()) return;
        frame_base_ = location(scopes_.front(), DW_AT_frame_base);
        collect(scopes_.front(), true, 0);
    }

    [[nodiscard]] std::optional<Storage> storage() const {
        const auto found = std::ranges::find_if(
            all_, [](const Local& local) { return local.declared.begin <= 0 && local.declared.end > 0; });
        if (found == all_.end() || !found->in_scope) return std::nullopt;
        const auto& variable = found->declared;
        const auto sharers = std::ranges::count_if(all_, [&](const Local& other) {
            return other.declared.begin < variable.end && other.declared.end > variable.begin;
        });
        if (sharers > 1 || (may_lend_slots() && !is_named(*found))) return std::nullopt;
        return Storage{variable, {variable}};
    }

private:
    struct Local {
        Declared declared;
        bool in_scope;
        std::size_t inlined;  ///< How many calls deep.
    };

    [[nodiscard]] std::optional<std::int64_t> register_at(unsigned number) const {
        const auto distance = number == stack_register   ? placement_.from_stack_pointer
                              : number == frame_register ? placement_.from_frame_pointer
                                                         : Placement::unknown;
        return distance != Placement::unknown ? std::optional(-distance) : std::nullopt;
    }

    /// Only for what lies whole at a fixed place in the frame.
    [[nodiscard]] std::optional<std::int64_t> location(Dwarf_Die die, unsigned name) const {
        Dwarf_Attribute attribute{};
        Dwarf_Op* operation = nullptr;
        std::size_t length = 0;
        if (file_.dw.dwarf_getlocation_addr(file_.dw.dwarf_attr(&die, name, &attribute),
                                            placement_.frame.offset - file_.bias(), &operation, &length,
                                            1) != 1 ||
            length != 1)
            return std::nullopt;
        const unsigned atom = operation->atom;
        if (atom == DW_OP_call_frame_cfa) return -placement_.from_frame_end;
        if (name == DW_AT_frame_base && atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
            return register_at(atom - DW_OP_reg0);
        const auto base = atom == DW_OP_fbreg ? frame_base_ : register_at(atom - DW_OP_breg0);
        return base ? std::optional(*base + static_cast<std::int32_t>(operation->number)) : std::nullopt;
    }

    void collect(Dwarf_Die scope, bool in_scope, std::size_t inlined) {
        file_.for_children(scope, [&](Dwarf_Die child) {
            const int tag = file_.tag(child);
            if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
                collect(child, std::ranges::count(scopes_, child.addr, &Dwarf_Die::addr) > 0,
                        inlined + (tag == DW_TAG_inlined_subroutine ? 1 : 0));
            } else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
                const auto begin = location(child, DW_AT_location);
                if (const auto variable = begin ? declared(file_, child, *begin, fortran_) : std::nullopt)
                    all_.push_back({*variable, in_scope, inlined});
            }
        });
    }

    /// GCC records its options, and Clang describes calls only when it optimises. With a stack protector GCC
    /// shares slots in any case, but C has next to no temporaries.
    [[nodiscard]] bool may_lend_slots() const {
        const char* text = file_.text(unit_.entries, DW_AT_producer);
        const std::string_view producer = text != nullptr ? text : "";
        const auto has = [&](std::string_view part) { return producer.find(part) != producer.npos; };
        if (producer.starts_with("GNU") && has(" -g")) {
            const bool guarded = has(" -fstack-protector") || has(" -fsanitize");
            return (has(" -O") && producer.substr(producer.rfind(" -O"), 4) != " -O0") ||
                   (guarded && (fortran_ || has("GNU C++")));
        }
        return !has("clang") || file_.has(scopes_.front(), DW_AT_call_all_calls) ||
               file_.has(scopes_.front(), DW_AT_GNU_all_call_sites);
    }

    /// A compiler can lend a variable's slot to temporaries, which have no debug information. It cannot do so
    /// in a statement that names the variable.
    [[nodiscard]] bool is_named(const Local& local) const {
        const auto places = file_.places_at(unit_, placement_.frame.offset);
        return local.inlined < places.size() &&
               statement_names(places[places.size() - 1 - local.inlined], local.declared.name, fortran_);
    }

    DebugInformation& file_;
    DebugInformation::Unit& unit_;
    const Placement& placement_;
    bool fortran_;
    std::vector<Dwarf_Die> scopes_;
    std::optional<std::int64_t> frame_base_;
    std::vector<Local> all_;
};

std::optional<Dwarf_Addr> static_address(const DebugInformation& file, Dwarf_Die variable) {
    Dwarf_Attribute attribute{};
    Dwarf_Op* first = nullptr;
    std::size_t length = 0;
    if (file.dw.dwarf_getlocation(file.dw.dwarf_attr(&variable, DW_AT_location, &attribute), &first,
                                  &length) != 0 ||
        length == 0 || length > 2 || (length == 2 && first[1].atom != DW_OP_plus_uconst))
        return std::nullopt;
    Dwarf_Addr address = first->number;
    if (first->atom == DW_OP_addrx || first->atom == DW_OP_GNU_addr_index) {
        Dwarf_Attribute entry{};
        if (file.dw.dwarf_getlocation_attr(&attribute, first, &entry) != 0 ||
            file.dw.dwarf_formaddr(&entry, &address) != 0)
            return std::nullopt;
    } else if (first->atom != DW_OP_addr) {
        return std::nullopt;
    }
    return address + (length == 2 ? first[1].number : 0) + file.bias();
}

}  // namespace

std::optional<Dwarf_Die> type_of(const DebugInformation& file, Dwarf_Die die) {
    Dwarf_Attribute attribute{};
    Dwarf_Die type{};
    if (file.dw.dwarf_formref_die(file.dw.dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) ==
            nullptr ||
        file.dw.dwarf_peel_type(&type, &type) != 0)
        return std::nullopt;
    return type;
}

std::int64_t bytes_of(const DebugInformation& file, Dwarf_Die type) {
    Dwarf_Word size = 0;
    // Such an array lies elsewhere, and the variable is its descriptor.
    if (file.has(type, DW_AT_data_location) || file.dw.dwarf_aggregate_size(&type, &size) != 0) return 0;
    return size < Dwarf_Word{1} << 48U ? static_cast<std::int64_t>(size) : 0;
}

std::optional<Storage> Variables::at(const Placement& placement, const std::vector<Dwarf_Addr>& callers) {
    if (!placement.is_local()) return static_at(placement.frame.offset, callers);
    auto* unit = file_.unit_at(placement.frame.offset);
    return unit != nullptr ? Locals(file_, *unit, placement).storage() : std::nullopt;
}

// The symbol gives the bound: units can disagree about the length of a COMMON block, and the longest counts.
std::optional<Storage> Variables::static_at(Dwarf_Addr address, const std::vector<Dwarf_Addr>& callers) {
    const auto* symbol = file_.symbols() != nullptr ? file_.symbols()->longest_at(address) : nullptr;
    if (symbol == nullptr) return std::nullopt;
    const auto is_known = [&] {
        return common_blocks_.contains(symbol->name) ||
               statics_.lower_bound(symbol->start) != statics_.lower_bound(symbol->end);
    };
    for (const auto caller : callers) {
        if (auto* unit = file_.unit_at(caller)) index_statics(*unit);
    }
    for (auto unit = file_.units().begin(); unit != file_.units().end() && !is_known(); ++unit)
        index_statics(*unit);
    if (!is_known()) return std::nullopt;

    const auto offset = [&](Dwarf_Addr other) { return static_cast<std::int64_t>(other - address); };
    Storage storage{{symbol->name, offset(symbol->start), offset(symbol->end)}, {}};
    for (auto next = statics_.lower_bound(symbol->start); next != statics_.lower_bound(symbol->end); ++next) {
        auto& variable = storage.variables.emplace_back(next->second);
        variable.begin += offset(next->first);
        variable.end += offset(next->first);
        if (variable.begin == storage.whole.begin && variable.end >= storage.whole.end)
            storage.whole = variable;
    }
    return storage;
}

void Variables::index_statics(Unit& unit) {
    if (indexed_.insert(&unit).second) index_statics(unit.entries, is_fortran(file_, unit));
}

void Variables::index_statics(Dwarf_Die scope, bool fortran) {
    constexpr std::array holders = {DW_TAG_namespace, DW_TAG_module, DW_TAG_subprogram, DW_TAG_lexical_block,
                                    DW_TAG_common_block};
    file_.for_children(scope, [&](Dwarf_Die child) {
        const int tag = file_.tag(child);
        const char* symbol = tag == DW_TAG_common_block ? file_.text(child, DW_AT_linkage_name) : nullptr;
        if (symbol != nullptr) common_blocks_.insert(symbol);
        if (std::ranges::count(holders, tag) > 0) return index_statics(child, fortran);
        const auto address = tag == DW_TAG_variable ? static_address(file_, child) : std::nullopt;
        if (const auto variable = address ? declared(file_, child, 0, fortran) : std::nullopt)
            statics_.emplace(*address, *variable);
    });
}

}  // namespace mpitrace::trace
