#pragma once

#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>

namespace mpitrace::trace {

/// A failure whose message names the file and the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
    Error(const std::filesystem::path& path, const std::string& cause)
        : std::runtime_error(path.string() + ": " + cause) {}
};

/// A journal that does not read as it was written.
class DamageError : public Error {
public:
    DamageError(const std::filesystem::path& path, const std::string& cause)
        : Error(path, "damaged: " + cause) {}
};

[[noreturn]] inline void throw_system_error(const std::filesystem::path& path, int code = errno) {
    throw Error(path, std::generic_category().message(code));
}

}  // namespace mpitrace::trace
