#include "parallel/processes.hpp"

#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr unsigned leader = 0;
/// The last byte of a message.
enum Trailer : char { all_is_well, failure };

/// How many ranks a process takes before it reports to the leader.
constexpr Rank ranks_at_once = 256;

Network* the_network = nullptr;

std::vector<Processes::Serve>& tasks() {
    static std::vector<Processes::Serve> all;
    return all;
}

struct Assignment {
    std::size_t task = 0;
    std::string terms;
    unsigned threads = 0;

    auto members() { return std::tie(task, terms, threads); }
};

/// An empty assignment dismisses the others.
std::string assign(Network& network, const std::string& assignment) {
    return network.exchange(std::vector(network.size(), assignment))[leader];
}

}  // namespace

int run_on_processes(Network* network, const std::function<int()>& command) {
    if (network == nullptr) return command();
    if (network->own_number() == leader) {
        the_network = network;
        const int status = command();
        the_network = nullptr;
        assign(*network, {});
        return status;
    }
    for (std::string bytes; !(bytes = assign(*network, {})).empty();) {
        const auto assignment = unpack<Assignment>(bytes);
        set_thread_count(assignment.threads);
        try {
            Processes(network).run(
                [&](Processes& all) { tasks().at(assignment.task)(assignment.terms, all); });
        } catch (const std::exception&) {
            // The leader has it too, and tells the user.
        }
    }
    return 0;
}

std::size_t Processes::add_task(Serve serve) {
    tasks().push_back(serve);
    return tasks().size() - 1;
}

void Processes::share(std::size_t task, const std::string& terms, const Work& work) {
    if (the_network != nullptr) assign(*the_network, pack(Assignment{task, terms, chosen_thread_count()}));
    Processes(the_network).run(work);
}

void Processes::run(const Work& work) {
    if (network_ == nullptr) return work(*this);
    try {
        work(*this);
        // The others may yet fail.
        exchange(std::vector<std::string>(size()));
    } catch (const std::exception& error) {
        const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
        const std::string cause = memory ? "out of memory" : error.what();
        if (!failed_) network_->exchange(std::vector(size(), cause + char{failure}));
        throw;
    }
}

std::vector<std::string> Processes::exchange(std::vector<std::string> messages) {
    if (network_ == nullptr) return messages;
    for (auto& message : messages) message.push_back(all_is_well);
    messages = network_->exchange(messages);
    for (auto& message : messages) {
        failed_ = message.back() == failure;
        message.pop_back();
        if (failed_) throw trace::Error(message);
    }
    return messages;
}

std::vector<std::string> Processes::gather(std::string message) {
    std::vector<std::string> messages(size());
    messages[leader] = std::move(message);
    return exchange(std::move(messages));
}

void Processes::map_shared_ranks(Rank ranks, std::string_view activity,
                                 const std::function<std::string(Rank)>& make,
                                 const std::function<Merge(const std::string&)>& take) {
    for (Rank round = 0; round < ranks; round += ranks_at_once * size()) {
        const auto count = std::min(ranks - round, ranks_at_once * size());
        const auto start_of = [&](unsigned process) {
            return round + static_cast<Rank>(std::uint64_t{count} * process / size());
        };
        const auto first = start_of(own_number());
        std::vector<std::string> own;
        map_ranks(
            start_of(own_number() + 1) - first, activity, [&](Rank index) { return make(first + index); },
            [&](Rank /*index*/, std::string part) { own.push_back(std::move(part)); });
        for (const auto& message : gather(pack(std::move(own)))) {
            if (own_number() != leader) break;
            const auto parts = unpack<std::vector<std::string>>(message);
            map_in_order(static_cast<Rank>(parts.size()), activity,
                         [&](Rank index) { return take(parts[index]); });
        }
    }
}

}  // namespace mpitrace::analyzer
