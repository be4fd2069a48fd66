#include "trace/convert/symbol_table.hpp"

#include <dlfcn.h>

#include <memory>
#include <random>
#include <string>

#include "catch.hpp"
#include "trace/convert/debug_file.hpp"

TEST_CASE("An address gets the symbol that libdw's own search gives it") {
    using namespace mpitrace::trace;
    const auto& dw = *Libdw::load();
    const auto reference = reinterpret_cast<decltype(&dwfl_module_addrname)>(
        dlsym(dlopen("libdw.so.1", RTLD_LAZY | RTLD_NOLOAD), "dwfl_module_addrname"));
    // The C library is rich in aliases, and this program in weak and local symbols and in labels.
    Dl_info c_library{};
    REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &c_library) != 0);
    for (const char* path : {c_library.dli_fname, "/proc/self/exe"}) {
        const Dwfl_Callbacks callbacks{nullptr, find_debug_file, nullptr, nullptr};
        const std::unique_ptr<Dwfl, decltype(Libdw::dwfl_end)> session(dw.dwfl_begin(&callbacks),
                                                                       dw.dwfl_end);
        auto* module = dw.dwfl_report_elf(session.get(), path, path, -1, 0, true);
        dw.dwfl_report_end(session.get(), nullptr, nullptr);
        const SymbolTable table(dw, module);

        const auto text = [](const char* name) { return std::string(name != nullptr ? name : ""); };
        std::mt19937 random(1);
        const int count = dw.dwfl_module_getsymtab(module);
        int compared = 0;
        for (int index = 1; index < count; ++index) {
            GElf_Sym symbol{};
            GElf_Addr start = 0;
            dw.dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
            if (symbol.st_size > 0 && random() % static_cast<unsigned>(count) >= 200) continue;
            for (const auto address :
                 {start + 1, start + symbol.st_size / 2 + 1, start + symbol.st_size + 1}) {
                CAPTURE(path, address);
                CHECK(text(table.name_at(address)) == text(reference(module, address)));
                ++compared;
            }
        }
        CHECK(compared > 100);
    }
}
