"""An archive such as another tool writes, with fixed times and names that try to be more than text."""

import otf2
from otf2.enums import GroupType, Paradigm, RegionRole

HOSTILE = '</script><img src=x onerror="alert(1)"><!-- \\ \x1b[2J\u202e'
HOSTILE_AS_TEXT = '</script><img src=x onerror="alert(1)"><!-- \\ \\x1b[2J\\xe2\\x80\\xae'


def write_crossed_messages(folder):
    """Rank 0 sends 1 and then 2 bytes on one channel, and rank 1 completes the receives in the other order.

    Times are microseconds. Returns the anchor.
    """
    with otf2.writer.open(str(folder), timer_resolution=1_000_000) as trace:
        define = trace.definitions
        node = define.system_tree_node(HOSTILE)
        threads = [define.location("main", group=define.location_group(f"rank {r}", system_tree_parent=node))
                   for r in range(2)]
        define.group("threads", group_type=GroupType.COMM_LOCATIONS, paradigm=Paradigm.MPI, members=threads)
        world = define.comm("world", group=define.group("world", group_type=GroupType.COMM_GROUP,
                                                        paradigm=Paradigm.MPI, members=[0, 1]))
        sender, receiver = map(trace.event_writer_from_location, threads)

        def call(writer, name, start, end, record):
            region = define.region(name, region_role=RegionRole.POINT2POINT, paradigm=Paradigm.MPI)
            writer.enter(start, region)
            record()
            writer.leave(end, region)

        phase = define.region(HOSTILE)
        sender.enter(0, phase)
        call(sender, "MPI_Send", 100, 110, lambda: sender.mpi_send(100, 1, world, 7, 1))
        call(sender, "MPI_Send", 200, 210, lambda: sender.mpi_send(200, 1, world, 7, 2))
        sender.leave(500, phase)
        call(receiver, "MPI_Irecv", 10, 20, lambda: receiver.mpi_irecv_request(10, 1))
        call(receiver, "MPI_Irecv", 30, 40, lambda: receiver.mpi_irecv_request(30, 2))
        call(receiver, "MPI_Wait", 50, 300, lambda: receiver.mpi_irecv(300, 0, world, 7, 2, 2))
        call(receiver, "MPI_Wait", 400, 410, lambda: receiver.mpi_irecv(410, 0, world, 7, 1, 1))
    return folder / "traces.otf2"
