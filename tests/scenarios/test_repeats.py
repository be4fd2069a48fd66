"""A call that repeats is recorded and checked like its first."""

import pytest

pytestmark = [pytest.mark.core, pytest.mark.sanitize]

PROGRAM = "arguments/repeats.c"


def test_a_value_that_is_handed_out_again_has_its_new_meaning(mpi):
    job = mpi.run(PROGRAM, "handles")
    assert job.check("--strict").verdict == "clean"
    job.validate()
    sizes = [4 * ints for ints in (1, 2, 3, 4) for _ in range(5)]
    assert [send.msg_length for send in job.archive.records("MpiIsend", rank=0)] == sizes
    sends = job.archive.records("MpiSend", rank=0)
    assert [send.msg_length for send in sends] == sizes[:5] + sizes[10:15]
    assert len({send.communicator for send in sends}) == 2


@pytest.mark.parametrize("case", ["faults", "leaks"])
def test_each_repeat_counts(mpi, case):
    mpi.run(PROGRAM, case).assert_findings(case)


@pytest.mark.parametrize("mode", ["leaks", "profile"])
def test_without_a_timeline(mpi, mode):
    mpi.run(PROGRAM, "leaks", env={"MPITRACE_MODE": mode}).assert_findings("leaks")
