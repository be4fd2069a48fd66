// Decodes the event files of mpitrace's own archives, as OTF2's reader would. That one alone takes as long as
// `otf2-print`, which is all the time that an analysis has. tests/unit/event_decoder_test.cpp compares the
// two.
#pragma once

#include <cstring>

#include "archive/events.hpp"
#include "archive/otf2.hpp"
#include "trace/file.hpp"

namespace mpitrace::analyzer {

class EventDecoder {
public:
    /// It starts with the chunk that holds the event after the first `skipped`. Throws trace::Error, as do
    /// the others.
    EventDecoder(const Archive& archive, const Location& location, std::uint64_t skipped);

    /// Fills in `event`, and returns the type of its record; nothing at the end of the file.
    std::optional<std::uint8_t> next(Event& event);

    /// The record's next field. Ids are the job's.
    template <class Field>
    [[gnu::always_inline]] Field field() {
        if constexpr (sizeof(Field) == 1) {
            return *at_++;
        } else if constexpr (std::is_enum_v<Field>) {
            return Field{global_id(mapping_of(Field{}), static_cast<std::uint32_t>(number()))};
        } else {
            return static_cast<Field>(number());
        }
    }

private:
    struct ClockOffset {
        Ticks time = 0;
        std::int64_t offset = 0;
    };

    static constexpr OTF2_MappingType mapping_of(RegionId /*id*/) { return OTF2_MAPPING_REGION; }
    static constexpr OTF2_MappingType mapping_of(CommId /*id*/) { return OTF2_MAPPING_COMM; }
    static constexpr OTF2_MappingType mapping_of(WindowId /*id*/) { return OTF2_MAPPING_RMA_WIN; }
    static constexpr OTF2_MappingType mapping_of(FileId /*id*/) { return OTF2_MAPPING_IO_HANDLE; }
    [[nodiscard]] std::uint32_t global_id(OTF2_MappingType type, std::uint32_t local) const {
        return local < mappings_[type].size() ? mappings_[type][local] : local;
    }

    template <class Number>
    Number whole() {
        Number value{};
        std::memcpy(&value, at_, sizeof value);
        at_ += sizeof value;
        return value;
    }
    /// A count, then that many low bytes; or 0xff for all bits.
    [[gnu::always_inline]] std::uint64_t number() {
        const unsigned count = *at_++;
        if (count >= 8) return count == UINT8_MAX ? UINT64_MAX : whole<std::uint64_t>();
        std::uint64_t bytes = 0;
        std::memcpy(&bytes, at_, sizeof bytes);
        at_ += count;
        return bytes & ((std::uint64_t{1} << 8 * count) - 1);
    }

    void add_mapping(OTF2_MappingType type, const OTF2_IdMap* map);
    void add_offset(Ticks time, std::int64_t offset, double /*deviation*/) {
        offsets_.push_back({time, offset});
    }
    bool read_chunk();
    const std::uint8_t* end_of_record();
    void read_attributes(Event& event);
    std::uint64_t attribute_value();
    [[nodiscard]] Ticks corrected(Ticks time) const;
    [[noreturn]] void refuse() const;

    std::filesystem::path path_;
    trace::File file_;
    std::uint64_t chunk_size_;
    std::uint64_t next_chunk_ = 0;
    std::array<std::vector<std::uint32_t>, OTF2_MAPPING_MAX> mappings_;
    std::vector<ClockOffset> offsets_;

    std::vector<std::uint8_t> chunk_;
    const std::uint8_t* at_ = nullptr;
    const std::uint8_t* end_ = nullptr;
    const std::uint8_t* record_end_ = nullptr;  ///< Null if the record does not say.
    Ticks time_ = 0;
    std::uint64_t position_ = 0;
};

}  // namespace mpitrace::analyzer
