#include "archive/otf2.hpp"

#include <array>
#include <cstdio>
#include <mutex>
#include <utility>

#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

/// OTF2 reports a failure once for each frame that it passes; the first report has the cause.
std::string& first_complaint() {
    thread_local std::string text;
    return text;
}

thread_local bool out_of_memory = false;

OTF2_ErrorCode keep_complaint(void* /*data*/, const char* /*file*/, std::uint64_t /*line*/,
                              const char* /*function*/, OTF2_ErrorCode code, const char* format,
                              va_list arguments) {
    if (code == OTF2_ERROR_MEM_ALLOC_FAILED || code == OTF2_ERROR_MEM_FAULT || code == OTF2_ERROR_ENOMEM) {
        out_of_memory = true;
    } else if (code > OTF2_SUCCESS && !out_of_memory && first_complaint().empty()) {
        std::array<char, 512> detail{};
        if (format != nullptr) std::vsnprintf(detail.data(), detail.size(), format, arguments);
        first_complaint() = std::string(OTF2_Error_GetDescription(code)) + ": " + detail.data();
    }
    return code;
}

}  // namespace

Otf2Reader open_otf2(const std::filesystem::path& anchor) {
    // Each time, because recovery installs a callback of its own.
    static std::mutex registration;
    {
        const std::lock_guard lock(registration);
        OTF2_Error_RegisterCallback(keep_complaint, nullptr);
    }
    first_complaint().clear();
    out_of_memory = false;
    Otf2Reader reader(OTF2_Reader_Open(anchor.c_str()));
    if (!reader) throw_otf2_error(anchor);
    expect_success(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()), anchor);
    return reader;
}

void throw_otf2_error(const std::filesystem::path& file) {
    const auto complaint = std::exchange(first_complaint(), {});
    // That says nothing about the file.
    if (std::exchange(out_of_memory, false) && complaint.empty()) throw std::bad_alloc();
    throw trace::Error(file, "OTF2 cannot read it" + (complaint.empty() ? "" : " (" + complaint + ")"));
}

std::uint64_t integer_of(OTF2_Type type, const OTF2_AttributeValue& value) {
    switch (type) {
        case OTF2_TYPE_UINT8: return value.uint8;
        case OTF2_TYPE_UINT16: return value.uint16;
        case OTF2_TYPE_INT8: return static_cast<std::uint64_t>(std::int64_t{value.int8});
        case OTF2_TYPE_INT16: return static_cast<std::uint64_t>(std::int64_t{value.int16});
        case OTF2_TYPE_INT32: return static_cast<std::uint64_t>(std::int64_t{value.int32});
        case OTF2_TYPE_UINT64:
        case OTF2_TYPE_INT64:
        case OTF2_TYPE_LOCATION: return value.uint64;
        default: return value.uint32;
    }
}

}  // namespace mpitrace::analyzer
