#pragma once

#include <elfutils/libdwfl.h>

namespace mpitrace::trace {

// clang-format off
#define MPITRACE_LIBDW_FUNCTIONS(X) \
    X(dwarf_aggregate_size) X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_child) X(dwarf_filesrc) \
    X(dwarf_formaddr) X(dwarf_formref_die) X(dwarf_getlocation) X(dwarf_getlocation_addr) \
    X(dwarf_getlocation_attr) X(dwarf_peel_type) \
    X(dwarf_formstring) X(dwarf_formudata) X(dwarf_get_units) X(dwarf_getsrc_die) \
    X(dwarf_getsrcfiles) X(dwarf_lineno) X(dwarf_linesrc) \
    X(dwarf_ranges) X(dwarf_siblingof) X(dwarf_tag) X(dwfl_begin) \
    X(dwfl_end) X(dwfl_module_address_section) X(dwfl_module_build_id) X(dwfl_module_getdwarf) \
    X(dwfl_module_getsym_info) X(dwfl_module_getsymtab) \
    X(dwfl_report_elf) X(dwfl_report_end) X(dwfl_build_id_find_debuginfo)
// clang-format on

/// elfutils, loaded when first needed. Linking it would load it and the system's zlib into every traced
/// process, ahead of the versions that the program brings.
struct Libdw {
#define MPITRACE_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
    MPITRACE_LIBDW_FUNCTIONS(MPITRACE_MEMBER)
#undef MPITRACE_MEMBER
    /// Of the zlib that libdw links.
    unsigned long (*crc32)(unsigned long, const unsigned char*, unsigned);

    /// Null if it is not installed.
    static const Libdw* load();
};

}  // namespace mpitrace::trace
