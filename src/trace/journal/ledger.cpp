#include "trace/journal/ledger.hpp"

#include <fcntl.h>

#include <cstring>

#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::trace {
namespace {

constexpr std::uint64_t largest_ledger = std::uint64_t{1} << 34U;

bool valid(HandleKind kind) { return index_of(kind) < handle_kind_count; }

template <class C>
std::string_view whole_tail(const C& cell) {
    return {tail_of(cell), cell.size - sizeof(C)};
}

/// From version 3 on it covers the version too.
std::uint64_t checksum_of(const Header& header, std::string_view image) {
    return hash_bytes(image.substr(checksum_start, header.used - checksum_start)) +
           (header.version >= 3 ? header.version : 0);
}

}  // namespace

void seal_image(std::string& image) {
    auto& header = *reinterpret_cast<Header*>(image.data());
    header.used = image.size();
    header.sealed = 1;
    header.checksum = checksum_of(header, image);
}

// The header before the file's size, since a running rank extends the file before it uses more.
Ledger Ledger::read(const std::filesystem::path& path) {
    const File file(path, O_RDONLY);
    Header header;
    const auto start = file.read_at(0, &header, sizeof header);
    const auto size = file.size(largest_ledger);
    std::string image(reinterpret_cast<const char*>(&header), start);
    image.resize(std::max<std::uint64_t>(start, std::min(size, header.used)));
    image.resize(start + file.read_at(start, image.data() + start, image.size() - start));
    return {path, std::move(image)};
}

Ledger::Ledger(std::filesystem::path file, std::string image)
    : path(std::move(file)), image_(std::move(image)) {
    read_header();
    for (std::size_t offset = sizeof(Header); offset < header.used;) {
        const auto& cell = *reinterpret_cast<const Cell*>(image_.data() + offset);
        // Without memory, a rank can extend its ledger and then fail to map that part.
        if (cell.size == 0 && header.ending == Ending::cut_short && header.sealed == 0) {
            header.used = offset;
            break;
        }
        require(cell.size >= sizeof(Cell) && cell.size % 8 == 0 && cell.size <= header.used - offset,
                "a cell's size is wrong");
        add(cell);
        offset += cell.size;
    }
    // A cell can be reused, so the order in the file is not that of creation.
    std::sort(contexts.begin(), contexts.end(), [](auto* a, auto* b) { return a->id < b->id; });
    for (std::uint32_t index = 0; index < contexts.size(); ++index) {
        context_by_id_[contexts[index]->id] = {contexts[index], index};
    }
    check_references();
}

void Ledger::require(bool condition, const char* what) const {
    if (!condition) throw DamageError(path, what);
}

void Ledger::read_header() {
    require(image_.size() >= sizeof(Header), "too short for a journal");
    std::memcpy(static_cast<void*>(&header), image_.data(), sizeof(Header));
    require(header.magic == journal_magic && header.version > 0, "this is no journal");
    if (header.version > journal_format_version) {
        throw Error(path, "journal format " + std::to_string(header.version) +
                              " is newer than this mpitrace, which reads up to " +
                              std::to_string(journal_format_version));
    }
    require(header.used >= sizeof(Header) && header.used % 8 == 0, "its size is wrong");
    // A rank that has no descriptor left can neither extend its ledger nor let go of the header.
    if (header.ending == Ending::cut_short && header.sealed == 0)
        header.used = std::min<std::uint64_t>(header.used, image_.size() / 8 * 8);
    require(header.used <= image_.size(), "truncated");
    require(header.sealed == 0 ? header.checksum == 0
                               : header.sealed == 1 && header.checksum == checksum_of(header, image_),
            "its checksum does not match");
    require(header.rank < header.ranks && header.ranks <= limit::ranks, "its rank is out of range");
    require(index_of(header.ending) < ending_names.size() &&
                index_of(header.world) < world_state_names.size() &&
                header.clock_source <= ClockSource::counter && header.checks <= Checks::full,
            "its header is wrong");
}

template <class C>
const C& Ledger::as(const Cell& cell) const {
    require(cell.size >= sizeof(C), "a cell is too short");
    return static_cast<const C&>(cell);
}

template <class C>
std::string_view Ledger::tail(const C& cell, std::size_t offset, std::size_t length) const {
    require(length <= limit::string_length && sizeof(C) + offset + length <= cell.size, "a text is too long");
    return {tail_of(cell) + offset, length};
}

void Ledger::add(const Cell& cell) {
    if (cell.type >= CellType::text && cell.type <= CellType::context) definitions.push_back(&cell);
    switch (cell.type) {
        case CellType::vacant: return;
        case CellType::text: {
            const auto& text = as<TextCell>(cell);
            if (index_of(text.topic) < topic_count)
                texts_.at(index_of(text.topic)) = tail(text, 0, text.length);
            return;
        }
        case CellType::string: {
            const auto& string = as<StringCell>(cell);
            definitions.push_back(&cell);
            return strings.push_back(tail(string, 0, string.length));
        }
        case CellType::module: {
            const auto& module = as<ModuleCell>(cell);
            require(module.language <= Language::python, "a module has no language");
            modules.push_back({module.language, tail(module, 0, module.path_length),
                               tail(module, module.path_length, module.detail_length)});
            return;
        }
        case CellType::site: {
            const auto& site = as<SiteCell>(cell);
            require(
                site.family < Family::frame && site.role <= Role::file_io && site.depth <= limit::stack_depth,
                "a call site is wrong");
            const auto name = tail(site, site.depth * sizeof(Frame), site.name_length);
            sites.push_back(
                {name, site.family, site.role, {reinterpret_cast<const Frame*>(tail_of(site)), site.depth}});
            return;
        }
        case CellType::context: return contexts.push_back(&as<ContextCell>(cell));
        case CellType::thread:
            threads.push_back(&as<ThreadCell>(cell));
            windows.emplace_back();
            return buffers.push_back(whole_tail(*threads.back()));
        case CellType::buffer: {
            const auto& buffer = as<BufferCell>(cell);
            require(buffer.thread < buffers.size(), "a buffer has no thread");
            buffers[buffer.thread] = whole_tail(buffer);
            return;
        }
        case CellType::cut: cut = &as<CutCell>(cell); return;
        case CellType::window: {
            const auto& window = as<WindowCell>(cell);
            require(window.thread < windows.size() && window.sums_length <= whole_tail(window).size(),
                    "a window is wrong");
            return windows[window.thread].push_back(&window);
        }
        case CellType::handle: return handles.push_back(&as<HandleCell>(cell));
        case CellType::details: {
            const auto& details = as<DetailsCell>(cell);
            details_[details.id] = &details;
            return;
        }
        case CellType::wide_handle: return add_wide(as<WideHandleCell>(cell));
        case CellType::guess: return guesses.push_back(&as<GuessCell>(cell));
        case CellType::tally: return tallies.push_back(&as<TallyCell>(cell));
        case CellType::milestone: return milestones.push_back(&as<MilestoneCell>(cell));
        case CellType::misuse: return misuses.push_back(&as<MisuseCell>(cell));
        case CellType::world_attribute: return world_attributes.push_back(&as<WorldAttributeCell>(cell));
        case CellType::binding: return bindings.push_back(&as<BindingCell>(cell));
        case CellType::placement: return placements.push_back(&as<PlacementCell>(cell));
        case CellType::scheduling:
            scheduling = &as<SchedulingCell>(cell);
            cores = tail(*scheduling, 0, scheduling->length);
            return definitions.push_back(&cell);
        case CellType::task: return tasks.push_back(&as<TaskCell>(cell));
        case CellType::location: return locations.push_back(&as<LocationCell>(cell));
        case CellType::marker: return markers.push_back(&as<MarkerCell>(cell));
        case CellType::meeting: return meetings.push_back(&as<MeetingCell>(cell));
        case CellType::conversion: conversion = &as<ConversionCell>(cell); return;
    }
    require(header.version >= 4 && index_of(cell.type) < cell_type_limit, "a cell's type is unknown");
}

void Ledger::add_wide(const WideHandleCell& wide) {
    auto& [handle, details] =
        from_wide_cells_.emplace_back(HandleCell{{},
                                                 Outline::of(wide.kind, wide.transfer, true),
                                                 wide.id,
                                                 wide.value,
                                                 wide.time,
                                                 wide.serial,
                                                 wide.site,
                                                 wide.flags,
                                                 {},
                                                 wide.thread,
                                                 wide.awaited_by},
                                      DetailsCell{{}, wide.id, wide.parent, wide.members, 0, wide.transfer});
    for (unsigned step = 0; step < wide.history.size(); ++step) {
        if ((wide.steps >> step & 1U) != 0) details.history[step] = wide.history[step];
    }
    handles.push_back(&handle);
    details_[wide.id] = &details;
}

DetailsCell Ledger::details_of(const HandleCell& handle) const {
    const auto found = handle.detailed != 0 ? details_.find(handle.id) : details_.end();
    auto details =
        found != details_.end() ? *found->second : DetailsCell{{}, handle.id, {}, 0, 0, handle.transfer()};
    if (handle.first_step != 0) details.history.at(handle.first_step - 1U) = handle.first;
    return details;
}

void Ledger::check_references() {
    require(threads.size() <= limit::threads && locations.size() <= limit::threads, "too many threads");
    for (const auto& site : sites) {
        for (const auto& frame : site.stack) {
            require(frame.module == ModuleId::none || index_of(frame.module) < modules.size(),
                    "a module is missing");
        }
    }
    for (const auto* context : contexts) {
        require(context->kind == HandleKind::comm || context->kind == HandleKind::win ||
                    context->kind == HandleKind::file,
                "a communicator is of no kind");
        require(context->rank < context->members && context->members <= header.ranks &&
                    context->remote_members <= header.ranks && context->side <= 1,
                "a communicator's size is wrong");
    }
    for (const auto* handle : handles) {
        require(handle->first_step <= step_names.size() &&
                    index_of(details_of(*handle).transfer.operation) < operation_names.size(),
                "a request is wrong");
    }
    const auto later =
        std::erase_if(misuses, [](auto* misuse) { return index_of(misuse->misuse) >= misuse_names.size(); });
    require(later == 0 || header.version >= 4, "a misuse is wrong");
    std::erase_if(bindings, [&](auto* cell) { return !has(cell->site); });
    std::erase_if(placements, [&](auto* cell) {
        return !has(cell->site) || index_of(cell->placement.frame.module) >= modules.size() ||
               cell->placement.content > Content::counts;
    });

    // A running rank can fill a cell, with a new site, after the end of its ledger was read.
    const auto keep_resolved = [&](auto& cells) {
        const auto dropped =
            std::erase_if(cells, [&](auto* cell) { return !has(cell->site) || !valid(cell->kind); });
        require(dropped == 0 || header.ending == Ending::killed || header.ending == Ending::cut_short,
                "a call site is missing");
    };
    keep_resolved(handles);
    keep_resolved(guesses);
    keep_resolved(tallies);
    keep_resolved(milestones);
    keep_resolved(misuses);
    keep_resolved(world_attributes);
    keep_resolved(markers);
}

}  // namespace mpitrace::trace
