#pragma once

#include <map>
#include <unordered_set>

#include "trace/convert/timeline.hpp"
#include "trace/journal/sums.hpp"

namespace mpitrace::trace {

/// What a rank's timeline does not show of its run.
struct Unshown {
    std::map<SiteId, SiteSums> sites;
    SiteSums run;  ///< Of the main thread, and of all of it.
};

/// What follows the head of a thread's timeline, if the journal has a cut. Its calls are summed, but for the
/// last: the timeline gets some thousands if it has no head, and else only the call that the thread ended in.
class Remainder {
public:
    Remainder(const Ledger& ledger, std::uint32_t thread);
    Remainder(const Remainder&) = delete;
    Remainder& operator=(const Remainder&) = delete;

    /// The bytes of events that come before.
    [[nodiscard]] std::uint64_t head() const { return head_; }
    /// After the timeline has converted the head. Damage throws Error.
    void convert(Timeline& timeline);
    /// Of the thread's last event.
    [[nodiscard]] std::uint64_t time() const { return sums_.time(); }
    /// `end` is the rank's.
    void add_to(Unshown& unshown, std::uint64_t end);

    template <class Record>
    void on(const Record& record);

private:
    [[nodiscard]] EventReader start_reading();
    void find_parts();
    void begin_showing();
    template <class Record>
    void show(const Record& record);

    const Ledger& ledger_;
    std::uint32_t thread_;
    const WindowCell* first_window_ = nullptr;
    std::string events_;  ///< Of the windows.
    Sums sums_;
    std::uint64_t head_ = Sums::nowhere;
    std::uint64_t tail_ = Sums::nowhere;  ///< The timeline goes on at the first boundary from here.

    Timeline* timeline_ = nullptr;
    bool may_define_ = false;
    bool defining_ = false;  ///< The timeline gets the definitions of arguments, for its tail to refer to.
    bool showing_ = false;
    std::unordered_set<HandleId> started_;  ///< In the tail.
    bool completion_shown_ = false;
    std::map<SiteId, SiteSums> credits_;
};

}  // namespace mpitrace::trace
