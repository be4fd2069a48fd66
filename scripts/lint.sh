#!/bin/bash
# Usage: scripts/lint.sh [BUILD]
# Checks the format of all code, and runs clang-tidy on all that BUILD compiles, with its compile commands.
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
import json, sys
print(*sorted({entry["file"] for entry in json.load(open(sys.argv[1]))}), sep="\0", end="")
EOF
    xargs -0r -n 1 -P "$(nproc)" clang-tidy -p "$build" --quiet --config-file=.clang-tidy \
        --extra-arg=-Wno-everything --extra-arg=-Qunused-arguments 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d'
