// In a stream, a definition is its length in words, its attributes, and then the parameter, length and
// attributes of each run.
#include "replay/arguments.hpp"

#include <utility>

#include "trace/hash.hpp"

namespace mpitrace::analyzer::replay {
namespace {

constexpr std::size_t words_read_at_once = 32;

}  // namespace

ArgumentTables::ArgumentTables(std::size_t threads, Spool* spool) : tables_(threads) {
    if (spool != nullptr) writer_.emplace(*spool);
}

void ArgumentTables::define(std::uint32_t thread, const Event& event, Parameter parameter,
                            std::uint64_t value) {
    auto& table = tables_[thread];
    if (parameter == Parameter::arguments) {
        store_latest(table);
        if (value == 0 || value > limit::arguments) return;
        table.by_id.resize(std::max<std::size_t>(table.by_id.size(), value + 1));
        table.by_id[value] = {event.get(Attribute::operation, Operation::none),
                              event.get(Attribute::synchronization, Synchronization::none),
                              event.get<std::uint8_t>(Attribute::collective, 0),
                              event.get(Attribute::communicator, CommId::none),
                              event.get(Attribute::window, WindowId::none),
                              event.get(Attribute::file, FileId::none),
                              event.get(Attribute::source, any_peer),
                              event.get(Attribute::receive_tag, any_tag),
                              event.get(Attribute::destination, any_peer),
                              event.get(Attribute::root, any_peer)};
        table.latest = writer_ ? value : 0;
    }
    if (table.latest == 0) return;
    if (parameter != Parameter::arguments)
        table.words.insert(table.words.end(), {index_of(parameter), value});
    event.store([&](std::uint64_t word) { table.words.push_back(word); });
}

void ArgumentTables::store_latest(ThreadTable& table) {
    if (table.latest == 0) return;
    table.by_id[std::exchange(table.latest, 0)].arguments = writer_->size();
    writer_->push_back(table.words.size());
    writer_->append(table.words);
    table.words.clear();
}

const Posted* ArgumentTables::find(std::uint32_t thread, std::uint64_t id) {
    auto& table = tables_[thread];
    if (id >= table.by_id.size() || table.by_id[id].operation == Operation::none) return nullptr;
    store_latest(table);
    return &table.by_id[id];
}

WordStream ArgumentTables::finish(Spool& spool) && {
    return writer_ ? std::move(*writer_).finish() : WordStream(spool);
}

std::uint64_t copy_arguments(const WordStream& from, std::uint64_t where, WordWriter& to) {
    const auto copy = to.size();
    StreamReader words(from, words_read_at_once, where);
    for (auto left = *words.peek() + 1; left > 0; --left) to.push_back(words.take());
    return copy;
}

ArgumentStore::ArgumentStore(Consumer& consumer, WordsOf words_of)
    : consumer_(consumer), words_of_(std::move(words_of)) {
    consumer.arguments_ = this;
}

std::shared_ptr<const Arguments> ArgumentStore::find(const Endpoint& endpoint) {
    constexpr std::size_t most_events = (32U << 20U) / sizeof(Event);
    const auto key = trace::mix(endpoint.rank, endpoint.arguments);
    if (const auto* known = recent_.find(key)) return *known;

    StreamReader words(words_of_(endpoint.rank), words_read_at_once, endpoint.arguments);
    const auto end = endpoint.arguments + 1 + words.take();
    auto arguments = std::make_shared<Arguments>();
    arguments->attributes.restore(words);
    while (words.position() < end) {
        auto& run = arguments->runs.emplace_back();
        run.parameter = static_cast<Parameter>(words.take());
        run.length = words.take();
        run.attributes.restore(words);
    }
    if ((recent_events_ += 1 + arguments->runs.size()) > most_events) {
        recent_ = {};
        recent_events_ = 0;
    }
    return recent_[key] = std::move(arguments);
}

std::shared_ptr<const Arguments> Consumer::arguments_of(const Endpoint& endpoint) const {
    return arguments_ != nullptr && endpoint.arguments != no_arguments ? arguments_->find(endpoint) : nullptr;
}

}  // namespace mpitrace::analyzer::replay
