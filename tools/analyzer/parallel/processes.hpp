// The processes that do a task together: one for `mpitrace`, and any number for `mpitrace-mpi`. The leader,
// process 0, runs the command, and the others wait for its tasks.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "parallel/map_ranks.hpp"
#include "parallel/spool.hpp"
#include "parallel/wire.hpp"

namespace mpitrace::analyzer {

/// What joins the processes of one analyzer. Each program defines it with a file of programs/.
class Network {
public:
    virtual ~Network() = default;
    [[nodiscard]] virtual unsigned size() const = 0;
    [[nodiscard]] virtual unsigned own_number() const = 0;
    /// All processes call it, with a message for each. Returns the message from each.
    virtual std::vector<std::string> exchange(const std::vector<std::string>& messages) = 0;
};

/// Null if this process is alone.
std::unique_ptr<Network> join_network();

/// Runs `command` on the leader, and returns its exit status. The others return 0 when it is done.
int run_on_processes(Network* network, const std::function<int()>& command);

/// Only the main thread may use it. All processes must make the same exchanges. If one throws instead, its
/// error is thrown by the next exchange of all the others.
class Processes {
public:
    /// What the others do for a task, given its terms.
    using Serve = void (*)(const std::string& terms, Processes& processes);
    using Work = std::function<void(Processes& processes)>;

    /// This process alone.
    Processes() = default;

    /// From the leader: runs `work` here while the others `serve`.
    template <Serve serve>
    static void share(const std::string& terms, const Work& work) {
        share(task_number<serve>, terms, work);
    }

    [[nodiscard]] unsigned size() const { return network_ != nullptr ? network_->size() : 1; }
    [[nodiscard]] unsigned own_number() const { return network_ != nullptr ? network_->own_number() : 0; }
    /// Each process owns a run of ranks, since neighbours talk most.
    [[nodiscard]] unsigned owner_of(Rank rank, Rank ranks) const {
        return static_cast<unsigned>(std::uint64_t{rank} * size() / ranks);
    }

    /// Takes a message for each process, and returns the message from each.
    std::vector<std::string> exchange(std::vector<std::string> messages);

    /// The leader gets each process's message, and the others get empty ones.
    std::vector<std::string> gather(std::string message);

    /// Merges the other processes' values into `own`, on all of them.
    template <class Value>
    void merge_everywhere(Value& own) {
        if (size() == 1) return;
        const auto parts = exchange(std::vector(size(), pack(std::move(own))));
        own = {};
        for (const auto& part : parts) own.merge(unpack<Value>(part));
    }

    /// For work that any process can do. Each calls `make` for its part of the ranks, and the leader then
    /// calls `take` with the results, as map_in_order does.
    void map_shared_ranks(Rank ranks, std::string_view activity, const std::function<std::string(Rank)>& make,
                          const std::function<Merge(const std::string&)>& take);

private:
    friend int run_on_processes(Network* network, const std::function<int()>& command);

    static std::size_t add_task(Serve serve);
    /// The same in all processes, since they run one program.
    template <Serve serve>
    static inline const std::size_t task_number = add_task(serve);

    explicit Processes(Network* network) : network_(network) {}
    static void share(std::size_t task, const std::string& terms, const Work& work);
    void run(const Work& work);

    Network* network_ = nullptr;
    bool failed_ = false;
};

/// Values on their way to other processes, or to this one.
template <class Value>
class Mail {
public:
    Mail(Processes& processes, Spool& spool)
        : processes_(processes), spool_(spool), outgoing_(processes.size(), StreamWriter<Value>(spool)) {}

    StreamWriter<Value>& to(unsigned process) { return outgoing_[process]; }

    /// All processes call this. Returns what each has sent to this one.
    std::vector<Stream<Value>> deliver() && {
        std::vector<Stream<Value>> sent;
        for (auto& writer : outgoing_) sent.push_back(std::move(writer).finish());
        std::vector<Stream<Value>> received(sent.size(), Stream<Value>(spool_));
        std::swap(sent[processes_.own_number()], received[processes_.own_number()]);

        std::uint64_t longest = 0;
        for (const auto& stream : sent) longest = std::max(longest, stream.size());
        for (const auto& other : processes_.exchange(std::vector(sent.size(), pack(longest))))
            longest = std::max(longest, unpack<std::uint64_t>(other));
        for (std::uint64_t done = 0; done < longest; done += Stream<Value>::block_size) {
            std::vector<std::string> blocks;
            for (const auto& stream : sent) {
                std::vector<Value> block;
                if (done < stream.size()) stream.read(done, Stream<Value>::block_size, block);
                blocks.push_back(pack(std::move(block)));
            }
            blocks = processes_.exchange(std::move(blocks));
            for (std::size_t from = 0; from < blocks.size(); ++from)
                received[from].append(unpack<std::vector<Value>>(blocks[from]));
        }
        return received;
    }

private:
    Processes& processes_;
    Spool& spool_;
    std::vector<StreamWriter<Value>> outgoing_;
};

}  // namespace mpitrace::analyzer
