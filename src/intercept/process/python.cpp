#include "intercept/process/python.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "mpitrace/vocabulary.hpp"
#include "trace/checksums.hpp"
#include "trace/hash.hpp"
#include "trace/journal/defined_arguments.hpp"
#include "trace/relaxed.hpp"

namespace mpitrace::intercept::python {
namespace {

/// One of CPython's structs.
using Object = const char*;

constexpr int none = -1;

/// The offsets of fields in one version of CPython, on a 64-bit machine. To add a version, take them from its
/// headers with `offsetof`, and run test_python.py with `--python`.
struct Layout {
    int minor_version;
    struct {
        int c_frame;  ///< Leads to the struct that has `frame`, if that is not the thread state.
        int frame;
    } thread;
    struct {
        int previous, code, instruction, owner;
    } frame;
    struct {
        int file, name, first_line, line_table, version, bytecode;
    } code;
    struct {
        int ascii, other;
    } text;  ///< Where the characters start.
};

constexpr std::array<Layout, 6> layouts = {{
    {9, {none, 24}, {24, 32, 104, none}, {104, 112, 40, 120, none, none}, {48, 72}},
    {10, {none, 24}, {24, 32, 96, none}, {104, 112, 40, 120, none, none}, {48, 72}},
    {11, {56, 8}, {48, 32, 56, 69}, {112, 120, 72, 136, none, 184}, {48, 72}},
    {12, {56, 0}, {8, 0, 56, 70}, {112, 120, 68, 136, 92, 192}, {40, 56}},
    {13, {none, 72}, {8, 0, 56, 70}, {112, 120, 68, 136, 92, 200}, {40, 56}},
    {14, {none, 72}, {8, 0, 56, 74}, {112, 120, 68, 136, 92, 208}, {40, 56}},
}};

// The same in all of those versions.
constexpr int object_type = 8;
constexpr int object_length = 16;
constexpr int type_destructor = 48;
constexpr int bytes_content = 32;
constexpr int text_state = 32;
constexpr char first_internal_owner = 3;  ///< Such a frame only marks an entry from C.

struct Interpreter {
    Layout layout;
    std::uintptr_t module;
    void* code_type;
    int (*is_initialized)();
    Object (*thread_state)();
    int (*line_at)(Object code, int offset);
};

std::atomic<const Interpreter*> the_interpreter = nullptr;

template <class Field>
Field read(Object object, int offset) {
    Field field;
    std::memcpy(static_cast<void*>(&field), object + offset, sizeof field);
    return field;
}

template <class Pointer = const void*>
Pointer symbol(const char* name) {
    void* found = dlsym(RTLD_DEFAULT, name);
    if (found == nullptr) trace::forget_loader_error();
    return reinterpret_cast<Pointer>(found);
}

const Layout* layout_of(const char* version) {
    if (sizeof(void*) != 8 || std::strncmp(version, "3.", 2) != 0) return nullptr;
    char* rest = nullptr;
    const auto minor_version = std::strtol(version + 2, &rest, 10);
    // Layouts are settled only from the first release candidate on.
    rest += std::strspn(rest, ".0123456789");
    if (*rest == 'a' || *rest == 'b') return nullptr;
    for (const auto& layout : layouts) {
        if (layout.minor_version == minor_version) return &layout;
    }
    return nullptr;
}

// Before 3.12 code has no version. Its address will do for as long as none is destroyed, so that is counted.
using Destructor = void (*)(Object);
std::atomic<Destructor> destroy_code = nullptr;
std::atomic<std::uint64_t> destroyed_codes = 0;

void count_destructions(void* code_type) {
    auto& slot = *reinterpret_cast<Destructor*>(static_cast<char*>(code_type) + type_destructor);
    Destructor unknown = nullptr;
    if (!destroy_code.compare_exchange_strong(unknown, trace::peek(slot))) return;
    trace::publish(slot, [](Object code) {
        ++destroyed_codes;
        destroy_code.load()(code);
    });
}

const Interpreter* find_interpreter() {
    const auto module = trace::module_at(symbol("_PyEval_EvalFrameDefault"));
    // A free-threaded build has larger objects. Until 3.13, so has one that traces references.
    if (!module || symbol("_Py_DecRefShared") != nullptr) return nullptr;
    const auto version = symbol<const char* (*)()>("Py_GetVersion");
    const auto* layout = version != nullptr ? layout_of(version()) : nullptr;
    if (layout == nullptr || (layout->minor_version < 13 && symbol("_Py_ForgetReference") != nullptr))
        return nullptr;
    const Interpreter found{*layout,
                            module->begin,
                            symbol<void*>("PyCode_Type"),
                            symbol<int (*)()>("Py_IsInitialized"),
                            symbol<Object (*)()>("PyGILState_GetThisThreadState"),
                            symbol<int (*)(Object, int)>("PyCode_Addr2Line")};
    const bool whole =
        found.is_initialized != nullptr && found.thread_state != nullptr && found.line_at != nullptr;
    if (!whole || found.code_type == nullptr) return nullptr;
    if (layout->code.version == none) count_destructions(found.code_type);
    return new Interpreter(found);
}

Object innermost_frame(const Interpreter& python) {
    // An interpreter that shuts down frees the frames of threads that are still running.
    Object holder = python.is_initialized() != 0 ? python.thread_state() : nullptr;
    const auto& offsets = python.layout.thread;
    if (holder != nullptr && offsets.c_frame != none) holder = read<Object>(holder, offsets.c_frame);
    return holder != nullptr ? read<Object>(holder, offsets.frame) : nullptr;
}

/// In bytes from the start of the bytecode.
int position_in(const Layout& layout, Object frame, Object code) {
    if (layout.code.bytecode == none)
        return read<int>(frame, layout.frame.instruction) * (layout.minor_version == 9 ? 1 : 2);
    return static_cast<int>(read<Object>(frame, layout.frame.instruction) - (code + layout.code.bytecode));
}

template <class Visit>
void for_each_frame(const Interpreter& python, Visit visit) {
    const auto& offsets = python.layout.frame;
    std::size_t depth = 0;
    for (Object frame = innermost_frame(python); frame != nullptr && depth < limit::stack_depth;
         frame = read<Object>(frame, offsets.previous)) {
        if (offsets.owner != none && read<char>(frame, offsets.owner) >= first_internal_owner) continue;
        // From 3.14 on, the lowest bit is a tag.
        const auto* code = reinterpret_cast<Object>(read<std::uintptr_t>(frame, offsets.code) / 2 * 2);
        if (code == nullptr || read<const void*>(code, object_type) != python.code_type) continue;
        visit(code, position_in(python.layout, frame, code));
        ++depth;
    }
}

/// A `str`, whose characters are all 1, 2 or 4 bytes wide.
struct Text {
    std::string_view bytes;
    std::size_t width;

    Text(const Layout& layout, Object text) {
        const auto state = read<std::uint32_t>(text, text_state);
        const bool compact = (state & 0x20U) != 0;
        const bool ascii = (state & 0x40U) != 0;
        width = state >> 2U & 7U;
        bytes = {compact ? text + (ascii ? layout.text.ascii : layout.text.other)
                         : read<Object>(text, layout.text.other),
                 read<std::size_t>(text, object_length) * width};
    }

    [[nodiscard]] std::string utf8() const {
        std::string result;
        for (std::size_t at = 0; at < bytes.size() && result.size() < limit::string_length; at += width) {
            std::uint32_t point = 0;
            std::memcpy(&point, &bytes[at], width);
            // Python keeps each byte of a path that is not UTF-8 as a lone surrogate.
            if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
                result += static_cast<char>(point);
                continue;
            }
            unsigned more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
            result += static_cast<char>(0xff80U >> more | point >> (6 * more));
            while (more-- > 0) result += static_cast<char>(0x80U | (point >> (6 * more) & 0x3fU));
        }
        return result;
    }
};

/// An address is no identity: the next code that is compiled often gets that of the last, and of its names.
std::uint64_t identity_of(const Layout& layout, Object code) {
    const auto& offsets = layout.code;
    const auto version = offsets.version != none ? read<std::uint32_t>(code, offsets.version) : 0;
    if (version != 0) return trace::mix(reinterpret_cast<std::uintptr_t>(code), version);
    const auto* table = read<Object>(code, offsets.line_table);
    return trace::mix(trace::hash_bytes({table + bytes_content, read<std::size_t>(table, object_length)}),
                      trace::hash_bytes(Text(layout, read<Object>(code, offsets.file)).bytes),
                      trace::hash_bytes(Text(layout, read<Object>(code, offsets.name)).bytes),
                      read<int>(code, offsets.first_line));
}

std::string absolute(const std::string& file) {
    if (file.empty() || file.starts_with('<') || file.starts_with('/')) return file;
    std::error_code error;
    return std::filesystem::current_path(error) / file;
}

}  // namespace

bool is_running_in(const trace::LoadedModule& module) {
    // The interpreter is the program, or else a library that can be loaded at any time.
    static std::atomic<bool> searched = false;
    if (the_interpreter == nullptr && (!searched || module.file_name().starts_with("libpython"))) {
        if (const auto* found = find_interpreter()) the_interpreter = found;
        searched = true;
    }
    const auto* python = the_interpreter.load();
    return python != nullptr && python->module == module.begin && innermost_frame(*python) != nullptr;
}

[[gnu::flatten]] std::uint64_t fingerprint() {
    const auto& python = *the_interpreter;
    std::uint64_t hash = 0;
    for_each_frame(python, [&](Object code, int position) {
        hash = trace::mix(hash, identity_of(python.layout, code) + static_cast<std::uint64_t>(position));
    });
    return hash;
}

[[gnu::flatten]] std::uint64_t fleeting_fingerprint() {
    const auto& python = *the_interpreter;
    if (python.layout.code.version != none) return fingerprint();
    // Before 3.12 every frame has code, and nothing here looks into it.
    const auto [previous, code, instruction, owner] = python.layout.frame;
    const auto position_bits = python.layout.code.bytecode != none ? UINT64_MAX : UINT32_MAX;
    trace::ArgumentsKey key;
    Object frame = innermost_frame(python);
    for (auto left = limit::stack_depth; frame != nullptr && left > 0;
         --left, frame = read<Object>(frame, previous))
        key.add_item(read<std::uint64_t>(frame, code),
                     read<std::uint64_t>(frame, instruction) & position_bits);
    key.add_item(destroyed_codes.load());
    return key.hash();
}

std::vector<SourceLine> stack() {
    const auto& python = *the_interpreter;
    const auto& layout = python.layout;
    std::vector<SourceLine> lines;
    for_each_frame(python, [&](Object code, int position) {
        // The interpreter has code of its own, without lines.
        const int line = python.line_at(code, position);
        if (line <= 0) return;
        lines.push_back({absolute(Text(layout, read<Object>(code, layout.code.file)).utf8()),
                         Text(layout, read<Object>(code, layout.code.name)).utf8(),
                         static_cast<std::uint32_t>(line)});
    });
    return lines;
}

}  // namespace mpitrace::intercept::python
