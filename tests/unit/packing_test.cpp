#include "replay/packing.hpp"

#include <random>

#include "catch.hpp"

namespace mpitrace::analyzer::replay {

TEST_CASE("packed endpoints read back as they were, also those that were replaced across a block's end") {
    using Parts = std::array<std::uint64_t, packing::parts>;
    std::mt19937_64 random(1);
    Parts parts{};
    const auto next = [&] {
        for (auto& part : parts) part ^= random() % 4 == 0 ? random() >> random() % 64 : 0;
        return parts;
    };
    Spool spool;
    StreamWriter<std::uint32_t> out(spool);
    EndpointWriter writer(out);
    std::vector<Parts> written;
    std::map<std::size_t, std::uint64_t> places;
    while (out.size() < 8 * PackedEndpoints::block_size) {
        const auto endpoint = std::bit_cast<Endpoint>(written.emplace_back(next()));
        random() % 2 == 0 ? writer.add(endpoint)
                          : void(places[written.size() - 1] = writer.add_whole(endpoint));
    }
    std::size_t across = 0;
    for (const auto& [index, place] : places) {
        writer.replace(place, std::bit_cast<Endpoint>(written[index] = next()));
        across += (place + packing::Whole().size() - 1) / PackedEndpoints::block_size -
                  place / PackedEndpoints::block_size;
    }
    REQUIRE(across > 0);

    const auto stream = std::move(out).finish();
    std::vector<Parts> read;
    for (EndpointReader reader(stream, 7); reader.peek() != nullptr;)
        read.push_back(std::bit_cast<Parts>(reader.take()));
    CHECK((read == written));
}

TEST_CASE("the endpoints of a loop take less than a quarter of their size") {
    Spool spool;
    StreamWriter<std::uint32_t> out(spool);
    EndpointWriter writer(out);
    Endpoint endpoint;
    for (Ticks now = 1'000'000'000'000; endpoint.number < 10'000; now += 1234, ++endpoint.number) {
        endpoint.kind = endpoint.number % 2 == 0 ? Endpoint::Kind::send : Endpoint::Kind::receive;
        endpoint.start = now;
        endpoint.useful = now / 3;
        endpoint.completion = {endpoint.call, now, now + 99, 0, 1, now / 3};
        writer.add(endpoint);
    }
    CHECK(out.size() * sizeof(std::uint32_t) < endpoint.number * sizeof endpoint / 4);
}

}  // namespace mpitrace::analyzer::replay
