#!/usr/bin/env python3
"""Lists what the target MPI offers, for the library to be compiled against.

Names and signatures come from the MPI's own header and libraries. What a call means is in descriptions.hpp.
"""

import argparse
import re
import subprocess
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Set, Tuple

# Functions that are not wrapped, each with its reason. docs/coverage.md repeats them.
UNWRAPPED = [
    r"MPI_Wti(me|ck)",  # Timers: recording would change what they measure.
    r"MPI_T_.*",  # The tool interface: it has no MPI handles, and a life of its own.
    r"MPI_[A-Z0-9_]+",  # Predefined callbacks, and Fortran's support routines.
]

# The letter of each handle type in a signature, and its HandleKind.
HANDLES = {
    "MPI_Request": ("r", "request"), "MPI_Group": ("g", "group"), "MPI_Op": ("o", "op"),
    "MPI_Comm": ("c", "comm"), "MPI_Datatype": ("t", "datatype"), "MPI_Info": ("i", "info"),
    "MPI_Win": ("w", "win"), "MPI_File": ("f", "file"), "MPI_Message": ("m", "message"),
    "MPI_Session": ("s", "session"), "MPI_Errhandler": ("e", "errhandler"),
}

# A Fortran binding may reach a function that MPI-3 removed through its successor.
SUCCESSORS = {
    "Type_hvector": "Type_create_hvector", "Type_hindexed": "Type_create_hindexed",
    "Type_struct": "Type_create_struct", "Errhandler_get": "Comm_get_errhandler",
    "Errhandler_set": "Comm_set_errhandler", "Errhandler_create": "Comm_create_errhandler",
    "Keyval_create": "Comm_create_keyval", "Keyval_free": "Comm_free_keyval",
}

FORTRAN_LIBRARIES = {
    "openmpi": ["libmpi_mpifh.so", "libmpi_usempif08.so"],
    "mpich": ["libmpichfort.so", "libmpifort.so"],
}
FORTRAN_SUFFIXES = ["_", "__", "_f08_", "_f08ts_", "_cptr_", "_cptr__"]
LARGE_FORTRAN_SUFFIXES = ["_f08_large_", "_f08ts_large_"]


class Function(NamedTuple):
    name: str
    parameters: List[str]

    @property
    def base(self) -> str:
        """The name that describes it: the large-count and MPIX_ forms share their function's."""
        if self.name == "MPIX_Grequest_start":
            return "Grequest_start_polled"
        return re.sub(r"^MPIX?_|_c$", "", self.name)

    @property
    def signature(self) -> str:
        """A letter for each handle, a capital for a pointer to one, and a dot for anything else."""
        return "".join(letter_of(parameter) for parameter in self.parameters if parameter != "...")

    @property
    def words(self) -> int:
        return 6 if "..." in self.parameters else len(self.parameters)

    @property
    def fortran_words(self) -> int:
        """With ierror, and the hidden length of each string."""
        return len(self.signature) + 1 + sum("char" in parameter.split() for parameter in self.parameters)


def letter_of(parameter: str) -> str:
    tokens = parameter.split()
    indirect = "*" in tokens or "[" in tokens
    if tokens[:2] == ["int", "*"] and tokens[-1].endswith("keyval"):
        return "K"
    for name, (letter, _) in HANDLES.items():
        if name in tokens and not (indirect and "const" in tokens):
            return letter.upper() if indirect else letter
    return "."


def run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, universal_newlines=True).stdout


def exported(nm: str, libraries: List[Path]) -> Set[str]:
    lines = [line.split() for library in libraries for line in run(nm, "-D", str(library)).splitlines()]
    return {line[2].split("@")[0] for line in lines if len(line) == 3 and line[1] in "TWi"}


def declared(header: str) -> Dict[str, Function]:
    functions = {}
    for name, text in re.findall(r"\b(MPIX?_[A-Z]\w*)\s*\(([^()]*)\)\s*(?:;|__attribute__)", header):
        spaced = re.sub(r"([*\[\]])", r" \1 ", text)
        parameters = [" ".join(parameter.split()) for parameter in spaced.split(",")]
        functions[name] = Function(name, [p for p in parameters if p not in ("", "void")])
    return functions


def constants(macros: str) -> Iterator[Tuple[str, str]]:
    """The predefined handles, with their kinds."""
    for name, value in re.findall(r"^#define (MPIX?_[A-Z0-9_]+) (.*)$", macros, re.M):
        kind = re.match(r"(?:OMPI_PREDEFINED_GLOBAL)?[( ]+(MPI_\w+) *[,)]", value)
        if kind and kind.group(1) in HANDLES:
            yield name, HANDLES[kind.group(1)][1]


def fortran_symbols(functions: List[Function], symbols: Set[str]) -> Iterator[Tuple[str, Function]]:
    for function in functions:
        large = function.name.endswith("_c")
        stem = (function.name[:-2] if large else function.name).lower()
        for suffix in LARGE_FORTRAN_SUFFIXES if large else FORTRAN_SUFFIXES:
            if stem + suffix in symbols:
                yield stem + suffix, function
        # MPICH's mpi_f08 names these without the x.
        plain = stem.replace("mpix_", "mpi_") + "_f08_"
        if stem.startswith("mpix_delete_error_") and plain in symbols:
            yield plain, function


def words(count: int) -> str:
    return "({}), ({})".format(", ".join(f"Word a{i}" for i in range(count)),
                               ", ".join(f"a{i}" for i in range(count)))


def write(path: Path, lines: List[str]) -> None:
    text = "// Generated by generate.py.\n" + "".join(line + "\n" for line in lines)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--nm", required=True)
    parser.add_argument("--libraries", type=Path, nargs="+", required=True)
    parser.add_argument("--preprocess", nargs=argparse.REMAINDER, required=True,
                        help="a command that preprocesses the MPI's headers")
    options = parser.parse_args()

    macros = run(*options.preprocess, "-dM")
    family = "openmpi" if "#define OPEN_MPI " in macros else "mpich"
    libraries = [library for library in options.libraries if ".so" in library.name]
    symbols = exported(options.nm, libraries)
    if "PMPI_Init" not in symbols:
        parser.exit(1, f"mpitrace needs a shared MPI library; none of {options.libraries} has PMPI_Init\n")
    known = declared(run(*options.preprocess, "-P"))
    functions = [known[name] for name in sorted(symbols & known.keys())
                 if not any(re.fullmatch(pattern, name) for pattern in UNWRAPPED)]
    bindings = {library.parent / name for library in libraries for name in FORTRAN_LIBRARIES[family]}
    fortran = list(fortran_symbols(functions, exported(options.nm, [b for b in bindings if b.exists()])))

    options.output.mkdir(parents=True, exist_ok=True)
    write(options.output / "functions.inc", [
        f'MPITRACE_FUNCTION({f.name}, "{f.base}", "{SUCCESSORS.get(f.base, f.base)}", "{f.signature}")'
        for f in functions])
    names = [(p + f.name, f) for f in functions for p in ("", "P") if p + f.name in symbols]
    write(options.output / "entry_points.inc", [
        f"MPITRACE_C({i}, {name}, {f.name}, {words(f.words)})" for i, (name, f) in enumerate(names)] + [
        f"MPITRACE_FORTRAN({i}, {name}, {f.name}, {words(f.fortran_words)})"
        for i, (name, f) in enumerate(fortran, len(names))])
    write(options.output / "offered.inc", [
        f'"{name}",' for name in sorted(symbols) if name.startswith("PMPI")])
    write(options.output / "constants.inc", [
        f"MPITRACE_CONSTANT({kind}, {name})" for name, kind in sorted(constants(macros))])
    write(options.output / "globals.inc", [
        f"MPITRACE_GLOBAL({name})"
        for name in sorted(set(re.findall(r"OMPI_PREDEFINED_GLOBAL\( *MPI_\w+, *(\w+) *\)", macros)))])


if __name__ == "__main__":
    main()
