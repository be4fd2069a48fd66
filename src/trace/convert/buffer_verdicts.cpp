#include "trace/convert/buffer_verdicts.hpp"

#include <dwarf.h>

namespace mpitrace::trace {
namespace {

enum class Nature { integer, real, complex };

/// The innermost part of a variable.
struct Scalar {
    std::string path;  ///< "cell.mass"
    std::string type;  ///< "of type double"
    Nature nature = Nature::integer;
    std::int64_t size = 0;
};

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

/// The member that holds the byte at `offset`, which then counts from there.
std::optional<Dwarf_Die> member_at(const DebugInformation& file, Dwarf_Die record, std::int64_t& offset) {
    std::optional<Dwarf_Die> found;
    std::int64_t found_at = 0;
    int holders = 0;
    file.for_children(record, [&](Dwarf_Die child) {
        const auto at = file.number(child, DW_AT_data_member_location);
        const auto type = at && !file.has(child, DW_AT_bit_size) ? type_of(file, child) : std::nullopt;
        const auto begin = static_cast<std::int64_t>(at.value_or(0));
        if (!type || offset < begin || offset - begin >= bytes_of(file, *type)) return;
        // An empty base class has a byte that is not its own.
        if (file.tag(child) == DW_TAG_inheritance && bytes_of(file, *type) == 1) return;
        found = child;
        found_at = begin;
        ++holders;
    });
    offset -= found_at;
    return holders == 1 ? found : std::nullopt;
}

/// Nothing for storage that may hold anything: bytes, a union, or a part of one of Fortran's work arrays.
std::optional<Scalar> scalar_at(const DebugInformation& file, const Declared& variable, std::int64_t offset) {
    constexpr int deepest = 64;
    std::string path(variable.name);
    std::optional<Dwarf_Die> type = variable.type;
    offset -= variable.begin;
    for (int depth = 0; type && depth < deepest; ++depth) {
        const int tag = file.tag(*type);
        if (tag == DW_TAG_array_type) {
            if (bytes_of(file, *type) == 0) break;
            type = type_of(file, *type);
            const auto size = type ? bytes_of(file, *type) : 0;
            if (size == 0 || (variable.fortran && offset >= size && file.tag(*type) == DW_TAG_base_type))
                break;
            offset %= size;
        } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
            const auto member = member_at(file, *type, offset);
            if (!member) break;
            // A name that starts so is the standard library's own.
            if (const char* name = file.text(*member, DW_AT_name); name != nullptr && *name != '_')
                path += (variable.fortran ? "%" : ".") + std::string(name);
            type = type_of(file, *member);
        } else if (tag == DW_TAG_pointer_type) {
            return Scalar{path, "a pointer", Nature::integer, sizeof(void*)};
        } else if ((tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) && bytes_of(file, *type) > 1) {
            const auto encoding = file.number(*type, DW_AT_encoding);
            const char* name = file.text(*type, DW_AT_name);
            return Scalar{path, name != nullptr ? "of type " + std::string(name) : "an enum",
                          encoding == DW_ATE_float           ? Nature::real
                          : encoding == DW_ATE_complex_float ? Nature::complex
                                                             : Nature::integer,
                          bytes_of(file, *type)};
        } else {
            break;
        }
    }
    return std::nullopt;
}

bool fits(const Scalar& scalar, std::string_view basic_type, std::int64_t size, std::int64_t length) {
    if (has_any(basic_type, {",", "BYTE", "PACKED"})) return true;
    // Whole elements that are sent as characters are meant as bytes.
    if (size == 1) return length % scalar.size == 0;
    const auto nature = has_any(basic_type, {"COMPLEX"})                   ? Nature::complex
                        : has_any(basic_type, {"FLOAT", "DOUBLE", "REAL"}) ? Nature::real
                                                                           : Nature::integer;
    const auto part = [](Nature whole, std::int64_t bytes) {
        return whole == Nature::complex ? std::pair(Nature::real, bytes / 2) : std::pair(whole, bytes);
    };
    return part(nature, size) == part(scalar.nature, scalar.size);
}

std::optional<BufferVerdict> judge_type(const DebugInformation& file, const Storage& storage,
                                        const Placement& placement, const Element& element,
                                        std::string_view basic_type) {
    std::optional<Scalar> misfit;
    for (const auto& variable : storage.variables) {
        if (element.offset < variable.begin || element.offset >= variable.end) continue;
        const auto scalar = scalar_at(file, variable, element.offset);
        // Storage that is declared in two ways is meant to hold either.
        if (!scalar || (misfit && misfit->type != scalar->type) ||
            fits(*scalar, basic_type, element.size, placement.high - placement.low))
            return std::nullopt;
        misfit = scalar;
    }
    if (!misfit) return std::nullopt;
    return BufferVerdict{
        Misuse::buffer_type,
        "the call takes '" + misfit->path + "' for " + std::string(basic_type) + ", but it is " +
            misfit->type +
            (misfit->type == "a pointer"
                 ? "\ngive the pointer itself, and not its address"
                 : "\ngive the datatype that matches the variable's type, or change that type")};
}

std::optional<BufferVerdict> judge_length(const Declared& whole, const Placement& placement) {
    const auto variable = "'" + std::string(whole.name) + "'";
    if (placement.low < whole.begin) {
        return BufferVerdict{Misuse::invalid_argument,
                             "a negative displacement or stride leads " +
                                 std::to_string(whole.begin - placement.low) + " bytes before the start of " +
                                 variable +
                                 "\nkeep the displacements within the buffer; if one is an int that has "
                                 "overflowed, use the function's _c form"};
    }
    if (placement.high <= whole.end) return std::nullopt;
    struct Words {
        std::string_view what, fix;
    };
    constexpr std::array<Words, 5> by_content = {{
        {"the buffer", "make the variable longer, or the count or datatype smaller"},
        {"the window", "give the size of the variable in bytes"},
        {"the array of requests", "declare as many requests as the count says"},
        {"the place for statuses",
         "declare a status for each request; in Fortran one is an array of MPI_STATUS_SIZE integers"},
        {"an array of counts", "declare a count for each rank of the communicator"},
    }};
    const auto& [what, fix] = by_content.at(index_of(placement.content));
    return BufferVerdict{Misuse::buffer_too_small,
                         std::string(what) + " needs " + std::to_string(placement.high - placement.low) +
                             " bytes, but " + variable + " has " + std::to_string(whole.end - placement.low) +
                             (placement.low > whole.begin ? " from there on\n" : "\n") + std::string(fix)};
}

/// In Fortran, MPI_STATUSES_IGNORE is a variable of MPI's.
bool is_constant_of_mpi(std::string_view name) {
    return has_any(name, {"mpi", "MPI"}) && has_any(name, {"ignore", "IGNORE", "priv", "PRIV"});
}

}  // namespace

bool BufferJudge::can_judge(const Placement& placement) {
    return placement.is_local() ? file_.unit_at(placement.frame.offset) != nullptr : !file_.units().empty();
}

const std::vector<BufferVerdict>& BufferJudge::judge(const Ledger& receipt, const PlacementCell& cell) {
    const auto& placement = cell.placement;
    const auto name_of = [&](StringId id) {
        return index_of(id) - 1 < receipt.strings.size() ? receipt.strings[index_of(id) - 1] : "";
    };
    std::string key(reinterpret_cast<const char*>(&placement), sizeof placement);
    for (const auto& element : placement.elements) key += name_of(element.type);
    const auto [entry, added] = known_.try_emplace(std::move(key));
    auto& verdicts = entry->second;
    if (!added) return verdicts;

    std::vector<Dwarf_Addr> callers;
    for (const auto& frame : receipt.sites[index_of(cell.site)].stack) {
        if (frame.module == placement.frame.module) callers.push_back(frame.offset);
    }
    const auto storage = variables_.at(placement, callers);
    if (!storage || is_constant_of_mpi(storage->whole.name)) return verdicts;
    if (auto verdict = judge_length(storage->whole, placement)) verdicts.push_back(*std::move(verdict));
    for (const auto& element : placement.elements) {
        const auto type = name_of(element.type);
        if (auto verdict =
                type.empty() ? std::nullopt : judge_type(file_, *storage, placement, element, type)) {
            verdicts.push_back(*std::move(verdict));
            break;
        }
    }
    return verdicts;
}

}  // namespace mpitrace::trace
