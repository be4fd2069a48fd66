#pragma once

#include "trace/convert/location.hpp"
#include "trace/journal/event_reader.hpp"

namespace mpitrace::trace {

/// The arguments of a call, with what every start that refers to them needs.
struct Definition {
    event::ArgumentsId id{};  ///< None if the journal has only the transfer.
    event::Arguments arguments;
    Ledger::Context context;
};

/// The definitions of arguments in one thread's events. Writes each, and keeps it for the starts that follow.
class ArgumentsTable {
public:
    ArgumentsTable(const Ledger& ledger, const EventReader& reader, Location& location)
        : ledger_(ledger), reader_(reader), out_(location) {}

    void define(const event::Define& record, std::uint64_t time);
    void add(const event::Blocks& blocks, std::uint64_t time);
    void add(const event::Members& members, std::uint64_t time);

    const Definition& operator[](event::ArgumentsId id) const {
        const auto index = index_of(id) - 1;
        reader_.require(index < definitions_.size(), "a call's arguments are missing");
        return definitions_[index];
    }
    /// For a start that has no definition.
    [[nodiscard]] Definition checked(const event::Arguments& arguments) const;

private:
    struct Side;
    void describe(Location::Event& event, const Definition& definition) const;
    void describe(Location::Event& event, const Side& side, const event::Buffer& buffer,
                  std::uint64_t bytes) const;

    const Ledger& ledger_;
    const EventReader& reader_;
    Location& out_;
    std::vector<Definition> definitions_;
};

/// A call that MPI goes on to refuse can name any peer.
inline bool is_peer(const ContextCell& context, std::int32_t peer) {
    return static_cast<std::uint32_t>(peer) <
           (context.remote_members > 0 ? context.remote_members : context.members);
}

/// Adds the attribute that names a communicator, a window or a file, if it is known.
Location::Event& with_context(Location::Event& event, Ledger::Context context);
/// Adds a string of the ledger's, if it is known.
Location::Event& with_string(Location::Event& event, Attribute attribute, const Ledger& ledger, StringId id);

}  // namespace mpitrace::trace
