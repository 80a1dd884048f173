//! The X86 tables, on a few made-up instructions.

use crate::machine_code::{assert_error, assert_has, bare};
use crate::run::{Folder, Run};

fn x86(arguments: &str, more: &str) -> Run {
    let zeros = |kind: &str, names: &str| {
        names.split(' ').map(|name| format!("{kind} {name} = 0; ")).collect::<String>()
    };
    let fields =
        zeros("int", "OpMapBits OpPrefixBits OpEncBits OpSizeBits AdSizeBits CD8_Scale explicitOpPrefixBits")
            + &zeros(
                "bit",
                "hasREX_W IgnoresW hasVEX_L hasEVEX_L2 ignoresVEX_L hasVEX_4V hasEVEX_K hasEVEX_Z hasEVEX_B",
            )
            + &zeros(
                "bit",
                "hasEVEX_U hasEVEX_NF hasEVEX_RC hasLockPrefix hasNoTrackPrefix ForceDisassemble",
            );
    let start = format!(
        r#"class X86Inst<int opcode, int form, string name, DAGOperand source>
             : Op<name # "\t$d, $s", (ins source:$s), (outs GR32:$d)> {{ int Opcode = opcode;
               int FormBits = form; {fields} }}
           def i32mem : Operand<i32> {{ let OperandType = "OPERAND_MEMORY"; int Size = 32; }}
           def TWISTrr : X86Inst<1, 41, "twist", GR32>; def TWISTrm : X86Inst<1, 25, "twist", i32mem>;
           let OpPrefixBits = 4 in {{
             let OpEncBits = 1 in def VTWISTrr : X86Inst<2, 41, "vtwist", GR32>;
             let OpEncBits = 3 in def VTWISTZrr : X86Inst<2, 41, "vtwist", GR32>; }}"#
    );
    bare(arguments, "X86", &format!("{} {more}", start.replace('\n', " ")))
}

#[test]
fn related_instructions_are_paired() {
    assert_has(
        &x86("-gen-x86-fold-tables", "").output(),
        &["Table1[] = { {X86::TWISTrr, X86::TWISTrm, 0}, };"],
    );
    let parts = [
        "X86CompressEVEXTable[] = { { X86::VTWISTZrr, X86::VTWISTrr }, };",
        "{ X86::TWISTrr, X86::VTWISTrr },",
    ];
    assert_has(&x86("-gen-x86-instr-mapping", "").output(), &parts);
    let test = "bool isTWIST(unsigned Opcode) { switch (Opcode) { case TWISTrm: case TWISTrr: return true;";
    assert_has(&x86("-gen-x86-mnemonic-tables", "").output(), &[test]);
}

#[test]
fn a_fork_can_pass_its_own_exceptions() {
    let folder = Folder::new();
    let with = |list: &str| {
        folder.write("list", list);
        x86(&format!("-gen-x86-fold-tables '-x86-exceptions={}'", folder.path("list").display()), "")
    };
    let code = with("no-fold TWISTrr # Never.\nfold VTWISTrr TWISTrm TB_NO_REVERSE\n").output();
    assert_has(&code, &["Table1[] = { {X86::VTWISTrr, X86::TWISTrm, TB_NO_REVERSE}, };"]);
    assert_eq!(
        with("\u{FEFF}# Ours.\rno-fold TWISTrr\rfold VTWISTrr TWISTrm TB_NO_REVERSE\r").output(),
        code
    );
    assert!(with("\nfold TWISTrr NOWHERE").errors().contains("line 2 of the X86 exceptions"));
}

#[test]
fn an_immediate_is_one_byte_only_if_its_name_says_8() {
    let decode = |name: &str| {
        let more = format!(
            r#"def {name} : Operand<i32>;
               let OutOperandList = (outs), AsmString = "k" in def K : X86Inst<9, 1, "k", {name}>;"#
        );
        x86("-gen-disassembler", &more)
    };
    assert_has(&decode("i64i8imm").output(), &["{ ENCODING_IB, TYPE_IMM }"]);
    for name in ["i48imm", "i128imm", "v4i8imm"] {
        assert!(decode(name).errors().contains(&format!("`{name}:$s` in the place Relocation")));
    }
}

#[test]
fn the_decoder_splits_on_the_mod_field() {
    let parts = [
        "{ ENCODING_REG, TYPE_R32 }, { ENCODING_RM, TYPE_M },",
        "modRMTable[] = { 0x0, 0x14, 0x15,",
        "OneByteOpcodes = {{ {{ {MODRM_ONEENTRY, 0}, {MODRM_SPLITRM, 1},",
    ];
    assert_has(&x86("-gen-disassembler", "").output(), &parts);
    let twin = "\ndef TWIST2 : X86Inst<1, 41, \"twin\", GR32>; def TWISTz : X86Inst<3, 25, \"odd\", GR32>;";
    assert_error(
        x86("-gen-disassembler", twin),
        1,
        &["cannot tell `TWISTrr` from `TWIST2`", "`GR32:$s` in the place Memory"],
    );
}

#[test]
fn an_instruction_that_keeps_the_flags_is_not_compressed() {
    let more = r#"let OpPrefixBits = 4, OpEncBits = 3, hasEVEX_NF = 1 in
        def VTWISTrr_NF : X86Inst<2, 41, "vtwist", GR32>;"#;
    let run = x86("-gen-x86-instr-mapping -list-corrections", more);
    assert!(run.stderr.contains("correction: compressed-no-flags"), "{}", run.stderr);
    assert_has(&run.output(), &["X86CompressEVEXTable[] = { { X86::VTWISTZrr, X86::VTWISTrr }, };"]);
}

#[test]
fn llvm_23_lists_the_instructions_that_move_lanes() {
    let defs = ["VPERMDZ256rrkz", "VPERMDZ256rr", "VPERMILPSZrik", "VPERMILPSZrrk"]
        .map(|name| format!("def {name} : X86Inst<7, 41, \"{name}\", GR32>;"));
    let code = x86("-gen-x86-fold-tables --llvm=23", &defs.concat()).output();
    assert_has(&code, &["NonFoldableWithSameMaskTable[] = { X86::VPERMDZ256rrkz, X86::VPERMILPSZrik, };"]);
    assert!(!x86("-gen-x86-fold-tables", &defs.concat()).output().contains("NonFoldable"));
}
