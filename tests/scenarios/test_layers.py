"""An include that crosses a layer fails the build."""

import shutil
import subprocess

import pytest
from harness import ROOT, require

pytestmark = pytest.mark.any_mpi


def cmake(*words):
    return subprocess.run(["cmake", *words], capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    require("ninja")
    folder = tmp_path_factory.mktemp("layers")
    for file in ("CMakeLists.txt", "LICENSE", "README.md"):
        shutil.copy(ROOT / file, folder)
    for part in ("cmake", "include", "packaging", "src", "tools"):
        shutil.copytree(ROOT / part, folder / part)
    done = cmake("-S", folder, "-B", folder / "build", "-G", "Ninja", "-DMPITRACE_LIBRARY=OFF",
                 "-DCMAKE_BUILD_TYPE=Debug")
    assert done.returncode == 0, done.stderr
    return folder


def build_with(copy, file, line, target):
    path = copy / "tools/analyzer" / file
    text = path.read_text()
    path.write_text(f"{line}\n{text}")
    # Only its own step: the build would first compile the layers below.
    steps = cmake("--build", copy / "build", "--target", target, "--", "-t", "commands").stdout.splitlines()
    done = subprocess.run(steps[-1], shell=True, cwd=copy / "build", capture_output=True, text=True)
    path.write_text(text)
    return done.returncode, " ".join(done.stderr.split())


@pytest.mark.parametrize("layer, file, header, refused", [
    ("check", "check/finding.cpp", '"archive/archive.hpp"', None),
    ("check", "check/finding.hpp", '"check/rules/rules.hpp"', "check/rules/rules.hpp"),
    ("check", "check/finding.cpp", '"../profile/profile.hpp"', "profile/profile.hpp"),
    ("gate", "check/gate/gate.cpp", "<report/formats.hpp>", "report/formats.hpp"),
])
def test_a_layer_uses_only_those_below_it(copy, layer, file, header, refused):
    status, output = build_with(copy, file, f"#include {header}", f"tools/analyzer/analyzer_{layer}.checked")
    assert (status != 0) == (refused is not None), output
    assert refused is None or f"the layer {layer} may not use {refused}" in output


def test_the_command_is_not_built_unchecked(copy):
    commands = cmake("--build", copy / "build", "--target", "mpitrace_command", "--", "-t", "commands").stdout
    assert all(f"-DLAYER={layer} " in commands for layer in ("text", "check", "gate", "commands"))
