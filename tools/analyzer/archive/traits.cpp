#include "archive/traits.hpp"

#include <algorithm>
#include <cctype>

namespace mpitrace::analyzer {

Traits traits_of(std::string function) {
    // Other tools also record Fortran's names, such as mpi_wait_.
    auto& name = function;
    for (auto& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    name.erase(0, name.find('_') + 1);
    name.erase(name.find_last_not_of('_') + 1);
    if (name.ends_with("_c")) name.resize(name.size() - 2);

    Traits traits = 0;
    const auto give = [&](Traits more, std::initializer_list<std::string_view> names) {
        if (std::find(names.begin(), names.end(), name) != names.end()) traits |= more;
    };
    give(trait::starts_mpi, {"init", "init_thread", "session_init"});
    if (traits == 0 && name.ends_with("_init")) traits = trait::persistent;
    give(trait::ends_mpi, {"finalize"});
    give(trait::ends_session, {"session_finalize"});
    give(trait::waits, {"wait", "waitall", "waitany", "waitsome"});
    give(trait::probes, {"probe", "mprobe"});
    give(trait::receives, {"recv", "sendrecv", "sendrecv_replace"});
    give(trait::matched, {"mrecv", "imrecv"});
    give(trait::polls, {"test", "testall", "testany", "testsome", "iprobe", "improbe", "win_test"});
    give(trait::cancels, {"cancel"});
    give(trait::frees_request, {"request_free"});
    give(trait::partitioned, {"psend_init", "precv_init"});
    give(trait::buffered, {"bsend", "ibsend", "bsend_init"});
    give(trait::synchronous, {"ssend", "issend", "ssend_init"});
    give(trait::ready, {"rsend", "irsend", "rsend_init"});
    give(trait::chooses, {"waitany", "waitsome"});
    if (name.starts_with("request_get_status")) traits |= trait::peeks;
    if (name.starts_with("file_i")) traits |= trait::starts_file_access;
    give(trait::of_some_members, {"comm_create_group"});
    if (name.find("neighbor_") != std::string::npos) traits |= trait::neighbourhood;
    return traits;
}

}  // namespace mpitrace::analyzer
