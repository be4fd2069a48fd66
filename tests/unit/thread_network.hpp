// Threads that stand in for the processes of mpitrace-mpi.
#pragma once

#include <barrier>
#include <thread>

#include "parallel/processes.hpp"

namespace mpitrace::analyzer {

/// Runs `command` on the leader, which is the calling thread.
inline void run_on_threads(unsigned processes, const std::function<void()>& command) {
    struct Shared {
        std::barrier<> meeting;
        std::vector<std::vector<std::string>> sent;
    } shared{std::barrier<>(processes), std::vector<std::vector<std::string>>(processes)};

    struct ThreadNetwork : Network {
        ThreadNetwork(Shared& all, unsigned own) : shared(all), number(own) {}
        [[nodiscard]] unsigned size() const override { return static_cast<unsigned>(shared.sent.size()); }
        [[nodiscard]] unsigned own_number() const override { return number; }
        std::vector<std::string> exchange(const std::vector<std::string>& messages) override {
            shared.sent[number] = messages;
            shared.meeting.arrive_and_wait();
            std::vector<std::string> received;
            for (const auto& from_one : shared.sent) received.push_back(from_one.at(number));
            shared.meeting.arrive_and_wait();
            return received;
        }
        Shared& shared;
        unsigned number;
    };

    std::exception_ptr failure;
    const auto run = [&](unsigned number) {
        ThreadNetwork network(shared, number);
        run_on_processes(&network, [&] {
            try {
                command();
            } catch (...) {
                failure = std::current_exception();
            }
            return 0;
        });
    };
    std::vector<std::thread> others;
    for (unsigned number = 1; number < processes; ++number) others.emplace_back(run, number);
    run(0);
    for (auto& other : others) other.join();
    if (failure) std::rethrow_exception(failure);
}

}  // namespace mpitrace::analyzer
