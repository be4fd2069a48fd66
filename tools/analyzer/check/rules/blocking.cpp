#include "check/rules/blocking.hpp"

#include <algorithm>
#include <cctype>

#include "trace/dependence.hpp"

namespace mpitrace::analyzer {
namespace {

/// In the order of CollectiveOp.
constexpr std::array<std::string_view, 17> collective_stems = {"barrier",
                                                               "bcast",
                                                               "gather",
                                                               "gatherv",
                                                               "scatter",
                                                               "scatterv",
                                                               "allgather",
                                                               "allgatherv",
                                                               "alltoall",
                                                               "alltoallv",
                                                               "alltoallw",
                                                               "allreduce",
                                                               "reduce",
                                                               "reduce_scatter",
                                                               "scan",
                                                               "exscan",
                                                               "reduce_scatter_block"};

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

/// "MPI_Bcast_c" is "bcast".
std::string stem_of(std::string_view call) {
    if (!call.starts_with("MPI_")) return {};
    if (call.ends_with("_c")) call.remove_suffix(2);
    std::string stem(call.substr(std::min<std::size_t>(4, call.size())));
    if (!stem.empty()) stem[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(stem[0])));
    return stem;
}

}  // namespace

Blocks how_it_blocks(std::string_view call, const Transfer& transfer) {
    const auto stem = stem_of(call);
    if (stem == "finalize") return Blocks::in_finalize;
    if (is_one_of(stem, {"wait", "waitall"})) return Blocks::on_all_requests;
    if (is_one_of(stem, {"waitany", "waitsome"})) return Blocks::on_any_request;
    if (is_one_of(stem, {"send", "ssend", "recv", "probe", "mprobe"})) return Blocks::on_transfer;
    if (stem.starts_with("sendrecv")) return transfer.source ? Blocks::on_transfer : Blocks::unknown;
    if (transfer.operation == Operation::rma ||
        is_one_of(stem, {"put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap"}))
        return Blocks::on_transfer;
    const bool only_starts =
        stem.starts_with('i') || stem.starts_with("comm_idup") || stem.ends_with("_init");
    const bool is_collective = transfer.operation == Operation::collective ||
                               (transfer.operation == Operation::io && transfer.ordinal != 0);
    return is_collective && !only_starts ? Blocks::on_transfer : Blocks::unknown;
}

Awaits whom_it_awaits(std::string_view call, const Transfer& transfer, bool is_root) {
    auto stem = stem_of(call);
    if (stem.starts_with('i')) stem.erase(0, 1);
    // The members of a new communicator or window must agree on its identity.
    if (is_one_of(stem, {"comm_dup", "comm_dup_with_info", "comm_split", "comm_split_type", "comm_create",
                         "cart_create", "cart_sub", "graph_create", "dist_graph_create",
                         "dist_graph_create_adjacent", "win_create", "win_create_dynamic", "win_allocate",
                         "win_allocate_shared", "file_open"})) {
        return Awaits::everybody;
    }
    const auto* const name = std::find(collective_stems.begin(), collective_stems.end(), stem);
    if (name == collective_stems.end()) return Awaits::nobody;
    const auto dependence =
        trace::dependence_in(static_cast<trace::CollectiveOp>(name - collective_stems.begin()), is_root,
                             transfer.bytes.value_or(0) > 0);
    if (!dependence.synchronises || dependence.prefix) return Awaits::nobody;
    return dependence.gives || is_root ? Awaits::everybody : Awaits::root;
}

// Libraries such as PnetCDF mix the accesses to a file with an offset and those without, and every MPI lets
// them.
std::string kind_of_collective(std::string_view call) {
    if (call.ends_with("_c")) call.remove_suffix(2);
    std::string kind(call.substr(call.find('_') + 1));
    if (const auto at = kind.find("_at_"); at != std::string::npos) kind.erase(at, 3);
    return kind;
}

bool needs_its_receive(const Transfer& send) {
    // MPI may buffer a standard send. Neither Open MPI nor MPICH does that for a message this large.
    constexpr std::uint64_t never_buffered = std::uint64_t{64} << 10U;
    return !send.is(flag::buffered) &&
           (send.is(flag::synchronous) || send.bytes.value_or(0) >= never_buffered);
}

}  // namespace mpitrace::analyzer
