//! What LLVM 23 changes in GlobalISel's files.

use super::FRAGMENT_FIELDS;
use super::selector_corrections::checks;
use super::walk::{Path, walk};
use crate::run::run;
use crate::wren::{corrections, excerpt, with};

const SELECTOR: &str = "-gen-global-isel --llvm=23";
const EXTENDED: &str = "-gen-global-isel --llvm=23 -gisel-extended-llt";

/// A class, an instruction `NEW_TYPE` and a pattern for `operator`, for each type.
fn binary(operator: &str, types: &str) -> String {
    format!(
        "foreach ty = [{types}] in {{
           def Of#ty : RegisterClass<\"Wren\", [ty], 32, (add R1)>;
           defvar values = !cast<RegisterClass>(\"Of\"#ty);
           def NEW_#ty : RegisterForm<0x70, \"new\", values> {{
             let InOperandList = (ins values:$left, values:$right); let hasSideEffects = 0;
           }}
           def : Pat<(ty ({operator} values:$a, values:$b)), (!cast<Instruction>(\"NEW_\"#ty) $a, $b)>;
         }}"
    )
}

/// A node `blend` on any type, and its generic instruction.
fn blend(takes_shapes: bool) -> String {
    format!(
        "let isFP = 1 in {{ def f16 : ValueType<16>; def bf16 : ValueType<16>; }}
         def blend : SDNode<\"WrenISD::BLEND\", SDTypeProfile<1, 2, [SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>]>>;
         def G_BLEND : GenericInstruction<(ins type0:$left, type0:$right)> {{
           let Namespace = \"Wren\"; bit GISelMatchGenericTypes = {takes_shapes};
         }}
         def : GINodeEquiv<G_BLEND, blend>;"
    )
}

/// The rules whose comment has `word`.
#[track_caller]
fn rules(call: &str, word: &str, additions: &str) -> Vec<Path> {
    let mut paths = Vec::new();
    walk(&with(call, additions).output(), &mut |path| {
        paths.extend(path.description.contains(word).then_some(path))
    });
    paths.iter().for_each(|path| assert_eq!(path.faults, [""; 0]));
    paths
}

fn result_types(call: &str, additions: &str) -> Vec<String> {
    rules(call, "blend", additions).iter().map(|rule| checks(rule, "Type").remove(0)).collect()
}

#[test]
fn extended_types_tell_numbers_apart() {
    let text = blend(false) + &binary("blend", "v2f32, f32, bf16, f16, v2i32, i32");
    let wanted = ["i32", "f16", "bf16", "f32", "v2i32", "v2f32"].map(|ty| format!("Type/0 GILLT_{ty}"));
    assert_eq!(result_types(EXTENDED, &text), wanted);
    let file = with(EXTENDED, &text).output();
    assert!(
        file.contains("LLT(LLT::Kind::FLOAT, ElementCount::getFixed(0), 16, LLT::FpSemantics::S_BFloat),")
    );
    assert!(file.contains("getFixed(2), LLT(LLT::Kind::INTEGER, ElementCount::getFixed(0), 32)),"));

    let wanted = ["s16", "s32", "s32", "v2s32", "v2s32"].map(|ty| format!("Type/0 GILLT_{ty}"));
    assert_eq!(result_types(SELECTOR, &text), wanted);
    assert!(
        with(SELECTOR, &text).output().contains("LLT::vector(ElementCount::getFixed(2), LLT::scalar(32)),")
    );
}

#[test]
fn an_instruction_can_ask_for_shapes_alone() {
    let text = blend(true) + &binary("blend", "f32, v2f32");
    assert_eq!(result_types(EXTENDED, &text), ["Type/0 GILLT_s32", "Type/0 GILLT_v2s32"]);
    assert!(with(EXTENDED, &text).output().contains("GIM_SwitchTypeShape"));
    assert!(!with(SELECTOR, &text).output().contains("GIM_SwitchTypeShape"));

    let nested =
        blend(true) + "def : Pat<(i32 (blend (xor GPR:$a, GPR:$b), GPR:$c)), (ADD (ADD $a, $b), $c)>;";
    let types = checks(&rules(EXTENDED, "blend", &nested)[0], "Type");
    assert!(
        types.contains(&"Type/1 GILLT_s32".into()) && types.contains(&"Type/1/0 GILLT_i32".into()),
        "{types:?}"
    );
}

#[test]
fn extended_types_need_llvm_23() {
    for action in ["-gen-global-isel", "-gen-global-isel-combiner -combiners=WrenCombiner"] {
        let errors = with(&format!("{action} -gisel-extended-llt"), "").errors();
        assert!(errors.contains("LLVM 22 has no `-gisel-extended-llt`"), "{errors}");
    }
}

#[test]
fn features_are_tested_as_a_rule_starts() {
    let text = "def Fast : Predicate<\"fast()\">;
                let Predicates = [Fast] in def : Pat<(sub GPR:$a, (xor GPR:$b, GPR:$c)), (ADD (ADD $a, $b), $c)>;";
    let file = with(SELECTOR, text).output();
    assert!(file.lines().any(|line| line.contains("GIM_Try_CheckFeatures") && line.contains("(GIFBS_Fast)")));
    assert!(!file.contains("GIM_CheckFeatures"));
    assert!(file.contains("GIMT_Encode2(static_cast<uint16_t>(RegState::Define))"));
}

#[test]
fn an_access_that_converts_a_float_has_its_own_opcode() {
    let text = |memory: &str| {
        format!(
            "{FRAGMENT_FIELDS}
             let isFP = 1 in {{ def f16 : ValueType<16>; def bf16 : ValueType<16>; }}
             def G_FPEXTLOAD : GenericInstruction<(ins ptype1:$address)> {{
               let Namespace = \"Wren\"; let mayLoad = 1;
             }}
             def read : SDNode<\"WrenISD::READ\", SDTypeProfile<1, 1, [SDTCisPtrTy<1>]>, [SDNPHasChain, SDNPMayLoad]>;
             def : GINodeEquiv<G_LOAD, read> {{ let IfFPExtend = G_FPEXTLOAD; }}
             let IsLoad = 1, IsAnyExtLoad = 1, MemoryVT = {memory} in
               def widening : Frag<(ops node:$p), (read node:$p)>;
             def Floats : RegisterClass<\"Wren\", [f32], 32, (add R1)>;
             def GET : RegisterForm<0x71, \"get\", Floats> {{ let mayLoad = 1; }}
             def : Pat<(f32 (widening GPR:$p)), (GET $p, $p)>;"
        )
    };
    let found = rules(&format!("{SELECTOR} -optimize-match-table=false"), "GET", &text("f16"));
    assert_eq!(checks(&found[0], "Opcode"), ["Opcode Wren::G_FPEXTLOAD"]);
    assert_eq!(checks(&found[0], "Memory"), ["MemorySizeLessThanLLT 0 0", "MemorySizeEqualTo 0 2"]);
    assert!(rules("-gen-global-isel", "GET", &text("f16")).is_empty());

    // The table knows only the size in memory, so this rule would also take an `f16`.
    assert!(rules(EXTENDED, "GET", &text("bf16")).is_empty());
    assert_eq!(corrections(EXTENDED, &text("bf16")), ["converting-float-access at 13"]);
}

#[test]
fn a_conversion_saturates_only_to_the_width_of_its_result() {
    let text = |width: &str| {
        format!(
            "def clamp : SDNode<\"ISD::FP_TO_SINT_SAT\", SDTypeProfile<1, 2, [SDTCisVT<2, OtherVT>]>>;
             def G_FPTOSI_SAT : GenericInstruction<(ins type1:$value)> {{ let Namespace = \"Wren\"; }}
             def : GINodeEquiv<G_FPTOSI_SAT, clamp>;
             def : Pat<(i32 (clamp (i32 GPR:$a), {width})), (ADD $a, $a)>;"
        )
    };
    assert_eq!(checks(&rules(SELECTOR, "clamp", &text("i32"))[0], "Literal"), [""; 0]);
    assert!(rules(SELECTOR, "clamp", &text("i16")).is_empty());
}

#[test]
fn a_combiner_first_looks_at_the_opcode() {
    let file = with("-gen-global-isel-combiner -combiners=WrenCombiner --llvm=23", "").output();
    let filter = excerpt(&file, "static bool WrenCombinerImpl_canMatchOpcode", "default");
    let mut cases: Vec<&str> =
        filter.lines().filter_map(|line| line.strip_prefix("  case TargetOpcode::")).collect();
    cases.sort_unstable();
    assert_eq!(cases, ["G_ADD:", "G_MUL:", "G_SUB:"]);
    assert!(
        file.contains("if (!WrenCombinerImpl_canMatchOpcode(I.getOpcode()))")
            && file.contains("Helper.getTII()")
    );

    let empty = "def Idle : GICombiner<\"IdleImpl\", []>;";
    let file = with("-gen-global-isel-combiner -combiners=Idle --llvm=23", empty).output();
    assert!(file.contains("IdleImpl_canMatchOpcode(unsigned Opc) {\n  (void)Opc;\n  return false;"));
}

#[test]
fn banks_are_declared_in_one_namespace() {
    let file = with("-gen-register-bank --llvm=23", "").output();
    assert!(file.contains("namespace llvm::Wren {\nenum : unsigned {"), "{file}");
}

#[test]
fn a_target_needs_a_bank() {
    let text = "include \"prelude/Prelude.td\"
                def R : Register<\"r\">;
                def All : RegisterClass<\"Bare\", [i32], 32, (add R)>;
                def BareInstructions : InstrInfo;
                def Bare : Target { let InstructionSet = BareInstructions; }";
    assert!(run("-gen-register-bank", text).output().contains("NumRegisterBanks"));
    let errors = run("-gen-register-bank --llvm=23", text).errors();
    assert!(errors.contains("test.td:5:21: error: `Bare` has no `RegisterBank`"), "{errors}");
}
