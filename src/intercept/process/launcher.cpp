#include "intercept/process/launcher.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "trace/checksums.hpp"
#include "trace/clock.hpp"
#include "trace/file.hpp"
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

bool is_set(const char* name) { return !variable(name).empty(); }

int number_in(const std::string& text) { return static_cast<int>(std::strtol(text.c_str(), nullptr, 10)); }

bool has_pmi() { return is_set("PMI_FD") || is_set("PMI_PORT"); }

bool under_gforker() { return is_set("MPI_APPNUM") && is_set("MPI_UNIVERSE_SIZE"); }

bool launcher_tells_name() { return under_hydra() || (under_gforker() && has_pmi()); }

/// The socket on which MPI talks to its launcher, or -1. With PMI_PORT, MPI has opened it and tells nobody.
int pmi_connection() {
    if (is_set("PMI_FD")) return number_in(variable("PMI_FD"));
    const auto address = variable("PMI_PORT");
    const int port = number_in(address.substr(address.rfind(':') + 1));
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
        const int descriptor = number_in(entry.path().filename());
        sockaddr_in6 peer{};  // The family and the port lie where those of IPv4 do.
        socklen_t size = sizeof peer;
        if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
            (peer.sin6_family == AF_INET || peer.sin6_family == AF_INET6) && ntohs(peer.sin6_port) == port)
            return descriptor;
    }
    return -1;
}

/// MPICH's launchers put no name of the job in the environment, but tell it when asked.
std::string ask_launcher() {
    pollfd connection{pmi_connection(), POLLIN, 0};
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

std::string name_of_process() {
    static const auto first_asked = trace::nanoseconds(CLOCK_REALTIME);
    return std::to_string(trace::mix(first_asked, getpid()));
}

/// A process id alone repeats from one container to the next.
std::string name_of_parent() {
    constexpr int start_time = 22;
    const auto parent = std::to_string(getppid());
    return parent + " " + std::to_string(trace::process_statistic(parent, start_time)) + " " +
           trace::read_system_file("/proc/sys/kernel/random/boot_id");
}

/// Differs between hosts.
std::string pmix_server() { return values_of({"PMIX_SERVER_URI4", "PMIX_SERVER_URI2"}); }

std::string name_from_launcher(std::uint32_t ranks) {
    if (launcher_tells_name()) return ask_launcher();
    if (is_set("PMIX_NAMESPACE")) {
        // The namespace alone repeats from one container to the next.
        const bool one_host = variable("OMPI_COMM_WORLD_LOCAL_SIZE") == std::to_string(ranks);
        return values_of({"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "SLURM_RESTART_COUNT"}) +
               (one_host ? pmix_server() : "");
    }
    // A launcher within a step of Slurm may start several jobs, so the step does not name them.
    if (is_set("MPI_LOCALNRANKS")) return {};
    if (is_set("SLURM_STEP_ID")) {
        return values_of({"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"});
    }
    for (const char* name : {"PALS_APID", "FLUX_JOB_ID", "PMI_JOBID", "PMI_KVSNAME"}) {
        if (is_set(name)) return variable(name);
    }
    return {};
}

std::string job_name(std::uint32_t ranks, Ranks kind) {
    if (ranks == 1) return name_of_process();
    if (kind == Ranks::processes) return name_from_launcher(ranks);
    // charmrun gives the process's number, and then its own address, port and process id.
    if (const auto start = variable("NETSTART"); !start.empty()) return start.substr(start.find(' ') + 1);
    const auto name = name_from_launcher(ranks);
    return name.empty() ? name_of_process() : name;
}

}  // namespace

std::optional<std::uint64_t> job_key(std::uint32_t ranks, Ranks kind) {
    const auto name = job_name(ranks, kind);
    if (name.empty()) return std::nullopt;
    return trace::mix(trace::hash_bytes(name), ranks);
}

std::uint64_t launch_key() {
    // These launchers have a process for each job and host, and are not to be asked before MPI has done so.
    if (launcher_tells_name()) return trace::hash_bytes(name_of_parent());
    const auto name = name_from_launcher(0);
    return trace::hash_bytes(name.empty() ? name_of_process() : name + pmix_server());
}

std::optional<Seat> foreseen_seat() {
    const auto number = [](const char* name) {
        return static_cast<std::uint32_t>(number_in(variable(name)));
    };
    for (const auto& [rank, ranks] :
         {std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"), std::pair("PMI_RANK", "PMI_SIZE")}) {
        const Seat seat{number(rank), number(ranks)};
        if (is_set(rank) && seat.rank < seat.ranks)
            return job_key(seat.ranks) ? std::optional(seat) : std::nullopt;
    }
    const bool launched = has_pmi() || !name_from_launcher(1).empty();
    return launched ? std::nullopt : std::optional(Seat{});
}

bool under_hydra() { return is_set("MPI_LOCALNRANKS") && has_pmi(); }

bool speaks_for_host() {
    if (under_gforker() && is_set("PMI_RANK")) return variable("PMI_RANK") == "0";
    for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
        if (const auto rank = variable(name); !rank.empty()) return rank == "0";
    }
    return true;
}

}  // namespace mpitrace::intercept
