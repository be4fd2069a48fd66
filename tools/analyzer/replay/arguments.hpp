// Definitions of arguments. A rank's are kept once, as words in a stream, and endpoints say where.
#pragma once

#include <functional>

#include "replay/consumer.hpp"
#include "trace/flat_map.hpp"

namespace mpitrace::analyzer::replay {

using WordStream = Stream<std::uint64_t>;
using WordWriter = StreamWriter<std::uint64_t>;

/// The part of a definition that matching needs.
struct Posted {
    Operation operation = Operation::none;
    Synchronization synchronization = Synchronization::none;
    std::uint8_t collective = 0;
    CommId comm = CommId::none;
    WindowId window = WindowId::none;
    FileId file = FileId::none;
    std::int32_t source = any_peer;
    std::int32_t tag = any_tag;
    std::int32_t target = any_peer;
    std::int32_t root = any_peer;
    std::uint64_t arguments = no_arguments;
};

/// The definitions that hold on the threads of a rank.
class ArgumentTables {
public:
    /// Without a spool, no Posted has `arguments`.
    ArgumentTables(std::size_t threads, Spool* spool);

    /// For Parameter::arguments, and the runs that follow it.
    void define(std::uint32_t thread, const Event& event, Parameter parameter, std::uint64_t value);
    /// Null if it is not defined.
    const Posted* find(std::uint32_t thread, std::uint64_t id);
    WordStream finish(Spool& spool) &&;

private:
    struct ThreadTable {
        std::vector<Posted> by_id;
        /// The latest definition, which runs may yet follow.
        std::uint64_t latest = 0;
        std::vector<std::uint64_t> words;
    };
    void store_latest(ThreadTable& table);

    std::vector<ThreadTable> tables_;
    std::optional<WordWriter> writer_;
};

/// Copies a definition, and returns where the copy is.
std::uint64_t copy_arguments(const WordStream& from, std::uint64_t where, WordWriter& to);

/// Serves Consumer::arguments_of while it lives.
class ArgumentStore {
public:
    using WordsOf = std::function<const WordStream&(Rank)>;

    ArgumentStore(Consumer& consumer, WordsOf words_of);
    ArgumentStore(const ArgumentStore&) = delete;
    ArgumentStore& operator=(const ArgumentStore&) = delete;
    ~ArgumentStore() { consumer_.arguments_ = nullptr; }

    std::shared_ptr<const Arguments> find(const Endpoint& endpoint);

private:
    Consumer& consumer_;
    WordsOf words_of_;
    trace::FlatMap<std::shared_ptr<const Arguments>> recent_;
    std::size_t recent_events_ = 0;
};

}  // namespace mpitrace::analyzer::replay
