#pragma once

#include "intercept/record/lifecycle.hpp"

namespace mpitrace::intercept {

/// The ranks from which a neighbourhood collective receives, as a detail of its arguments.
class Sources {
public:
    Sources(const Call& call, mpi::Comm comm) : context_(call.context), comm_(comm) {}

    /// The communicator is in the key already. This only tells the call from its namesake among all ranks.
    static void add_to(trace::ArgumentsKey& key) { key.add(1); }
    static void fill(event::Arguments& /*arguments*/) {}
    void list(trace::EventWriter& events) const;

private:
    const Context* context_;
    mpi::Comm comm_;
};

}  // namespace mpitrace::intercept
