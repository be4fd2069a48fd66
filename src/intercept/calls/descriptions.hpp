// What each MPI function means. To add one, add a line: its name without MPI_ or MPIX_, and its behaviour.
// The line also serves the large-count form and Fortran, and does no harm with an MPI that lacks the
// function.
//
// A function that is not listed is only timed, as undescribed.hpp decides. One that can make or release a
// handle must be listed.
#pragma once

#include "intercept/calls/completion.hpp"
#include "intercept/calls/datatypes.hpp"
#include "intercept/calls/files.hpp"
#include "intercept/calls/messages.hpp"
#include "intercept/calls/process.hpp"
#include "intercept/calls/undescribed.hpp"
#include "intercept/calls/windows.hpp"

namespace mpitrace::intercept::calls {

template <Literal Name>
struct Description {
    using Behaviour = Undescribed<Name>;
};

#define DESCRIBE(name, ...)            \
    template <>                        \
    struct Description<#name> {        \
        using Behaviour = __VA_ARGS__; \
    }
#define COLLECTIVE(name, nonblocking, ...)          \
    DESCRIBE(name, Collective<__VA_ARGS__>);        \
    DESCRIBE(nonblocking, Collective<__VA_ARGS__>); \
    DESCRIBE(name##_init, Collective<__VA_ARGS__>)

using enum CallbackKind;
using Generalized = MakesRequest<Operation::generalized>;
template <class Then>
using WithPolledCallbacks =
    WithCallbacks<Then, grequest_query, grequest_free, grequest_cancel, grequest_poll, grequest_wait>;

// The process
DESCRIBE(Init, Init);
DESCRIBE(Init_thread, Init);
DESCRIBE(Finalize, Finalize);
DESCRIBE(Abort, Abort);
DESCRIBE(Pcontrol, Pcontrol);
DESCRIBE(Session_init, OpenSession);
DESCRIBE(Session_finalize, CloseSession);

// Point-to-point
DESCRIBE(Send, Send<>);
DESCRIBE(Rsend, Send<>);
DESCRIBE(Isend, Send<>);
DESCRIBE(Irsend, Send<>);
DESCRIBE(Ssend, Send<flag::synchronous>);
DESCRIBE(Issend, Send<flag::synchronous>);
DESCRIBE(Bsend, Send<flag::buffered>);
DESCRIBE(Ibsend, Send<flag::buffered>);
DESCRIBE(Send_init, Send<flag::persistent>);
DESCRIBE(Rsend_init, Send<flag::persistent>);
DESCRIBE(Ssend_init, Send<flag::persistent | flag::synchronous>);
DESCRIBE(Bsend_init, Send<flag::persistent | flag::buffered>);
DESCRIBE(Recv, Receive<>);
DESCRIBE(Irecv, Receive<>);
DESCRIBE(Recv_init, Receive<flag::persistent>);
DESCRIBE(Psend_init, Partitioned<Send>);
DESCRIBE(Precv_init, Partitioned<Receive>);
DESCRIBE(Pready, PointToPoint);
DESCRIBE(Pready_list, PointToPoint);
DESCRIBE(Pready_range, PointToPoint);
DESCRIBE(Parrived, Query<Family::p2p>);
DESCRIBE(Sendrecv, Sendrecv);
DESCRIBE(Isendrecv, Sendrecv);
DESCRIBE(Sendrecv_replace, SendrecvReplace);
DESCRIBE(Isendrecv_replace, SendrecvReplace);
DESCRIBE(Probe, Probe<false>);
DESCRIBE(Mprobe, Probe<false>);
DESCRIBE(Iprobe, Probe<true>);
DESCRIBE(Improbe, Probe<true>);
DESCRIBE(Mrecv, ReceiveMatched);
DESCRIBE(Imrecv, ReceiveMatched);

// Requests
DESCRIBE(Wait, Completion<One, false>);
DESCRIBE(Test, Completion<One, true>);
DESCRIBE(Waitall, Completion<All, false>);
DESCRIBE(Testall, Completion<All, true>);
DESCRIBE(Cancel, Cancel);
DESCRIBE(Waitany, Completion<Any, false>);
DESCRIBE(Testany, Completion<Any, true>);
DESCRIBE(Waitsome, Completion<Some, false>);
DESCRIBE(Testsome, Completion<Some, true>);
DESCRIBE(Start, Start);
DESCRIBE(Startall, Start);
DESCRIBE(Request_get_status, Peek);
DESCRIBE(Request_free, FreeRequest);
DESCRIBE(Request_get_status_all, Query<Family::request>);
DESCRIBE(Request_get_status_any, Query<Family::request>);
DESCRIBE(Request_get_status_some, Query<Family::request>);
DESCRIBE(Grequest_start, WithCallbacks<Generalized, grequest_query, grequest_free, grequest_cancel>);
DESCRIBE(Grequest_start_polled, WithPolledCallbacks<Generalized>);
DESCRIBE(Grequest_class_create, WithPolledCallbacks<Timed<Family::request>>);
DESCRIBE(Grequest_class_allocate, Generalized);
DESCRIBE(Grequest_complete, CompleteGeneralized);
DESCRIBE(Buffer_iflush, MakesRequest<Operation::none>);
DESCRIBE(Comm_iflush_buffer, MakesRequest<Operation::none>);
DESCRIBE(Session_iflush_buffer, MakesRequest<Operation::none>);
DESCRIBE(Comm_iagree, MakesRequest<Operation::none>);

// Collectives, each with its non-blocking and persistent form
COLLECTIVE(Barrier, Ibarrier, Barrier);
COLLECTIVE(Bcast, Ibcast, Bcast);
COLLECTIVE(Gather, Igather, Gather);
COLLECTIVE(Gatherv, Igatherv, Gatherv);
COLLECTIVE(Scatter, Iscatter, Scatter);
COLLECTIVE(Scatterv, Iscatterv, Scatterv);
COLLECTIVE(Allgather, Iallgather, Allgather<>);
COLLECTIVE(Allgatherv, Iallgatherv, Allgatherv<>);
COLLECTIVE(Alltoall, Ialltoall, Alltoall<>);
COLLECTIVE(Alltoallv, Ialltoallv, AlltoallVarying<CollectiveOp::alltoallv>);
COLLECTIVE(Alltoallw, Ialltoallw, AlltoallVarying<CollectiveOp::alltoallw>);
COLLECTIVE(Reduce, Ireduce, Reduce);
COLLECTIVE(Allreduce, Iallreduce, ReduceToAll<CollectiveOp::allreduce>);
COLLECTIVE(Scan, Iscan, ReduceToAll<CollectiveOp::scan>);
COLLECTIVE(Exscan, Iexscan, ReduceToAll<CollectiveOp::exscan>);
COLLECTIVE(Reduce_scatter, Ireduce_scatter, ReduceScatter<CollectiveOp::reduce_scatter>);
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, ReduceScatter<CollectiveOp::reduce_scatter_block>);
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, Allgather<true>);
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, Allgatherv<true>);
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, Alltoall<true>);
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, AlltoallVarying<CollectiveOp::alltoallv, true>);
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, AlltoallVarying<CollectiveOp::alltoallw, true>);

// Groups and ops
DESCRIBE(Comm_group, MakeGroup);
DESCRIBE(Comm_remote_group, MakeGroup);
DESCRIBE(Win_get_group, MakeGroup);
DESCRIBE(File_get_group, MakeGroup);
DESCRIBE(Group_from_session_pset, MakeGroup);
DESCRIBE(Group_union, MakeGroup);
DESCRIBE(Group_intersection, MakeGroup);
DESCRIBE(Group_difference, MakeGroup);
DESCRIBE(Group_incl, MakeGroup);
DESCRIBE(Group_excl, MakeGroup);
DESCRIBE(Group_range_incl, MakeGroup);
DESCRIBE(Group_range_excl, MakeGroup);
DESCRIBE(Comm_get_failed, MakeGroup);
DESCRIBE(Comm_failure_get_acked, MakeGroup);
DESCRIBE(Group_free, Frees<Family::group>);
DESCRIBE(Op_create, WithCallbacks<Makes<Family::op>, op>);
DESCRIBE(Op_free, Frees<Family::op>);
DESCRIBE(Reduce_local, ReduceLocal);

// Communicators
DESCRIBE(Comm_dup, MakeCommunicator<true>);
DESCRIBE(Comm_dup_with_info, MakeCommunicator<true>);
DESCRIBE(Comm_idup, DuplicateLater);
DESCRIBE(Comm_idup_with_info, DuplicateLater);
DESCRIBE(Comm_create, MakeCommunicator<false>);
DESCRIBE(Comm_split, MakeCommunicator<false>);
DESCRIBE(Comm_split_type, MakeCommunicator<false>);
DESCRIBE(Comm_shrink, MakeCommunicator<false>);
DESCRIBE(Cart_create, MakeCommunicator<false>);
DESCRIBE(Cart_sub, MakeCommunicator<false>);
DESCRIBE(Graph_create, MakeCommunicator<false>);
DESCRIBE(Dist_graph_create, MakeCommunicator<false>);
DESCRIBE(Dist_graph_create_adjacent, MakeCommunicator<false>);
DESCRIBE(Intercomm_merge, MakeCommunicator<false>);
DESCRIBE(Comm_create_group, MakeFromMembers<2, true>);
DESCRIBE(Comm_create_from_group, MakeFromMembers<1>);
DESCRIBE(Intercomm_create, MakeFromMembers<4>);
DESCRIBE(Intercomm_create_from_groups, MakeFromMembers<4>);
DESCRIBE(Comm_spawn, Connect);
DESCRIBE(Comm_spawn_multiple, Connect);
DESCRIBE(Comm_accept, Connect);
DESCRIBE(Comm_connect, Connect);
DESCRIBE(Comm_join, Connect);
DESCRIBE(Comm_get_parent, Lends<Family::comm>);
DESCRIBE(Comm_free, Close<Family::comm>);
DESCRIBE(Comm_disconnect, Close<Family::comm>);
DESCRIBE(Comm_set_attr, SetAttribute);
DESCRIBE(Comm_set_name, SetName<Family::comm>);

// Datatypes
DESCRIBE(Type_contiguous, MakeDatatype);
DESCRIBE(Type_vector, MakeDatatype);
DESCRIBE(Type_indexed, MakeDatatype);
DESCRIBE(Type_hvector, MakeDatatype);
DESCRIBE(Type_hindexed, MakeDatatype);
DESCRIBE(Type_struct, MakeDatatype);
DESCRIBE(Type_dup, MakeDatatype);
DESCRIBE(Type_create_hvector, MakeDatatype);
DESCRIBE(Type_create_hindexed, MakeDatatype);
DESCRIBE(Type_create_indexed_block, MakeDatatype);
DESCRIBE(Type_create_hindexed_block, MakeDatatype);
DESCRIBE(Type_create_struct, MakeDatatype);
DESCRIBE(Type_create_subarray, MakeDatatype);
DESCRIBE(Type_create_darray, MakeDatatype);
DESCRIBE(Type_create_resized, MakeDatatype);
DESCRIBE(Type_create_f90_integer, Lends<Family::datatype>);
DESCRIBE(Type_create_f90_real, Lends<Family::datatype>);
DESCRIBE(Type_create_f90_complex, Lends<Family::datatype>);
DESCRIBE(Type_match_size, Lends<Family::datatype>);
DESCRIBE(Type_get_value_index, Lends<Family::datatype>);
DESCRIBE(Type_commit, Commit);
DESCRIBE(Type_get_contents, GetContents);
DESCRIBE(Type_free, Frees<Family::datatype>);

// Infos, error handlers and keyvals
DESCRIBE(Info_create, Makes<>);
DESCRIBE(Info_create_env, Makes<>);
DESCRIBE(Info_dup, Makes<>);
DESCRIBE(Comm_get_info, Makes<>);
DESCRIBE(Win_get_info, Makes<>);
DESCRIBE(File_get_info, Makes<>);
DESCRIBE(Session_get_info, Makes<>);
DESCRIBE(Session_get_pset_info, Makes<>);
DESCRIBE(Get_hw_resource_info, Makes<>);
DESCRIBE(Info_free, Frees<>);
DESCRIBE(Errhandler_create, WithCallbacks<Makes<>, error_handler>);
DESCRIBE(Comm_create_errhandler, WithCallbacks<Makes<>, error_handler>);
DESCRIBE(Win_create_errhandler, WithCallbacks<Makes<>, error_handler>);
DESCRIBE(File_create_errhandler, WithCallbacks<Makes<>, error_handler>);
DESCRIBE(Session_create_errhandler, WithCallbacks<Makes<>, error_handler>);
DESCRIBE(Errhandler_get, Makes<>);
DESCRIBE(Comm_get_errhandler, Makes<>);
DESCRIBE(Win_get_errhandler, Makes<>);
DESCRIBE(File_get_errhandler, Makes<>);
DESCRIBE(Session_get_errhandler, Makes<>);
DESCRIBE(Errhandler_free, Frees<>);
DESCRIBE(Keyval_create, WithCallbacks<Makes<>, attribute_copy, attribute_delete>);
DESCRIBE(Comm_create_keyval, WithCallbacks<MakeKeyval, attribute_copy, attribute_delete>);
DESCRIBE(Type_create_keyval, WithCallbacks<Makes<>, attribute_copy, attribute_delete>);
DESCRIBE(Win_create_keyval, WithCallbacks<Makes<>, attribute_copy, attribute_delete>);
DESCRIBE(Keyval_free, Frees<>);
DESCRIBE(Comm_free_keyval, Frees<>);
DESCRIBE(Type_free_keyval, Frees<>);
DESCRIBE(Win_free_keyval, Frees<>);

// One-sided communication
DESCRIBE(Win_create, MakeWindow);
DESCRIBE(Win_create_dynamic, MakeWindow);
DESCRIBE(Win_allocate, MakeWindow);
DESCRIBE(Win_allocate_shared, MakeWindow);
DESCRIBE(Win_free, Close<Family::rma>);
DESCRIBE(Win_set_name, SetName<Family::rma>);
DESCRIBE(Put, Move<RmaOp::put>);
DESCRIBE(Rput, Move<RmaOp::put>);
DESCRIBE(Get, Move<RmaOp::get>);
DESCRIBE(Rget, Move<RmaOp::get>);
DESCRIBE(Accumulate, Move<RmaOp::accumulate>);
DESCRIBE(Raccumulate, Move<RmaOp::accumulate>);
DESCRIBE(Get_accumulate, GetAccumulate);
DESCRIBE(Rget_accumulate, GetAccumulate);
DESCRIBE(Fetch_and_op, FetchAndOp);
DESCRIBE(Compare_and_swap, CompareAndSwap);
DESCRIBE(Win_fence, Fence);
DESCRIBE(Win_lock, Lock);
DESCRIBE(Win_lock_all, SynchronizeAll<RmaSyncOp::lock_shared>);
DESCRIBE(Win_unlock, SynchronizeOne<RmaSyncOp::unlock>);
DESCRIBE(Win_unlock_all, SynchronizeAll<RmaSyncOp::unlock>);
DESCRIBE(Win_flush, SynchronizeOne<RmaSyncOp::flush>);
DESCRIBE(Win_flush_local, SynchronizeOne<RmaSyncOp::flush>);
DESCRIBE(Win_flush_all, SynchronizeAll<RmaSyncOp::flush>);
DESCRIBE(Win_flush_local_all, SynchronizeAll<RmaSyncOp::flush>);
DESCRIBE(Win_complete, SynchronizeAll<RmaSyncOp::flush>);
DESCRIBE(Win_post, OnWindow);
DESCRIBE(Win_start, OnWindow);
DESCRIBE(Win_wait, OnWindow);
DESCRIBE(Win_test, Query<Family::rma>);
DESCRIBE(Win_sync, Query<Family::rma>);

// Files
DESCRIBE(File_open, OpenFile);
DESCRIBE(File_close, Close<Family::io>);
DESCRIBE(File_get_view, GetView);
DESCRIBE(Register_datarep, RegisterDatarep);
DESCRIBE(File_read, Read);
DESCRIBE(File_read_at, Read);
DESCRIBE(File_read_shared, Read);
DESCRIBE(File_iread, Read);
DESCRIBE(File_iread_at, Read);
DESCRIBE(File_iread_shared, Read);
DESCRIBE(File_read_all, ReadTogether);
DESCRIBE(File_read_at_all, ReadTogether);
DESCRIBE(File_iread_all, ReadTogether);
DESCRIBE(File_iread_at_all, ReadTogether);
DESCRIBE(File_read_ordered, ReadTogether);
DESCRIBE(File_read_all_begin, ReadTogether);
DESCRIBE(File_read_at_all_begin, ReadTogether);
DESCRIBE(File_read_ordered_begin, ReadTogether);
DESCRIBE(File_read_all_end, EndSplit);
DESCRIBE(File_read_at_all_end, EndSplit);
DESCRIBE(File_read_ordered_end, EndSplit);
DESCRIBE(File_write, Write);
DESCRIBE(File_write_at, Write);
DESCRIBE(File_write_shared, Write);
DESCRIBE(File_iwrite, Write);
DESCRIBE(File_iwrite_at, Write);
DESCRIBE(File_iwrite_shared, Write);
DESCRIBE(File_write_all, WriteTogether);
DESCRIBE(File_write_at_all, WriteTogether);
DESCRIBE(File_iwrite_all, WriteTogether);
DESCRIBE(File_iwrite_at_all, WriteTogether);
DESCRIBE(File_write_ordered, WriteTogether);
DESCRIBE(File_write_all_begin, WriteTogether);
DESCRIBE(File_write_at_all_begin, WriteTogether);
DESCRIBE(File_write_ordered_begin, WriteTogether);
DESCRIBE(File_write_all_end, EndSplit);
DESCRIBE(File_write_at_all_end, EndSplit);
DESCRIBE(File_write_ordered_end, EndSplit);

#undef COLLECTIVE
#undef DESCRIBE

}  // namespace mpitrace::intercept::calls
