"""An installation, moved after it was made: doctor, the packages and the manual."""

import re
import shlex
import shutil
import subprocess

import pytest

from harness import PROGRAMS, ROOT, Process, require
from harness.build import output_of


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", build.folder, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def call(mpi, tmp_path):
    def call(*command, **env):
        with Process(command, tmp_path, mpi.environment(**env)) as process:
            return process.wait()
    return call


@pytest.fixture(scope="module")
def commands(mpi):
    """Each command, with the long options that its --help lists."""
    names = re.findall(r"^  ([a-z-]+)  ", mpi.mpitrace("--help").stdout.partition("ubcommands:")[2], re.M)
    assert {"run", "check", "doctor"} <= set(names)
    return {name: set(re.findall(r"^  (?:-\w,)?(--[a-z-]+)", mpi.mpitrace(name, "--help").stdout, re.M))
            for name in names}


@pytest.mark.any_mpi
@pytest.mark.parametrize("options", [[], ["--mpi", "mpich"], ["--mpi", "openmpi5"]])
def test_run_preloads_the_one_library(prefix, call, options):
    result = call(prefix / "bin/mpitrace", "run", *options, "--", "sh", "-c", 'readlink -f "$LD_PRELOAD"')
    assert (prefix / "lib/libmpitrace.so").samefile(result.stdout.splitlines()[0])


@pytest.mark.core
def test_doctor_knows_the_mpi(build, call):
    result = call(build.command, "doctor", build.compile("run/suite_member.c"))
    name = build.mpi.rstrip("345") if build.has("mpich") else build.mpi
    assert result.status == 0 and f"uses {name}, {build.libmpi} (" in result.stdout
    assert "debug" not in result.stdout


@pytest.mark.core
def test_doctor_warns_of_another_mpis_launcher(build, call, tmp_path):
    def warns(mpirun):
        (tmp_path / "mpirun").unlink(missing_ok=True)
        (tmp_path / "mpirun").symlink_to(mpirun)
        program = build.compile("run/suite_member.c")
        return "is the launcher of" in call(build.command, "doctor", program, PATH=".:/usr/bin:/bin").stdout

    assert not warns(build.mpirun)
    assert warns(require("mpirun.openmpi" if build.has("mpich") else "mpirun.mpich"))


@pytest.mark.any_mpi
def test_doctor_names_each_obstacle(build, call, tmp_path):
    def says(program, status, text, **env):
        result = call(build.command, "doctor", *program, **env)
        assert result.status == status and text in result.stdout + result.stderr, result

    (tmp_path / "own.c").write_text("int MPI_Init(void) { return 0; } int main(void) { return MPI_Init(); }")
    (tmp_path / "script").write_text("#!/bin/sh\n")
    (tmp_path / "script").chmod(0o755)
    for command in (["gcc", "own.c", "-static", "-o", "static"], ["gcc", "own.c", "-o", "own"],
                    ["gcc", "own.c", "-shared", "-o", "libgone.so"],
                    ["gcc", "own.c", "-shared", "-o", "libmpi.so.12"],
                    ["gcc", "own.c", "-Wl,--no-as-needed", "./libmpi.so.12", "-o", "stranger"],
                    ["gcc", "own.c", "-Wl,--no-as-needed", "-L.", "-lgone", "-o", "needy"],
                    [build.mpicc, PROGRAMS / "run/suite_member.c", "-s", "-o", "bare"]):
        assert call(*command).status == 0

    says([], 0, "can trace MPI programs")
    says([], 1, "set MPITRACE_DIR", MPITRACE_DIR="own.c/below")
    says(["./static"], 1, "linked statically")
    says(["./own"], 1, "MPI linked into it")
    says(["./needy"], 1, "needs libgone.so")
    says(["./stranger"], 1, "an unknown MPI")
    says(["./bare"], 0, "compile with -g")
    says(["./script"], 3, "is a script")
    says(["true"], 3, "links no MPI")
    says([build.python], 0, "through mpi4py")
    says(["./absent"], 2, "no such executable")
    (tmp_path / "bare").chmod(0o4755)
    says(["./bare"], 1, "setuid")


@pytest.mark.any_mpi
def test_cmake_package(prefix, build, call, tmp_path):
    shutil.copytree(ROOT / "examples/cmake-project", tmp_path / "source")
    with open(tmp_path / "source/CMakeLists.txt", "a") as lists:
        lists.write('mpitrace_add_test(NAME words COMMAND printf "<%s>" "a;b" "c d")\n')
    for command in (["-S", "source", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}",
                     f"-DMPI_C_COMPILER={build.mpicc}", f"-DMPIEXEC_EXECUTABLE={build.mpirun}"],
                    ["--build", "build"]):
        result = call("cmake", *command)
        assert result.status == 0, result.stderr
    output = call("ctest", "--test-dir", "build", "--output-on-failure").stdout
    assert re.findall(r"#\d: (\S+) \.+\W*(\w+)", output) == [
        ("ring.tidy", "Passed"), ("ring.leaky", "Failed"), ("words", "Failed")], output
    assert "[ring.leaky]" in output and "[request-leak]" in output and "<a;b><c d>" in output
    assert len(list(tmp_path.glob("build/mpitrace-out/*-run"))) == 1, "only the failure's trace is kept"


@pytest.mark.any_mpi
def test_pkg_config(prefix, call):
    def ask(question):
        answer = call(require("pkg-config"), question, "mpitrace", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")
        return shlex.split(answer.stdout)[0]

    assert (prefix / "lib/libmpitrace.so").samefile(ask("--variable=preload"))
    assert (prefix / "include").samefile(ask("--cflags").removeprefix("-I"))
    assert call(ask("--variable=command"), "--version").stdout == f"mpitrace {ask('--modversion')}\n"


@pytest.mark.any_mpi
def test_man_page_has_every_option_and_setting(prefix, commands, call):
    page = call(require("groff"), "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/mpitrace.1")
    assert (page.status, page.stderr) == (0, "")
    parts = re.split(r"^   mpitrace ([a-z-]+) \[OPTION", page.stdout, flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2]))
    assert sections.keys() == commands.keys()
    for name, options in commands.items():
        assert options - {"--help"} <= set(re.findall(r"--[a-z-]+", sections[name]))
    source = (ROOT / "src/intercept/process/settings.cpp").read_text()
    settings = set(re.findall(r'\{"(MPITRACE_\w+)"', source))
    assert settings == set(re.findall(r"MPITRACE_\w+", page.stdout))


@pytest.mark.any_mpi
def test_bash_completion(prefix, commands):
    def complete(*words):
        script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _mpitrace; echo "${COMPREPLY[@]}"'
        completion = prefix / "share/bash-completion/completions/mpitrace"
        return set(output_of("bash", "-c", script, completion, "mpitrace", *words).split())

    assert complete("") == {*commands, "--help", "--version"}
    assert {name: complete(name, "--") for name in commands} == commands
    assert complete("run", "--keep", "f") == {"failed"}
    assert complete("check", "--format", "js") == {"json"}
    assert "ctest" in complete("run", "--", "ctes")
    assert complete("run", "--", "ctest", "--") == complete("check", "-o", "") == set()


@pytest.mark.any_mpi
def test_zsh_completion(prefix, tmp_path):
    script = r"""
        zmodload zsh/zpty
        zpty shell zsh -fi
        zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -uD"
        zpty -w shell 'mpitrace() { print "got" "<$*>" }'
        zpty -w shell $'mpitrace ru\t--kee\tfai\t'
        zpty -r shell output '*got <*>*'
        print -r -- $output"""
    done = subprocess.run([require("zsh"), "-fc", script, "zsh", prefix / "share/zsh/site-functions"],
                          cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert "got <run --keep failed>" in done.stdout, done.stdout + done.stderr


@pytest.mark.any_mpi
@pytest.mark.parametrize("example", ["github-actions.yml", "gitlab-ci.yml"])
def test_ci_example_runs(example, prefix, build, call, tmp_path):
    text = (ROOT / "examples/ci" / example).read_text()
    command = re.search(r"mpitrace (run .*?--output-on-failure)", text, re.S)
    program = build.compile("run/suite_member.c")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/CTestTestfile.cmake").write_text(f"add_test(a {program} leak)")
    result = call(prefix / "bin/mpitrace", *command[1].split(), GITHUB_STEP_SUMMARY="")
    assert result.status == 1, result.stderr
    for file in re.findall(r"=(\S+)", command[1]):
        assert "group-leak" in (tmp_path / file).read_text()
