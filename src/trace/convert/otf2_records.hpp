// The event records of OTF2 3, as they lie in a file. tests/unit/location_test.cpp holds each of them against
// OTF2's own writer.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace mpitrace::trace::otf2 {

/// The chunks of an event file have this size, which the anchor states. Ranks can be converted by different
/// versions of mpitrace, so it must stay as it is.
inline constexpr std::uint64_t event_chunk = 4U << 20U;

/// What frames the records.
enum class Mark : std::uint8_t {
    end_of_chunk,
    end_of_buffer,
    end_of_file,
    chunk_header,
    timestamp = 5,
    attribute_list,
    little_endian = 0x42,
};

template <class Number>
[[gnu::always_inline]] inline char* put_whole(char* out, Number number) {
    std::memcpy(out, &number, sizeof number);
    return out + sizeof number;
}

/// A wider number than a byte is a count, then that many of its low bytes. Up to 9 bytes are written over.
template <class Number>
[[gnu::always_inline]] inline char* put(char* out, Number number) {
    if constexpr (sizeof(Number) == 1) {
        return put_whole(out, number);
    } else {
        const auto bits = static_cast<std::make_unsigned_t<Number>>(number);
        put_whole(out + 1, bits);
        const auto counted = [out](int bytes) { return put_whole(out, static_cast<char>(bytes)) + bytes; };
        if (bits <= 0xffU) return counted(bits != 0 ? 1 : 0);
        if (bits <= 0xffffU) return counted(2);
        if (bits <= 0xffffffU) return counted(3);
        if (std::is_unsigned_v<Number> && number == std::numeric_limits<Number>::max())
            return put_whole(out, std::uint8_t{0xff});
        return counted(static_cast<int>(std::bit_width(bits) + 7) / 8);
    }
}

/// A byte for its type, a byte for its length, then its fields.
template <class... Fields>
struct Record {
    std::uint8_t type;
    bool has_length = true;  ///< The oldest records with one field have none.
};

using U8 = std::uint8_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

// The fields are those of the OTF2_EvtWriter function of the same name.
inline constexpr Record<U32> enter{12, false};
inline constexpr Record<U32> leave{13, false};
inline constexpr Record<U32, U32, U32, U64> mpi_send{14};
inline constexpr Record<U32, U32, U32, U64, U64> mpi_isend{15};
inline constexpr Record<U64> mpi_isend_complete{16, false};
inline constexpr Record<U64> mpi_irecv_request{17, false};
inline constexpr Record<U32, U32, U32, U64> mpi_recv{18};
inline constexpr Record<U32, U32, U32, U64, U64> mpi_irecv{19};
inline constexpr Record<U64> mpi_request_cancelled{21, false};
inline constexpr Record<> mpi_collective_begin{22};
inline constexpr Record<U8, U32, U32, U64, U64> mpi_collective_end{23};
inline constexpr Record<U32, U8, U8, U64> metric{31};  ///< With one value.
inline constexpr Record<U32, U64> parameter_unsigned_int{34};
inline constexpr Record<U32> rma_win_create{35};
inline constexpr Record<U32> rma_win_destroy{36};
inline constexpr Record<> rma_collective_begin{37};
inline constexpr Record<U8, U32, U32, U32, U64, U64> rma_collective_end{38};
inline constexpr Record<U32, U32, U64, U8> rma_request_lock{40};
inline constexpr Record<U32, U32, U64> rma_release_lock{43};
inline constexpr Record<U32, U32, U64, U64> rma_put{46};
inline constexpr Record<U32, U32, U64, U64> rma_get{47};
inline constexpr Record<U32, U32, U8, U64, U64, U64> rma_atomic{48};
inline constexpr Record<U32, U64> rma_op_complete_non_blocking{50};
inline constexpr Record<U32, U8, U32, U32> io_create_handle{69};
inline constexpr Record<U32> io_destroy_handle{70};
inline constexpr Record<U32, U8, U32, U64, U64> io_operation_begin{75};
inline constexpr Record<U32, U64> io_operation_issued{77};
inline constexpr Record<U32, U64, U64> io_operation_complete{78};
inline constexpr Record<U32, U32> program_begin{83};  ///< With no arguments.
inline constexpr Record<std::int64_t> program_end{84};
inline constexpr Record<U64> non_blocking_collective_request{85};
inline constexpr Record<U8, U32, U32, U64, U64, U64> non_blocking_collective_complete{86};
inline constexpr Record<U32> comm_create{87};
inline constexpr Record<U32> comm_destroy{88};

}  // namespace mpitrace::trace::otf2
