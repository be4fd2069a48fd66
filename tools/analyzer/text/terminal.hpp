// Text for people: names from a trace must not act on the terminal.
#pragma once

#include <string>
#include <string_view>

namespace mpitrace::analyzer {

/// Valid UTF-8 on one line. Control characters, characters that reorder text and invalid bytes become \xNN.
std::string printable(std::string_view text);

/// The text with each of those characters in the form that is given for it.
std::string escaped(std::string_view text, std::initializer_list<std::pair<char, std::string_view>> forms);

/// Whether a byte of UTF-8 is not the first of its character.
inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

/// Prints "mpitrace: MESSAGE" on stderr.
void print_error(std::string_view message);

/// True for a terminal, unless NO_COLOR is set or TERM is dumb.
bool wants_colour(int descriptor);

enum class Style : unsigned char { plain, bold, faint, error, warning, note, good };

/// Makes text printable, and colours it if asked to.
class Painter {
public:
    explicit Painter(bool colour) : colour_(colour) {}
    std::string operator()(Style style, std::string_view text) const;

private:
    bool colour_;
};

}  // namespace mpitrace::analyzer
