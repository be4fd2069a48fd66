"""The unwinder gives the C library's stacks: natively, and on other processors under QEMU."""

import re
import subprocess

import pytest

from harness import PROGRAMS, ROOT, require

pytestmark = pytest.mark.any_mpi

SOURCE = PROGRAMS / "anywhere/walker.cpp"


@pytest.mark.parametrize("triple, emulator, flags", [
    (None, None, []),
    pytest.param("aarch64-linux-gnu", "qemu-aarch64", ["-mbranch-protection=standard"],
                 marks=pytest.mark.slow),
    pytest.param("powerpc64le-linux-gnu", "qemu-ppc64le", [], marks=pytest.mark.slow),
], ids=["native", "aarch64", "ppc64le"])
def test_stacks_are_those_of_backtrace(tmp_path, triple, emulator, flags):
    compiler, prefix = "g++", []
    if triple:
        compiler, prefix = f"{triple}-g++", [emulator, "-L", f"/usr/{triple}"]
        require(compiler)
        require(emulator)
    # Only dwarf.h is needed of this machine's headers, and it is the same for every processor.
    build = [compiler, "-std=c++20", "-pthread", *flags, f"-I{ROOT}/src", f"-I{ROOT}/include", "-idirafter",
             "/usr/include", SOURCE]
    library = tmp_path / "libwalker.so"
    subprocess.check_call([*build, "-O2", "-DLIBRARY", "-shared", "-fPIC", "-o", library])
    for level in ("-O0", "-O2"):
        subprocess.check_call([*build, level, library, "-o", tmp_path / "walker"])
        printed = subprocess.check_output([*prefix, tmp_path / "walker"], text=True, timeout=60)
        rows = re.findall(r"(.+): (\d+) wrong, (\d+) misses, called back (\d)", printed)
        assert len(rows) >= 5
        # Each of 36 stacks is met three times.
        assert [row for row in rows if row[1] != "0" or not 0 < int(row[2]) <= 36] == [], printed
        assert [row[0] for row in rows if row[3] == "1"] == ["callback"]
