#!/bin/bash
# Installs the tools that lint and test the HTML report into node_modules, and Node.js if it is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

command -v npm >/dev/null || scripts/packages.sh npm
[[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund
