// Turns values into bytes and back, between processes of one program. It is no file format.
// A type that is neither plain bytes, nor a tuple, nor a container ties its members in `value.members()`.
#pragma once

#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace mpitrace::analyzer {
namespace wire {

template <class Value>
concept Container = requires(Value value) {
    value.begin();
};
template <class Value>
concept Block = std::is_trivially_copyable_v<std::remove_pointer_t<decltype(std::declval<Value>().data())>>;
template <class Value>
concept Tuple = requires {
    std::tuple_size<Value>::value;
};

/// A map's keys are constant only once they are in it.
template <class Value>
struct Loose {
    using type = Value;
};
template <class Key, class Value>
struct Loose<std::pair<const Key, Value>> {
    using type = std::pair<Key, Value>;
};

struct Writer {
    std::string bytes;

    void copy(const void* from, std::size_t size) { bytes.append(static_cast<const char*>(from), size); }
};

struct Reader {
    std::string_view bytes;

    void copy(void* into, std::size_t size) {
        if (bytes.size() < size) throw std::runtime_error("the analyzer's processes are not of one build");
        bytes.remove_prefix(bytes.copy(static_cast<char*>(into), size));
    }
};

/// Takes a value apart in the same way for a Writer and a Reader.
template <class End, class Value>
void carry(End& end, Value& value) {
    constexpr bool reads = std::is_same_v<End, Reader>;
    const auto carry_all = [&](auto&... members) { (carry(end, members), ...); };
    if constexpr (Tuple<Value>) {
        std::apply(carry_all, value);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
        end.copy(&value, sizeof value);
    } else if constexpr (Container<Value>) {
        auto size = value.size();
        carry(end, size);
        if constexpr (Block<Value>) {
            if constexpr (reads) value.resize(size);
            end.copy(value.data(), size * sizeof *value.data());
        } else if constexpr (reads) {
            for (; size > 0; --size) {
                typename Loose<typename Value::value_type>::type element{};
                carry(end, element);
                value.insert(value.end(), std::move(element));
            }
        } else {
            for (auto& element : value) carry(end, element);
        }
    } else {
        std::apply(carry_all, value.members());
    }
}

}  // namespace wire

template <class Value>
std::string pack(Value value) {
    wire::Writer writer;
    wire::carry(writer, value);
    return std::move(writer.bytes);
}

template <class Value>
Value unpack(std::string_view bytes) {
    Value value{};
    wire::Reader reader{bytes};
    wire::carry(reader, value);
    return value;
}

}  // namespace mpitrace::analyzer
