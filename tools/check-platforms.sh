#!/usr/bin/env bash
# Type-checks the code and its tests for Windows and macOS. Nothing is linked or run.
#
# Needs Rust's standard library for both, as from `rustup target add`.
set -euo pipefail
cd "$(dirname "$0")/.."

# Some dependencies compile C as they are built. A check reads none of it, so an empty library will do.
archiver=$(realpath -m "${CARGO_TARGET_DIR:-target}/empty-ar")
mkdir -p "$(dirname "$archiver")"
cat >"$archiver" <<'END'
#!/bin/sh
for word; do case $word in *.a) : >"${word#-out:}" ;; esac; done
END
chmod +x "$archiver"

for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
    name=${target//-/_}
    env "CC_$name=true" "CXX_$name=true" "AR_$name=$archiver" RUSTFLAGS=-Dwarnings \
        cargo check --locked --all-targets --target "$target"
done
