#include "trace/convert/finish.hpp"

#include <optional>
#include <set>

#include "trace/checksums.hpp"
#include "trace/convert/attributes.hpp"
#include "trace/convert/buffer_verdicts.hpp"
#include "trace/convert/communicators.hpp"
#include "trace/convert/mappings.hpp"
#include "trace/convert/markers.hpp"
#include "trace/error.hpp"

namespace mpitrace::trace {
namespace {

namespace fs = std::filesystem;

constexpr OTF2_SystemTreeNodeRef machine = 0;

/// The global files are written apart and moved into place, so that an anchor is never seen before the rest.
fs::path fresh_staging(const JobFolder& job) {
    auto staging = job.journal() / "staging";
    std::error_code ignored;
    fs::remove_all(staging, ignored);
    return staging;
}

/// What has to be known before anything is written. Receipts are read twice rather than kept, so that memory
/// does not grow with their sum.
struct Survey {
    Survey(const JobFolder& job, std::uint32_t ranks) : longest_list(ranks) {
        for (std::uint32_t rank = 0; rank < ranks; ++rank) {
            const auto receipt = Ledger::read(job.receipt(rank));
            longest_list = std::max({longest_list, receipt.sites.size(), receipt.contexts.size(),
                                     program_string + 1 + receipt.strings.size()});
            if (receipt.conversion == nullptr) continue;
            clocks.add(receipt);
            if (!first_converted) first_converted = rank;
        }
        if (!first_converted) throw Error(job.journal(), "no rank's journal can be read");
        clocks.fit();
    }

    ClockFit clocks;
    std::size_t longest_list;
    std::optional<std::uint32_t> first_converted;
};

class Finisher {
public:
    Finisher(const JobFolder& job, std::uint32_t ranks)
        : job_(job),
          ranks_(ranks),
          survey_(job, ranks),
          staging_(fresh_staging(job)),
          archive_(staging_, Otf2Archive::Part::global, survey_.longest_list),
          definitions_(archive_),
          markers_(archive_, survey_.clocks),
          call_tree_(definitions_),
          communicators_(ranks) {}

    void run() {
        describe_job(Ledger::read(job_.receipt(*survey_.first_converted)));
        define_vocabulary();
        for (std::uint32_t rank = 0; rank < ranks_; ++rank) add_rank(Ledger::read(job_.receipt(rank)));
        communicators_.define(definitions_);
        if (whole_ && balance_ == 0) set_property(property::communication_complete, "true");
        archive_.close();
        move_into_place();
    }

private:
    void set_property(const char* name, std::string_view value) {
        if (!value.empty())
            archive_.check(OTF2_Archive_SetProperty(archive_.get(), name, std::string(value).c_str(), true));
    }

    void describe_job(const Ledger& receipt) {
        archive_.check(OTF2_Archive_SetCreator(archive_.get(), "mpitrace " MPITRACE_VERSION));
        set_property(property::format_version, std::to_string(archive_format_version));
        set_property(property::mpi, receipt.text(Topic::mpi));
        set_property(property::command, receipt.text(Topic::command));
        set_property(property::label, receipt.text(Topic::label));
        set_property(property::working_directory, receipt.text(Topic::working_directory));
    }

    void define_vocabulary() {
        const auto [begin, end] = survey_.clocks.extent();
        definitions_.write(OTF2_GlobalDefWriter_WriteClockProperties, survey_.clocks.ticks_per_second(),
                           begin, end - begin + 1, survey_.clocks.real_time(begin));
        const auto string = [&](std::string_view text) { return definitions_.string(text); };
        for (const auto name : reduction_names) string(name);
        definitions_.write(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_MPI, string("MPI"),
                           OTF2_PARADIGM_CLASS_PROCESS);
        definitions_.write(OTF2_GlobalDefWriter_WriteSystemTreeNode, machine, string("machine"),
                           string("machine"), OTF2_UNDEFINED_SYSTEM_TREE_NODE);
        definitions_.write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, machine,
                           OTF2_SYSTEM_TREE_DOMAIN_MACHINE);

        std::uint32_t id = 0;
        for (const auto& attribute : attribute_definitions) {
            definitions_.write(OTF2_GlobalDefWriter_WriteAttribute, id++, string(attribute.name),
                               string(attribute.description), attribute.type);
        }
        const auto parameter = [&](std::size_t number, std::string_view name) {
            definitions_.write(OTF2_GlobalDefWriter_WriteParameter, number, string(name),
                               OTF2_PARAMETER_TYPE_UINT64);
        };
        for (id = 0; id < parameter_names.size(); ++id) parameter(id, parameter_names.at(id));
        for (id = 0; id < handle_kind_count; ++id) {
            const std::string name(handle_kind_names.at(id));
            parameter(created_parameter(static_cast<HandleKind>(id)), name + " created");
            parameter(released_parameter(static_cast<HandleKind>(id)), name + " released");
            definitions_.write(
                OTF2_GlobalDefWriter_WriteMetricMember, id, string("live " + name + " handles"),
                string("MPI " + name + " handles made and not yet released"), OTF2_METRIC_TYPE_OTHER,
                OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, string("#"));
            definitions_.write(OTF2_GlobalDefWriter_WriteMetricClass, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS,
                               OTF2_RECORDER_KIND_CPU);
        }
        id = index_of(Parameter::arguments);
        for (const char* name : later_parameter_names) parameter(id++, name);
    }

    OTF2_SystemTreeNodeRef node(std::string_view host) {
        const auto known = hosts_.size();
        const auto name = definitions_.string(host.empty() ? "unknown" : host);
        const auto id = hosts_.id(name) + 1;
        if (id > known) {
            definitions_.write(OTF2_GlobalDefWriter_WriteSystemTreeNode, id, name,
                               definitions_.string("node"), machine);
            definitions_.write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, id,
                               OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        }
        return id;
    }

    void add_rank(const Ledger& receipt) {
        const auto& header = receipt.header;
        definitions_.write(OTF2_GlobalDefWriter_WriteLocationGroup, header.rank,
                           definitions_.string("MPI Rank " + std::to_string(header.rank)),
                           OTF2_LOCATION_GROUP_TYPE_PROCESS, node(receipt.text(Topic::host)),
                           OTF2_UNDEFINED_LOCATION_GROUP);
        describe_rank(receipt);
        const auto sites = call_tree_.add(receipt);
        std::vector strings = {definitions_.string(receipt.text(Topic::program))};
        for (const auto text : receipt.strings) strings.push_back(definitions_.string(text));
        write_mappings(job_, receipt, {sites, communicators_.add(receipt), std::move(strings)},
                       survey_.clocks, survey_.longest_list);
        for (std::uint32_t thread = 0; thread < receipt.locations.size(); ++thread) {
            const auto id = location_of(header.rank, thread);
            definitions_.write(
                OTF2_GlobalDefWriter_WriteLocation, id,
                definitions_.string(thread == 0 ? "Master thread" : "Thread " + std::to_string(thread)),
                OTF2_LOCATION_TYPE_CPU_THREAD, receipt.locations[thread]->events, header.rank);
            checksums_.add(location_file(id, ".evt"), receipt.locations[thread]->digest);
            checksums_.add(location_file(id, ".def"), digest_file(job_.root() / location_file(id, ".def")));
        }
        whole_ = whole_ && header.ending == Ending::exited && header.problem.view().empty() &&
                 header.timeline_gaps.view().empty();
        if (receipt.conversion == nullptr) return;
        balance_ += receipt.conversion->balance;
        markers_.add(receipt, sites);
        judge_buffers(receipt, sites);
    }

    void describe(const Ledger& receipt, const char* name, const auto& value) {
        definitions_.property(OTF2_GlobalDefWriter_WriteLocationGroupProperty, receipt.header.rank, name,
                              value);
    }

    void describe_rank(const Ledger& receipt) {
        const auto& header = receipt.header;
        const auto describe = [&](const char* name, const auto& value) {
            this->describe(receipt, name, value);
        };
        describe(property::ending, ending_names.at(index_of(header.ending)));
        if (!header.problem.view().empty()) describe(property::problem, header.problem.view());
        if (receipt.conversion == nullptr) return;
        if (header.ending <= Ending::failed) describe(property::exit_status, header.exit_status);
        if (!header.timeline_gaps.view().empty())
            describe(property::timeline_gaps, header.timeline_gaps.view());
        describe(property::world, world_state_names.at(index_of(header.world)));
        describe(property::thread_multiple, header.thread_multiple);
        if (header.others_asleep != 0) describe(property::others_asleep, header.others_asleep);
        describe(property::pid, header.pid);
        if (header.checks != Checks::unknown)
            describe(property::checks, checks_names.at(index_of(header.checks)));
        if (header.asked_tag_limit != 0) describe(property::asked_tag_limit, 1U);
        // A later journal can name additions that the conversion has skipped.
        if (receipt.text(Topic::records).starts_with(records::arguments))
            describe(property::records, records::arguments);
        describe(property::progress, receipt.conversion->progress);
        describe(property::summary_events, receipt.conversion->summary_events);
        if (receipt.scheduling == nullptr) return;
        describe(property::cores, receipt.cores);
        describe(property::preemptions, receipt.scheduling->preemptions);
        describe(property::preempted_ns, receipt.scheduling->preempted_ns);
    }

    /// The rank's events are written already, so the verdicts are properties.
    void judge_buffers(const Ledger& receipt, const Markers::Sites& sites) {
        std::set<std::pair<SiteId, Misuse>> found;
        std::set<std::string_view> unreadable;
        std::string verdicts;
        for (const auto* cell : receipt.placements) {
            const auto& module = receipt.modules[index_of(cell->placement.frame.module)];
            auto* file = call_tree_.symbols_of(module).debug_information();
            auto* judge = file != nullptr ? &judges_.try_emplace(file, *file).first->second : nullptr;
            if (judge == nullptr || !judge->can_judge(cell->placement)) {
                unreadable.insert(module.path);
                continue;
            }
            for (const auto& [misuse, text] : judge->judge(receipt, *cell)) {
                if (!found.emplace(cell->site, misuse).second) continue;
                verdicts += std::string(misuse_names.at(index_of(misuse))) + " " +
                            std::to_string(sites[index_of(cell->site)].context) + "\n" + text + "\n\n";
                markers_.add(receipt, sites, misuse, {cell->site, cell->thread, cell->time}, text);
            }
        }
        // Some readers refuse a property that is repeated.
        std::string paths;
        for (const auto path : unreadable) paths.append(path).append("\n\n");
        if (!verdicts.empty()) describe(receipt, property::misuse, verdicts);
        if (!paths.empty()) describe(receipt, property::no_debug_information, paths);
    }

    void move_into_place() {
        constexpr std::array<const char*, 3> anchor_last = {"traces.def", "traces.marker", "traces.otf2"};
        for (const char* name : anchor_last) checksums_.add(name, digest_file(staging_ / name));
        checksums_.write(job_.root());
        for (const char* name : anchor_last) {
            if (rename((staging_ / name).c_str(), (job_.root() / name).c_str()) != 0)
                throw_system_error(job_.root() / name);
        }
    }

    const JobFolder& job_;
    std::uint32_t ranks_;
    Survey survey_;
    fs::path staging_;
    Otf2Archive archive_;
    Definitions definitions_;
    Markers markers_;
    CallTree call_tree_;
    std::map<const DebugInformation*, BufferJudge> judges_;
    Communicators communicators_;
    Registry<OTF2_StringRef> hosts_;
    Checksums checksums_;
    std::uint64_t balance_ = 0;
    bool whole_ = true;
};

}  // namespace

void finish_archive(const JobFolder& job, std::uint32_t ranks) { Finisher(job, ranks).run(); }

}  // namespace mpitrace::trace
