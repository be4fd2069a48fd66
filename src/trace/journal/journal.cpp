#include "trace/journal/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "trace/error.hpp"
#include "trace/job_folder.hpp"
#include "trace/journal/ledger.hpp"
#include "trace/memory/aside.hpp"

namespace mpitrace::trace {
namespace {

/// OTF2 takes up to this many bytes for each byte of the journal's events.
constexpr std::uint64_t archive_growth = 6;
constexpr std::uint64_t largest_buffer = 1U << 18U;
constexpr std::size_t most_early_bytes = 1U << 23U;
constexpr std::size_t most_string_bytes = 1U << 18U;

std::string_view bounded(std::string_view text) { return text.substr(0, limit::string_length); }

}  // namespace

Journal::Journal(Clock clock, std::uint64_t max_archive_bytes, Observer observer)
    : clock_(clock),
      observer_(std::move(observer)),
      room_(arena_.grow(0)),
      header_(new (room_.data()) Header()),
      budget_(max_archive_bytes / archive_growth),
      buffer_size_(cell_size(std::clamp<std::uint64_t>(budget_ / 16, 4096, largest_buffer))) {
    room_ = room_.subspan(sizeof(Header));
    header_->used = sizeof(Header);
    header_->clock = clock.identity();
    header_->clock_source = clock.source();
    header_->first = header_->last = clock.read();
}

void Journal::attach(const std::filesystem::path& ledger, std::uint32_t rank, std::uint32_t ranks) {
    const std::lock_guard lock(mutex_);
    header_->rank = rank;
    header_->ranks = ranks;
    header_->pid = static_cast<std::uint32_t>(getpid());
    header_->last = clock_.read();
    for (const auto& [thread, bytes] : std::exchange(early_logs_, {}))
        File(log_path(ledger, thread), O_WRONLY | O_CREAT).write_at(0, bytes);
    arena_.attach(ledger, header_->used);
}

void Journal::stop(const std::string& cause) {
    aside([&] {
        const std::lock_guard lock(mutex_);
        if (closed_.exchange(true)) return;
        header_->problem.assign(cause);
        publish(header_->ending, Ending::cut_short);
        if (observer_.stopped) observer_.stopped(cause);
        arena_.detach();
    });
}

void Journal::seal(Ending ending, int exit_status, bool hash_logs) {
    const std::lock_guard lock(mutex_);
    if (closed_.exchange(true)) return;
    header_->last = clock_.read();
    header_->exit_status = exit_status;
    publish(header_->ending, ending);
    for (std::uint32_t thread = 0; hash_logs && thread < threads_.size(); ++thread) {
        if (const auto drained = peek(threads_[thread]->drained); drained > 0) {
            threads_[thread]->log_hash = digest_file(log_path(arena_.path(), thread), drained).hash;
        }
    }
    // Other threads may be inside a call, so the file is hashed only once they cannot change it.
    arena_.detach();
    auto image = read_file(arena_.path(), UINT64_MAX);
    image.resize(header_->used);
    seal_image(image);
    File(arena_.path(), O_WRONLY).write_at(0, std::string_view(image).substr(0, checksum_start));
}

void Journal::note_problem(std::string_view problem) {
    const std::lock_guard lock(mutex_);
    if (header_->problem.view().empty()) header_->problem.assign(problem);
}

void Journal::note_timeline_gap(std::string_view reason) {
    const std::lock_guard lock(mutex_);
    const std::string known(header_->timeline_gaps.view());
    if (known.find(reason) != std::string::npos) return;
    header_->timeline_gaps.assign(known + (known.empty() ? "" : "; ") + std::string(reason));
}

char* Journal::take(std::size_t bytes) {
    if (room_.size() < bytes) {
        if (!room_.empty()) {
            new (room_.data()) Cell{CellType::vacant, static_cast<std::uint32_t>(room_.size())};
            publish(header_->used, header_->used + room_.size());
        }
        aside([&] {
            try {
                room_ = arena_.grow(bytes);
            } catch (const Error& error) {
                stop(error.what());
                auto& memory = dropped_.emplace_back(bytes / 8);
                room_ = {reinterpret_cast<char*>(memory.data()), bytes};
            }
        });
    }
    char* start = room_.data();
    room_ = room_.subspan(bytes);
    return start;
}

void Journal::add_text(Topic topic, std::string_view text) {
    text = bounded(text);
    auto& cell = add<TextCell>(text.size());
    cell.topic = topic;
    cell.length = static_cast<std::uint32_t>(text.copy(tail_of(cell), text.size()));
    show(cell);
}

// Strings, modules and sites are numbered by their order in the ledger, so they are shown before the lock is
// dropped.
StringId Journal::add_string(std::string_view text) {
    text = bounded(text);
    const auto key = hash_bytes(text);
    const std::lock_guard lock(mutex_);
    if (const auto* known = strings_.find(key)) return *known;
    if (string_bytes_ >= most_string_bytes) return StringId::none;
    auto& cell = place<StringCell>(text.size());
    cell.length = text.copy(tail_of(cell), text.size());
    show(cell);
    string_bytes_ += cell.size;
    const StringId id{static_cast<std::uint32_t>(strings_.size() + 1)};
    return strings_[key] = id;
}

ModuleId Journal::add_module(Language language, std::string_view path, std::string_view detail) {
    path = bounded(path);
    detail = bounded(detail);
    const std::lock_guard lock(mutex_);
    auto& cell = place<ModuleCell>(path.size() + detail.size());
    cell.language = language;
    cell.path_length = static_cast<std::uint32_t>(path.copy(tail_of(cell), path.size()));
    cell.detail_length = static_cast<std::uint32_t>(detail.copy(tail_of(cell) + path.size(), detail.size()));
    show(cell);
    return ModuleId{modules_++};
}

SiteId Journal::add_site(std::string_view name, Family family, Role role, std::span<const Frame> stack) {
    name = bounded(name);
    stack = stack.first(std::min<std::size_t>(stack.size(), limit::stack_depth));
    const std::lock_guard lock(mutex_);
    if (sites_.size() == limit::definitions)
        stop("more than " + std::to_string(limit::definitions) + " call stacks");
    auto& cell = place<SiteCell>(stack.size_bytes() + name.size());
    cell.family = family;
    cell.role = role;
    cell.depth = static_cast<std::uint16_t>(stack.size());
    std::copy(stack.begin(), stack.end(), reinterpret_cast<Frame*>(tail_of(cell)));
    cell.name_length = static_cast<std::uint32_t>(name.copy(tail_of(cell) + stack.size_bytes(), name.size()));
    show(cell);
    sites_.push_back(&cell);
    return SiteId{static_cast<std::uint32_t>(sites_.size() - 1)};
}

Site Journal::site(SiteId id) {
    const std::lock_guard lock(mutex_);
    const auto& cell = *sites_.at(index_of(id));
    const std::span stack(reinterpret_cast<const Frame*>(tail_of(cell)), cell.depth);
    return {{tail_of(cell) + stack.size_bytes(), cell.name_length}, cell.family, cell.role, stack};
}

void Journal::cut_timeline(std::uint64_t time) {
    auto& cell = add<CutCell>();
    cell.time = time;
    show(cell);
    cut_ = time;
}

std::filesystem::path Journal::log_of(std::uint32_t thread) {
    const std::lock_guard lock(mutex_);
    return log_path(arena_.path(), thread);
}

// This also waits for a thread that is closing the journal, before a buffer is written over.
void Journal::note_time() {
    const std::lock_guard lock(mutex_);
    header_->last = clock_.read();
}

void Journal::spend(std::uint64_t bytes) {
    const auto before = spent_.fetch_add(bytes, std::memory_order_relaxed);
    if (before < budget_ && before + bytes >= budget_ && observer_.full)
        aside([&] { observer_.full("it reached MPITRACE_MAX_SIZE"); });
}

// There is no folder until MPI has started. Returns false once there is.
bool Journal::keep_log(std::uint32_t thread, std::uint64_t offset, std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    if (!arena_.path().empty()) return false;
    early_logs_[thread].replace(offset, std::string::npos, bytes);
    std::size_t kept = 0;
    for (const auto& [any, log] : early_logs_) kept += log.size();
    if (kept >= most_early_bytes && observer_.full) observer_.full("it reached 8 MiB before MPI was started");
    return true;
}

void Journal::write_log(std::uint32_t thread, std::uint64_t offset, std::string_view bytes) {
    aside([&] {
        try {
            if (!closed_ && !keep_log(thread, offset, bytes))
                File(log_path(arena_.path(), thread), O_WRONLY | O_CREAT).write_at(offset, bytes);
            note_time();
        } catch (const Error& error) {
            stop(error.what());
        }
    });
}

}  // namespace mpitrace::trace
