"""Real jobs on hosts that are namespaces of this machine, each with its own name and clocks."""

import contextlib
import subprocess

import pytest

from harness import PROGRAMS, expectations, require
from harness.synthetic import transit_times

pytestmark = pytest.mark.not_on("intel", which="does not start on such hosts, untraced either")

AGENT = PROGRAMS / "hosts/agent.sh"
CLUSTER = ["unshare", "--map-root-user", "--net", "--uts", PROGRAMS / "hosts/network.sh"]
STEPS = 60
# MPICH keeps to shared memory: over UCX's TCP a rank can stay in MPI_Finalize.
NETWORK = {
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "cluster",
    "OMPI_MCA_oob_tcp_if_include": "cluster",
    "OMPI_MCA_plm_rsh_agent": AGENT,
    "OMPI_MCA_rtc": "^hwloc",
    "PRTE_MCA_plm_ssh_agent": AGENT,
    "PRTE_MCA_rmaps_default_mapping_policy": "slot",
    "HYDRA_IFACE": "cluster",
    "HYDRA_LAUNCHER": "ssh",
    "HYDRA_LAUNCHER_EXEC": AGENT,
}


@pytest.fixture(scope="module")
def jobs(mpi, build):
    """Two jobs that run at once, from like launchers, into one folder of jobs."""
    for program in ("unshare", "ip"):
        require(program)
    if subprocess.run([*CLUSTER, AGENT, "node1", "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make namespaces")
    clock = build.compile("hosts/wrong_clock.c", flags=["-shared", "-fPIC"], compiler="cc", sanitize=False)
    launcher = [*CLUSTER, build.mpirun, "-host", "node1:2,node2:1,node3:1"]
    command = ["env", f"LD_PRELOAD={build.preload}:{clock}", "MPITRACE_CLOCK=monotonic",
               build.compile("hosts/ring.c"), STEPS]
    cwd = mpi.new_folder()
    with contextlib.ExitStack() as stack:
        started = [stack.enter_context(mpi.start(*command, ranks=4, traced=False, launcher=launcher, cwd=cwd,
                                                 env=NETWORK)) for _ in range(2)]
        for job in started:
            assert job.wait().status == 0, job.stdout + job.stderr
            assert job.messages == []
    return started


def folders_of(jobs):
    return [path for path in jobs[0].out.iterdir() if not path.is_symlink()]


def test_each_job_has_one_whole_folder(mpi, jobs):
    assert len(folders_of(jobs)) == 2
    for folder in folders_of(jobs):
        assert not (folder / "journal").exists()
        assert dict(mpi.check(folder).counts) == dict(expectations("hosts/ring.c"))


def test_the_system_tree_has_each_rank_on_its_host(jobs):
    jobs[0].validate()
    ranks = jobs[0].archive.definitions.location_groups
    assert [rank.system_tree_parent.name for rank in ranks] == ["node1", "node1", "node2", "node3"]
    assert {rank.system_tree_parent.parent.name for rank in ranks} == {"machine"}


def test_messages_arrive_after_they_were_sent(jobs):
    for folder in folders_of(jobs):
        transits = transit_times(folder)
        assert len(transits) == 4 * STEPS
        assert min(transits) >= 0
