#!/bin/bash
# Usage: scripts/lint.sh [BUILD]
# Checks the format of all code, and runs clang-tidy on the product with BUILD's compile commands.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:-build}

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

echo "clang-format"
files '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0r clang-format --dry-run -Werror
echo "shellcheck"
files '*.sh' .ci/run | xargs -0r shellcheck -x
echo "flake8"
files '*.py' | xargs -0r /usr/bin/python3 -m flake8
echo "mypy"
files '*.py' ':!tests' ':!examples' | xargs -0r /usr/bin/python3 -m mypy --cache-dir "$build/mypy"
echo "prettier, eslint and tsc"
scripts/node-packages.sh
files 'tools/analyzer/page/*' '*.mjs' | xargs -0r node_modules/.bin/prettier --check --log-level warn
files '*.js' '*.mjs' | xargs -0r node_modules/.bin/eslint --max-warnings 0
node_modules/.bin/tsc -p tools/analyzer/page
echo "clang-tidy"
/usr/bin/python3 - "$build/compile_commands.json" <<'EOF' |
import json, os, sys
product = tuple(os.path.realpath(folder) + "/" for folder in ("src", "tools"))
compiled = {os.path.realpath(entry["file"]) for entry in json.load(open(sys.argv[1]))}
print(*sorted(path for path in compiled if path.startswith(product)), sep="\0", end="")
EOF
    xargs -0r -n 1 -P "$(nproc)" clang-tidy -p "$build" --quiet --extra-arg=-Wno-everything 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d'
