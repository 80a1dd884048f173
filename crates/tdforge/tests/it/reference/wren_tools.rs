//! Wren's generated matcher, encoder, decoder and writer, compiled with `wren_tools.cpp` and run.

use std::fs::File;
use std::process::Command;

use super::Llvm;
use crate::run::{Folder, Run};

/// A line, its encoding by the layouts in `wren/Formats.td` and `wren/Compact.td`, and how that is printed.
const ROUND_TRIPS: &[[&str; 3]] = &[
    ["add r1, r2, r3", "10123000", "add r1, r2, r3"],
    ["shr r15, r10, r9", "16fa9000", "shr r15, r10, r9"],
    ["addi r4, r14, -2", "204efffe", "addi r4, r14, -2"],
    ["xori r4, r5, 0xfffe", "2445fffe", "xori r4, r5, 65534"],
    ["lui r7, 0x1234", "2f701234", "lui r7, 4660"],
    ["mul r1, r2, r3", "30123000", "mul r1, r2, r3"],
    ["mulw p10, r4, r5", "31a45000", "mulw p10, r4, r5"],
    ["ld r1, [r14, 8]", "401e0008", "ld r1, [r14, 8]"],
    ["st r2, [r3, -4]", "4123fffc", "st r2, [r3, -4]"],
    // The driver encodes a label in words.
    ["bne r1, r2, 64", "51120010", "bne r1, r2, 64"],
    ["call 0x48d158", "59123456", "call 4772184"],
    ["ret", "5a000000", "ret"],
    // Two bytes, with a tied operand.
    ["c.add r6, r12", "806c", "c.add r6, r12"],
    ["c.shli r3, 15", "813f", "c.shli r3, 15"],
    // Aliases. `nop` outranks `mov`, and `li` and `b` are never printed.
    ["nop", "10000000", "nop"],
    ["mov r0, r0", "10000000", "nop"],
    ["add r1, r2, r0", "10120000", "mov r1, r2"],
    ["neg r8, r9", "11809000", "neg r8, r9"],
    ["ld r1, [r2]", "40120000", "ld r1, [r2]"],
    ["li r1, 5", "20100005", "addi r1, r0, 5"],
    ["b 12", "58000003", "jmp 12"],
];

const ALL_FEATURES: &str = "+wide,+compact";

fn build(llvm: &Llvm) -> Folder {
    let folder = Folder::new();
    llvm.write_target(&folder, "Wren.td", "include \"wren/Compact.td\"");
    for action in "register-info instr-info subtarget asm-matcher emitter disassembler asm-writer".split(' ')
    {
        folder.run(&format!("-gen-{action} {} Wren.td -o {action}.inc", llvm.include_flags())).output();
    }
    folder.write("main.cpp", include_str!("wren_tools.cpp"));
    let flags = |arguments: &[&str]| shlex::split(&llvm.config(arguments)).unwrap();
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    // `-isystem` keeps warnings in LLVM's headers out of it.
    compiler.arg("-isystem").arg(&llvm.headers).args(flags(&["--cxxflags"]));
    compiler.args(["-O0", "-UNDEBUG", "-Wall", "-Werror", "main.cpp", "-o", "wren"]);
    compiler.args(flags(&["--ldflags", "--libs", "--system-libs", "mcparser", "mcdisassembler"]));
    compiler.arg(format!("-Wl,-rpath,{}", llvm.config(&["--libdir"]).trim_end()));
    let compiled = compiler.current_dir(folder.path("")).output();
    Run::from(compiled.expect("this test needs a C++ compiler: `c++`, or the one that CXX names")).output();
    folder
}

/// Checks that the driver answers the first of each pair with the second.
#[track_caller]
fn answers<'a>(folder: &Folder, mode: &str, features: &str, pairs: impl IntoIterator<Item = [&'a str; 2]>) {
    let pairs: Vec<_> = pairs.into_iter().collect();
    folder.write("input", pairs.iter().map(|[line, _]| format!("{line}\n")).collect::<String>());
    let mut driver = Command::new(folder.path("wren"));
    driver.args([mode, features]).stdin(File::open(folder.path("input")).unwrap());
    let output = Run::from(driver.output().unwrap()).output().replace('\t', " ");
    assert_eq!(output.lines().count(), pairs.len(), "{output}");
    for ([line, expected], answer) in pairs.into_iter().zip(output.lines()) {
        assert_eq!(answer.trim_start(), expected, "{mode} `{line}` with `{features}`");
    }
}

#[test]
fn wren_assembles_and_disassembles() {
    let Some(llvm) = Llvm::from_environment("Wren's assembler and disassembler") else { return };
    let wren = build(&llvm);
    answers(&wren, "assemble", ALL_FEATURES, ROUND_TRIPS.iter().map(|&[line, bytes, _]| [line, bytes]));
    answers(&wren, "disassemble", ALL_FEATURES, ROUND_TRIPS.iter().map(|&[_, bytes, text]| [bytes, text]));

    let bad_lines = [
        ["rett", "unknown mnemonic, did you mean: ret?"],
        ["add r1, r2, 3", "bad operand 3"],
        ["add r1, r16, r3", "bad operand 2"],
        ["add r1, r2", "bad operand 3"],
        ["ret r1", "bad operand 1"],
        ["ld r1, r2, 0", "bad operand 2"],
        ["mulw r2, r4, r5", "bad operand 1"],
    ];
    answers(&wren, "assemble", ALL_FEATURES, bad_lines);
    // No such opcode, a bit set where each form has zeros, an odd pair, and half an instruction.
    let bad_bytes = ["17123000", "ff000000", "10123001", "2f711234", "5a800000", "31345000", "1012"];
    answers(&wren, "disassemble", ALL_FEATURES, bad_bytes.map(|bytes| [bytes, "invalid"]));

    let lines = [
        ["mul r1, r2, r3", "30123000"],
        ["mulw p2, r4, r5", "needs wide"],
        ["c.add r1, r2", "needs compact"],
    ];
    answers(&wren, "assemble", "+mul", lines);
    let words = [["30123000", "mul r1, r2, r3"], ["31245000", "invalid"], ["8012", "invalid"]];
    answers(&wren, "disassemble", "+mul", words);
}
