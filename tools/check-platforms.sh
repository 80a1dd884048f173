#!/usr/bin/env bash
# Type-checks the code and its tests for Windows and macOS. Nothing is linked or run.
#
# Needs Rust's standard library for both, as from `rustup target add`.
set -euo pipefail
cd "$(dirname "$0")/.."

for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
    # Some dependencies compile C as they are built, which a check does not need.
    env "CC_${target//-/_}=true" "CXX_${target//-/_}=true" "AR_${target//-/_}=true" RUSTFLAGS=-Dwarnings \
        cargo check --locked --all-targets --target "$target"
done
