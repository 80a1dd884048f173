//! What LLVM 23 changes in assemblers, printers, expansions and compression.

use crate::machine_code::{assert_error, assert_has, bare_with};
use crate::run::Run;

/// `Base` is `A`, but `B` in the mode `Big`.
const BY_MODE: &str = r#"class RegisterByHwMode<list<HwMode> modes, list<Register> all>
      : HwModeSelect<modes>, RegisterOperand<GR32> { list<Register> Objects = all; }
    def Big : HwMode<[Predicate<"big()">]>;
    def Base : RegisterByHwMode<[DefaultMode, Big], [A, B]>;
    let Size = 2 in def LONG : Op<"long $a", (ins GR32:$a)>;
    def SHORT : Op<"short">;
    def OnlyA : RegisterClass<"T", [i32], 32, (add A)>;
    def NARROW : Op<"narrow $a", (ins OnlyA:$a)>;"#;

fn with_writer(action: &str, writer: &str, more: &str) -> Run {
    bare_with(
        &format!("--llvm=23 {action}"),
        "T",
        writer,
        "",
        &format!("{} {more}", BY_MODE.replace('\n', " ")),
    )
}

fn by_mode(action: &str, more: &str) -> Run {
    with_writer(action, "PassSubtarget = 1", more)
}

#[test]
fn a_fixed_register_may_depend_on_the_mode() {
    let alias = r#"def : InstAlias<"base", (LONG Base)>;"#;
    let built = "createReg(T::RegisterByHwMode::getBase(STI->getHwMode(MCSubtargetInfo::HwMode_RegInfo)))";
    assert_has(&by_mode("-gen-asm-matcher", alias).output(), &[built]);
    let tested =
        "MCOp.getReg() == T::RegisterByHwMode::getBase(STI.getHwMode(MCSubtargetInfo::HwMode_RegInfo));";
    assert_has(&by_mode("-gen-asm-writer", alias).output(), &["K_Custom, 1}", tested]);
    let pseudo = r#"let isPseudo = 1 in def P : Op<"">, PseudoInstExpansion<(LONG Base)>;"#;
    assert_has(&by_mode("-gen-pseudo-lowering", pseudo).output(), &[built]);
    assert_has(
        &by_mode("-gen-compress-inst-emitter", "def : CompressPat<(LONG Base), (SHORT)>;").output(),
        &[
            "unsigned HwModeId =",
            "getReg() == T::RegisterByHwMode::getBase(HwModeId))",
            "createReg(T::RegisterByHwMode::getBase(HwModeId))",
        ],
    );
}

#[test]
fn such_a_register_must_suit_its_operand_in_every_mode() {
    let alias = r#"def : InstAlias<"base", (NARROW Base)>;"#;
    assert_error(by_mode("-gen-asm-matcher", alias), 1, &["`Base` is not in `OnlyA`"]);
    let alias = r#"def : InstAlias<"base", (LONG Base)>;"#;
    assert_error(with_writer("-gen-asm-writer", "", alias), 1, &["PassSubtarget = 1"]);
}

#[test]
fn the_matcher_has_wide_opcodes_and_parts_escapes_from_digits() {
    let code = by_mode("-gen-asm-matcher", r#"def HOP : Op<"2hop">;"#).output();
    assert_has(&code, &["uint32_t Opcode;", r#"\004" "2hop"#]);
}
