#include "intercept/rank/blame.hpp"

namespace mpitrace::intercept {

void blame(Thread& thread, const MisuseReport& report, Phrases wrong, std::string_view fix, Phrases subject) {
    auto& rank = thread.rank;
    if (rank.recorder.checks() == Checks::off || rank.recorder.has_blind_spots() ||
        rank.misuses.repeat(report))
        return;
    trace::aside([&] {
        std::string text;
        for (const auto phrases : {subject, wrong}) {
            for (const auto& phrase : phrases) text += phrase.text();
        }
        std::ranges::replace(text, '\n', ' ');
        rank.misuses.report(report, rank.recorder.journal().add_string(text + "\n" + std::string(fix)),
                            thread.events.thread());
    });
}

}  // namespace mpitrace::intercept
