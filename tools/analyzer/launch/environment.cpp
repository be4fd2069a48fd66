#include "launch/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "launch/preload.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

std::string inherited(const char* name, const char* otherwise = "") {
    const char* value = std::getenv(name);
    return value != nullptr ? value : otherwise;
}

std::string joined(const std::string& first, const std::string& separator, const std::string& second) {
    return first.empty() || second.empty() ? first + second : first + separator + second;
}

/// The loader splits LD_PRELOAD at these, and knows no escape.
bool is_loadable(const fs::path& path) { return path.string().find_first_of(" :") == std::string::npos; }

/// LD_PRELOAD without our own library, since two copies would both try to record.
std::string other_preloads(const fs::path& library) {
    auto list = inherited("LD_PRELOAD");
    std::replace(list.begin(), list.end(), ':', ' ');
    std::istringstream entries(list);
    std::string others;
    for (std::string entry; entries >> entry;) {
        std::error_code ignored;
        if (!fs::equivalent(entry, library, ignored) && !fs::equivalent(entry, own_library(), ignored))
            others = joined(others, ":", entry);
    }
    return others;
}

}  // namespace

TracingEnvironment::TracingEnvironment(const fs::path& library, const fs::path& traces,
                                       const std::string& label) {
    for (char** item = environ; *item != nullptr; ++item) {
        const std::string text = *item;
        const auto equals = text.find('=');
        if (text.starts_with("MPITRACE_")) variables_[text.substr(0, equals)] = text.substr(equals + 1);
    }
    // Ours comes last: a sanitizer's runtime has to be first, and another MPI tool stays in charge.
    variables_["LD_PRELOAD"] = joined(other_preloads(library), ":", loadable_path(library, traces));
    variables_["MPITRACE_DIR"] = fs::absolute(traces);
    // Set even if empty, so that it can be forwarded for a test that gives itself one.
    variables_["MPITRACE_LABEL"] = label.empty() ? inherited("MPITRACE_LABEL") : label;
    // A program that links AddressSanitizer's runtime refuses to start behind any preloaded library.
    variables_["ASAN_OPTIONS"] = joined("verify_asan_link_order=0", ":", inherited("ASAN_OPTIONS"));
}

fs::path TracingEnvironment::loadable_path(const fs::path& library, const fs::path& traces) {
    if (is_loadable(library)) return library;
    auto link = fs::absolute(traces) / ".libmpitrace.so";
    if (!is_loadable(link)) link = scratch_.emplace().path() / library.filename();
    if (!is_loadable(link))
        throw trace::Error(library,
                           "LD_PRELOAD cannot hold a space or a colon; set TMPDIR to a path without");
    fs::create_symlink(library, link);
    return link;
}

std::string TracingEnvironment::forwarding_list(const std::string& separator) const {
    std::string list;
    for (const auto& [name, value] : variables_) {
        // A bare name gets the value that mpirun sees, but Open MPI 4 misreads one with an equals sign.
        if (value.find('=') == std::string::npos) {
            list = joined(list, separator, name);
        } else if (value.find(separator) == std::string::npos && name != "ASAN_OPTIONS") {
            list = joined(list, separator, name + "=" + value);
        }
    }
    return list;
}

void TracingEnvironment::forward(Words& command) {
    constexpr const char* public_list = "OMPI_MCA_mca_base_env_list";
    constexpr const char* internal_list = "OMPI_MCA_mca_base_env_list_internal";
    constexpr const char* harvested = "PMIX_MCA_pmdl_ompi_include_envars";
    const auto find = [&](const char* word) { return std::find(command.begin(), command.end(), word); };
    const auto separator = inherited("OMPI_MCA_mca_base_env_list_delimiter", ";");

    // Open MPI 4 refuses its public list beside -x. It takes the list that tuning files fill beside -x, but
    // not beside the public one.
    if (const auto option = find("mca_base_env_list"); command.end() - option > 1) {
        option[1] = joined(option[1], separator, forwarding_list(separator));
    } else if (std::getenv(public_list) != nullptr) {
        variables_[public_list] = joined(inherited(public_list), separator, forwarding_list(separator));
    } else if (find("--tune") == command.end() && find("-tune") == command.end() &&
               std::getenv("OMPI_MCA_mca_base_envar_file_prefix") == nullptr) {
        variables_[internal_list] = joined(inherited(internal_list), ";", forwarding_list(";"));
    }
    // Open MPI 5.
    variables_[harvested] = inherited(harvested, "OMPI_*,OPAL_*") + ",LD_PRELOAD,MPITRACE_*";
}

}  // namespace mpitrace::analyzer
