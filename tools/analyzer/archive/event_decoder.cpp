#include "archive/event_decoder.hpp"

#include <fcntl.h>

#include <cmath>

#include "archive/location_reader.hpp"
#include "trace/convert/otf2_records.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

namespace otf2 = trace::otf2;
using otf2::Mark;

/// Two marks, then the numbers of the chunk's first and last event.
constexpr std::size_t chunk_header = 18;
/// After a chunk: more than a record's fields, which are read before their end is looked at.
constexpr std::size_t slack = 128;

constexpr bool has_length(std::uint8_t type) {
    return type != otf2::enter.type && type != otf2::leave.type && type != otf2::mpi_isend_complete.type &&
           type != otf2::mpi_irecv_request.type && type != otf2::mpi_request_cancelled.type;
}

}  // namespace

EventDecoder::EventDecoder(const Archive& archive, const Location& location, std::uint64_t skipped)
    : path_(archive.file_of(location, ".evt")), file_(path_, O_RDONLY), chunk_size_(archive.chunk_size()) {
    const auto callbacks = owned(OTF2_DefReaderCallbacks_New(), OTF2_DefReaderCallbacks_Delete);
    OTF2_DefReaderCallbacks_SetMappingTableCallback(callbacks.get(), to_method<&EventDecoder::add_mapping>);
    OTF2_DefReaderCallbacks_SetClockOffsetCallback(callbacks.get(), to_method<&EventDecoder::add_offset>);
    const LocationReader local_definitions(archive, location, callbacks.get(), this);
    chunk_.resize(std::min(chunk_size_, file_.size()) + slack);
    for (std::uint64_t last = 0; skipped > 0; next_chunk_ += chunk_size_) {
        if (file_.read_at(next_chunk_ + chunk_header - sizeof last, &last, sizeof last) < sizeof last ||
            last > skipped)
            break;
    }
}

void EventDecoder::add_mapping(OTF2_MappingType type, const OTF2_IdMap* map) {
    // The converter's tables are dense.
    std::uint64_t size = 0;
    OTF2_IdMap_GetSize(map, &size);
    for (std::uint64_t local = 0, global = 0; type < OTF2_MAPPING_MAX && local < size; ++local) {
        OTF2_IdMap_GetGlobalId(map, local, &global);
        mappings_[type].push_back(static_cast<std::uint32_t>(global));
    }
}

[[gnu::noinline]] void EventDecoder::refuse() const {
    throw trace::Error(path_, "damaged: its events are not in OTF2's form");
}

[[gnu::noinline]] bool EventDecoder::read_chunk() {
    const auto size = file_.read_at(next_chunk_, chunk_.data(), chunk_.size() - slack);
    if (size == 0) return false;
    next_chunk_ += chunk_size_;
    at_ = chunk_.data();
    end_ = at_ + size;
    if (size < chunk_header || whole<Mark>() != Mark::chunk_header || whole<Mark>() != Mark::little_endian)
        refuse();
    position_ = whole<std::uint64_t>() - 1;
    whole<std::uint64_t>();
    return true;
}

[[gnu::flatten]] std::optional<std::uint8_t> EventDecoder::next(Event& event) {
    if (record_end_ != nullptr) at_ = std::exchange(record_end_, nullptr);
    event.clear();
    while (true) {
        if (at_ >= end_ && !read_chunk()) return std::nullopt;
        switch (const auto type = *at_++; Mark{type}) {
            case Mark::timestamp: time_ = corrected(whole<Ticks>()); break;
            case Mark::attribute_list: read_attributes(event); break;
            case Mark::end_of_chunk: at_ = end_; break;
            case Mark::end_of_buffer:
            case Mark::end_of_file: return std::nullopt;
            default:
                if (has_length(type)) record_end_ = end_of_record();
                event.time = time_;
                event.position = ++position_;
                return type;
        }
    }
}

const std::uint8_t* EventDecoder::end_of_record() {
    std::uint64_t length = *at_++;
    if (length == UINT8_MAX) length = whole<std::uint64_t>();
    if (at_ > end_ || length > static_cast<std::uint64_t>(end_ - at_)) refuse();
    return at_ + length;
}

void EventDecoder::read_attributes(Event& event) {
    const auto* end = end_of_record();
    for (auto left = number(); left > 0 && at_ < end; --left) {
        const auto id = static_cast<std::uint32_t>(number());
        event.set(id, attribute_value());
    }
    at_ = end;
}

std::uint64_t EventDecoder::attribute_value() {
    const auto mapped = [&](OTF2_MappingType type) {
        return global_id(type, static_cast<std::uint32_t>(number()));
    };
    const auto widened = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
    switch (*at_++) {
        case OTF2_TYPE_CALLING_CONTEXT: return mapped(OTF2_MAPPING_CALLING_CONTEXT);
        case OTF2_TYPE_STRING: return mapped(OTF2_MAPPING_STRING);
        case OTF2_TYPE_REGION: return mapped(OTF2_MAPPING_REGION);
        case OTF2_TYPE_COMM: return mapped(OTF2_MAPPING_COMM);
        case OTF2_TYPE_RMA_WIN: return mapped(OTF2_MAPPING_RMA_WIN);
        case OTF2_TYPE_IO_HANDLE: return mapped(OTF2_MAPPING_IO_HANDLE);
        case OTF2_TYPE_UINT8: return whole<std::uint8_t>();
        case OTF2_TYPE_UINT16: return whole<std::uint16_t>();
        case OTF2_TYPE_INT8: return widened(whole<std::int8_t>());
        case OTF2_TYPE_INT16: return widened(whole<std::int16_t>());
        case OTF2_TYPE_INT32: return widened(static_cast<std::int32_t>(number()));
        case OTF2_TYPE_FLOAT: return whole<std::uint32_t>();
        case OTF2_TYPE_DOUBLE: return whole<std::uint64_t>();
        case OTF2_TYPE_UINT64:
        case OTF2_TYPE_INT64:
        case OTF2_TYPE_LOCATION: return number();
        default: return static_cast<std::uint32_t>(number());
    }
}

// The offset lies on the line through the two that are nearest.
Ticks EventDecoder::corrected(Ticks time) const {
    if (offsets_.size() < 2) return time;
    auto to = offsets_.begin() + 1;
    while (to + 1 != offsets_.end() && to->time < time) ++to;
    const auto& from = to[-1];
    const auto slope =
        static_cast<double>(to->offset - from.offset) / static_cast<double>(to->time - from.time);
    const auto since = static_cast<double>(static_cast<std::int64_t>(time - from.time));
    return time + static_cast<Ticks>(from.offset + std::llrint(slope * since));
}

}  // namespace mpitrace::analyzer
