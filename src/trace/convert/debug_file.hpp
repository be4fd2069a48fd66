#pragma once

#include "trace/convert/libdw.hpp"

namespace mpitrace::trace {

/// libdw's `find_debuginfo` callback: finds a module's separate debug file on this machine, as GDB does.
/// libdw's standard one goes on to debuginfod, which asks servers, and which even with none to ask starts
/// OpenSSL: that crashes a process whose exit handlers have shut OpenSSL down.
int find_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base,
                    const char* path, const char* link, GElf_Word link_crc, char** found);

}  // namespace mpitrace::trace
