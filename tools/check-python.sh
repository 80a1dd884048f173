#!/usr/bin/env bash
# Builds the Python package, installs it in a fresh environment, and lints and tests it from outside the checkout.
#
#   tools/check-python.sh [SOURCE]
#
# SOURCE is what pip builds: this checkout, or a git URL of it. With LLVM_SOURCE set to the `llvm` folder of LLVM 22,
# the tests on real targets run too; test_target.py says what ENCODINGS adds.
# SETUPTOOLS_RUST_CARGO_PROFILE=dev builds faster.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/environment"
PATH=$work/environment/bin:$PATH
pip wheel -q --no-deps -w "$work" "${1:-$project}"
wheel=$(echo "$work"/tdforge-*-abi3-*.whl)
pip install -q "${wheel}[test]"

cd "$project"
ruff format --check
ruff check
mypy
cd "$work"
python -m mypy.stubtest tdforge
tdforge -gen-emitter -I "$project/examples" "$project/examples/wren/Wren.td" -o emitter.inc
grep -q '// ADD$' emitter.inc
pytest -q "$project/crates/python/tests"
