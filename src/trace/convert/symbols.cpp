#include "trace/convert/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <unordered_map>
#include <utility>

#include "trace/convert/debug_file.hpp"
#include "trace/convert/symbol_table.hpp"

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

}  // namespace

class Symbols::File {
public:
    File(const Libdw& dw, const std::string& path, std::string_view build_id)
        : dw_(dw),
          callbacks_{nullptr, find_debug_file, nullptr, nullptr},
          session_(dw.dwfl_begin(&callbacks_), dw.dwfl_end) {
        module_ = dw.dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
        dw.dwfl_report_end(session_.get(), nullptr, nullptr);
        if (module_ == nullptr || !has_build_id(build_id)) return;
        symbols_.emplace(dw, module_);
        index_units();
    }

    std::vector<SourceFrame> resolve(Dwarf_Addr address) {
        const char* symbol = symbols_ ? symbols_->name_at(address) : nullptr;
        address -= bias_;
        const auto* found = units_by_address_.find(address);
        if (found == nullptr) return {{readable(symbol), {}, 0}};
        auto& unit = units_[*found];

        SourceFrame frame;
        if (auto* line = dw_.dwarf_getsrc_die(&unit.lines, address)) {
            int number = 0;
            dw_.dwarf_lineno(line, &number);
            frame = place(unit, dw_.dwarf_linesrc(line, nullptr, nullptr), static_cast<Dwarf_Word>(number));
        }
        std::vector<SourceFrame> frames;
        auto scopes = functions_at(unit, address);
        for (; scopes.size() > 1; scopes.pop_back()) {
            frame.function = name_of(scopes.back(), nullptr);
            frames.push_back(std::exchange(frame, call_place(unit, scopes.back())));
        }
        frame.function = scopes.empty() ? readable(symbol) : name_of(scopes.back(), symbol);
        frames.push_back(frame);
        return frames;
    }

private:
    struct Unit {
        Dwarf_Die lines;
        Dwarf_Die entries;  ///< In another file, with split debug information.
        std::optional<RangeIndex<Dwarf_Die>> functions;
    };

    bool has_build_id(std::string_view expected) {
        const unsigned char* bits = nullptr;
        GElf_Addr where = 0;
        const int length = std::max(0, dw_.dwfl_module_build_id(module_, &bits, &where));
        return expected.empty() || expected == std::string_view(reinterpret_cast<const char*>(bits),
                                                                static_cast<std::size_t>(length));
    }

    void index_units() {
        Dwarf* dwarf = dw_.dwfl_module_getdwarf(module_, &bias_);
        Dwarf_CU* unit = nullptr;
        std::uint8_t type = 0;
        Dwarf_Die die{};
        Dwarf_Die split{};
        while (dwarf != nullptr &&
               dw_.dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &die, &split) == 0) {
            units_by_address_.add(dw_, die, units_.size());
            units_.push_back({die, type == DW_UT_skeleton && split.addr != nullptr ? split : die, {}});
        }
        units_by_address_.sort();
    }

    template <class Visit>
    void for_children(Dwarf_Die parent, Visit visit) {
        Dwarf_Die child{};
        for (int end = dw_.dwarf_child(&parent, &child); end == 0;
             end = dw_.dwarf_siblingof(&child, &child)) {
            visit(child);
        }
    }

    // Functions can lie at any depth: in namespaces, classes, Fortran modules and other functions.
    void index_functions(Dwarf_Die scope, RangeIndex<Dwarf_Die>& index) {
        for_children(scope, [&](Dwarf_Die child) {
            const int tag = dw_.dwarf_tag(&child);
            if (tag == DW_TAG_subprogram) index.add(dw_, child, child);
            if (tag != DW_TAG_inlined_subroutine) index_functions(child, index);
        });
    }

    /// The block or inlined call, directly in `scope`, that holds the address; null if there is none.
    Dwarf_Die* inner_scope(const Dwarf_Die& scope, Dwarf_Addr address) {
        const auto [entry, added] = inner_scopes_.try_emplace(scope.addr);
        auto& index = entry->second;
        if (added) {
            for_children(scope, [&](Dwarf_Die child) { index.add(dw_, child, child); });
            index.sort();
        }
        return index.find(address);
    }

    /// Outermost first.
    std::vector<Dwarf_Die> functions_at(Unit& unit, Dwarf_Addr address) {
        if (!unit.functions) {
            index_functions(unit.entries, unit.functions.emplace());
            unit.functions->sort();
        }
        std::vector<Dwarf_Die> found;
        for (auto* scope = unit.functions->find(address); scope != nullptr;
             scope = inner_scope(*scope, address)) {
            if (found.empty() || dw_.dwarf_tag(scope) == DW_TAG_inlined_subroutine) found.push_back(*scope);
        }
        return found;
    }

    const char* text(Dwarf_Die die, unsigned name) {
        Dwarf_Attribute attribute{};
        return dw_.dwarf_formstring(dw_.dwarf_attr_integrate(&die, name, &attribute));
    }

    Dwarf_Word number(Dwarf_Die die, unsigned name) {
        Dwarf_Attribute attribute{};
        Dwarf_Word value = 0;
        dw_.dwarf_formudata(dw_.dwarf_attr(&die, name, &attribute), &value);
        return value;
    }

    std::string name_of(Dwarf_Die function, const char* symbol) {
        for (const char* name :
             {text(function, DW_AT_linkage_name), text(function, DW_AT_MIPS_linkage_name), symbol}) {
            if (is_mangled(name)) return readable(name);
        }
        const char* name = text(function, DW_AT_name);
        return name != nullptr ? name : readable(symbol);
    }

    SourceFrame place(const Unit& unit, const char* file, Dwarf_Word line) {
        if (file == nullptr || line == 0) return {};
        const char* directory = text(unit.lines, DW_AT_comp_dir);
        std::filesystem::path path = file;
        // libdw has joined a relative directory to the name already.
        if (directory != nullptr && *directory == '/') path = directory / path;
        return {{}, path.lexically_normal().string(), static_cast<std::uint32_t>(line)};
    }

    SourceFrame call_place(Unit& unit, Dwarf_Die inlined) {
        Dwarf_Files* files = nullptr;
        if (dw_.dwarf_getsrcfiles(&unit.entries, &files, nullptr) != 0) return {};
        return place(unit, dw_.dwarf_filesrc(files, number(inlined, DW_AT_call_file), nullptr, nullptr),
                     number(inlined, DW_AT_call_line));
    }

    const Libdw& dw_;
    Dwfl_Callbacks callbacks_;
    std::unique_ptr<Dwfl, decltype(Libdw::dwfl_end)> session_;
    Dwfl_Module* module_ = nullptr;
    Dwarf_Addr bias_ = 0;
    std::optional<SymbolTable> symbols_;
    std::vector<Unit> units_;
    std::unordered_map<const void*, RangeIndex<Dwarf_Die>> inner_scopes_;
    RangeIndex<std::size_t> units_by_address_;
};

Symbols::Symbols(const std::string& path, std::string_view build_id) {
    std::error_code code;
    if (!std::filesystem::is_regular_file(path, code)) return;
    if (const auto* dw = Libdw::load()) file_ = std::make_unique<File>(*dw, path, build_id);
}

Symbols::~Symbols() = default;

std::vector<SourceFrame> Symbols::resolve(std::uint64_t address) {
    return file_ ? file_->resolve(address) : std::vector<SourceFrame>(1);
}

}  // namespace mpitrace::trace
