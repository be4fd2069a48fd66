// Turns values into bytes and back, between processes of one program. It is no file format.
// A type that is neither plain bytes, nor a tuple, nor a container ties its members in `value.members()`.
#pragma once

#include <cstring>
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

template <class Value>
void put(std::string& bytes, Value& value) {
    const auto put_all = [&](auto&... members) { (put(bytes, members), ...); };
    if constexpr (Tuple<Value>) {
        std::apply(put_all, value);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (Container<Value>) {
        const auto size = value.size();
        put_all(size);
        if constexpr (Block<Value>) {
            bytes.append(reinterpret_cast<const char*>(value.data()), size * sizeof *value.data());
        } else {
            for (auto& element : value) put_all(element);
        }
    } else {
        std::apply(put_all, value.members());
    }
}

inline void take(std::string_view& bytes, void* into, std::size_t size) {
    if (bytes.size() < size) throw std::runtime_error("the analyzer's processes are not of one build");
    if (size > 0) std::memcpy(into, bytes.data(), size);
    bytes.remove_prefix(size);
}

template <class Value>
void get(std::string_view& bytes, Value& value) {
    const auto get_all = [&](auto&... members) { (wire::get(bytes, members), ...); };
    if constexpr (Tuple<Value>) {
        std::apply(get_all, value);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
        take(bytes, &value, sizeof value);
    } else if constexpr (Block<Value>) {
        auto size = value.size();
        get_all(size);
        value.resize(size);
        take(bytes, value.data(), size * sizeof *value.data());
    } else if constexpr (Container<Value>) {
        auto size = value.size();
        for (get_all(size); size > 0; --size) {
            typename Loose<typename Value::value_type>::type element{};
            get_all(element);
            value.insert(value.end(), std::move(element));
        }
    } else {
        std::apply(get_all, value.members());
    }
}

}  // namespace wire

template <class Value>
std::string pack(Value value) {
    std::string bytes;
    wire::put(bytes, value);
    return bytes;
}

template <class Value>
Value unpack(std::string_view bytes) {
    Value value{};
    wire::get(bytes, value);
    return value;
}

}  // namespace mpitrace::analyzer
