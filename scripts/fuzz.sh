#!/bin/bash
# Usage: scripts/fuzz.sh [SECONDS]
# Fuzzes the journal reader and the conversion under AddressSanitizer and UBSan, from the sample journals.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build fuzz
build="build-fuzz"
CC=clang CXX=clang++ cmake -S . -B "$build" --log-level=WARNING -DMPITRACE_LIBRARY=OFF -DMPITRACE_ANALYZER=OFF \
    -DMPITRACE_FUZZ=ON -DMPITRACE_SANITIZE=address,undefined,fuzzer-no-link -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_CXX_FLAGS_DEBUG=-O1
cmake --build "$build" --parallel "$(nproc)"

# A seed is a ledger without its seal, which would refuse every mutation, and without its unused end.
mkdir -p "$build"/corpus
python3 - "$build"/corpus tests/samples/journal-*/journal/*.ledger <<'PYTHON'
import pathlib, sys
for number, path in enumerate(sys.argv[2:]):
    image = bytearray(pathlib.Path(path).read_bytes())
    image[12:24] = bytes(12)
    image[32:40] = bytes(4) + (1).to_bytes(4, "little")  # Rank 0 of 1, so that the archive is finished too.
    pathlib.Path(sys.argv[1], f"seed-{number}").write_bytes(image[:int.from_bytes(image[24:32], "little")])
PYTHON
"$build"/bin/journal_fuzzer -max_total_time="${1:-600}" -timeout=20 -artifact_prefix="$build"/ "$build"/corpus
