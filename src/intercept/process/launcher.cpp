#include "intercept/process/launcher.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "trace/checksums.hpp"
#include "trace/clock.hpp"
#include "trace/hash.hpp"

namespace mpitrace::intercept {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string values_of(std::initializer_list<const char*> names) {
    std::string values;
    for (const char* name : names) values += variable(name) + "\n";
    return values;
}

/// Hydra puts no name of the job in the environment, but tells it on the connection that MPI has opened.
std::string ask_hydra() {
    const auto descriptor = variable("PMI_FD");
    if (descriptor.empty()) return {};
    pollfd connection{static_cast<int>(std::strtol(descriptor.c_str(), nullptr, 10)), POLLIN, 0};
    const std::string_view question = "cmd=get_my_kvsname\n";
    if (send(connection.fd, question.data(), question.size(), MSG_NOSIGNAL) < 0) return {};
    // One byte at a time: what follows the line is MPI's to read.
    std::string answer;
    for (char letter = 0; letter != '\n' && answer.size() < 1024;) {
        const int ready = poll(&connection, 1, 60'000);
        if (ready < 0 && errno == EINTR) continue;
        if (ready <= 0 || read(connection.fd, &letter, 1) != 1) return {};
        answer += letter;
    }
    return answer;
}

std::string job_name(std::uint32_t ranks) {
    if (ranks == 1) return std::to_string(trace::mix(trace::nanoseconds(CLOCK_REALTIME), getpid()));
    const bool hydra = !variable("MPI_LOCALNRANKS").empty();
    if (!variable("PMIX_NAMESPACE").empty() && !(hydra && !variable("PMI_FD").empty())) {
        // The namespace alone repeats from one container to the next. The server's address differs between
        // hosts.
        const bool one_host = variable("OMPI_COMM_WORLD_LOCAL_SIZE") == std::to_string(ranks);
        return values_of({"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "SLURM_RESTART_COUNT"}) +
               (one_host ? values_of({"PMIX_SERVER_URI4", "PMIX_SERVER_URI2"}) : "");
    }
    if (hydra) return ask_hydra();
    if (!variable("SLURM_STEP_ID").empty()) {
        return values_of({"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"});
    }
    for (const char* name : {"PALS_APID", "FLUX_JOB_ID", "PMI_JOBID", "PMI_KVSNAME"}) {
        if (!variable(name).empty()) return variable(name);
    }
    return {};
}

}  // namespace

std::optional<std::uint64_t> job_key(std::uint32_t ranks) {
    const auto name = job_name(ranks);
    if (name.empty()) return std::nullopt;
    return trace::mix(trace::hash_bytes(name), ranks);
}

bool speaks_for_host() {
    for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
        if (const auto rank = variable(name); !rank.empty()) return rank == "0";
    }
    return true;
}

}  // namespace mpitrace::intercept
