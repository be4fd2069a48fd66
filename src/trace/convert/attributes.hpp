#pragma once

#include <otf2/otf2.h>

#include <array>

#include "mpitrace/vocabulary.hpp"

namespace mpitrace::trace {

struct AttributeDefinition {
    const char* name;
    OTF2_Type type;
    const char* description;
};

/// In the order of `Attribute`.
inline constexpr std::array<AttributeDefinition, index_of(Attribute::moved) + 1> attribute_definitions = {{
    {"calling_context", OTF2_TYPE_CALLING_CONTEXT, "The function and its call stack"},
    {"calls", OTF2_TYPE_UINT64, "Calls folded into this one"},
    {"span", OTF2_TYPE_UINT64, "Ticks from the start of the first folded call to the end of the last"},
    {"failed", OTF2_TYPE_UINT8, "The call returned an error"},
    {"unfinished", OTF2_TYPE_UINT8, "The trace ends inside the call"},
    {"op", OTF2_TYPE_STRING, "The op of a reduction"},
    {"op_handle", OTF2_TYPE_UINT64, "The id of a user-defined op"},
    {"size", OTF2_TYPE_UINT32, "Members of a group"},
    {"parent", OTF2_TYPE_UINT64, "The id of the handle that it came from"},
    {"second_parent", OTF2_TYPE_UINT64, "The id of the other group that it came from"},
    {"polls", OTF2_TYPE_UINT32, "Times that the request was tested in vain"},
    {"kind", OTF2_TYPE_UINT8, "The kind of handle"},
    {"flags", OTF2_TYPE_UINT32, "The state of a request or call"},
    {"operation", OTF2_TYPE_UINT8, "What a request or call does"},
    {"communicator", OTF2_TYPE_COMM, "The communicator"},
    {"destination", OTF2_TYPE_INT32, "The rank sent to"},
    {"send_tag", OTF2_TYPE_INT32, "The tag sent"},
    {"source", OTF2_TYPE_INT32, "The rank received from"},
    {"receive_tag", OTF2_TYPE_INT32, "The tag received"},
    {"bytes", OTF2_TYPE_UINT64, "Bytes sent"},
    {"ordinal", OTF2_TYPE_UINT64, "The collective's number on its communicator"},
    {"serial", OTF2_TYPE_UINT64, "The handle's number at its call site"},
    {"age", OTF2_TYPE_UINT64, "Ticks before this event"},
    {"thread", OTF2_TYPE_UINT32, "The thread that made the handle"},
    {"awaited_by", OTF2_TYPE_UINT32, "The thread whose unfinished call holds the handle"},
    {"step", OTF2_TYPE_UINT8, "What happened to the handle"},
    {"open", OTF2_TYPE_UINT64, "Handles live at the end"},
    {"peak", OTF2_TYPE_UINT64, "The most handles live at once"},
    {"progress", OTF2_TYPE_UINT64, "Communication calls made by then"},
    {"misuse", OTF2_TYPE_UINT8, "The rule broken"},
    {"made_at", OTF2_TYPE_CALLING_CONTEXT, "Where the handle was made"},
    {"released_at", OTF2_TYPE_CALLING_CONTEXT, "Where the handle was released"},
    {"neighbours", OTF2_TYPE_UINT32, "Ranks that a neighbourhood collective sends to"},
    {"arguments", OTF2_TYPE_UINT32, "The id under which the call's arguments were last defined"},
    {"window", OTF2_TYPE_RMA_WIN, "The window"},
    {"file", OTF2_TYPE_IO_HANDLE, "The file"},
    {"collective", OTF2_TYPE_UINT8, "The collective operation, as OTF2 numbers it"},
    {"root", OTF2_TYPE_INT32, "The root of a collective"},
    {"capacity", OTF2_TYPE_UINT64, "Bytes that can be received"},
    {"send_address", OTF2_TYPE_UINT64, "The lowest address that is read"},
    {"send_extent", OTF2_TYPE_UINT64, "Bytes from there to the end of what is read"},
    {"send_signature", OTF2_TYPE_STRING, "The pattern of basic types that is sent"},
    {"send_units", OTF2_TYPE_UINT64, "Times that the pattern is sent"},
    {"receive_address", OTF2_TYPE_UINT64, "The lowest address that can be written"},
    {"receive_extent", OTF2_TYPE_UINT64, "Bytes from there to the end of what can be written"},
    {"receive_signature", OTF2_TYPE_STRING, "The pattern of basic types that is expected"},
    {"receive_units", OTF2_TYPE_UINT64, "Times that the pattern can be received"},
    {"target_offset", OTF2_TYPE_INT64, "Bytes from the displacement to the lowest one accessed"},
    {"target_extent", OTF2_TYPE_UINT64, "Bytes from there to the end of what is accessed"},
    {"target_signature", OTF2_TYPE_STRING, "The pattern of basic types at the target"},
    {"target_units", OTF2_TYPE_UINT64, "Times that the pattern is accessed"},
    {"send_digest", OTF2_TYPE_UINT64, "A sum over the lengths of the blocks sent"},
    {"receive_digest", OTF2_TYPE_UINT64, "A sum over the lengths of the blocks expected"},
    {"displacement", OTF2_TYPE_INT64, "Where an access starts in the target's window, in its units"},
    {"displacement_unit", OTF2_TYPE_UINT64, "Bytes in one unit of displacement"},
    {"synchronization", OTF2_TYPE_UINT8, "What the call does to a window"},
    {"message", OTF2_TYPE_UINT64, "The id of the message handle that the receive takes"},
    {"error_code", OTF2_TYPE_INT32, "The error code that the call returned"},
    {"error_text", OTF2_TYPE_STRING, "MPI's words for the class of an error, or ours for a misuse"},
    {"in_mpi", OTF2_TYPE_UINT64, "Ticks spent in MPI calls"},
    {"moved", OTF2_TYPE_UINT64, "Bytes of one-sided calls and I/O"},
}};

/// In the order of `Parameter`.
inline constexpr std::array<const char*, index_of(Parameter::first_lifecycle)> parameter_names = {
    "open handle", "history",      "candidate",           "call site",      "growth",
    "misuse",      "pending call", "collectives entered", "unknown receive"};
/// The same, from Parameter::arguments on.
inline constexpr std::array later_parameter_names = {
    "arguments",     "send blocks", "receive blocks",  "members", "posted", "probed", "unknown send",
    "unshown calls", "run",         "world attribute", "idle"};

/// The local id of the program's name. Lower ids are the same on all ranks: `reduction_names`. The
/// ledger's strings follow it.
inline constexpr OTF2_StringRef program_string = reduction_names.size();

}  // namespace mpitrace::trace
