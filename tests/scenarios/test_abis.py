"""The library has its own declarations and constants. These tests hold them against the MPI in use."""

import re

import pytest

from harness import ROOT, abis
from harness.build import output_of

pytestmark = pytest.mark.core

# No header that can be installed declares these. A program that uses one is inconclusive.
OF_INTEL = re.compile(r"MPIX_\w+_notify(_c|_request)?")
FORTRAN_ONLY = re.compile(
    r"mpi_(wtime|wtick|sizeof|f_sync_reg|\w+_toint|\w+_fn|\w+_mp_\w+)_.*|mpix_\w+_notify\w+")


def functions_of(library):
    lines = map(str.split, output_of("nm", "-D", "--defined-only", library).splitlines())
    return {name.split("@")[0] for _, kind, name in lines if kind in "TWi"}


def test_each_declaration_is_the_headers(build):
    wrong, compared = abis.wrong_declarations(build)
    assert wrong == {}
    assert compared > 370  # MPICH 3.4 declares 376.


def test_each_constant_and_layout_is_the_headers(mpi, build):
    if build.sanitize:
        pytest.skip("the probe would need the sanitizer's runtime")
    job = mpi.run(abis.constants_program(build), ranks=1, traced=False)
    wrong, compared = abis.wrong_constants(job.stdout)
    assert wrong == {}
    assert compared > 120


def test_each_c_function_is_described_or_has_a_reason(build):
    offered = functions_of(build.libmpi)
    assert "MPI_Isend" in offered
    assert {name for name in abis.undescribed(offered) if not OF_INTEL.fullmatch(name)} == set()
    assert set(abis.described()) <= functions_of(build.library)
    page = (ROOT / "docs/coverage.md").read_text()
    assert all(f"`{name}`" in page for name in ("MPI_Wtime", "MPI_Wtick", "MPI_T_*"))


@pytest.mark.needs("fortran")
def test_each_fortran_function_is_wrapped_or_has_a_reason(build):
    stems = ["libmpichfort", "libmpifort"] if build.has("mpich") else ["libmpi_mpifh", "libmpi_usempif08"]
    bindings = [path for stem in stems for path in build.libmpi.parent.glob(f"{stem}.so*")]
    offered = {name for path in bindings for name in functions_of(path) if re.fullmatch(r"mpix?_\w+_", name)}
    assert len(offered) > 700
    missing = offered - functions_of(build.library)
    assert {name for name in missing if not FORTRAN_ONLY.fullmatch(name)} == set()
