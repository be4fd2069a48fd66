// Reports a misuse in words. They are put together only the first time.
#pragma once

#include "intercept/rank/thread.hpp"

namespace mpitrace::intercept {

/// Text, or a number that is to become text.
class Phrase {
public:
    // NOLINTBEGIN(google-explicit-constructor)
    Phrase(const char* text) : text_(text) {}
    Phrase(std::string_view text) : text_(text) {}
    template <std::integral Number>
    Phrase(Number number) : number_(static_cast<std::int64_t>(number)) {}
    // NOLINTEND(google-explicit-constructor)

    [[nodiscard]] std::string text() const { return number_ ? std::to_string(*number_) : std::string(text_); }

private:
    std::string_view text_;
    std::optional<std::int64_t> number_;
};
using Phrases = std::initializer_list<Phrase>;

/// `wrong` says what is wrong, after `subject`, and `fix` what to do. It does nothing if checks are off.
[[gnu::cold]] void blame(Thread& thread, const MisuseReport& report, Phrases wrong, std::string_view fix,
                         Phrases subject = {});

}  // namespace mpitrace::intercept
