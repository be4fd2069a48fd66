#include "export/kept_records.hpp"

#include <set>

#include "replay/replay.hpp"

namespace mpitrace::analyzer {
namespace {

struct CallKeeper : replay::RankConsumer {
    CallKeeper(KeptRecords& records, const Selection& part, const KeptEndpoints& whole)
        : kept(records), selection(part), endpoints(whole) {}

    void left(const replay::Thread& thread, const Event& leave) override {
        if (!selection.touches(thread.calls.back().from, leave.time)) return;
        kept.keep(thread.number, thread.calls.back().position);
        kept.keep(thread.number, leave.position);
    }
    void started(const replay::Thread& thread, const Event& event,
                 const replay::Endpoint& endpoint) override {
        if (endpoints.has(endpoint)) kept.keep(thread.number, event.position);
    }
    void ended(const replay::Thread& thread, const Event& event, const replay::Endpoint& endpoint) override {
        started(thread, event, endpoint);
    }

    KeptRecords& kept;
    const Selection& selection;
    const KeptEndpoints& endpoints;
};

/// Keeps the accesses and locks that begin in the selection, and the records that end them.
class AccessKeeper : public EventVisitor {
public:
    AccessKeeper(KeptRecords& kept, const Selection& selection, const Definitions& definitions, Rank rank)
        : kept_(kept), selection_(selection), definitions_(definitions), rank_(rank) {}

    void thread(std::uint32_t number) override { thread_ = number; }
    void access(const Event& event, const AccessRecord& access) override {
        if (has_target(access.window, access.target))
            open(event, {Kind::access, index_of(access.window), access.id});
    }
    void accesses_completed(const Event& event, WindowId window, std::uint64_t id) override {
        close(event, {Kind::access, index_of(window), id});
    }
    void locked(const Event& event, WindowId window, std::int32_t target, Synchronization how) override {
        const Key key{Kind::lock, index_of(window), target};
        if (how == Synchronization::unlock) return close(event, key);
        if (target == any_peer || has_target(window, target)) open(event, key);
    }
    void file_access(const Event& event, FileId file, std::uint64_t /*bytes*/, std::uint64_t id) override {
        open(event, {Kind::file, index_of(file), id});
    }
    void file_access_completed(const Event& event, FileId file, std::uint64_t id) override {
        close(event, {Kind::file, index_of(file), id});
    }

private:
    enum class Kind : std::uint8_t { access, lock, file };
    using Key = std::tuple<Kind, std::uint64_t, std::uint64_t>;

    [[nodiscard]] bool has_target(WindowId window, std::int64_t target) const {
        const auto rank = definitions_.rank_of(definitions_.comm_of(window), rank_, target);
        return rank && selection_.has(*rank);
    }
    void open(const Event& event, const Key& key) {
        // A collective access to a file was kept if it only touches the selection.
        kept_.keep(thread_, event.position, selection_.covers(event.time));
        if (selection_.covers(event.time)) open_.insert(key);
    }
    void close(const Event& event, const Key& key) {
        if (open_.erase(key) > 0) kept_.keep(thread_, event.position);
    }

    KeptRecords& kept_;
    const Selection& selection_;
    const Definitions& definitions_;
    Rank rank_;
    std::uint32_t thread_ = 0;
    std::set<Key> open_;
};

}  // namespace

KeptRecords::KeptRecords(const Archive& archive, const Selection& selection, const KeptEndpoints& endpoints,
                         Rank rank)
    : kept_(archive.definitions().ranks[rank].threads.size()) {
    CallKeeper calls(*this, selection, endpoints);
    replay::follow(archive, rank, calls);
    const auto& definitions = archive.definitions();
    AccessKeeper accesses(*this, selection, definitions, rank);
    if (definitions.windows.size() + definitions.files.size() > 0)
        read_rank_events_by_time(archive, rank, accesses);
}

}  // namespace mpitrace::analyzer
