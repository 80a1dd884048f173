//! A predicate's C++ agrees with its tree, wherever the predicate is used.

use std::fmt::Write;

use super::{Dice, run_cpp};
use crate::wren::with;

/// The kinds of check that the example prelude lacks.
const MORE_CHECKS: &str = r#"
    class CheckImmOperandLT<int at, int n> : OperandCheck<at> { int ImmVal = n; }
    class CheckImmOperandGT<int at, int n> : OperandCheck<at> { int ImmVal = n; }
    class CheckImmOperand_s<int at, string text> : OperandCheck<at> { string ImmVal = text; }
    class CheckNumOperands<int n> : MCInstPredicate { int NumOps = n; }
    class CheckPseudo<list<Instruction> choices> : CheckOpcode<choices>;
    class CheckNonPortable<string text> : MCInstPredicate { string CodeBlock = text; }
    class Calls<string name> : MCInstPredicate { string MCInstFnName = name; string MachineInstrFnName = name; }
    class CheckFunctionPredicate<string name> : Calls<name>;
    class CheckFunctionPredicateWithTII<string name> : Calls<name> { string TIIPtrName = "TII"; }
    class SchedPredicateCombiner<list<SchedPredicateBase> parts> : SchedPredicateBase {
      list<SchedPredicateBase> Predicates = parts; }
    class NotSchedPred<SchedPredicateBase inner> : SchedPredicateCombiner<[inner]>;
"#;

const MACHINE: &str = r#"
namespace Wren { enum { ADD, SUB, XOR, R1, R2 }; }
struct MachineInstr : MCInst {
  const MachineInstr *getMF() const { return this; }
  const int &getRegInfo() const { static int Info; return Info; }
  const MachineInstr &getDesc() const { return *this; }
  bool isCommutable() const { return Opcode != Wren::SUB; }
};
bool isOdd(const MCInst &MI, const int * = nullptr) { return MI.getOperand(2).getImm() & 1; }
struct TargetInstrInfo {
  static constexpr unsigned CommuteAnyOperandIndex = ~0u;
  // `XOR` is commutable, but not in these operands.
  bool findCommutedOpIndices(const MachineInstr &MI, unsigned &From, unsigned &To) const {
    To = 1 - From;
    return MI.Opcode == Wren::ADD;
  }
};
struct WrenInstrInfo : TargetInstrInfo {
  bool isOdd(const MachineInstr &MI) const { return ::isOdd(MI); }
#define GET_INSTRINFO_HELPER_DECLS
#include "Instructions.inc"
} const Info{}, *TII = &Info;
struct TargetSubtargetInfo {
  const TargetInstrInfo *getInstrInfo() const { return TII; }
};
const int *MCII;
const bool Yes = true, No = false;
#define GET_INSTRINFO_HELPERS
#define GET_INSTRINFO_MC_HELPERS
#include "Instructions.inc"
#define GET_Wren_MACRO_FUSION_PRED_IMPL
#include "Fusions.inc"

MachineInstr make(unsigned Opcode, unsigned First, unsigned Second, int64_t Number) {
  return {{Opcode, {MCOperand::createReg(First), MCOperand::createReg(Second), MCOperand::createImm(Number)}}};
}
"#;

const OPCODES: [&str; 3] = ["ADD", "SUB", "XOR"];
const NUMBERS: [i64; 7] = [0, 3, -1, 0x8000_0000, 0xFFFF_FFFF, 1 << 40, i64::MIN];

/// An instruction with two registers and a number.
#[derive(Clone, Copy)]
struct Sample {
    opcode: &'static str,
    registers: [&'static str; 2],
    number: i64,
    is_mc: bool,
}

type Meaning = Box<dyn Fn(Sample) -> bool>;

fn tree(dice: &mut Dice, depth: usize) -> (String, Meaning) {
    let (n, a, b) = (dice.pick(&NUMBERS), dice.pick(&OPCODES), dice.pick(&OPCODES));
    match dice.below(if depth == 0 { 14 } else { 28 }) {
        0 => (format!("CheckImmOperand<2, {n}>"), Box::new(move |mi| mi.number == n)),
        1 => (format!("CheckImmOperandLT<2, {n}>"), Box::new(move |mi| mi.number < n)),
        2 => (format!("CheckImmOperandGT<2, {n}>"), Box::new(move |mi| mi.number > n)),
        3 => ("CheckImmOperand_s<2, \"1 | 2\">".into(), Box::new(|mi| mi.number == 3)),
        4 => ("CheckImmOperand_s<2, \"\">".into(), Box::new(|mi| mi.number != 0)),
        5 => ("CheckRegOperand<1, R2>".into(), Box::new(|mi| mi.registers[1] == "R2")),
        6 => ("CheckSameRegOperand<0, 1>".into(), Box::new(|mi| mi.registers[0] == mi.registers[1])),
        7 => (format!("CheckOpcode<[{a}, {b}]>"), Box::new(move |mi| [a, b].contains(&mi.opcode))),
        8 => (format!("CheckPseudo<[{a}]>"), Box::new(move |mi| !mi.is_mc && mi.opcode == a)),
        9 => ("CheckNonPortable<\"No || Yes\">".into(), Box::new(|mi| !mi.is_mc)),
        10 => ("CheckFunctionPredicate<\"::isOdd\">".into(), Box::new(|mi| mi.number & 1 == 1)),
        11 => ("CheckFunctionPredicateWithTII<\"isOdd\">".into(), Box::new(|mi| mi.number & 1 == 1)),
        12 => ("CheckNumOperands<3>".into(), Box::new(|_| true)),
        13 => ("FalsePred".into(), Box::new(|_| false)),
        14..21 => {
            let (inner, holds) = tree(dice, depth - 1);
            (format!("CheckNot<{inner}>"), Box::new(move |mi| !holds(mi)))
        }
        kind => {
            let (parts, hold): (Vec<_>, Vec<_>) =
                (0..1 + dice.below(3)).map(|_| tree(dice, depth - 1)).unzip();
            match (kind % 2, parts.join(", ")) {
                (0, parts) => {
                    (format!("CheckAll<[{parts}]>"), Box::new(move |mi| hold.iter().all(|its| its(mi))))
                }
                (_, parts) => {
                    (format!("CheckAny<[{parts}]>"), Box::new(move |mi| hold.iter().any(|its| its(mi))))
                }
            }
        }
    }
}

fn run_with_machine(description: &str, rest: &str) -> String {
    let [instructions, fusions] =
        ["-gen-instr-info", "-gen-macro-fusion-pred"].map(|action| with(action, description).output());
    let program = ["namespace Wren { enum { LUI = 8, ORI }; }", MACHINE, rest].concat();
    run_cpp(&program, &[("Instructions.inc", &instructions), ("Fusions.inc", &fusions)])
}

#[test]
fn helpers_fusions_and_variants_agree_with_their_trees() {
    let mut dice = Dice::new();
    let trees: Vec<_> = (0..120).map(|_| tree(&mut dice, 3)).collect();
    let sample = |at: usize| Sample {
        opcode: OPCODES[at % 3],
        registers: [dice.pick(&["R1", "R2"]), dice.pick(&["R1", "R2"])],
        number: NUMBERS[at % 7],
        is_mc: false,
    };
    let samples: Vec<_> = (0..21).map(sample).collect();

    let (mut description, mut variants) = (MORE_CHECKS.to_owned(), String::new());
    for (at, (tree, _)) in trees.iter().enumerate() {
        writeln!(
            description,
            r#"def : TIIPredicate<"holds{at}", MCReturnStatement<{tree}>>;
               def Fused{at} : Fusion<"f{at}", "F{at}", "",
                                      [FusionPredicateWithMCInstPredicate<second_fusion_target, {tree}>]>;
               def Own{at} : MCSchedPredicate<{tree}>;"#
        )
        .unwrap();
        write!(variants, "SchedVar<NotSchedPred<Own{at}>, [WriteMul]>, ").unwrap();
    }
    description += &format!("let SchedModel = SwiftModel in {{ def Probe : SchedWriteVariant<[{variants}]>;");
    description += "def : InstRW<[Probe], (instrs MUL)>; }";
    let subtarget = with("-gen-subtarget", &description).output();
    let resolver =
        subtarget.split_once("::resolveSchedClass(").unwrap().1.split_once("report_fatal").unwrap().0;
    let conditions =
        resolver.split("\n      if ").skip(1).map(|its| its.split_once("\n        return").unwrap().0);
    let conditions: Vec<_> = conditions.filter(|its| !its.contains("isClearing")).collect();
    assert_eq!(conditions.len(), trees.len());

    let mut program = "int main() { const MachineInstr Samples[] = {".to_owned();
    for Sample { opcode, registers: [first, second], number, .. } in &samples {
        write!(program, "make(Wren::{opcode}, Wren::{first}, Wren::{second}, {number:#x}),").unwrap();
    }
    program += "};";
    for (at, negated) in conditions.iter().enumerate() {
        writeln!(
            program,
            r#"for (const MachineInstr *MI = Samples; MI != std::end(Samples); ++MI)
                 printf("%d%d%d%d ", Info.holds{at}(*MI), Wren_MC::holds{at}(*MI), isFused{at}(Info, {{}}, MI, *MI),
                        bool{negated});
               puts("");"#
        )
        .unwrap();
    }
    let printed = run_with_machine(&description, &(program + "}"));
    assert_eq!(printed.lines().count(), trees.len());
    for ((tree, holds), line) in trees.iter().zip(printed.lines()) {
        let answers = |&mi: &Sample| {
            let [plain, mc] = [mi, Sample { is_mc: true, ..mi }].map(|mi| u8::from(holds(mi)));
            format!("{plain}{mc}{plain}{} ", 1 - plain)
        };
        assert_eq!(line, samples.iter().map(answers).collect::<String>(), "{tree}");
    }
}

#[test]
fn a_commutable_fusion_needs_its_register_in_one_of_two_places() {
    let description = r#"
        class FirstInstHasSameReg : FusionPredicate<first_fusion_target> { int FirstOpIdx = 0; int SecondOpIdx = 1; }
        let IsCommutable = 1 in {
          def Tied : Fusion<"tied", "Tied", "", [TieReg<0, 1>]>;
          def Same : Fusion<"same", "Same", "", [FirstInstHasSameReg<>]>; }"#;
    let program = r#"int main() {
        using namespace Wren;
        MachineInstr First = make(ADD, R1, R1, 0);
        for (unsigned Opcode : {ADD, SUB, XOR}) {
          for (MachineInstr Second : {make(Opcode, R2, R1, 0), make(Opcode, R1, R2, 0), make(Opcode, R2, R2, 0)})
            printf("%d", isTied(Info, {}, &First, Second));
          MachineInstr Differing = make(Opcode, R1, R2, 0);
          printf("%d ", isSame(Info, {}, &Differing, First));
        }
      }"#;
    assert_eq!(run_with_machine(description, program), "1101 1000 1000 ");
}
