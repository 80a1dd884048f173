#!/usr/bin/env bash
# Builds target/dist/tdforge-VERSION-HOST.tar.gz, with the binary, shell completions, a manual page and licences.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked
tdforge=target/release/tdforge
name=tdforge-$("$tdforge" --version | awk 'NR == 1 { print $2 }')-$(rustc -vV | sed -n 's/^host: //p')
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
