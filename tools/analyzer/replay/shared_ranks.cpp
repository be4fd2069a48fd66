#include "replay/shared_ranks.hpp"

#include "parallel/wire.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr unsigned leader = 0;
AnalyzerProcesses* the_processes = nullptr;

/// The last byte of a message to the leader.
enum Trailer : char { more_follows, rank_ends, rank_failed };

struct Assignment {
    std::string folder;  ///< Empty once the leader is done.
    std::string anchor;
    Rank ranks = 0;
    Task task{};
    std::string terms;

    auto members() { return std::tie(folder, anchor, ranks, task, terms); }
};

void assign(AnalyzerProcesses& processes, const Assignment& assignment) {
    for (unsigned process = 1; process < processes.size(); ++process)
        processes.send(process, pack(assignment));
}

void carry_out(AnalyzerProcesses& processes, const Assignment& assignment, const Serve& serve) {
    Share share(processes, assignment.ranks);
    try {
        const Archive archive({assignment.folder, assignment.anchor}, Archive::Foreign::accept);
        serve(archive, assignment.task, assignment.terms, share);
    } catch (const std::exception& error) {
        share.fail("process " + std::to_string(processes.own_number()) + " of the analyzer: " + error.what());
    }
}

}  // namespace

int work_as(AnalyzerProcesses& processes, const std::function<int()>& command, const Serve& serve) {
    if (processes.own_number() == leader) {
        the_processes = &processes;
        const int status = command();
        the_processes = nullptr;
        assign(processes, {});
        return status;
    }
    while (true) {
        const auto assignment = unpack<Assignment>(processes.receive(leader));
        if (assignment.folder.empty()) return 0;
        carry_out(processes, assignment, serve);
    }
}

SharedRanks::SharedRanks(const Archive& archive, Task task, const std::string& terms)
    : ranks_(archive.ranks()) {
    // The archive of an unfinished job can be in a temporary folder, which other hosts may not see.
    if (the_processes == nullptr || archive.origin() != Archive::Origin::finished) return;
    const auto anchor = std::filesystem::absolute(archive.anchor());
    assign(*the_processes, {anchor.parent_path(), anchor.filename(), ranks_, task, terms});
    processes_ = the_processes->size();
}

SharedRanks::~SharedRanks() {
    while (next_ < ranks_) {
        if (is_own(next_)) {
            ++next_;
        } else {
            next_message(next_);
        }
    }
}

std::string SharedRanks::next_message(Rank rank) {
    auto message = the_processes->receive(rank % processes_);
    next_ = message.back() == more_follows ? rank : rank + 1;
    return message;
}

std::string SharedRanks::receive(Rank rank) {
    auto message = next_message(rank);
    const bool failed = message.back() == rank_failed;
    message.pop_back();
    if (failed) throw std::runtime_error(message);
    return message;
}

Share::Share(AnalyzerProcesses& processes, Rank ranks)
    : processes_(processes),
      left_((ranks + processes.size() - 1 - processes.own_number()) / processes.size()) {}

void Share::send(std::string piece, bool last) {
    piece.push_back(last ? rank_ends : more_follows);
    processes_.send(leader, piece);
    if (last) --left_;
}

void Share::fail(const std::string& cause) {
    for (; left_ > 0; --left_) processes_.send(leader, cause + char{rank_failed});
}

}  // namespace mpitrace::analyzer
