// Which messages and collectives lie in a selection with all their parties. An export keeps only those,
// since viewers pair ends by counting: one receive without its send would shift every later arrow.
#pragma once

#include "archive/selection.hpp"
#include "replay/consumer.hpp"

namespace mpitrace::analyzer {

/// A consumer of the operations between the selected ranks.
class SelectionConsumer : public replay::Consumer {
public:
    explicit SelectionConsumer(const Selection& selection) : selection_(selection) {}

    [[nodiscard]] Needs needs() const override { return {"pairing messages"}; }
    [[nodiscard]] Interest interest_in(Rank rank) const override {
        return selection_.has(rank) ? Interest::operations : Interest::none;
    }

protected:
    const Selection& selection_;
};

/// One bit for each endpoint.
class KeptEndpoints : public SelectionConsumer {
public:
    using SelectionConsumer::SelectionConsumer;

    [[nodiscard]] bool has(const replay::Endpoint& endpoint) const;

    void message(const replay::Message& message) override;
    void collective(const replay::Collective& collective) override;
    void unpaired(const replay::Endpoint& endpoint, replay::Unpaired why) override;

private:
    void keep(const replay::Endpoint& endpoint);
    [[nodiscard]] bool touches(const replay::Endpoint& endpoint) const;

    std::unordered_map<Rank, std::vector<bool>> kept_;
};

}  // namespace mpitrace::analyzer
