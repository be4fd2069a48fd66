#include "analyse/shared_ranks.hpp"

#include "analyse/profile/shared_tallies.hpp"
#include "analyse/shared_states.hpp"
#include "analyse/wire.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr unsigned leader = 0;
Crew* the_crew = nullptr;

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

void assign(Crew& crew, const Assignment& assignment) {
    for (unsigned process = 1; process < crew.size(); ++process) crew.send(process, pack(assignment));
}

void serve(Crew& crew, const Assignment& assignment) {
    Share share(crew, assignment.ranks);
    try {
        const Archive archive({assignment.folder, assignment.anchor}, Archive::Foreign::accept);
        assignment.task == Task::states ? serve_states(archive, share)
                                        : serve_tallies(archive, assignment.terms, share);
    } catch (const std::exception& error) {
        share.fail("process " + std::to_string(crew.own_number()) + " of the analyzer: " + error.what());
    }
}

}  // namespace

int work_as(Crew& crew, const std::function<int()>& command) {
    if (crew.own_number() == leader) {
        the_crew = &crew;
        const int status = command();
        the_crew = nullptr;
        assign(crew, {});
        return status;
    }
    while (true) {
        const auto assignment = unpack<Assignment>(crew.receive(leader));
        if (assignment.folder.empty()) return 0;
        serve(crew, assignment);
    }
}

SharedRanks::SharedRanks(const Archive& archive, Task task, const std::string& terms)
    : ranks_(archive.ranks()) {
    // The archive of an unfinished job can be in a temporary folder, which other hosts may not see.
    if (the_crew == nullptr || archive.origin() != Archive::Origin::finished) return;
    const auto anchor = std::filesystem::absolute(archive.anchor());
    assign(*the_crew, {anchor.parent_path(), anchor.filename(), ranks_, task, terms});
    processes_ = the_crew->size();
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
    auto message = the_crew->receive(rank % processes_);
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

Share::Share(Crew& crew, Rank ranks)
    : crew_(crew), left_((ranks + crew.size() - 1 - crew.own_number()) / crew.size()) {}

void Share::send(std::string piece, bool last) {
    piece.push_back(last ? rank_ends : more_follows);
    crew_.send(leader, piece);
    if (last) --left_;
}

void Share::fail(const std::string& cause) {
    for (; left_ > 0; --left_) crew_.send(leader, cause + char{rank_failed});
}

}  // namespace mpitrace::analyzer
