// MPI-IO.
#pragma once

#include "intercept/calls/constructors.hpp"

namespace mpitrace::intercept::calls {

struct OnFile : InRole<Role::file_io> {};

struct OpenFile : OnFile {
    static int run(auto& call, mpi::Comm, const char* path, int mode, auto...) {
        const auto key = next_child_key(call);
        begin_together(call, CollectiveOp::create_handle, Agreement::on_number(mode));
        const int code = call.forward();
        if (code != mpi::success) return code;
        auto* file = define_like_parent(call, HandleKind::file, key);
        if (file != nullptr) {
            file->mode = mode;
            // Of a long path, the end says most.
            const std::string_view name = path;
            file->name.assign(name.substr(name.size() - std::min(name.size(), file->name.bytes.size())));
        }
        using event::Access;
        open_context(call, call.output(), file,
                     (mode & abi.mode_rdwr) != 0     ? Access::read_write
                     : (mode & abi.mode_wronly) != 0 ? Access::write_only
                                                     : Access::read_only);
        return code;
    }
};

/// Forwards a call that ends an operation, and has its status last.
template <class AnyCall>
int finish_io(AnyCall& call, trace::HandleId id) {
    const Status status(std::get<AnyCall::signature.size() - 1>(call.arguments));
    call.thread.events.count_progress();
    const int code = call.forward();
    if (code == mpi::success && call.context != nullptr && id != trace::HandleId::none) {
        call.put(event::IoDone{call.context->id, bytes_in(status.get()), id});
    }
    return code;
}

/// Every form of read and write. The buffer and the count come before the datatype; a status, a request or
/// nothing follows it.
template <bool Writes, bool IsCollective>
struct FileAccess : OnFile {
    static constexpr Literal exempt = "t";

    template <class AnyCall>
    static int run(AnyCall& call, auto...) {
        constexpr auto type = AnyCall::signature.find('t');
        constexpr bool split = type + 1 == AnyCall::signature.size();
        const auto own = buffer_of(call, std::get<type - 2>(call.arguments),
                                   std::get<type - 1>(call.arguments), std::get<type>(call.arguments));
        Origin origin;
        origin.id = call.thread.take_id();
        origin.flags = (Writes ? flag::writes : 0) | (IsCollective ? flag::collective : 0);
        origin.transfer.operation = Operation::io;
        origin.transfer.context = id_of(call.context);
        (Writes ? origin.transfer.sent : origin.transfer.received) = own.bytes();
        if (IsCollective) count_collective(call.context, origin);
        const Placed<Writes ? &event::Arguments::send : &event::Arguments::receive, Buffer> buffer{own};
        const Setting<&event::Arguments::blocking> blocking{!split && !AnyCall::has('R')};
        if constexpr (AnyCall::has('R')) {
            return make_request(call, origin, blocking, buffer);
        } else {
            const auto offer = inspect(call, origin, split ? Term::request : Term::call, buffer);
            start(call, origin, blocking, buffer);
            if constexpr (split) {
                return begin_split(call, origin.id, offer.get());
            } else {
                return finish_io(call, origin.id);
            }
        }
    }

    static int begin_split(auto& call, trace::HandleId id, Offer* offer) {
        auto* const file = call.context;
        if (file != nullptr) file->split_io = call.on_timeline() ? id : trace::HandleId::none;
        const int code = call.forward();
        if (code != mpi::success || file == nullptr) return code;
        file->splits = true;
        if (offer != nullptr) lend_to_context(call, file->loans, std::move(*offer));
        return code;
    }
};

using Read = FileAccess<false, false>;
using Write = FileAccess<true, false>;
using ReadTogether = FileAccess<false, true>;
using WriteTogether = FileAccess<true, true>;

/// A call that all ranks of the file make, and that moves no data.
struct SetUpFile : Timed {
    static int set_up(auto& call, const Agreement& agreement) {
        auto origin = collective_origin(call, CollectiveOp::barrier);
        count_collective(call.context, origin);
        start(call, origin, agreement);
        return call.forward();
    }
    static int run(auto& call, auto...) { return set_up(call, {}); }
};

/// The same with a size or an offset that all must give alike.
struct SetUpFileAlike : SetUpFile {
    static int run(auto& call, mpi::File, mpi::Offset number, auto...) {
        return set_up(call, Agreement::on_number(number));
    }
};

struct EndSplit : OnFile {
    static int run(auto& call, auto...) {
        if (call.context == nullptr) return finish_io(call, trace::HandleId::none);
        call.context->splits = false;
        end_loans(call, call.context->loans);
        return finish_io(call, call.context->split_io);
    }
};

}  // namespace mpitrace::intercept::calls
