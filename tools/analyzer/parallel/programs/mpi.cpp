// The processes of mpitrace-mpi: all of MPI_COMM_WORLD. An error of MPI ends them all.
#include <mpi.h>

#include <climits>
#include <stdexcept>

#include "parallel/processes.hpp"

namespace mpitrace::analyzer {
namespace {

class MpiProcesses : public AnalyzerProcesses {
public:
    MpiProcesses() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    }
    MpiProcesses(const MpiProcesses&) = delete;
    MpiProcesses& operator=(const MpiProcesses&) = delete;
    ~MpiProcesses() override { MPI_Finalize(); }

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

int run_on_processes(const std::function<int(AnalyzerProcesses*)>& command) {
    MpiProcesses processes;
    return command(&processes);
}

}  // namespace mpitrace::analyzer
