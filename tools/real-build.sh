#!/usr/bin/env bash
# Tries tdforge as LLVM_TABLEGEN in a real LLVM build with every target.
#
#   tools/real-build.sh LLVM_PROJECT WORK_DIR [REFERENCE_LLVM_TBLGEN]
#
# Needs CMake, Ninja, a C++ compiler and GNU cp. The checkout is not changed: the build uses a tree of
# links to it in WORK_DIR. With a reference, it ends with `tdforge verify`. TDFORGE names the binary.
set -euo pipefail

fail() {
    echo "real-build: $*" >&2
    exit 1
}

[ $# -ge 2 ] || fail "usage: real-build.sh LLVM_PROJECT WORK_DIR [REFERENCE_LLVM_TBLGEN]"
project=$(realpath "$1")
work=$(realpath -m "$2")
tdforge=$(realpath "${TDFORGE:-$(dirname "$0")/../target/release/tdforge}")
source=$work/source
build=$work/build

if [ ! -e "$source/llvm" ]; then
    mkdir -p "$source"
    find "$project" -mindepth 1 -maxdepth 1 ! -name llvm ! -name .git -exec ln -s {} "$source" \;
    cp -rs "$project/llvm" "$source/llvm"
fi
cmake -G Ninja -S "$source/llvm" -B "$build" -DCMAKE_BUILD_TYPE=Release -DLLVM_TABLEGEN="$tdforge" \
    -DLLVM_EXPERIMENTAL_TARGETS_TO_BUILD="ARC;CSKY;DirectX;M68k;Xtensa" >"$work/cmake.log"

# The first output of each rule that runs tdforge.
mapfile -t generated < <(awk -v tool="$tdforge " '
    /^build / { output = $2; sub(/:$/, "", output) }
    /^  COMMAND = / && index($0, tool) { print output }' "$build/build.ninja" | sort)
[ ${#generated[@]} -gt 0 ] || fail "the build does not call $tdforge"

# Builds, and prints what ran.
steps() {
    NINJA_STATUS='ran: ' ninja -C "$1" "${@:2}" >"$work/ninja.log" || fail "$(tail -n 30 "$work/ninja.log")"
    sed -n 's/^ran: //p' "$work/ninja.log" | sort
}

steps "$build" "${generated[@]}" >/dev/null
echo "ok: ${#generated[@]} generated files build"

[ -z "$(steps "$build" "${generated[@]}")" ] || fail "a second ninja has work to do"
echo "ok: a second ninja does nothing"

object=lib/Target/Lanai/MCTargetDesc/CMakeFiles/LLVMLanaiDesc.dir/LanaiMCTargetDesc.cpp.o
steps "$build" "$object" >/dev/null
edited=llvm/lib/Target/Lanai/LanaiRegisterInfo.td
rm "$source/$edited"
{ echo "// This moves every line, and changes no table."; cat "$project/$edited"; } >"$source/$edited"
ran=$(steps "$build" "${generated[@]}" "$object")
readers=$(printf '%s\n' "${generated[@]}" | sed -n 's|^lib/Target/Lanai/\(.*\)|Building \1...|p' | sort)
[ "$ran" = "$readers" ] || fail "after an edit to $edited, these ran: $ran"
echo "ok: an edit reruns the $(wc -l <<<"$ran") calls that read it, and recompiles no C++"

# CMake rewrites each depfile, and 3.25 drops the escapes of # and $ as it does, so this uses Ninja alone.
odd=$work/odd
part="$odd/a b#c\$d/part.td"
rm -rf "$odd"
mkdir -p "$(dirname "$part")"
echo "def Part;" >"$part"
printf 'include "%s"\n' "$part" >"$odd/main.td"
cat >"$odd/build.ninja" <<END
rule tablegen
  command = "$tdforge" main.td --write-if-changed -o out.inc -d out.d
  depfile = out.d
  deps = gcc
  restat = 1
build out.inc: tablegen
END
steps "$odd" >/dev/null
[ -z "$(steps "$odd")" ] || fail "a path with a blank, # and \$ is misread: a second ninja has work to do"
sleep 1
echo "def Changed;" >"$part"
steps "$odd" >/dev/null
grep -q Changed "$odd/out.inc" || fail "an edit under a path with a blank, # and \$ goes unnoticed"
echo "ok: a path with a blank, # and \$ survives the depfile"

if [ $# -ge 3 ]; then
    "$tdforge" verify "$build" --reference "$3"
fi
