#include "trace/checksums.hpp"

#include <fcntl.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "mpitrace/vocabulary.hpp"
#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::trace {
namespace {

constexpr std::string_view title = "mpitrace archive ";
constexpr std::uint64_t largest_list = std::uint64_t{1} << 30U;

std::string hex(std::uint64_t value) {
    std::array<char, 16> digits{};
    return {digits.begin(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr};
}

/// Takes a number and the character after it off the front of `text`.
std::uint64_t take_number(std::string_view& text, int base) {
    std::uint64_t value = 0;
    const auto* end = std::from_chars(text.data(), text.data() + text.size(), value, base).ptr;
    text.remove_prefix(std::min(text.size(), static_cast<std::size_t>(end - text.data()) + 1));
    return value;
}

std::string last_line(std::string_view body) { return "end " + hex(hash_bytes(body)) + "\n"; }

}  // namespace

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

struct Digester::State : XXH3_state_t {};

Digester::Digester() : state_(std::make_unique<State>()) { XXH3_64bits_reset(state_.get()); }
Digester::~Digester() = default;

void Digester::add(std::string_view bytes) {
    XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
    size_ += bytes.size();
}

FileDigest Digester::digest() const { return {size_, XXH3_64bits_digest(state_.get())}; }

FileDigest digest_file(const std::filesystem::path& path, std::uint64_t most) {
    const File file(path, O_RDONLY);
    most = std::min(most, file.size());
    std::vector<char> block(std::min<std::uint64_t>(most, 1U << 17U));
    Digester read;
    while (const auto got =
               file.read_at(read.size(), block.data(), std::min(block.size(), most - read.size())))
        read.add({block.data(), got});
    return read.digest();
}

std::filesystem::path Checksums::path_in(const std::filesystem::path& folder) {
    return folder / "traces" / "checksums";
}

Checksums Checksums::read(const std::filesystem::path& folder) {
    const auto path = path_in(folder);
    const auto content = read_file(path, largest_list);
    std::string_view text = content;
    if (!text.starts_with(title)) throw Error(path, "damaged: this is no list of checksums");
    text.remove_prefix(title.size());
    if (const auto version = take_number(text, 10); version > archive_format_version) {
        throw Error(path, "archive format " + std::to_string(version) +
                              " is newer than this mpitrace, which reads up to " +
                              std::to_string(archive_format_version));
    }
    const auto body = std::string_view(content).substr(0, content.rfind("\nend ") + 1);
    if (content.substr(body.size()) != last_line(body)) throw Error(path, "damaged: truncated or altered");
    text.remove_suffix(std::min(text.size(), content.size() - body.size()));

    Checksums list;
    while (!text.empty()) {
        const auto hash = take_number(text, 16);
        const auto size = take_number(text, 10);
        const auto name = text.substr(0, text.find('\n'));
        list.add(std::string(name), {size, hash});
        text.remove_prefix(std::min(text.size(), name.size() + 1));
    }
    return list;
}

void Checksums::write(const std::filesystem::path& folder) const {
    auto text = std::string(title) + std::to_string(archive_format_version) + "\n";
    for (const auto& [name, digest] : files_) {
        text += hex(digest.hash) + " " + std::to_string(digest.size) + " " + name + "\n";
    }
    replace_file(path_in(folder), text + last_line(text));
}

std::optional<std::string> Checksums::verify(const std::filesystem::path& folder,
                                             const std::string& name) const {
    const auto path = folder / name;
    const auto listed = files_.find(name);
    if (listed == files_.end()) return path.string() + ": not among the archive's files";
    try {
        const auto& written = listed->second;
        if (const auto size = File(path, O_RDONLY).size(); size != written.size) {
            return path.string() + (size < written.size ? ": truncated: " : ": altered: ") +
                   std::to_string(size) + " bytes, where " + std::to_string(written.size) + " were written";
        }
        if (digest_file(path) != written) return path.string() + ": altered: its checksum does not match";
        return std::nullopt;
    } catch (const Error& error) {
        return error.what();
    }
}

}  // namespace mpitrace::trace
