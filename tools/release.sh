#!/usr/bin/env bash
# Builds target/dist/tdforge-VERSION-HOST.tar.gz, with the binary, shell completions, a manual page and licences.
#
#   tools/release.sh [LLVM_PROJECT]
#
# With a checkout of LLVM, the binary is optimised by a profile of that build's calls. That needs what real-build.sh
# does, and the llvm-profdata of rustc's LLVM: from `rustup component add llvm-tools`, or named in LLVM_PROFDATA.
set -euo pipefail
project=${1:+$(realpath -e "$1")}
cd "$(dirname "$0")/.."
host=$(rustc -vV | sed -n 's/^host: //p')

if [[ -n $project ]]; then
    profdata=${LLVM_PROFDATA:-$(rustc --print sysroot)/lib/rustlib/$host/bin/llvm-profdata}
    if ! command -v "$profdata" >/dev/null; then
        echo "release: cannot find $profdata; set LLVM_PROFDATA" >&2
        exit 1
    fi
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    # Naming the target keeps the flag from build scripts and macros.
    build_with() { CARGO_ENCODED_RUSTFLAGS=$1 cargo build --release --locked --target "$host"; }
    tdforge=target/$host/release/tdforge
    build_with "-Cprofile-generate=$work/profiles"
    TDFORGE=$tdforge tools/real-build.sh "$project" "$work/llvm"
    "$profdata" merge -o "$work/merged.profdata" "$work/profiles"
    build_with "-Cprofile-use=$work/merged.profdata"
else
    cargo build --release --locked
    tdforge=target/release/tdforge
fi

name=tdforge-$("$tdforge" --version | awk 'NR == 1 { print $2 }')-$host
root=target/dist/$name
rm -rf "$root"
mkdir -p "$root"/{bin,share/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,doc/tdforge,tdforge}}

cp "$tdforge" "$root/bin"
ln -s tdforge "$root/bin/llvm-tblgen"
ln -s tdforge "$root/bin/llvm-min-tblgen"
"$tdforge" manual man >"$root/share/man/man1/tdforge.1"
"$tdforge" manual bash >"$root/share/bash-completion/completions/tdforge"
"$tdforge" manual zsh >"$root/share/zsh/site-functions/_tdforge"
"$tdforge" manual fish >"$root/share/fish/vendor_completions.d/tdforge.fish"
"$tdforge" manual cmake >"$root/share/tdforge/tdforge.cmake"
cp -R LICENSE README.md CHANGELOG.md docs examples "$root/share/doc/tdforge"
tools/licences.sh "$root/share/doc/tdforge/licences"

# The archive must do the main job, under LLVM's names for the tool too.
for tool in llvm-tblgen llvm-min-tblgen; do
    (cd "$root/share/doc/tdforge" && "../../../bin/$tool" -gen-register-info -I examples examples/wren/Wren.td >/dev/null)
done
tar -czf "$root.tar.gz" -C target/dist "$name"
echo "$root.tar.gz"
