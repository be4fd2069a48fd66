"""Writes programs whose size, and not whose run, makes them costly to trace."""

from pathlib import Path


def with_sites(source: Path, sites: int, symbols: int) -> Path:
    """A program that calls MPI from `sites` lines, ten to a function, and has `symbols` other functions."""
    functions = range(sites // 10)
    lines = ["#include <mpi.h>"]
    for index in functions:
        lines += [f"void calls_{index}(void) {{", *["    MPI_Barrier(MPI_COMM_SELF);"] * 10, "}"]
    lines += ["int main(void) {", "    MPI_Init(0, 0);", *(f"    calls_{index}();" for index in functions),
              "    return MPI_Finalize();", "}"]
    # In assembly, which compiles a hundred times faster.
    lines += [f'__asm__(".text; .type idle_{index}, %function; idle_{index}: nop; .size idle_{index}, 1");'
              for index in range(symbols)]
    source.write_text("\n".join(lines) + "\n")
    return source
