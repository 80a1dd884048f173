#!/usr/bin/env bash
# Tries cmake/tdforge.cmake on a fork of LLVM with one patched action and one private one.
#
#   tools/fork-build.sh LLVM_PROJECT WORK_DIR
#
# Needs CMake, Ninja, Make, a C++ compiler and GNU tools, and compiles the fork's llvm-tblgen. The checkout is not
# changed: the fork is a tree of links to it in WORK_DIR. TDFORGE names the binary.
set -euo pipefail

fail() {
    echo "fork-build: $*" >&2
    exit 1
}

[ $# -eq 2 ] || fail "usage: fork-build.sh LLVM_PROJECT WORK_DIR"
project=$(realpath "$1")
work=$(realpath -m "$2")
tdforge=$(realpath "${TDFORGE:-$(dirname "$0")/../target/release/tdforge}")
llvm=$work/fork/llvm
build=$work/build
emitter=utils/TableGen/InstrInfoEmitter.cpp

# Runs sed on a file of the fork. That replaces a link, and leaves its target alone.
edit() {
    local before
    before=$(cksum <"$llvm/$1")
    sed -i "$2" "$llvm/$1"
    [ "$(cksum <"$llvm/$1")" != "$before" ] || fail "$2 does not change $1"
}

if [ ! -e "$llvm" ]; then
    mkdir -p "$work/fork"
    find "$project" -mindepth 1 -maxdepth 1 ! -name llvm ! -name .git -exec ln -s {} "$work/fork" \;
    cp -rs "$project/llvm" "$llvm"
    edit $emitter 's/^.*MCID::Authenticated.*/&\n  if (Inst.mayLoad) OS << "|(1ULL<<MCID::MayTrap)";/'
    cat >"$llvm/utils/TableGen/SlotEmitter.cpp" <<'END'
#include "llvm/TableGen/Record.h"
#include "llvm/TableGen/TableGenBackend.h"
using namespace llvm;
static void emitSlots(const RecordKeeper &Records, raw_ostream &OS) {
  for (const Record *R : Records.getAllDerivedDefinitions("Register"))
    OS << "SLOT(" << R->getName() << ")\n";
}
static TableGen::Emitter::Opt X("gen-slots", emitSlots, "Private");
END
    edit utils/TableGen/CMakeLists.txt 's/^  SubtargetEmitter.cpp/  SlotEmitter.cpp\n&/'
    edit lib/Target/Lanai/CMakeLists.txt 's/^tablegen.*-gen-subtarget)/&\ntablegen(LLVM LanaiGenSlots.inc -gen-slots)/'
fi

"$tdforge" manual cmake >"$work/tdforge.cmake"
configure() {
    cmake -G "$1" -S "$llvm" -B "$2" -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O0 -DNDEBUG" \
        -DLLVM_TARGETS_TO_BUILD="Lanai;MSP430" -DLLVM_INCLUDE_{TESTS,DOCS,EXAMPLES,BENCHMARKS,TOOLS}=OFF \
        -DCMAKE_PROJECT_INCLUDE="$work/tdforge.cmake" -DTDFORGE_EXECUTABLE="$tdforge" >"$work/cmake.log"
    grep -q "leaves 3 to the tree's own tool" "$work/cmake.log" || fail "$(grep -A 9 'tdforge takes' "$work/cmake.log")"
}

configure Ninja "$build"
mapfile -t generated < <(ninja -C "$build" -t targets rule CUSTOM_COMMAND | grep '^[^/].*\.\(inc\|h\)$' | grep -v VCS)

# Builds, and prints the generated files that were written.
written() {
    NINJA_STATUS='ran: ' ninja -C "$build" "${generated[@]}" >"$work/ninja.log" || fail "$(tail -n 30 "$work/ninja.log")"
    sed -n 's/^ran: Building \(.*\)\.\.\.$/\1/p' "$work/ninja.log" | sort | xargs
}

echo "ok: $(written | wc -w) calls ran"
written >/dev/null
grep -q 'no work to do' "$work/ninja.log" || fail "a second ninja has work to do"
echo "ok: a second ninja does nothing"
grep -q MayTrap "$build/lib/Target/Lanai/LanaiGenInstrInfo.inc" || fail "the patched action did not run"
grep -q SLOT "$build/lib/Target/Lanai/LanaiGenSlots.inc" || fail "the private action did not run"
TMPDIR=$work "$tdforge" verify "$build" --reference "$build/bin/llvm-tblgen" >"$work/verify.log" ||
    fail "$(grep -v ^equivalent "$work/verify.log")"
echo "ok: $(grep 'calls are equivalent\|corrected:\|left to' "$work/verify.log" | tr '\n' ' ')"

edit $emitter 's/MCID::MayTrap/&Too/'
ran=$(written)
[ "$ran" = "LanaiGenInstrInfo.inc LanaiGenSlots.inc MSP430GenInstrInfo.inc" ] || fail "after an edit, these ran: $ran"
grep -q MayTrapToo "$build/lib/Target/Lanai/LanaiGenInstrInfo.inc" || fail "the edit did not reach the table"
echo "ok: an edit of the patched emitter reruns its tool's calls, and no others"

# A table of the stock emitter, which Make can write without compiling anything.
configure "Unix Makefiles" "$work/make"
table=lib/Target/Lanai/LanaiGenMCCodeEmitter.inc
make_table() {
    make -C "$work/make" -f lib/Target/Lanai/CMakeFiles/LanaiCommonTableGen.dir/build.make $table >"$work/make.log"
}
make_table
before=$(cksum <"$work/make/$table")
edit include/llvm/Support/TargetOpcodes.def '/^HANDLE_TARGET_OPCODE(G_ADD)/i #define OURS'
make_table
grep -q Building "$work/make.log" || fail "Make ignores an edit of TargetOpcodes.def"
[ "$(cksum <"$work/make/$table")" = "$before" ] || fail "an edit that lists no opcode changed a table"
edit include/llvm/Support/TargetOpcodes.def '/^#define OURS/d'
echo "ok: Make reruns a call after an edit of TargetOpcodes.def"
