// The loaded MPI's functions, handles and statuses, whatever its ABI.
#pragma once

#include <cstring>

#include "intercept/abi/abi.hpp"
#include "intercept/abi/functions.hpp"

namespace mpitrace::intercept {

/// The MPI's own functions; null for those that it lacks. Filled when the MPI is found.
inline std::array<void*, function_count> real_functions{};

/// Calls the MPI's own function, such as `PMPI(Comm_rank)(comm, &rank)`.
#define PMPI(name)                                                  \
    reinterpret_cast<::mpitrace::intercept::mpi::MPI_##name##_*>(   \
        ::mpitrace::intercept::real_functions[::mpitrace::index_of( \
            ::mpitrace::intercept::FunctionId::MPI_##name##_)])

namespace mpi {
/// MPI_SUCCESS, which the standard fixes.
inline constexpr int success = 0;
}  // namespace mpi

template <class Field>
Field field_at(const void* object, std::size_t offset) {
    Field field;
    std::memcpy(&field, static_cast<const std::byte*>(object) + offset, sizeof field);
    return field;
}

inline std::size_t size_of(HandleKind kind) {
    return kind == HandleKind::file     ? sizeof(Word)
           : kind == HandleKind::keyval ? sizeof(int)
                                        : abi.handle_size;
}

/// A handle as a number.
template <HandleKind Kind>
std::uint64_t value_of(mpi::Handle<Kind> handle) {
    return Kind == HandleKind::file ? handle.bits : handle.bits & abi.handle_mask;
}
inline std::uint64_t value_of(int keyval) { return static_cast<std::uint32_t>(keyval); }

/// The same for the handle at `index` of an array.
inline std::uint64_t value_at(HandleKind kind, const void* handles, std::size_t index = 0) {
    return size_of(kind) == sizeof(Word) ? field_at<Word>(handles, index * sizeof(Word))
                                         : field_at<std::uint32_t>(handles, index * sizeof(std::uint32_t));
}

template <class Handle>
Handle handle_of(std::uint64_t value) {
    // Some processors expect an int's sign in the rest of its register.
    return {size_of(Handle::kind) == sizeof(Word) ? value
                                                  : static_cast<Word>(static_cast<std::int32_t>(value))};
}

template <class Handle>
Handle handle_at(const mpi::Stored<Handle>* handles, std::size_t index = 0) {
    return handle_of<Handle>(value_at(Handle::kind, handles, index));
}

inline bool is_null(HandleKind kind, std::uint64_t value) { return value == abi.null[index_of(kind)]; }
template <HandleKind Kind>
bool is_null(mpi::Handle<Kind> handle) {
    return is_null(Kind, value_of(handle));
}

/// A variable of ours for MPI to put a handle in. It starts as the null handle.
template <class Handle>
class HandleRoom {
public:
    HandleRoom() {
        const auto narrow = static_cast<std::uint32_t>(room_);
        if (size_of(Handle::kind) == sizeof narrow) std::memcpy(&room_, &narrow, sizeof narrow);
    }
    mpi::Stored<Handle>* pointer() { return reinterpret_cast<mpi::Stored<Handle>*>(&room_); }
    [[nodiscard]] Handle get() const { return handle_of<Handle>(value_at(Handle::kind, &room_)); }

private:
    Word room_ = abi.null[index_of(Handle::kind)];
};

inline bool is_in_place(const void* buffer) { return reinterpret_cast<Word>(buffer) == abi.in_place; }

inline std::int32_t peer_of(int rank) {
    return rank >= 0 ? rank : rank == abi.any_source ? any_peer : rank == abi.proc_null ? no_peer : rank;
}
inline std::int32_t tag_of(int tag) { return tag == abi.any_tag ? any_tag : tag; }

inline bool is_ignored(const mpi::Status* status) {
    return reinterpret_cast<Word>(status) == abi.status.ignore;
}
/// Null if `statuses` is.
inline const mpi::Status* status_at(const mpi::Status* statuses, std::size_t index) {
    const auto* bytes = reinterpret_cast<const std::byte*>(statuses);
    return bytes != nullptr ? reinterpret_cast<const mpi::Status*>(bytes + index * abi.status.size) : nullptr;
}
inline int source_in(const mpi::Status* status) { return field_at<int>(status, abi.status.source); }
inline int tag_in(const mpi::Status* status) { return field_at<int>(status, abi.status.tag); }
inline int error_in(const mpi::Status* status) { return field_at<int>(status, abi.status.error); }
inline std::uint64_t bytes_in(const mpi::Status* status) { return abi.status.bytes(status); }
inline bool was_cancelled(const mpi::Status* status) { return abi.status.cancelled(status); }

inline int error_class(int code) {
    int result = code;
    if (code != mpi::success && !abi.codes_are_classes) PMPI(Error_class)(code, &result);
    return result;
}

/// It may be called before MPI_Init and after MPI_Finalize.
inline bool is_allowed_anytime(const Function& function) {
    return function.allowed == Allowed::anytime ||
           (function.allowed == Allowed::anytime_since_4 && PMPI(Session_init) != nullptr);
}

}  // namespace mpitrace::intercept
