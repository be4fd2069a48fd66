"""Holds the library's declarations, constants and layouts against those of an MPI."""

import importlib.util
import os
import re
import subprocess
from pathlib import Path

from .build import COMPILERS, PROGRAMS, ROOT

KINDS = "Request Group Op Comm Datatype Info Win File Message Session Errhandler".split()
NOT_WRAPPED = re.compile(r"MPI_Wtime|MPI_Wtick|MPI_T_\w+|MPI_[A-Z0-9_]+|MPI_[a-z_]+_fn")


def described():
    """The functions of src/intercept/functions, by name."""
    source = importlib.util.spec_from_file_location("generate", ROOT / "src/intercept/generate.py")
    generate = importlib.util.module_from_spec(source)
    source.loader.exec_module(generate)
    return {function.name: function for function in generate.described(ROOT / "src/intercept/functions")}


def preprocessed(build, option):
    # AMPI's compiler cannot just preprocess.
    ampi = Path(build.mpicc).name == "ampicc"
    headers = Path(build.mpicc).resolve().parents[1] / "include"
    compiler = ["gcc", f"-I{headers}", f"-I{headers}/ampi"] if ampi else [build.mpicc]
    return subprocess.run([*compiler, "-E", option, "-x", "c", PROGRAMS / "loading/headers.h"], check=True,
                          env={**COMPILERS, **os.environ}, capture_output=True, text=True).stdout


def shape(parameter):
    """What the way of passing it depends on, and what it points to if we may read that."""
    bare = re.sub(r"\bconst\b|\bStored\b|\bMPI_(?=[A-Z][a-z])", "", parameter)
    words = re.findall(r"\w+|[*\[]|\.\.\.", bare)
    name = {"Aint": "long", "Count": "long", "Offset": "long", "Fint": "int", "_Bool": "int", "bool": "int",
            "MPIX_Stream": "int", "MPIX_Grequest_class": "int"}.get(words[0], words[0])
    if name not in ("int", "long", "Status", "...", *KINDS):
        return "address"
    return name + ("*" if {"*", "["} & set(words) else "")


def shapes(result, parameters):
    return [shape(each) for each in [result, *parameters.split(",")] if each.strip() not in ("", "void")]


def wrong_declarations(build):
    """Ours and theirs for each function that differs, and how many were compared."""
    ours = described()
    pattern = r"(\w+[ *]+)\s*(MPIX?_[A-Z]\w*)\s*\(([^()]*)\)\s*(?:;|__attribute__)"
    pairs = {name: (shapes(*ours[name].declaration[:-1].split("(")), shapes(result, parameters))
             for result, name, parameters in re.findall(pattern, preprocessed(build, "-P")) if name in ours}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}, len(pairs)


def undescribed(names):
    wanted = {name for name in names if re.match("MPIX?_", name) and not NOT_WRAPPED.fullmatch(name)}
    return wanted - set(described())


def constants_program(build, *flags):
    macros = dict(re.findall(r"^#define (MPIX?_[A-Z0-9_]+) (.*)$", preprocessed(build, "-dM"), re.M))
    listed = set(re.findall(r'\{\w+, "(MPI\w+)"', "".join(
        path.read_text() for path in (ROOT / "src/intercept/abi").glob("*.cpp"))))
    typed = re.compile(rf"\w*[( ]+MPI_({'|'.join(KINDS)}) *[,)]")
    names = [name for name, value in macros.items()
             if (name in listed or typed.match(value)) and "REMOVED_IN" not in value]
    probe = build.folder / "tests/libabi_probe.so"
    return build.compile("loading/constants.c", sanitize=False, flags=[
        *flags, "-w", "-DHANDLES=" + "".join(f"HANDLE({name})" for name in sorted(names)), probe,
        f"-Wl,-rpath,{probe.parent}"])


def wrong_constants(output):
    """Ours and theirs for each line of the program's that differs, and how many were compared."""
    ours, theirs = ({name: int(value) for name, value in re.findall(rf"^{side} (\w+) (\S+)$", output, re.M)}
                    for side in ("ours", "theirs"))
    # Another name of a handle needs no entry, and an MPI may define a datatype that it lacks as the null one.
    lacking = {name for name, value in theirs.items() if name.startswith("MPI")
               and value == theirs["MPI_DATATYPE_NULL"] and re.search(r"\d$|COMPLEX|CXX", name)}
    return {name: (ours.get(name), value) for name, value in theirs.items() if name not in lacking
            and (ours[name] != value if name in ours else value not in ours.values())}, len(theirs)
