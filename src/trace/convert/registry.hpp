#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trace/convert/otf2_archive.hpp"

namespace mpitrace::trace {

/// Numbers distinct keys in the order that they come.
template <class Key>
class Registry {
public:
    std::uint32_t id(Key key) {
        const auto [entry, added] = ids_.try_emplace(std::move(key), size());
        if (added) keys_.push_back(&entry->first);
        return entry->second;
    }
    const Key& operator[](std::uint32_t id) const { return *keys_[id]; }
    [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(keys_.size()); }

private:
    std::map<Key, std::uint32_t> ids_;
    std::vector<const Key*> keys_;
};

/// Writes global definitions. A string is defined when it is first asked for, and so before what refers to
/// it.
class Definitions {
public:
    explicit Definitions(const Otf2Archive& archive)
        : archive_(archive), writer_(archive.check(OTF2_Archive_GetGlobalDefWriter(archive.get()))) {}

    OTF2_StringRef string(std::string_view text) {
        const auto known = strings_.size();
        const auto id = strings_.id(std::string(text.substr(0, longest_string)));
        if (id == known) write(OTF2_GlobalDefWriter_WriteString, id, strings_[id].c_str());
        return id;
    }

    template <class... Parameters, class... Values>
    void write(OTF2_ErrorCode (*record)(OTF2_GlobalDefWriter*, Parameters...), Values... values) {
        archive_.check(record(writer_, static_cast<Parameters>(values)...));
    }

    /// Calls one of the Write...Property functions.
    template <class Record, class Value>
    void property(Record record, std::uint32_t owner, const char* name, const Value& value) {
        OTF2_AttributeValue bits{};
        if constexpr (std::is_integral_v<Value>) {
            bits.uint64 = static_cast<std::uint64_t>(value);
            write(record, owner, string(name), std::is_signed_v<Value> ? OTF2_TYPE_INT64 : OTF2_TYPE_UINT64,
                  bits);
        } else {
            bits.stringRef = string(value);
            write(record, owner, string(name), OTF2_TYPE_STRING, bits);
        }
    }

private:
    /// A record has to fit in the smallest chunk, and the name of a C++ function has no bound.
    static constexpr std::size_t longest_string = OTF2_CHUNK_SIZE_MIN / 2;

    const Otf2Archive& archive_;
    OTF2_GlobalDefWriter* writer_;
    Registry<std::string> strings_;
};

}  // namespace mpitrace::trace
