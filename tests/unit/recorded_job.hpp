// A one-rank job in a temporary folder, written through the real journal code.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "trace/journal/event_reader.hpp"
#include "trace/journal/event_writer.hpp"

namespace mpitrace::trace {

class RecordedJob {
public:
    explicit RecordedJob(std::uint64_t max_bytes = 1U << 30U)
        : journal(Clock(), max_bytes,
                  {[this](const std::string& cause) { stops.push_back(cause); },
                   [this](const char*) { ++times_full; }}),
          events(journal) {
        std::filesystem::create_directories(folder);
        { const File empty(folder / "0.ledger", O_WRONLY | O_CREAT); }
        journal.attach(folder / "0.ledger", 0, 1);
    }
    RecordedJob(const RecordedJob&) = delete;
    RecordedJob& operator=(const RecordedJob&) = delete;
    ~RecordedJob() { std::filesystem::remove_all(folder); }

    /// What a reader finds in the files now, as after a kill.
    [[nodiscard]] Ledger ledger() const { return Ledger::read(folder / "0.ledger"); }
    [[nodiscard]] std::vector<event::Event> read_events() const { return events_of(ledger()); }
    static std::vector<event::Event> events_of(const Ledger& stored) {
        struct Collector {
            std::vector<event::Event> all;
            void on(const event::Event& record) { all.push_back(record); }
        } collector;
        for (EventReader reader(stored, 0); reader.more();) reader.read(collector);
        return collector.all;
    }

    std::filesystem::path folder =
        std::filesystem::temp_directory_path() / ("mpitrace-unit-" + std::to_string(getpid()));
    std::vector<std::string> stops;
    int times_full = 0;
    Journal journal;
    EventWriter events;
};

}  // namespace mpitrace::trace
