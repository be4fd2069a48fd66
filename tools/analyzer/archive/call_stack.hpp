// Call stacks that outlive their archive, and are the same object wherever they are the same stack.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "archive/definitions.hpp"
#include "archive/source_root.hpp"

namespace mpitrace::analyzer {

struct Frame {
    std::string function;  ///< Empty without a symbol.
    std::string file;      ///< Relative if it is below the source root; empty without debug information.
    std::uint32_t line = 0;
    std::string path;  ///< The file as the trace has it.
    std::string module;
    std::string module_path;
    std::uint64_t offset = 0;  ///< 0 if there is a line, since one line has many addresses.
    bool inlined = false;
    bool python = false;
    Ownership ownership = Ownership::system;

    /// Whether it may be the user's own code.
    [[nodiscard]] bool users() const { return ownership < Ownership::dependency; }
    /// "src/halo.c:41", or "app+0x11a9".
    [[nodiscard]] std::string position() const;
    /// "src/halo.c:41 in exchange".
    [[nodiscard]] std::string text() const;
};

struct CallStack {
    std::string call;             ///< The MPI function.
    std::vector<Frame> frames{};  ///< Innermost first; there may be none.
    std::size_t innermost = 0;    ///< The innermost frame in the user's own code, or the best stand-in.
    std::size_t blamed = 0;       ///< The same, or the caller of the wrappers that start there.
    std::string library{};        ///< The library that `innermost` called, if the MPI call was made in one.

    /// The blamed frame; null if there are no frames.
    [[nodiscard]] const Frame* place() const { return frames.empty() ? nullptr : &frames[blamed]; }
    /// The wrapper that the blamed frame called; null if there is none.
    [[nodiscard]] const Frame* wrapper() const;
    /// The next of the user's frames outside this one; frames.size() if there is none.
    [[nodiscard]] std::size_t caller_of(std::size_t frame) const;
    /// "MPI_Isend at src/halo.c:41".
    [[nodiscard]] std::string text() const;
    /// Whether a library made the call for its own ends, which a binding does not.
    [[nodiscard]] bool in_library() const { return !library.empty() && !is_binding(library); }
    /// Whether the blamed frame is Python's.
    [[nodiscard]] bool python() const { return place() != nullptr && place()->python; }
    /// How many frames there are without the start-up code of the process or thread.
    [[nodiscard]] std::size_t telling_frames() const;
};

/// Two sites from one StackTable are equal exactly if their pointers are.
using CallSite = std::shared_ptr<const CallStack>;

/// The blamed frame, or an empty one if there is no site or it has no frames.
const Frame& frame_of(const CallStack* site);

/// Where a call was made, for a picture that has no room for its stack. Calls inside a library share the
/// user's frame, so the library's function is named too. Empty if the stack is.
std::string place_text(const CallStack& site);

/// An order that does not depend on addresses in memory.
bool comes_before(const CallStack& a, const CallStack& b);

/// The stacks of any number of jobs. Threads may share it.
class StackTable {
public:
    explicit StackTable(SourceRoot root) : root_(std::move(root)) {}

    /// Each frame needs function, path, line, module_path, offset, inlined and python; this fills in the
    /// rest.
    CallSite intern(std::string call, std::vector<Frame> frames);

private:
    SourceRoot root_;
    std::mutex mutex_;
    std::unordered_map<std::string, CallSite> stacks_;
};

/// The calling contexts of one job. Threads may share it.
class CallSites {
public:
    CallSites(const Definitions& definitions, StackTable& table) : definitions_(definitions), table_(table) {}

    /// Null for CallingContextId::none.
    CallSite find(CallingContextId context);
    /// Never null: an unknown context gives a stack of `call` without frames.
    CallSite at(CallingContextId context, std::string_view call = "an unknown call");

private:
    const Definitions& definitions_;
    StackTable& table_;
    std::mutex mutex_;
    std::unordered_map<CallingContextId, CallSite> sites_;
};

}  // namespace mpitrace::analyzer
