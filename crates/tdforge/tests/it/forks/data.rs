//! The lists and constants that are read from the tree.

use super::{OPCODES, append, run, tree, wren};
use crate::machine_code::assert_has;
use crate::run::{Folder, examples};

const X86: &str = "-I llvm/include -I examples examples/x86/X86.td";

fn with_optional_opcode(condition: &str) -> Folder {
    let folder = tree();
    append(&folder, OPCODES, &format!("{condition}\r\nHANDLE_TARGET_OPCODE(OURS)\r\n#endif\r\n"));
    append(&folder, "llvm/lib/Wren/Wren.td", "def OURS : SharedOpcode<(ins)>;");
    folder
}

#[test]
fn an_opcode_in_an_inactive_branch_has_no_number() {
    let stock = wren(&tree(), "-gen-instr-info").output();
    assert_eq!(wren(&with_optional_opcode("#ifdef WITH_OURS"), "-gen-instr-info").output(), stock);
    assert!(wren(&with_optional_opcode("#ifndef WITH_OURS"), "-gen-instr-info").output().contains("OURS"));
}

#[test]
fn a_switch_that_the_build_may_define_is_an_error() {
    let errors = wren(&with_optional_opcode("#if __linux__"), "-gen-emitter").errors();
    assert!(errors.contains("line 23 of `llvm/include/llvm/Support/TargetOpcodes.def`"), "{errors}");
    for (file, text, may_define) in [
        ("llvm/CMakeLists.txt", "add_definitions(-DWITH_OURS)", true),
        ("llvm/CMakeLists.txt", "add_definitions(-DWITH_OURS_TOO) # -DWITH_OURS", false),
        ("build/CMakeCache.txt", "CMAKE_CXX_FLAGS:STRING=-DWITH_OURS=1", true),
        ("build/include/llvm/Config/config.h", "#define WITH_OURS", true),
        ("build/include/llvm/Config/config.h", "/* #undef WITH_OURS */", false),
    ] {
        let folder = with_optional_opcode("#ifdef WITH_OURS");
        folder.write("build/include/llvm/Config/llvm-config.h", "#define LLVM_VERSION_MAJOR 22");
        folder.write(file, text);
        let run = wren(&folder, "-gen-emitter -I build/include");
        assert_eq!(
            run.stderr.contains(&format!("`{file}` may define")),
            may_define,
            "{text}: {}",
            run.stderr
        );
        assert_eq!(run.status, i32::from(may_define));
    }
}

#[test]
fn more_feature_words_make_room_and_reach_the_depfile() {
    let (folder, header) = (tree(), "llvm/include/llvm/TargetParser/SubtargetFeature.h");
    let features = r##"foreach i = 1...400 in def A#i : SubtargetFeature<"a"#i, "HasA"#i, "true", "">;"##;
    append(&folder, "llvm/lib/Wren/Wren.td", features);
    assert!(wren(&folder, "-gen-subtarget").errors().contains("room for 383"));
    let constants =
        "const unsigned MAX_SUBTARGET_WORDS = 7, MAX_SUBTARGET_FEATURES = MAX_SUBTARGET_WORDS * 64;";
    folder.write(header, format!("\u{FEFF}{constants}\r\n"));
    for action in ["-gen-subtarget", "-gen-target-features"] {
        wren(&folder, &format!("{action} -o out.inc -d out.d")).output();
        // `FeatureWide` implies the 401st feature.
        assert_has(&folder.read("out.inc"), &[&format!("{{ {{ {{ {} 0x10000ULL", "0x0ULL, ".repeat(6))]);
        assert!(folder.read("out.d").contains(header));
    }
}

#[test]
fn a_new_memory_location_is_touched_like_other_memory() {
    let folder = Folder::new();
    let effects = || {
        let input = examples().join("standalone/Intrinsics.td");
        let code = run(folder.command("-gen-intrinsic-impl -I include").arg(input)).output();
        let values =
            code.split("createFromIntValue(").skip(1).map(|rest| rest.split(')').next().unwrap().parse());
        values.collect::<Result<Vec<u32>, _>>().unwrap()
    };
    assert_eq!(effects(), [0, 1, 0xAAA, 0]);
    folder.write(
        "include/llvm/Support/ModRef.h",
        "enum class IRMemLocation { Ours, ArgMem, InaccessibleMem, ErrnoMem, Other, TargetMem0, TargetMem1,
           First = Ours, Last = TargetMem1 };",
    );
    assert_eq!(effects(), [0, 4, 0x2AAA, 0]);
}

#[test]
fn the_x86_lists_replace_the_built_in_one() {
    let (folder, folds) = (tree(), "llvm/utils/TableGen/X86ManualFoldTables.def");
    let section = |name: &str, lines: &str| {
        format!("#ifndef {name}\n#define {name}(...)\n#endif\n{lines}\n#undef {name}\n")
    };
    let entry = "ENTRY(VSWIRLrr, SWIRLrm, TB_NO_REVERSE | TB_ALIGN_32)";
    folder.write(folds, section("NOFOLD", "NOFOLD(TWISTrr)") + &section("ENTRY", entry));
    let code = folder.run(&format!("-gen-x86-fold-tables {X86}")).output();
    assert_has(&code, &["{X86::VSWIRLrr, X86::SWIRLrm, TB_NO_REVERSE|TB_ALIGN_32},"]);
    assert!(!code.contains("TWISTrr"));
    folder.write(folds, section("ENTRY", "ENTRY(TWISTrr, TYPO, 0)"));
    let errors = folder.run(&format!("-gen-x86-fold-tables {X86}")).errors();
    assert!(errors.contains(&format!("line 4 of `{folds}` names `TYPO`")), "{errors}");

    let entries = section("ENTRY", "ENTRY(VSWIRLZ128rr, SWIRLrr)\nENTRY(VSWIRLZ128rr, TWISTrr)");
    folder.write(
        "llvm/utils/TableGen/X86ManualInstrMapping.def",
        section("NOCOMP", "NOCOMP(VSWIRLZ128rm)") + &entries,
    );
    let code = folder.run(&format!("-gen-x86-instr-mapping {X86}")).output();
    assert_has(&code, &["X86CompressEVEXTable[] = { { X86::VSWIRLZ128rr, X86::SWIRLrr }, };"]);
}

#[test]
fn a_new_decoder_context_gets_an_empty_page_in_its_place() {
    let folder = tree();
    // The header's other code is not stock here.
    let decoder = || run(folder.command(&format!("-gen-disassembler {X86}")).env("TDFORGE_VERIFYING", "1"));
    let stock = decoder().output();
    let write_header = |edit: (&str, &str)| {
        let list = include_str!("../../../../gen_mc/src/x86/data/contexts.txt").replace(edit.0, edit.1);
        let rows = list.lines().filter(|line| !line.starts_with('#'));
        let entries: String =
            rows.map(|row| format!(" \\\nENUM_ENTRY({}, \"\")", row.replace(' ', ","))).collect();
        let header = "llvm/include/llvm/Support/X86DisassemblerDecoderCommon.h";
        folder.write(header, format!("#define INSTRUCTION_CONTEXTS{entries}\n"));
    };
    write_header(("IC_64BIT 1", "IC_OURS 9\nIC_64BIT 1"));
    let code = decoder().output();
    assert!(code.contains("  {}, // IC_OURS\n  {{ // IC_64BIT\n"));
    assert!(code.replace("  {}, // IC_OURS\n", "") == stock);
    write_header(("IC_64BIT 1", "IC_OURS 1"));
    assert!(decoder().errors().contains("lacks the context `IC_64BIT`"));
}
