#include "intercept/rank/recorder.hpp"

#include <unistd.h>

#include "intercept/abi/abi.hpp"
#include "intercept/abi/blind_spots.hpp"
#include "intercept/abi/library.hpp"
#include "intercept/rank/exit.hpp"
#include "trace/error.hpp"
#include "trace/memory/aside.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {

using trace::Topic;

Recorder::Recorder()
    : settings_(Settings::read()),
      journal_(settings_.monotonic_clock ? trace::Clock() : trace::Clock::fastest(), settings_.max_size,
               {[this](const std::string& cause) {
                    conditions_ |= stopped;
                    if (!job_) trace::JobFolder::leave_untraced(settings_.directory, cause);
                    complain(cause + ". Recording stops here, and the program runs on.");
                },
                [this](const char* reason) { job_ ? cut_timeline(reason) : close_timeline(reason); }}) {
    clock_ = journal_.clock();
    set(full_checks, checks() == Checks::full);
    journal_.header().checks = checks();
    if (settings_.excluded_families != 0) journal_.note_timeline_gap("MPITRACE_EXCLUDE is set");
    conditions_ |= settings_.excluded_families;
    if (settings_.mode == Settings::Mode::leaks) close_timeline("MPITRACE_MODE is leaks");
    if (settings_.mode == Settings::Mode::profile) {
        conditions_ |= summing;
        journal_.note_timeline_gap("MPITRACE_MODE is profile");
        journal_.cut_timeline(0);
    }
}

void Recorder::announce() {
    const std::lock_guard lock(mutex_);
    if (seat_ || announcement_) return;
    const trace::Unnoticed unnoticed;
    const OnProcessHeap heap;
    announcement_ =
        trace::JobFolder::announce(settings_.directory, program_invocation_short_name, launch_key());
}

void Recorder::start(std::uint32_t rank, std::uint32_t ranks, bool spawned) {
    const std::lock_guard lock(mutex_);
    if (const auto taken = std::exchange(seat_, Seat{rank, ranks})) {
        if (taken != seat_) journal_.stop("MPI and its launcher disagree about the process's rank");
        return;
    }
    const trace::Unnoticed unnoticed;
    const OnProcessHeap heap;
    try {
        if (speaks_for_host()) std::for_each(settings_.warnings.begin(), settings_.warnings.end(), tell);
        if (ranks > limit::ranks)
            throw trace::Error("the job has more than " + std::to_string(limit::ranks) + " ranks");
        const auto key = job_key(ranks, abi.running_rank != nullptr ? Ranks::threads : Ranks::processes);
        if (!key)
            throw trace::Error("the launcher gives the job no name by which its ranks could find one folder");
        describe_process();
        prepare_exit();
        if (spawned && announcement_ && announcement_->earlier)
            trace::JobFolder::restore_latest(settings_.directory, *announcement_->earlier);
        job_ = trace::JobFolder::claim({settings_.directory, *key, program_invocation_short_name, rank,
                                        settings_.buffer_directory, !spawned});
        journal_.attach(job_->ledger(rank), rank, ranks);
        pid_ = getpid();
        check_coverage();
        // The job gets its folder all the same, or a check would read an earlier job in its place.
        if (!settings_.error.empty()) journal_.stop(settings_.error);
    } catch (const std::exception& error) {
        journal_.stop(error.what());
    }
    if (announcement_) announcement_->withdraw();
}

void Recorder::start_early() {
    if (abi.running_rank != nullptr || !recording()) return;
    trace::aside([&] {
        if (const std::lock_guard lock(mutex_); seat_ || announcement_) return;
        if (const auto seat = foreseen_seat()) start(seat->rank, seat->ranks);
    });
}

void Recorder::describe_process() {
    auto command = trace::read_system_file("/proc/self/cmdline");
    if (command.ends_with('\0')) command.pop_back();
    std::replace(command.begin(), command.end(), '\0', ' ');
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    journal_.add_text(Topic::host, host.data());
    journal_.add_text(Topic::program, program_invocation_name);
    journal_.add_text(Topic::command, command);
    journal_.add_text(Topic::mpi, mpi_version());
    journal_.add_text(Topic::records, records::arguments);
    journal_.add_text(Topic::label, settings_.label);
    journal_.add_text(Topic::working_directory, settings_.working_directory.native());
}

void Recorder::check_coverage() {
    const auto how = find_blind_spot();
    if (how.empty() || blind_spots_.exchange(true)) return;
    journal_.note_problem(how);
    complain("warning: " + how + ".");
}

void Recorder::complain(const std::string& message) {
    if (job_ ? job_->first_to_complain() : speaks_for_host()) tell(message);
}

void Recorder::set_world(WorldState world) {
    const std::lock_guard lock(mutex_);
    trace::publish(journal_.header().world, world);
    update_phase();
}

void Recorder::count_session(int change) {
    const std::lock_guard lock(mutex_);
    sessions_ += change;
    update_phase();
}

void Recorder::update_phase() {
    const auto world = journal_.header().world;
    set(inactive, world != WorldState::initialized && sessions_ == 0);
    set(after_finalize, world == WorldState::finalized && sessions_ == 0);
}

void Recorder::abort(int code) {
    const std::lock_guard lock(mutex_);
    aborted_ = true;
    journal_.header().last = journal_.clock().read();
    journal_.header().exit_status = code;
    trace::publish(journal_.header().ending, Ending::aborted);
}

void Recorder::fail(int status) {
    journal_.note_time();
    journal_.header().exit_status = status;
    trace::publish(journal_.header().ending, Ending::failed);
}

void Recorder::close_timeline(const char* reason) {
    if ((conditions_.fetch_or(closed | all_left_out) & closed) != 0) return;
    journal_.note_timeline_gap(reason);
    if (settings_.mode != Settings::Mode::leaks)
        complain(std::string("the timeline stops here: ") + reason + ". Handles are still followed.");
}

void Recorder::cut_timeline(const char* reason) {
    if (timeline_closed()) return;
    // First, so that every call from that time on credits its bytes.
    conditions_ |= summing;
    journal_.note_timeline_gap(reason);
    journal_.cut_timeline(now());
    complain(std::string("the timeline stops here: ") + reason +
             ". Calls are still summed, and handles followed.");
}

void Recorder::pause_timeline(bool pause) {
    if (pause) journal_.note_timeline_gap("MPI_Pcontrol(0) was called");
    const auto wanted = pause ? all_left_out : settings_.excluded_families;
    auto before = conditions_.load();
    while ((before & closed) == 0 &&
           !conditions_.compare_exchange_weak(before, (before & ~all_left_out) | wanted)) {
    }
}

bool Recorder::end() {
    return awaits_seal_ = (conditions_.fetch_or(stopped) & stopped) == 0 && pid_ == getpid() && !aborted_;
}

std::optional<trace::SealedRank> Recorder::seal(Ending ending, int status) {
    // A job that is going down should not linger. Its journals are recovered later. Hydra would even hang: it
    // spares the peers if it reaps a process before it sees its socket close, and a converter ends that fast.
    const bool deserts_peers = active() && seat_.value_or(Seat{}).ranks > 1 && under_hydra();
    const bool convert = ending != Ending::failed && !deserts_peers && !settings_.convert_later;
    const auto rank = journal_.header().rank;
    journal_.seal(ending, status, !convert);
    return convert ? std::optional(trace::SealedRank{job_->root(), rank}) : std::nullopt;
}

}  // namespace mpitrace::intercept
