// OTF2's reader with an owner, and its failures as exceptions.
#pragma once

#include <otf2/otf2.h>

#include <exception>
#include <filesystem>
#include <memory>
#include <string>

namespace mpitrace::analyzer {

template <class Resource, auto release>
struct Otf2Release {
    void operator()(Resource* resource) const { release(resource); }
};
template <class Resource, auto release>
using Otf2Owner = std::unique_ptr<Resource, Otf2Release<Resource, release>>;
using Otf2Reader = Otf2Owner<OTF2_Reader, OTF2_Reader_Close>;

/// A reader serves one thread. Throws trace::Error.
Otf2Reader open_otf2(const std::filesystem::path& anchor);

/// Throws a trace::Error that names `file` and gives OTF2's own account of the failure.
[[noreturn]] void throw_otf2_error(const std::filesystem::path& file);

inline void expect_success(OTF2_ErrorCode code, const std::filesystem::path& file) {
    if (code != OTF2_SUCCESS) throw_otf2_error(file);
}

/// An integer or a reference of any width; a signed one keeps its sign when cast back.
std::uint64_t integer_of(OTF2_Type type, const OTF2_AttributeValue& value);

/// Carries an exception past OTF2's C frames.
class CallbackGuard {
public:
    template <class Body>
    OTF2_CallbackCode run(const Body& body) noexcept {
        try {
            body();
            return OTF2_CALLBACK_SUCCESS;
        } catch (...) {
            failure_ = std::current_exception();
            return OTF2_CALLBACK_INTERRUPT;
        }
    }
    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    std::exception_ptr failure_;
};

}  // namespace mpitrace::analyzer
