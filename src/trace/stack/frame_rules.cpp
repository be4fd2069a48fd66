// The formats are those of DWARF 5, sections 2.5 and 6.4, and of the Linux Standard Base, "Exception Frames".
#include "trace/stack/frame_rules.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

namespace mpitrace::trace {
namespace {

struct TableReader {
    const char* next;

    template <class Number = std::uint8_t>
    Number fixed() {
        Number number;
        std::memcpy(&number, next, sizeof number);
        next += sizeof number;
        return number;
    }
    template <class Number>
    std::uintptr_t word() {
        return static_cast<std::uintptr_t>(fixed<Number>());
    }
    std::uintptr_t leb128(bool is_signed = false) {
        std::uint64_t number = 0;
        for (unsigned shift = 0;;) {
            const auto byte = fixed();
            if (shift < 64) number |= std::uint64_t{byte & 0x7fU} << shift;
            shift += 7;
            if ((byte & 0x80U) != 0) continue;
            if (is_signed && (byte & 0x40U) != 0 && shift < 64) number |= UINT64_MAX << shift;
            return number;
        }
    }
    std::intptr_t offset(bool is_signed) { return static_cast<std::intptr_t>(leb128(is_signed)); }
    std::string_view block() {
        const auto size = leb128();
        next += size;
        return {next - size, size};
    }
    std::uintptr_t number(unsigned encoding) {
        switch (encoding & 0x0fU) {
            case DW_EH_PE_uleb128: return leb128();
            case DW_EH_PE_sleb128: return leb128(true);
            case DW_EH_PE_udata2: return word<std::uint16_t>();
            case DW_EH_PE_sdata2: return word<std::int16_t>();
            case DW_EH_PE_udata4: return word<std::uint32_t>();
            case DW_EH_PE_sdata4: return word<std::int32_t>();
            case DW_EH_PE_udata8:
            case DW_EH_PE_sdata8: return word<std::uint64_t>();
            default: return word<std::uintptr_t>();
        }
    }
    std::uintptr_t address(unsigned encoding) {
        const auto origin = (encoding & 0x70U) == DW_EH_PE_pcrel ? reinterpret_cast<std::uintptr_t>(next) : 0;
        return origin + number(encoding);
    }
    /// Of the entry that starts here.
    const char* end_of_entry() {
        const auto length = fixed<std::uint32_t>();
        return next + length;
    }
};

/// What many entries share.
struct CommonEntry {
    std::uintptr_t code_unit = 1;
    std::intptr_t data_unit = 1;
    std::size_t return_column = 0;
    unsigned address_encoding = DW_EH_PE_absptr;
    bool augmented = false;
    bool of_signal = false;
    std::string_view instructions;

    explicit CommonEntry(TableReader in) {
        const char* end = in.end_of_entry();
        in.fixed<std::uint32_t>();
        const auto version = in.fixed();
        const std::string_view augmentation = in.next;
        in.next += augmentation.size() + (version >= 4 ? 3 : 1);
        code_unit = in.leb128();
        data_unit = in.offset(true);
        return_column = version == 1 ? in.fixed() : in.leb128();
        augmented = augmentation.starts_with('z');
        TableReader data{augmented ? in.block().data() : nullptr};
        for (const char letter : augmented ? augmentation : "") {
            if (letter == 'R') address_encoding = data.fixed();
            if (letter == 'P') data.number(data.fixed());
            if (letter == 'L') data.fixed();
            if (letter == 'S') of_signal = true;
        }
        instructions = {in.next, end};
    }
};

/// Follows an entry's instructions from the start of its function up to one place in it.
class RuleProgram {
public:
    RuleProgram(const CommonEntry& common, std::uintptr_t start, std::uintptr_t wanted)
        : common_(common), location_(start), wanted_(wanted) {
        rules_.of_signal = common.of_signal;
        rules_.registers[return_register].kind = Rule::unknown;
    }

    std::optional<FrameRules> run(std::string_view instructions) {
        if (!follow(common_.instructions)) return std::nullopt;
        initial_ = rules_;
        return follow(instructions) ? std::optional(rules_) : std::nullopt;
    }

private:
    bool follow(std::string_view instructions) {
        for (in_.next = instructions.data();
             in_.next < instructions.data() + instructions.size() && location_ <= wanted_;) {
            const unsigned code = in_.fixed();
            const unsigned operand = code & 0x3fU;
            switch (code - operand) {
                case DW_CFA_advance_loc: location_ += operand * common_.code_unit; break;
                case DW_CFA_offset: set_offset(operand, Rule::saved_at_offset, false); break;
                case DW_CFA_restore: restore(operand); break;
                default:
                    if (!follow_flow(code) && !follow_base(code) && !follow_register(code)) return false;
            }
        }
        return true;
    }

    bool follow_flow(unsigned code) {
        switch (code) {
            case DW_CFA_nop:
            case DW_CFA_GNU_window_save: break;  // On aarch64 it says that the return address is signed.
            case DW_CFA_GNU_args_size: in_.leb128(); break;
            case DW_CFA_set_loc: location_ = in_.address(common_.address_encoding); break;
            case DW_CFA_advance_loc1: location_ += in_.fixed() * common_.code_unit; break;
            case DW_CFA_advance_loc2: location_ += in_.fixed<std::uint16_t>() * common_.code_unit; break;
            case DW_CFA_advance_loc4: location_ += in_.fixed<std::uint32_t>() * common_.code_unit; break;
            case DW_CFA_remember_state: remembered_.push_back(rules_); break;
            case DW_CFA_restore_state:
                if (remembered_.empty()) return false;
                rules_ = remembered_.back();
                remembered_.pop_back();
                break;
            default: return false;
        }
        return true;
    }

    bool follow_base(unsigned code) {
        auto& base = rules_.base;
        if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_register) {
            base.kind = Rule::register_plus_offset;
            base.source = in_.leb128();
        }
        switch (code) {
            case DW_CFA_def_cfa_register: break;
            case DW_CFA_def_cfa:
            case DW_CFA_def_cfa_offset: base.offset = in_.offset(false); break;
            case DW_CFA_def_cfa_sf:
            case DW_CFA_def_cfa_offset_sf: base.offset = in_.offset(true) * common_.data_unit; break;
            case DW_CFA_def_cfa_expression:
                base.kind = Rule::expression_itself;
                base.expression = in_.block();
                break;
            default: return false;
        }
        return true;
    }

    bool follow_register(unsigned code) {
        const auto column = in_.leb128();
        switch (code) {
            case DW_CFA_offset_extended: set_offset(column, Rule::saved_at_offset, false); break;
            case DW_CFA_offset_extended_sf: set_offset(column, Rule::saved_at_offset, true); break;
            case DW_CFA_val_offset: set_offset(column, Rule::base_plus_offset, false); break;
            case DW_CFA_val_offset_sf: set_offset(column, Rule::base_plus_offset, true); break;
            case DW_CFA_restore_extended: restore(column); break;
            case DW_CFA_undefined: rule(rules_, column) = {Rule::unknown}; break;
            case DW_CFA_same_value: rule(rules_, column) = {}; break;
            case DW_CFA_register: rule(rules_, column) = {Rule::register_plus_offset, in_.leb128()}; break;
            case DW_CFA_expression:
                rule(rules_, column) = {Rule::saved_at_expression, 0, 0, in_.block()};
                break;
            case DW_CFA_val_expression:
                rule(rules_, column) = {Rule::expression_itself, 0, 0, in_.block()};
                break;
            default: return false;
        }
        return true;
    }

    Rule& rule(FrameRules& rules, std::size_t column) {
        if (column == common_.return_column) return rules.registers[return_register];
        return column < return_register ? rules.registers[column] : ignored_;
    }
    void set_offset(std::size_t column, Rule::Kind kind, bool is_signed) {
        rule(rules_, column) = {kind, 0, in_.offset(is_signed) * common_.data_unit};
    }
    void restore(std::size_t column) { rule(rules_, column) = rule(initial_, column); }

    const CommonEntry& common_;
    std::uintptr_t location_;
    std::uintptr_t wanted_;
    TableReader in_{};
    FrameRules rules_;
    FrameRules initial_;
    std::vector<FrameRules> remembered_;
    Rule ignored_;
};

/// The value of an operation that takes nothing from the stack.
std::optional<std::uintptr_t> operand_of(unsigned code, TableReader& in, const Machine& machine) {
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return code - DW_OP_lit0;
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
        const auto value = machine.register_value(code - DW_OP_breg0);
        return value ? std::optional(*value + in.leb128(true)) : std::nullopt;
    }
    switch (code) {
        case DW_OP_const1u: return in.word<std::uint8_t>();
        case DW_OP_const1s: return in.word<std::int8_t>();
        case DW_OP_const2u: return in.word<std::uint16_t>();
        case DW_OP_const2s: return in.word<std::int16_t>();
        case DW_OP_const4u: return in.word<std::uint32_t>();
        case DW_OP_const4s: return in.word<std::int32_t>();
        case DW_OP_constu: return in.leb128();
        case DW_OP_consts: return in.leb128(true);
        default: return std::nullopt;
    }
}

}  // namespace

const char* find_frame_entry(const char* index, std::uintptr_t instruction) {
    if (index == nullptr) return nullptr;
    TableReader in{index};
    const auto [version, start_encoding, count_encoding, row_encoding] =
        in.fixed<std::array<std::uint8_t, 4>>();
    if (version != 1 || count_encoding == DW_EH_PE_omit ||
        row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return nullptr;
    in.number(start_encoding);
    struct Row {
        std::int32_t function, entry;
    };
    const auto count = in.number(count_encoding);
    const std::span rows(reinterpret_cast<const Row*>(in.next), count);
    const auto wanted = static_cast<std::intptr_t>(instruction - reinterpret_cast<std::uintptr_t>(index));
    const auto after =
        std::partition_point(rows.begin(), rows.end(), [&](Row row) { return row.function <= wanted; });
    return after != rows.begin() ? index + (after - 1)->entry : nullptr;
}

std::optional<FrameRules> frame_rules(const char* entry, std::uintptr_t instruction) {
    if (entry == nullptr) return std::nullopt;
    TableReader in{entry};
    const char* end = in.end_of_entry();
    const char* origin = in.next;
    const CommonEntry common({origin - in.fixed<std::int32_t>()});
    const auto start = in.address(common.address_encoding);
    if (instruction - start >= in.number(common.address_encoding)) return std::nullopt;
    if (common.augmented) in.block();
    return RuleProgram(common, start, instruction).run({in.next, end});
}

std::optional<std::uintptr_t> evaluate(std::string_view expression, std::uintptr_t base,
                                       const Machine& machine) {
    std::vector<std::uintptr_t> stack{base};
    for (TableReader in{expression.data()}; in.next < expression.data() + expression.size();) {
        const unsigned code = in.fixed();
        const auto top = stack.back();
        std::optional<std::uintptr_t> result;
        if (code == DW_OP_deref || code == DW_OP_plus_uconst) {
            result = code == DW_OP_deref ? machine.load(top) : top + in.leb128();
            stack.pop_back();
        } else if ((code == DW_OP_plus || code == DW_OP_minus || code == DW_OP_and) && stack.size() >= 2) {
            const auto under = stack[stack.size() - 2];
            result = code == DW_OP_plus ? under + top : code == DW_OP_minus ? under - top : under & top;
            stack.resize(stack.size() - 2);
        } else {
            result = operand_of(code, in, machine);
        }
        if (!result) return std::nullopt;
        stack.push_back(*result);
    }
    return stack.back();
}

}  // namespace mpitrace::trace
