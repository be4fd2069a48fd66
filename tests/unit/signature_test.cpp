#include "trace/signature.hpp"

#include <algorithm>
#include <random>

#include "catch.hpp"

using namespace mpitrace::trace;

namespace {

Match match(const char* sent, std::uint64_t units, const char* expected, std::uint64_t room) {
    return compare({Pattern(sent), units}, {Pattern(expected), room});
}

/// A pattern together with its elements spelled out, one letter each.
struct Spelled {
    Pattern pattern;
    std::string letters;

    void append(const Spelled& other, std::uint64_t times) {
        pattern.append(other.pattern, times);
        while (times-- > 0) letters += other.letters;
    }
};

Spelled random_type(std::mt19937& random, int depth) {
    if (depth == 0) {
        const std::string letter(1, random() % 4 == 0 ? 'A' : 'B');
        return {Pattern(letter), letter};
    }
    Spelled type;
    for (auto parts = 1 + random() % 3; parts > 0; --parts) {
        const auto part = random_type(random, depth - 1);
        type.append(part, random() % 4);
    }
    return type;
}

Match plain_match(const Spelled& sent, std::uint64_t units, const Spelled& expected, std::uint64_t room) {
    Spelled given;
    Spelled wanted;
    given.append(sent, units);
    wanted.append(expected, room);
    if (given.letters == wanted.letters) return Match::equal;
    if (wanted.letters.starts_with(given.letters)) return Match::shorter;
    return given.letters.starts_with(wanted.letters) ? Match::longer : Match::different;
}

}  // namespace

TEST_CASE("a signature reads as a count and its types") {
    CHECK(Signature{Pattern("MPI_DOUBLE"), 4}.text() == "4 MPI_DOUBLE");
    CHECK(Signature{Pattern("2 MPI_INT"), 4}.text() == "8 MPI_INT");
    CHECK(Signature{Pattern("MPI_INT, 3 MPI_DOUBLE"), 2}.text() == "2 x (MPI_INT, 3 MPI_DOUBLE)");
    CHECK(Signature{Pattern("MPI_INT, ..."), 1}.text() == "1 x (MPI_INT, ...)");
}

TEST_CASE("signatures match by their elements, whatever their patterns") {
    CHECK(match("MPI_INT", 4, "2 MPI_INT", 2) == Match::equal);
    CHECK(match("MPI_INT", 1, "MPI_INT, MPI_DOUBLE", 1) == Match::shorter);
    CHECK(match("MPI_INT", 2, "MPI_INT, MPI_DOUBLE", 1) == Match::different);
    CHECK(match("MPI_INT", 5, "MPI_INT", 4) == Match::longer);
    CHECK(match("MPI_DOUBLE", 0, "MPI_INT", 4) == Match::shorter);
    CHECK(match("MPI_PACKED", 16, "MPI_INT", 4) == Match::unknown);
    CHECK(match("A, B", UINT64_MAX - 1, "A, B, A, B", UINT64_MAX / 2) == Match::equal);
}

TEST_CASE("comparing patterns agrees with comparing every element") {
    std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
    for (int round = 0; round < 3000; ++round) {
        const auto sent = random_type(random, 1 + round % 4);
        Spelled expected;
        if (round % 3 != 0) expected.append(sent, 1 + random() % 3);
        if (round % 3 != 1) expected.append(random_type(random, 2), 1);
        const auto units = random() % 5;
        const auto room = random() % 5;
        const auto found = compare({Pattern(sent.pattern.text()), units}, {expected.pattern, room});
        CAPTURE(sent.pattern.text(), units, expected.pattern.text(), room);
        REQUIRE(found == plain_match(sent, units, expected, room));
    }
}

TEST_CASE("a pattern of nested types is short and exact, however many elements it has") {
    Pattern outer("MPI_CHAR");
    outer.append(Pattern("MPI_INT, 3 MPI_DOUBLE"), 1'000'000'000);
    outer.append(Pattern("MPI_INT"), 1);
    CHECK(outer.text() == "MPI_CHAR, 1000000000 (MPI_INT, 3 MPI_DOUBLE), MPI_INT");
    const auto* text = "MPI_CHAR, MPI_INT, 1000000000 (3 MPI_DOUBLE, MPI_INT)";
    CHECK(compare({outer, 7}, {Pattern(text), 7}) == Match::equal);
    text = "MPI_CHAR, 1000000000 (MPI_INT, 3 MPI_DOUBLE), MPI_FLOAT";
    CHECK(compare({outer, 1}, {Pattern(text), 1}) == Match::different);

    Pattern repeated("5 (A, B)");
    CHECK(repeated.shorten() == 5);
    CHECK(repeated.text() == "A, B");
}

TEST_CASE("a pattern that is too long or cannot be read is compared as far as it goes") {
    Pattern endless;
    for (int pair = 0; pair < 5000; ++pair) endless.append(Pattern("A, B"), 1);
    CHECK(endless.text().size() < Pattern::longest_text + 10);
    CHECK(compare({endless, 1}, {Pattern("A, B"), 5000}) == Match::unknown);
    CHECK(compare({endless, 1}, {Pattern("A, C"), 5000}) == Match::different);
    CHECK(Pattern("A, 2 (B, C").text() == "A, B, C, ...");
    CHECK(Pattern("A), B").text() == "A, ...");
    CHECK(Pattern(std::string(100'000, '(')).text() == "...");
    CHECK(Pattern("A, 18446744073709551615 B").text() == "A, ...");
}
