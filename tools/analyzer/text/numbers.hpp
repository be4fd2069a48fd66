// Numbers and lists as people read them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace mpitrace::analyzer {

/// "1 request", "2 requests"
std::string counted(std::uint64_t count, std::string_view noun);
/// "12.3 ms", with three digits.
std::string seconds_text(double seconds);
/// "4.0 KiB"
std::string bytes_text(std::uint64_t bytes);

/// "a, b, c", for what `name` gives of each item.
template <class Items, class Name>
std::string comma_list(const Items& items, const Name& name) {
    std::string list;
    for (const auto& item : items) list.append(list.empty() ? "" : ", ").append(std::invoke(name, item));
    return list;
}

/// "40 seconds", "3 days": rounded down.
std::string age_text(double seconds);

}  // namespace mpitrace::analyzer
