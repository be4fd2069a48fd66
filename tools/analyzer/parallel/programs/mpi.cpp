// The processes of mpitrace-mpi: all of MPI_COMM_WORLD. An error of MPI ends them all.
#include <mpi.h>

#include <algorithm>
#include <cstdint>

#include "parallel/processes.hpp"

namespace mpitrace::analyzer {
namespace {

class MpiNetwork : public Network {
public:
    MpiNetwork() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    }
    MpiNetwork(const MpiNetwork&) = delete;
    MpiNetwork& operator=(const MpiNetwork&) = delete;
    ~MpiNetwork() override { MPI_Finalize(); }

    [[nodiscard]] unsigned size() const override { return static_cast<unsigned>(size_); }
    [[nodiscard]] unsigned own_number() const override { return static_cast<unsigned>(rank_); }

    std::vector<std::string> exchange(const std::vector<std::string>& messages) override {
        std::vector<std::uint64_t> lengths;
        for (const auto& message : messages) lengths.push_back(message.size());
        MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);

        std::vector<std::string> received(size());
        std::vector<MPI_Request> requests;
        const auto post = [&](auto start, auto& message, unsigned peer) {
            constexpr std::size_t piece = 1U << 30U;  // A count is an int.
            for (std::size_t done = 0; done < message.size(); done += piece) {
                start(message.data() + done, static_cast<int>(std::min(piece, message.size() - done)),
                      MPI_BYTE, static_cast<int>(peer), 0, MPI_COMM_WORLD, &requests.emplace_back());
            }
        };
        for (unsigned peer = 0; peer < size(); ++peer) {
            received[peer].resize(lengths[peer]);
            post(MPI_Irecv, received[peer], peer);
            post(MPI_Isend, messages[peer], peer);
        }
        for (auto& request : requests) MPI_Wait(&request, MPI_STATUS_IGNORE);
        return received;
    }

private:
    int size_ = 1;
    int rank_ = 0;
};

}  // namespace

std::unique_ptr<Network> join_network() { return std::make_unique<MpiNetwork>(); }

}  // namespace mpitrace::analyzer
