// The crew of mpitrace-mpi: all processes of MPI_COMM_WORLD. An error of MPI ends them all.
#include <mpi.h>

#include <climits>

#include "analyse/shared_ranks.hpp"

namespace mpitrace::analyzer {
namespace {

class MpiCrew : public Crew {
public:
    MpiCrew() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    }
    MpiCrew(const MpiCrew&) = delete;
    MpiCrew& operator=(const MpiCrew&) = delete;
    ~MpiCrew() override { MPI_Finalize(); }

    [[nodiscard]] unsigned size() const override { return static_cast<unsigned>(size_); }
    [[nodiscard]] unsigned own_number() const override { return static_cast<unsigned>(rank_); }

    void send(unsigned receiver, const std::string& message) override {
        if (message.size() > INT_MAX) throw std::runtime_error("a rank's results are too large to send");
        MPI_Ssend(message.data(), static_cast<int>(message.size()), MPI_BYTE, static_cast<int>(receiver), 0,
                  MPI_COMM_WORLD);
    }

    std::string receive(unsigned sender) override {
        MPI_Status status;
        int length = 0;
        MPI_Probe(static_cast<int>(sender), 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &length);
        std::string message(static_cast<std::size_t>(length), '\0');
        MPI_Recv(message.data(), length, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return message;
    }

private:
    int size_ = 1;
    int rank_ = 0;
};

}  // namespace

int run_with_crew(const std::function<int()>& command) {
    MpiCrew crew;
    return work_as(crew, command);
}

}  // namespace mpitrace::analyzer
