#include "archive/otf2.hpp"

#include <array>
#include <cstdio>
#include <mutex>
#include <utility>

#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

/// OTF2 reports a failure once for each frame that it passes; the first report has the cause.
thread_local std::string first_complaint;
thread_local bool out_of_memory = false;
thread_local std::exception_ptr interruption;

OTF2_ErrorCode keep_complaint(void* /*data*/, const char* /*file*/, std::uint64_t /*line*/,
                              const char* /*function*/, OTF2_ErrorCode code, const char* format,
                              va_list arguments) {
    if (code == OTF2_ERROR_MEM_ALLOC_FAILED || code == OTF2_ERROR_MEM_FAULT || code == OTF2_ERROR_ENOMEM) {
        out_of_memory = true;
    } else if (code > OTF2_SUCCESS && !out_of_memory && first_complaint.empty()) {
        std::array<char, 512> detail{};
        if (format != nullptr) std::vsnprintf(detail.data(), detail.size(), format, arguments);
        first_complaint = std::string(OTF2_Error_GetDescription(code)) + ": " + detail.data();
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
    first_complaint.clear();
    out_of_memory = false;
    auto reader = owned(OTF2_Reader_Open(anchor.c_str()), OTF2_Reader_Close);
    if (!reader) throw_otf2_error(anchor);
    expect_success(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()), anchor);
    return reader;
}

void throw_otf2_error(const std::filesystem::path& file) {
    const auto complaint = std::exchange(first_complaint, {});
    // That says nothing about the file.
    if (std::exchange(out_of_memory, false) && complaint.empty()) throw std::bad_alloc();
    throw trace::Error(file, "OTF2 cannot read it" + (complaint.empty() ? "" : " (" + complaint + ")"));
}

OTF2_CallbackCode interrupt_reading() noexcept {
    interruption = std::current_exception();
    return OTF2_CALLBACK_INTERRUPT;
}

void expect_success(OTF2_ErrorCode code, const std::filesystem::path& file) {
    if (interruption) std::rethrow_exception(std::exchange(interruption, nullptr));
    if (code != OTF2_SUCCESS) throw_otf2_error(file);
}

void read_global_definitions(OTF2_Reader* archive, const std::filesystem::path& file,
                             void (*listen)(OTF2_GlobalDefReaderCallbacks*), void* data) {
    auto* reader = OTF2_Reader_GetGlobalDefReader(archive);
    if (reader == nullptr) throw_otf2_error(file);
    const auto callbacks = owned(OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
    listen(callbacks.get());
    expect_success(OTF2_GlobalDefReader_SetCallbacks(reader, callbacks.get(), data), file);
    // OTF2 can read a truncated file for ever, and no record is smaller than a byte.
    const auto most = std::filesystem::file_size(file);
    std::uint64_t read = 0;
    expect_success(OTF2_GlobalDefReader_ReadDefinitions(reader, most, &read), file);
    if (read == most) throw trace::Error(file, "damaged: its records have no end");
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
