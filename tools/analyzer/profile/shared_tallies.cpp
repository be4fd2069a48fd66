#include "profile/shared_tallies.hpp"

#include "parallel/wire.hpp"

namespace mpitrace::analyzer {
namespace {

using Terms = std::pair<Window, std::vector<char>>;

/// Each process numbers its places itself, so they travel as a call that is there.
struct Row {
    std::uint32_t number = 0;
    RegionId region{};
    CallingContextId context{};
    CallTally tally;

    auto members() { return std::tie(number, region, context, tally); }
};

/// The first piece of a rank. Each further one is a block of its endpoints.
struct Head {
    RankTally tally;
    std::vector<Row> rows;

    auto members() {
        auto& [has_events, run, mpi, tallies, traffic, endpoints, unresolved, other_threads_call_mpi] = tally;
        return std::tie(has_events, run, mpi, rows, traffic, endpoints.size, unresolved,
                        other_threads_call_mpi);
    }
};

Head receive_head(const Profiling& profiling, SharedRanks& shared, Rank rank) {
    try {
        return unpack<Head>(shared.receive(rank));
    } catch (const std::runtime_error&) {
        // If the rank is damaged, this throws what it would without a crew.
        profile_rank(profiling, rank);
        throw;
    }
}

}  // namespace

std::string terms_of(const Profiling& profiling) {
    return pack(Terms{profiling.window, {profiling.in_scope.begin(), profiling.in_scope.end()}});
}

// Whole stacks tell the places apart here, so the leader's depth and source root need not be known.
void serve_tallies(const Archive& archive, const std::string& terms, Share& share) {
    const auto [window, in_scope] = unpack<Terms>(terms);
    StackTable stacks{SourceRoot()};
    Places places(archive.definitions(), stacks, UINT64_MAX);
    Spool spool;
    const Profiling profiling{archive, places, spool, window, {in_scope.begin(), in_scope.end()}};
    const auto reply = [&](RankTally tally) {
        const auto stream = tally.endpoints;
        Head head{std::move(tally), {}};
        for (auto& [place, sums] : head.tally.tallies)
            head.rows.push_back({place->number, place->region, place->context, std::move(sums)});
        share.send(pack(std::move(head)), stream.size == 0);
        for (std::uint64_t sent = 0; sent < stream.size;) {
            std::vector<Endpoint> block(std::min<std::uint64_t>(Spool::block_size, stream.size - sent));
            spool.read(stream, sent, block);
            sent += block.size();
            share.send(pack(std::move(block)), sent == stream.size);
        }
    };
    share.answer([&](Rank rank) { return profile_rank(profiling, rank); }, reply);
}

RankTally receive_tally(const Profiling& profiling, SharedRanks& shared, Rank rank) {
    auto [tally, rows] = receive_head(profiling, shared, rank);
    std::vector<std::uint32_t> numbers(1);  // An endpoint that lacks a place has number 0.
    for (auto& row : rows) {
        const auto& place = profiling.places.at(row.region, row.context);
        tally.tallies.push_back({&place, std::move(row.tally)});
        numbers.resize(std::max<std::size_t>(numbers.size(), std::size_t{row.number} + 1));
        numbers[row.number] = place.number;
    }
    for (std::uint64_t received = 0; received < tally.endpoints.size;) {
        auto block = unpack<std::vector<Endpoint>>(shared.receive(rank));
        for (auto& endpoint : block) {
            endpoint.place = numbers.at(endpoint.place);
            endpoint.blocked_place = numbers.at(endpoint.blocked_place);
        }
        tally.endpoints.blocks.push_back(profiling.spool.append(block));
        received += block.size();
    }
    return std::move(tally);
}

}  // namespace mpitrace::analyzer
