#include "archive/source_root.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;
using Texts = std::initializer_list<std::string_view>;

constexpr std::string_view boost_mpi = "Boost.MPI";
constexpr std::string_view mpi4py = "mpi4py";
constexpr std::string_view cxx_bindings = "MPI's C++ bindings";

/// Each is followed by the name of a package.
constexpr std::array<std::string_view, 6> package_folders = {
    "/site-packages/", "/dist-packages/", "/_deps/", "/third_party/", "/third-party/", "/vcpkg_installed/"};

bool contains(std::string_view text, Texts words) {
    return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

bool starts_with(std::string_view text, Texts words) {
    return std::ranges::any_of(words, [&](auto word) { return text.starts_with(word); });
}

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view package_of(std::string_view path) {
    for (const auto folder : package_folders) {
        if (const auto found = path.rfind(folder); found != path.npos) {
            path.remove_prefix(found + folder.size());
            return path.substr(0, path.find_first_of("/."));
        }
    }
    return {};
}

std::string_view binding_of(std::string_view file, std::string_view module) {
    if (contains(file, {"/boost/mpi/"}) || last_part(module).starts_with("libboost_mpi")) return boost_mpi;
    if (contains(module, {"/mpi4py/"})) return mpi4py;
    // The header-only C++ bindings that MPI 2 had.
    if (contains(file, {"/ompi/mpi/cxx/"}) || last_part(file) == "mpicxx.h") return cxx_bindings;
    return {};
}

bool is_runtime(std::string_view file, std::string_view module) {
    const bool python_library =
        contains(file, {"/lib/python3", "/lib64/python3"}) && package_of(file).empty();
    return python_library || file.starts_with("<frozen ") || contains(file, {"/include/c++/"}) ||
           contains(module, {"/lib-dynload/"}) ||
           starts_with(last_part(module),
                       {"libc.so", "libc-2.", "ld-linux", "ld-musl", "libpthread", "libstdc++", "libc++",
                        "libgcc_s", "libgomp.", "libomp.", "libiomp5", "libgfortran", "libasan.", "libtsan.",
                        "libffi.", "libpython3", "python3"});
}

bool is_installed(std::string_view path) {
    return starts_with(path,
                       {"/usr/include/", "/usr/lib/", "/usr/lib64/", "/usr/share/", "/usr/local/include/",
                        "/usr/local/lib/", "/usr/local/lib64/", "/lib/", "/lib64/"}) ||
           contains(path, {"/opt/spack/", "/spack-stage/", "/include/boost/"});
}

/// The current folder as the shell spells it, which is how compilers record it.
fs::path current_folder() {
    std::error_code error;
    const char* spelt = std::getenv("PWD");
    if (spelt != nullptr && *spelt == '/' && fs::equivalent(spelt, ".", error)) return spelt;
    return fs::current_path(error);
}

fs::path default_root() {
    auto current = current_folder();
    for (auto folder = current; folder.has_relative_path(); folder = folder.parent_path()) {
        std::error_code error;
        if (fs::exists(folder / ".git", error)) return folder;
    }
    return current;
}

}  // namespace

SourceRoot::SourceRoot(const fs::path& folder, Wrappers wrappers) : wrappers_(std::move(wrappers)) {
    const auto root = (folder.empty() ? default_root() : current_folder() / folder).lexically_normal();
    std::error_code error;
    for (const auto& spelling : {root, fs::weakly_canonical(root, error)}) {
        // "/" would make every file the user's.
        if (spelling.has_relative_path()) prefixes_.push_back((spelling / "").string());
    }
}

std::string SourceRoot::shorten(std::string_view file) const {
    auto path = fs::path(file).lexically_normal().string();
    for (const auto& prefix : prefixes_) {
        if (path.starts_with(prefix)) return path.substr(prefix.size());
    }
    return path;
}

Ownership SourceRoot::ownership(std::string_view file, std::string_view module,
                                std::string_view function) const {
    const auto path = fs::path(file).lexically_normal().string();
    if (is_runtime(path, module) || function == "_start") return Ownership::system;
    const auto shortened = shorten(path);
    const bool below_root = shortened.size() < path.size();
    // Only what follows the root counts, since a checkout can be anywhere.
    const auto judged = below_root ? "./" + shortened : path;
    if (!package_of(judged).empty() || !binding_of(judged, below_root ? "" : module).empty()) {
        return Ownership::dependency;
    }
    if (is_installed(judged)) return Ownership::dependency;
    if (below_root) return Ownership::own;
    return is_installed(module) || !package_of(module).empty() ? Ownership::dependency : Ownership::unknown;
}

std::string library_name(std::string_view file, std::string_view module, std::string_view caller_module) {
    if (is_runtime(file, module)) return {};
    for (const auto name : {binding_of(file, module), package_of(module)}) {
        if (!name.empty() && (module != caller_module || name == binding_of(file, "")))
            return std::string(name);
    }
    if (!module.empty() && module != caller_module) return std::string(last_part(module));
    if (const auto package = package_of(file); !package.empty()) return std::string(package);
    // Linked statically, or all headers: its file is the only name that it has.
    return std::string(last_part(file));
}

bool is_binding(std::string_view library) {
    return library == boost_mpi || library == mpi4py || library == cxx_bindings;
}

}  // namespace mpitrace::analyzer
