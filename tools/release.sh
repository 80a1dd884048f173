#!/usr/bin/env bash
# Builds target/dist/tdforge-VERSION-HOST.tar.gz, with the binary, shell completions and a manual page.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked
tdforge=target/release/tdforge
name=tdforge-$("$tdforge" --version | awk 'NR == 1 { print $2 }')-$(rustc -vV | sed -n 's/^host: //p')
root=target/dist/$name
rm -rf "$root"
mkdir -p "$root"/{bin,share/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,doc/tdforge}}

cp "$tdforge" "$root/bin"
ln -s tdforge "$root/bin/llvm-tblgen"
"$tdforge" manual man >"$root/share/man/man1/tdforge.1"
"$tdforge" manual bash >"$root/share/bash-completion/completions/tdforge"
"$tdforge" manual zsh >"$root/share/zsh/site-functions/_tdforge"
"$tdforge" manual fish >"$root/share/fish/vendor_completions.d/tdforge.fish"
cp -R LICENSE README.md CHANGELOG.md docs examples "$root/share/doc/tdforge"

# The archive must do the main job, under LLVM's name for the tool too.
(cd "$root/share/doc/tdforge" && ../../../bin/llvm-tblgen -gen-register-info -I examples examples/wren/Wren.td >/dev/null)
tar -czf "$root.tar.gz" -C target/dist "$name"
echo "$root.tar.gz"
