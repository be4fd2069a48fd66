#include "synthetic_rank.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>

#include "trace/hash.hpp"
#include "trace/job_folder.hpp"
#include "trace/journal/event_writer.hpp"
#include "trace/journal/ledger.hpp"
#include "trace/recovery.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::bench {
namespace {

using namespace trace;

// True times, in nanoseconds from the start of the job.
constexpr std::uint64_t call_time = 300;
constexpr std::uint64_t latency = 2'000;
constexpr std::uint64_t longest_work = 50'000;
constexpr std::uint64_t first_step = 1'000'000;
constexpr std::uint64_t epoch = 1'700'000'000'000'000'000;

constexpr ContextId host_comm{3};
constexpr std::uint64_t halo_bytes = 8192;
constexpr std::uint8_t sum = 4;
static_assert(reduction_names[sum] == "MPI_SUM");

class Rank {
public:
    Rank(const SyntheticJob& job, std::uint32_t rank, const std::filesystem::path& ledger)
        : job_(job),
          rank_(rank),
          ranks_(static_cast<std::uint32_t>(job.ranks)),
          host_(rank / job.ranks_per_host),
          end_(first_step * 2 + job.steps * job.step_us * 1000),
          ledger_(ledger) {
        journal_.attach(ledger, rank, ranks_);
        journal_.add_text(Topic::host, "node" + std::to_string(host_));
        journal_.add_text(Topic::program, "synthetic");
        journal_.add_text(Topic::command, "synthetic");
        journal_.add_text(Topic::mpi, "no MPI");
    }

    void run() {
        call(site("MPI_Init", Family::other), 1'000, 500'000);
        add_comm(ContextId::world, 1, rank_, ranks_);
        add_comm(ContextId::self, mix(2, rank_), 0, 1);
        const auto split = site("MPI_Comm_split", Family::comm, Role::other_collective);
        const auto comm = split_by_host(split);
        if (rank_ % 1000 == 0) leak_group(site("MPI_Comm_group", Family::group));
        run_steps();
        call(site("MPI_Comm_free", Family::comm), end_ - 900'000, end_ - 890'000);
        events_.put(event::Closed{host_comm});
        events_.put(event::Released{HandleKind::comm, comm, 0});
        call(site("MPI_Finalize", Family::other), end_ - 500'000, end_ - 1'000);
        journal_.header().world = WorldState::finalized;
        journal_.seal(Ending::exited, 0, job_.convert == 0);
        replace_clock_readings();
    }

private:
    void run_steps() {
        const auto irecv = site("MPI_Irecv", Family::p2p, Role::point_to_point);
        const auto isend = site("MPI_Isend", Family::p2p, Role::point_to_point);
        const auto waitall = site("MPI_Waitall", Family::request, Role::point_to_point);
        const auto allreduce = site("MPI_Allreduce", Family::collective, Role::all_to_all);
        const auto left = (rank_ + ranks_ - 1) % ranks_;
        const auto right = static_cast<std::int32_t>((rank_ + 1) % ranks_);
        for (std::uint64_t step = 0; step < job_.steps; ++step) {
            const auto start = first_step + step * job_.step_us * 1000;
            const auto ready = [&](std::uint32_t rank) { return start + mix(step, rank) % longest_work; };
            auto now = ready(rank_);
            if (job_.messages != 0) {
                const auto receive = new_handle();
                const auto send = new_handle();
                post(irecv, now, receive, event::ReceivePosted{receive});
                post(isend, now + call_time, send,
                     event::Send{ContextId::world, right, 0, halo_bytes, send, 0});
                const auto arrival = std::max(now + 3 * call_time, ready(left) + call_time + latency);
                call(waitall, now + 2 * call_time, arrival);
                events_.put(event::Receive{ContextId::world, static_cast<std::int32_t>(left), 0, halo_bytes,
                                           receive});
                events_.put(event::Released{HandleKind::request, receive, 0});
                events_.put(event::SendDone{send});
                events_.put(event::Released{HandleKind::request, send, 0});
                now = arrival;
            }
            if (job_.collectives != 0) {
                events_.enter(allreduce, ticks(now + call_time));
                events_.put(event::Collective{
                    ContextId::world, CollectiveOp::allreduce, no_root + 3, 8, 8, step + 2, sum, {}, 0, {}});
                events_.leave(ticks(start + longest_work + 2 * latency + mix(rank_, step) % latency));
            }
            events_.count_progress();
        }
        if (job_.messages == 0) return;
        for (const auto poster : {irecv, isend})
            add_tally(poster, HandleKind::request, job_.steps, job_.steps);
    }

    HandleId split_by_host(SiteId split) {
        const auto first = static_cast<std::uint32_t>(host_ * job_.ranks_per_host);
        const auto members = std::min<std::uint64_t>(job_.ranks_per_host, ranks_ - first);
        add_comm(host_comm, mix(3, host_), rank_ - first, static_cast<std::uint32_t>(members));
        events_.enter(split, ticks(600'000));
        events_.put(event::Collective{
            ContextId::world, CollectiveOp::create_handle, no_root + 3, 0, 0, 1, 0, {}, 0, {}});
        events_.leave(ticks(700'000));
        const auto comm = new_handle();
        events_.put(event::Created{HandleKind::comm, comm});
        events_.put(event::Opened{host_comm, {}});
        add_tally(split, HandleKind::comm, 1, 1);
        return comm;
    }

    void leak_group(SiteId maker) {
        auto& handle = journal_.add<HandleCell>();
        handle.id = new_handle();
        handle.kind = HandleKind::group;
        handle.site = maker;
        handle.time = ticks(800'000);
        handle.serial = 1;
        handle.detailed = 1;
        auto& details = journal_.add<DetailsCell>();
        details.id = handle.id;
        details.members = ranks_;
        Journal::show(details);
        Journal::show(handle);
        call(maker, 800'000, 800'000 + call_time);
        events_.put(event::GroupCreated{handle.id, ranks_, {}, {}});
        add_tally(maker, HandleKind::group, 1, 0);
    }

    void call(SiteId called, std::uint64_t from, std::uint64_t to) {
        events_.enter(called, ticks(from));
        events_.leave(ticks(to));
    }

    template <class Record>
    void post(SiteId called, std::uint64_t time, HandleId request, Record record) {
        events_.enter(called, ticks(time));
        events_.put(record);
        events_.leave(ticks(time + call_time));
        events_.put(event::Created{HandleKind::request, request});
    }

    /// Its stack is the line that calls this, so that there are real symbols to resolve.
    [[gnu::noinline]] SiteId site(std::string_view name, Family family, Role role = Role::function) {
        const auto address = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) - 1;
        static const auto program = module_at(address).value();
        static const auto path = program.path();
        if (module_ == ModuleId::none)
            module_ = journal_.add_module(Language::native, path, program.build_id);
        return journal_.add_site(name, family, role, std::array{Frame{module_, 0, address - program.bias}});
    }

    void add_comm(ContextId id, std::uint64_t key, std::uint32_t rank, std::uint32_t members) {
        auto& comm = journal_.add<ContextCell>();
        comm.id = id;
        comm.parent = id == host_comm ? ContextId::world : ContextId::none;
        comm.key = key;
        comm.rank = rank;
        comm.members = members;
        comm.live = id == host_comm ? 0 : 1;
        if (id == ContextId::world) comm.collectives = 1 + (job_.collectives != 0 ? job_.steps : 0);
        Journal::show(comm);
    }

    void add_tally(SiteId maker, HandleKind kind, std::uint64_t made, std::uint64_t released) {
        auto& tally = journal_.add<TallyCell>();
        tally.site = maker;
        tally.kind = kind;
        tally.made = made;
        tally.released = released;
        tally.peak = {1, ticks(first_step), 0};
        Journal::show(tally);
    }

    HandleId new_handle() { return HandleId{++handles_}; }

    /// Between -1 and 1, and the host's own.
    [[nodiscard]] double fault(int kind) const {
        return host_ == 0 ? 0 : static_cast<double>(mix(host_, kind) % 2001) / 1000 - 1;
    }

    /// How long the host believes that the job has run.
    [[nodiscard]] std::uint64_t elapsed(std::uint64_t time) const {
        const auto drift = fault(0) * static_cast<double>(job_.drift_ppm) * 1e-6 * static_cast<double>(time);
        const bool jumped = host_ == (ranks_ - 1) / job_.ranks_per_host && time > end_ / 2;
        return time + static_cast<std::uint64_t>(std::llround(drift)) + (jumped ? job_.jump_us * 1000 : 0);
    }

    /// Hosts were switched on 1000 seconds apart.
    [[nodiscard]] std::uint64_t ticks(std::uint64_t time) const {
        return (host_ + 1) * 1'000'000'000'000 + elapsed(time);
    }

    // The journal has read this machine's clocks.
    void replace_clock_readings() const {
        const auto skew = std::llround(fault(1) * static_cast<double>(job_.skew_us) * 1000);
        const auto reading = [&](std::uint64_t time) {
            return ClockReading{ticks(time), ticks(time),
                                epoch + static_cast<std::uint64_t>(skew) + elapsed(time)};
        };
        auto image = read_file(ledger_, UINT64_MAX);
        auto& header = *reinterpret_cast<Header*>(image.data());
        header.clock = host_ + 1;
        header.first = reading(0);
        header.last = reading(end_);
        image.resize(header.used);
        seal_image(image);
        File(ledger_, O_WRONLY).write_at(0, std::string_view(image).substr(0, sizeof(Header)));
    }

    const SyntheticJob& job_;
    std::uint32_t rank_;
    std::uint32_t ranks_;
    std::uint64_t host_;
    std::uint64_t end_;
    std::filesystem::path ledger_;
    Journal journal_{Clock(), std::uint64_t{1} << 40U, {}};
    EventWriter events_{journal_};
    ModuleId module_ = ModuleId::none;
    std::uint64_t handles_ = 0;
};

}  // namespace

std::filesystem::path write_rank(const SyntheticJob& job, const std::filesystem::path& parent,
                                 std::uint32_t rank) {
    static const auto key = mix(nanoseconds(CLOCK_REALTIME), getpid());
    const auto folder = JobFolder::claim({parent, key, "synthetic", rank});
    Rank(job, rank, folder.ledger(rank)).run();
    if (job.convert != 0) conclude_rank({folder.root(), rank});
    return folder.root();
}

}  // namespace mpitrace::bench
