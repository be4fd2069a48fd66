// Which messages and collectives lie in a selection with all their parties. An export keeps only those,
// since viewers pair ends by counting: one receive without its send would shift every later arrow.
#pragma once

#include "archive/selection.hpp"
#include "replay/message_numbering.hpp"

namespace mpitrace::analyzer::timeline {

/// Numbers a rank's collectives too. Their channel is a communicator's blocking ones, or its others.
class TransferNumbering : public MessageNumbering {
public:
    using MessageNumbering::MessageNumbering;

    void collective_begun(const Event& event, std::optional<std::uint64_t> request) final;
    void collective_ended(const Event& event, const Collective& collective) final;

protected:
    struct Part {
        Channel channel;
        std::uint64_t ordinal = 0;
        Ticks start = 0;
        Ticks end = 0;
        /// Its records, counting beginnings and ends of collectives.
        Record first_record;
        Record last_record;
    };
    virtual void took_part(const Part& part) = 0;

private:
    Record next_collective_record() { return {current_thread(), collective_records_[current_thread()]++}; }

    std::vector<std::uint64_t> collective_records_ = std::vector<std::uint64_t>(thread_count());
    ChannelMap<std::uint64_t> entered_;
    std::vector<std::vector<Part>> blocking_{thread_count()};
    std::unordered_map<std::uint64_t, Part> started_;
};

class Pairing {
public:
    /// Reads the selected ranks. Its size follows their channels. Throws trace::Error.
    Pairing(const Archive& archive, const Selection& selection);

    /// A number that only this message has; nothing unless both its ends are in the selection.
    [[nodiscard]] std::optional<std::uint64_t> message(const MessageEnd& end) const;
    /// Whether it has no other end anywhere: it was cancelled, or never arrived.
    [[nodiscard]] bool lone(const MessageEnd& end) const;
    [[nodiscard]] bool has_collective(const Channel& channel, std::uint64_t ordinal) const;

    /// The ordinals in the window, of `total`.
    struct Range {
        std::uint64_t first = UINT64_MAX;
        std::uint64_t end = 0;
        std::uint64_t total = 0;
    };

private:
    struct Messages {
        Range sent;
        Range received;
        std::uint64_t first_number = 0;
    };

    ChannelMap<Messages> messages_;
    ChannelMap<Range> collectives_;
};

}  // namespace mpitrace::analyzer::timeline
