//! `tdforge.cmake`, in a project with the outline of LLVM's. `tools/fork-build.sh` tries the real one.

use std::process::Command;
use std::time::Duration;

use super::{EMITTER, OPCODES, append, run, tree};
use crate::run::{Folder, has_program};

const MODULE: &str = r#"
function(tablegen project output)
  get_directory_property(folders INCLUDE_DIRECTORIES)
  list(TRANSFORM folders PREPEND -I)
  add_custom_command(OUTPUT ${output}
    COMMAND ${${project}_TABLEGEN_EXE} ${ARGN} ${folders} ${LLVM_TABLEGEN_FLAGS}
      ${CMAKE_SOURCE_DIR}/${LLVM_TARGET_DEFINITIONS} -o ${CMAKE_BINARY_DIR}/${output}
    DEPENDS ${${project}_TABLEGEN_TARGET} ${${project}_TABLEGEN_EXE} ${LLVM_TARGET_DEPENDS}
    COMMENT "Writing ${output}")
  set(TABLEGEN_OUTPUT ${TABLEGEN_OUTPUT} ${output} PARENT_SCOPE)
endfunction()
"#;

const PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(LLVM NONE)
include(cmake/TableGen.cmake)
set(LLVM_TABLEGEN_EXE ${CMAKE_BINARY_DIR}/llvm-tblgen)
add_custom_command(OUTPUT ${LLVM_TABLEGEN_EXE} COMMAND cp ${CMAKE_SOURCE_DIR}/tool ${LLVM_TABLEGEN_EXE}
  DEPENDS utils/TableGen/InstrInfoEmitter.cpp)
include_directories(include ../examples)
set(LLVM_TARGET_DEFINITIONS lib/Wren/Wren.td)
tablegen(LLVM Info.inc -gen-instr-info)
tablegen(LLVM Ours.inc -gen-ours)
# As MLIR does.
include(cmake/TableGen.cmake)
tablegen(LLVM Emitter.inc -gen-emitter)
add_custom_target(tables ALL DEPENDS ${TABLEGEN_OUTPUT})
"#;

/// Builds, and gives the files that were written.
fn build(folder: &Folder) -> Vec<String> {
    let log =
        run(Command::new("cmake").args(["--build", "build", "-j4"]).current_dir(folder.path(""))).output();
    let mut written: Vec<String> =
        log.lines().filter_map(|line| Some(line.split_once("Writing ")?.1.into())).collect();
    written.sort();
    // So that the next edit is newer.
    std::thread::sleep(Duration::from_millis(50));
    written
}

fn each_call_goes_to_its_tool(generator: &str, program: &str) {
    if !has_program("cmake") || !has_program(program) {
        return;
    }
    let folder = tree();
    folder.write(EMITTER, "int ours;");
    folder.write("llvm/CMakeLists.txt", PROJECT);
    folder.write("llvm/cmake/TableGen.cmake", MODULE);
    folder.write_script("llvm/tool", "for out; do :; done; echo \"own $1\" >\"$out\"");
    folder.write("tdforge.cmake", folder.run("manual cmake").output());
    let mut cmake = Command::new("cmake");
    cmake.args(["-S", "llvm", "-B", "build", "-G", generator]).current_dir(folder.path(""));
    cmake.arg(format!("-DCMAKE_PROJECT_INCLUDE={}", folder.path("tdforge.cmake").display()));
    let log = run(cmake.arg(concat!("-DLLVM_TABLEGEN=", env!("CARGO_BIN_EXE_tdforge")))).output();
    assert!(log.contains("tdforge takes 1 TableGen calls, and leaves 2 to"), "{log}");

    assert_eq!(build(&folder), ["Emitter.inc", "Info.inc", "Ours.inc"]);
    assert_eq!(
        folder.read("build/Info.inc") + &folder.read("build/Ours.inc"),
        "own -gen-instr-info\nown -gen-ours\n"
    );
    assert!(folder.read("build/Emitter.inc").contains("getBinaryCodeForInstr"));
    assert_eq!(build(&folder), [""; 0]);
    append(&folder, EMITTER, "int more;");
    assert_eq!(build(&folder), ["Info.inc", "Ours.inc"]);
    append(&folder, OPCODES, "// An edit.\n");
    assert_eq!(build(&folder), ["Emitter.inc"]);
    // An edit that tdforge cannot follow takes the call away from it.
    append(&folder, OPCODES, "OURS(A)\n");
    build(&folder);
    assert_eq!(folder.read("build/Emitter.inc"), "own -gen-emitter\n");
}

#[test]
fn with_ninja() {
    each_call_goes_to_its_tool("Ninja", "ninja");
}

#[test]
fn with_make() {
    each_call_goes_to_its_tool("Unix Makefiles", "make");
}
