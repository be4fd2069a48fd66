#pragma once

#include <algorithm>
#include <memory>

#include "trace/convert/attributes.hpp"
#include "trace/convert/otf2_archive.hpp"

namespace mpitrace::trace {

/// The OTF2 events of one thread.
class Location {
public:
    Location(const Otf2Archive& archive, std::uint64_t id)
        : archive_(archive),
          writer_(archive.check(OTF2_Archive_GetEvtWriter(archive.get(), id))),
          attributes_(archive.check(OTF2_AttributeList_New()), OTF2_AttributeList_Delete) {}

    /// Gives the next event an attribute.
    template <class Value>
    Location& with(Attribute attribute, Value value) {
        // Every member of the union starts at its lowest byte.
        OTF2_AttributeValue bits;
        bits.uint64 = static_cast<std::uint64_t>(value);
        archive_.check(
            OTF2_AttributeList_AddAttribute(attributes_.get(), static_cast<OTF2_AttributeRef>(attribute),
                                            attribute_definitions[index_of(attribute)].type, bits));
        pending_ = attributes_.get();
        return *this;
    }
    /// The same, unless the value is 0.
    template <class Value>
    Location& with_any(Attribute attribute, Value value) {
        return value == Value{} ? *this : with(attribute, value);
    }

    /// Calls an OTF2_EvtWriter function. A time before the latest event's is moved up, as OTF2 demands.
    template <class... Parameters, class... Values>
    void write(OTF2_ErrorCode (*record)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Parameters...),
               std::uint64_t time, Values... values) {
        time_ = std::max(time_, time);
        archive_.check(record(writer_, pending_, time_, static_cast<Parameters>(values)...));
        pending_ = nullptr;
        ++events_;
    }
    template <class Id, class Value>
    void write_parameter(std::uint64_t time, Id parameter, Value value) {
        write(OTF2_EvtWriter_ParameterUnsignedInt, time, parameter, value);
    }

    [[nodiscard]] std::uint64_t time() const { return time_; }
    [[nodiscard]] std::uint64_t events() const { return events_; }
    void close() { archive_.check(OTF2_Archive_CloseEvtWriter(archive_.get(), writer_)); }

private:
    const Otf2Archive& archive_;
    OTF2_EvtWriter* writer_;
    std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> attributes_;
    OTF2_AttributeList* pending_ = nullptr;
    std::uint64_t time_ = 0;
    std::uint64_t events_ = 0;
};

}  // namespace mpitrace::trace
