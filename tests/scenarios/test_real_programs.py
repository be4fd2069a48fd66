"""Debian's own MPI programs give their usual results, and are reported for what they really leak."""

import re
import shutil
import sysconfig
from pathlib import Path

import pytest

from harness import PROGRAMS, require

pytestmark = [pytest.mark.needs("openmpi4"), pytest.mark.any_mpi]


def assert_clean(job):
    assert job.messages == []
    report = job.check("--strict")
    assert (report.errors, report.status) == ([], 0)
    return job.validate(timeout=900)  # Millions of events are printed.


def assert_only(job, rule, call):
    assert (job.messages, job.report.status) == ([], 0)
    assert {(finding["rule"], finding["call"]) for finding in job.report.findings} == {(rule, call)}
    assert job.validate(timeout=900) > 1000


@pytest.mark.slow
def test_hpcc(mpi, tmp_path):
    hpcc = require("hpcc")
    shutil.copy("/usr/share/doc/hpcc/examples/_hpccinf.txt", tmp_path / "hpccinf.txt")
    job = mpi.run(hpcc, ranks=4, cwd=tmp_path, timeout=600, env={"OPENBLAS_NUM_THREADS": 1})
    results = (tmp_path / "hpccoutf.txt").read_text()
    assert "Success=1" in results and "FAILED" not in results
    # It passes a token on with MPI_Send, to a rank that first takes part in a broadcast.
    assert_only(job, "potential-deadlock", "MPI_Send")


@pytest.mark.parametrize("example", ["melt", pytest.param("peptide", marks=pytest.mark.slow)])
def test_lammps(mpi, tmp_path, example):
    def thermodynamics(traced):
        cwd = shutil.copytree(f"/usr/share/lammps/examples/{example}", tmp_path / str(traced))
        job = mpi.run(lmp, "-in", f"in.{example}", cwd=cwd, traced=traced, timeout=600)
        return job, re.findall(r"^(?: +\d+(?: +[-\d.]+){5} *|(?:TotEng|PotEng) .*)$", job.stdout, re.M)

    lmp = require("lmp")
    job, results = thermodynamics(traced=True)
    assert len(results) > 5 and results == thermodynamics(traced=False)[1]
    assert assert_clean(job) > 1000


@pytest.mark.slow
def test_scalapack(mpi, tmp_path):
    xdlu = Path(require(f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/scalapack/openmpi-tests/xdlu"))
    shutil.copy(xdlu.with_name("LU.dat"), tmp_path)
    job = mpi.run(xdlu, ranks=4, cwd=tmp_path, timeout=600, env={"OPENBLAS_NUM_THREADS": 1})
    assert re.search(r"\b240 tests completed and passed", job.stdout)
    assert re.search(r"\b0 tests completed and failed", job.stdout)
    # BI_TreeComb posts the receive for a sum, and then sends its own part from that buffer.
    assert_only(job, "buffer-overlap", "MPI_Send")


def test_h5py(mpi, build):
    job = mpi.run(build.python, PROGRAMS / "collective_write.py")
    assert job.stdout == "12\n"
    assert_clean(job)
    assert job.archive.count("MPI_File_write_at_all") >= 2


def test_mumps(mpi):
    program = Path(require("/usr/lib/mumps/dsimpletest"))
    job = mpi.run("sh", "-c", f"exec {program} < {program.with_name('input_simpletest_real')}")
    solution = re.search(r"Solution is(.*)", job.stdout)[1].split()
    assert [float(value) for value in solution] == pytest.approx([1, 2, 3, 4, 5])
    assert assert_clean(job) > 10


def test_petsc4py(mpi, build):
    packages = sorted(Path("/usr/lib/petscdir").glob("*/*-real/lib/python3/dist-packages"))
    job = mpi.run(build.python, PROGRAMS / "python/laplace.py",
                  env={"PYTHONPATH": ":".join(map(str, packages))})
    assert job.stdout == "50.000000\n"
    assert assert_clean(job) > 0


def test_netpipe_is_clean(mpi):
    assert assert_clean(mpi.run(require("NPopenmpi"), "-u", 1024, "-n", 50)) > 1000


def test_netpipe_sends_from_the_buffer_of_a_preposted_receive(mpi):
    assert_only(mpi.run(require("NPopenmpi"), "-u", 1024, "-n", 50, "-a"), "buffer-overlap", "MPI_Send")


def test_netpipe_in_burst_mode_leaks_a_request_on_each_rank(mpi):
    # With these options both ranks give up at their second receive. mpirun gets its usual second of patience.
    job = mpi.run(require("NPopenmpi"), "-u", 1024, "-n", 50, "-a", "-B", status=255,
                  env={"OMPI_MCA_odls_base_sigkill_timeout": 1})
    leaks = [finding for finding in job.report.errors if finding["rule"] != "missing-finalize"]
    assert {(leak["rule"], leak["call"]) for leak in leaks} == {("request-leak", "MPI_Irecv")}
    assert sum(leak["count"] for leak in leaks) == 2
    assert sorted(rank for leak in leaks for rank in leak["ranks"]) == [0, 1]
    assert job.report.status == 1
    job.validate(matched=False)
