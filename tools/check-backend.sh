#!/usr/bin/env bash
# Builds examples/backend outside the workspace, and checks its action, its errors and its use of the cache.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "check-backend.sh: line $LINENO failed" >&2' ERR

cd "$work"
cp -r "$project/examples/backend/src" "$project/Cargo.lock" "$project/rustfmt.toml" .
sed "s|\.\./\.\./crates|$project/crates|" "$project/examples/backend/Cargo.toml" >Cargo.toml
export CARGO_TARGET_DIR=$project/target/backend CARGO_PROFILE_DEV_DEBUG=false TDFORGE_CACHE=$work/cache
build() {
    cargo build -q
    cp "$CARGO_TARGET_DIR/debug/my-tblgen" "$1"
}
generate() {
    "./$1" -gen-opcode-masks -I "$project/examples" "${2:-$project/examples/wren/Wren.td}" -o masks.inc -d masks.d \
        -time-phases 2>log
}

cargo fmt --check
build first
./first --help | grep -c -- -gen-opcode-masks >/dev/null
./first -gen-emitter -I "$project/examples" "$project/examples/wren/Wren.td" -o emitter.inc
generate first
grep -q 'OPCODE(ADD, 0xff000fff, 0x10000000, 3)' masks.inc
grep -q Formats.td masks.d
generate first
grep -q 'outputs from the cache' log

# Another program with the same flag, and of the same size.
sed -i 's/"OPCODE(/"PATTER(/' src/main.rs
build second
generate second
grep -q 'PATTER(ADD' masks.inc
generate first
grep -q 'OPCODE(ADD' masks.inc

cat >wide.td <<'END'
include "wren/Wren.td"
def WIDE : Instruction { let OutOperandList = (outs); let InOperandList = (ins); bits<128> Inst = 1; }
END
if generate first wide.td; then false; fi
grep -q 'wide.td:2:5: error: .WIDE. is too wide' log
grep -q 'OPCODE(ADD' masks.inc
echo "The example backend works."
