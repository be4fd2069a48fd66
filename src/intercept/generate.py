#!/usr/bin/env python3
"""Makes the library's lists of functions, declarations and entry points from functions/*.txt.

Each of those files is named after a Family, and describes one MPI function on a line:

    MPI[X]_Name[_c](parameter, ...) -> result = MPI_Other: Behaviour

[X] and [_c] say that it has an MPIX_ and a large-count form too. A parameter is a role from ROLES,
followed by * if MPI can write through it, or by [] if MPI only reads. The result is given unless it is an
error code. MPI_Other is a function that a Fortran binding may reach through this one, or the other way
round. The behaviour is a type from calls/. A line does no harm with an MPI that lacks the function.
"""

import argparse
import re
from pathlib import Path
from typing import Iterator, List, NamedTuple

# The letter of each handle in a signature, and its type.
HANDLES = {
    "request": ("r", "Request"), "group": ("g", "Group"), "op": ("o", "Op"), "comm": ("c", "Comm"),
    "type": ("t", "Datatype"), "info": ("i", "Info"), "win": ("w", "Win"), "file": ("f", "File"),
    "message": ("m", "Message"), "session": ("s", "Session"), "errhandler": ("e", "Errhandler"),
}
ADDRESSES = ["sendbuf", "recvbuf", "buffer", "baseptr", "pointer"]

# The type of each role in the plain form of a function, and in the large-count form.
ROLES = {
    **{role: (name, name) for role, (_, name) in HANDLES.items()},
    **dict.fromkeys(["int", "dest", "source", "root", "target", "tag", "keyval"], ("int", "int")),
    **dict.fromkeys(ADDRESSES + ["callback"], ("void*", "void*")),
    "count": ("int", "Count"), "stride": ("int", "Count"), "displ": ("int", "Aint"),
    "extent": ("Aint", "Count"),
    "large": ("Count", "Count"), "aint": ("Aint", "Aint"), "offset": ("Offset", "Offset"),
    "string": ("const char*", "const char*"), "status": ("Status", "Status"), "...": ("...", "..."),
}

# What stands in a signature for the other roles that are checked.
SIGNS = {
    "keyval*": "K", "count": "#", "count[]": "%", "type[]": "&", "dest": ">", "source": "<", "root": "^",
    "target": "@", "tag": "=", "sendbuf": "[", "recvbuf": "]", "buffer": "|", "status*": "$",
    **dict.fromkeys(["int*", "count*", "large*", "aint*", "extent*", "offset*"], "*"),
}

LINE = re.compile(r"(?P<prefix>MPI(?:X|\[X\])?)_(?P<name>\w+)(?P<large>\[_c\])?\((?P<parameters>[^)]*)\)"
                  r"(?: -> (?P<result>\w+))?(?: = MPI_(?P<meaning>\w+))?: (?P<behaviour>.+)")


class Function(NamedTuple):
    name: str
    parameters: List[str]
    result: str
    meaning: str
    family: str
    behaviour: str

    @property
    def is_large(self) -> bool:
        return self.name.endswith("_c")

    @property
    def declaration(self) -> str:
        return f"{self.type_of(self.result)}({', '.join(map(self.type_of, self.parameters))})"

    def type_of(self, parameter: str) -> str:
        role = parameter.rstrip("*[]")
        name = ROLES[role][self.is_large]
        if role == parameter:
            return name
        pointee = f"Stored<{name}>" if role in HANDLES else name
        return f"{pointee}*" if parameter.endswith("*") else f"const {pointee}*"

    @property
    def signature(self) -> str:
        """A letter for each handle, a capital for one that MPI can change, a sign from SIGNS, or a dot."""
        letters = {role: letter for role, (letter, _) in HANDLES.items()}
        letters.update({f"{role}*": letter.upper() for role, letter in letters.items()}, **SIGNS)
        return "".join(letters.get(parameter, ".") for parameter in self.parameters if parameter != "...")

    @property
    def words(self) -> int:
        return 6 if "..." in self.parameters else len(self.parameters)

    @property
    def fortran_words(self) -> int:
        """With ierror, and the hidden length of each string."""
        return len(self.signature) + 1 + self.parameters.count("string")

    @property
    def fortran_names(self) -> List[str]:
        """Those that some MPI's mpif.h, mpi or mpi_f08 may give it."""
        if re.search("_(c2f|f2c|toint|fromint)$", self.name):
            return []
        forms = ["_f08", "_f08ts"] if set(self.parameters) & set(ADDRESSES) else ["_f08"]
        stem = self.name.lower()
        if self.is_large:
            return [name for form in forms for name in (f"{stem}{form}_", f"{stem[:-2]}{form}_large_")] + (
                # Open MPI 6 has these two the other way round.
                [stem[:-2] + "_f08_c_"] if stem.startswith(("mpi_type_get_env", "mpi_type_get_con")) else [])
        stems = [stem, stem + "_cptr"] if "baseptr" in self.parameters else [stem]
        names = [f"{stem}{form}_" for form in forms] + [name + end for name in stems for end in ("_", "__")]
        # MPICH's mpi_f08 names these without the x.
        return names + (["mpi" + stem[4:] + "_f08_"] if stem.startswith("mpix_delete_error_") else [])


def described(folder: Path) -> Iterator[Function]:
    for path in sorted(folder.glob("*.txt")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if not line or line.startswith("#"):
                continue
            found = LINE.fullmatch(line)
            parameters = re.findall(r"[^, ]+", found["parameters"]) if found else []
            if not found or any(parameter.rstrip("*[]") not in ROLES for parameter in parameters):
                raise SystemExit(f"{path}:{number}: this is no description; generate.py explains the form")
            meaning = found["meaning"] or re.sub("_c$", "", found["name"])
            for prefix in ["MPI", "MPIX"] if found["prefix"] == "MPI[X]" else [found["prefix"]]:
                for suffix in ["", "_c"] if found["large"] else [""]:
                    yield Function(f"{prefix}_{found['name']}{suffix}", parameters, found["result"] or "int",
                                   meaning, path.stem, found["behaviour"])


def words(count: int) -> str:
    return "({}), ({})".format(", ".join(f"Word a{i}" for i in range(count)),
                               ", ".join(f"a{i}" for i in range(count)))


def write(path: Path, lines: List[str]) -> None:
    heading = "// Generated by generate.py.\n" if path.suffix == ".inc" else ""
    text = heading + "".join(line + "\n" for line in lines)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output", type=Path, help="the folder for the lists")
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)

    functions = sorted(described(Path(__file__).parent / "functions"))
    write(output / "functions.inc", [f"MPITRACE_FUNCTION({f.name}, {f.declaration})" for f in functions])
    write(output / "descriptions.inc", [
        f'MPITRACE_DESCRIBE({f.name}, {f.family}, "{f.meaning}", "{f.signature}", {f.behaviour})'
        for f in functions])
    c_names = [(prefix + f.name, f) for f in functions for prefix in ("", "P")]
    fortran_names = [(name, f) for f in functions for name in f.fortran_names]
    write(output / "entry_points.inc", [
        f"MPITRACE_C({i}, {name}, {f.name}, {words(f.words)})" for i, (name, f) in enumerate(c_names)] + [
        f"MPITRACE_FORTRAN({i}, {name}, {f.name}, {str('_f08' in name).lower()}, {words(f.fortran_words)})"
        for i, (name, f) in enumerate(fortran_names, len(c_names))])

    stubs = [(f.name, "P" + f.name, f.words) for f in functions]
    stubs += [(name, name, 1) for name in ("AMPI_Migrate", "AMPI_Migrate_to_pe")]
    write(output / "stubs.inc",
          [f"MPITRACE_STUB({name}, {real}, {words(count)})" for name, real, count in stubs])
    # Nothing else would take a function from its archive. --undefined does not insist.
    write(output / "ampi.flags",
          ["--export-dynamic"] + [f"--wrap={name} --undefined={real}" for name, real, _ in stubs])


if __name__ == "__main__":
    main()
