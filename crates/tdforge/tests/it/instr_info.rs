use std::process::Command;

use expect_test::expect;

use crate::run::Folder;
use crate::wren::{excerpt, mistakes, with};

const ACTION: &str = "-gen-instr-info";

#[test]
fn instructions_are_described() {
    let output = with(ACTION, "").output();
    let row = |name: &str| output.lines().find(|line| line.ends_with(&format!("ULL }}, // {name}"))).unwrap();
    assert!(
        row("RET").contains("0|(1ULL<<MCID::Return)|(1ULL<<MCID::Barrier)|(1ULL<<MCID::Terminator), 0x0ULL")
    );
    assert!(row("ST").contains(", 3, 0, 4, ") && row("ST").contains("MayStore"));
    expect![[r#"
        LLVM_READONLY int getImmediateForm(uint16_t Opcode) {
          using namespace Wren;
          static constexpr uint16_t Table[][2] = {
            { ADD, ADDI },
            { AND, ANDI },
            { OR, ORI },
            { SHL, SHLI },
            { SHR, SHRI },
            { SUB, SUBI },
            { XOR, XORI },
          };
    "#]]
    .assert_eq(&excerpt(&output, "int getImmediateForm", "  };"));
    expect![[r#"
        bool isClearing(const MCInst &MI) {
          return (llvm::is_contained({Wren::XOR, Wren::SUB}, MI.getOpcode()) &&
                    MI.getOperand(1).getReg() == MI.getOperand(2).getReg());
        }
    "#]]
    .assert_eq(&excerpt(&output, "bool isClearing(const MCInst &MI) {", "\n}"));
}

#[test]
fn mistakes_are_explained() {
    expect![[r#"
        error: `getImmediateForm` cannot choose between `ADD2` and `ADDI` for `ADD`
        note: both are in the row ["add"] and the column [immediate]

        test.td:2:5: error: `getOther` maps instructions of the class `HasFroms`, which is not defined; did you mean `HasForms`?
        test.td:2:35: note: `FilterClass` is set here

        error: `ADD` has no field `Width`, which the mapping `getOther` compares
        note: in this expansion of multiclass `Arithmetic`
        test.td:2:5: note: `getOther` is defined here

        test.td:2:5: error: a column of `getOther` needs a value for each of its 1 `ColFields`, and `[]` is not that
        test.td:2:91: note: `ValueCols` is set here

        test.td:2:5: error: some bits in `TSFlags` of `NOP` have no value
        test.td:2:43: note: `TSFlags` is set here

        test.td:2:1: error: there is already a `TIIPredicate` called `isClearing`
        note: the other one is here

        test.td:2:47: error: this `CheckAll` has no predicates
    "#]].assert_eq(&mistakes(ACTION, &[
        r#"def ADD2 : RegisterForm<0x70, "add2">, HasForms<"add", "immediate">;"#,
        r#"def getOther : InstrMapping { let FilterClass = "HasFroms"; let ValueCols = [[]]; }"#,
        "def getOther : InstrMapping { let FilterClass = \"HasForms\"; let RowFields = [\"Width\"]; let \
         ValueCols = [[]]; }",
        "def getOther : InstrMapping { let FilterClass = \"HasForms\"; let ColFields = [\"Form\"]; let \
         ValueCols = [[]]; }",
        r#"def NOP : RegisterForm<0x70, "nop"> { let TSFlags{3} = ?; }"#,
        r#"def : TIIPredicate<"isClearing", MCReturnStatement<TruePred>>;"#,
        r#"def : TIIPredicate<"isOdd", MCReturnStatement<CheckAll<[]>>>;"#,
    ]));
}

#[test]
fn the_documentation_lists_operands_and_predicates() {
    expect![[r#"
        MULW
        ====

        Assembly string: ``mulw $rd, $ra, $rb``

        Flags: ``isCommutable``

        * DEF ``PairGPR:$rd``

        * USE ``GPR:$ra``

        * USE ``GPR:$rb``

        Predicates: ``HasWide``
    "#]]
    .assert_eq(&excerpt(&with("-gen-instr-docs", "").output(), "MULW\n", "HasWide``"));
}

/// Just enough of LLVM to compile the verifier, and a `main` that checks MULW with the features in its argument.
const VERIFIER_PROGRAM: &str = r#"
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace llvm {
struct FeatureBitset {
  uint64_t Bits = 0;
  constexpr FeatureBitset() = default;
  constexpr FeatureBitset(std::initializer_list<unsigned> List) { for (unsigned Bit : List) set(Bit); }
  constexpr void set(unsigned Bit) { Bits |= uint64_t(1) << Bit; }
  bool operator[](unsigned Bit) const { return Bits >> Bit & 1; }
  bool none() const { return !Bits; }
  FeatureBitset operator~() const { FeatureBitset R; R.Bits = ~Bits; return R; }
  FeatureBitset operator&(FeatureBitset R) const { R.Bits &= Bits; return R; }
};
void report_fatal_error(const char *Message) { std::puts(Message); std::exit(3); }
}

#define GET_SUBTARGETINFO_ENUM
#include "Subtarget.inc"
#define GET_INSTRINFO_ENUM
#include "Instr.inc"
namespace llvm {
#include "Names.inc"
}
#define ENABLE_INSTR_PREDICATE_VERIFIER
#include "Instr.inc"

int main(int, char **Arguments) {
  using namespace llvm;
  FeatureBitset Features;
  Features.set(Arguments[1][0] == 'w' ? Wren::FeatureWide : Wren::FeatureMul);
  Wren_MC::verifyInstructionPredicates(Wren::ADD, Features);
  Wren_MC::verifyInstructionPredicates(Wren::MULW, Features);
}
"#;

#[test]
fn the_verifier_stops_at_a_missing_feature() {
    let folder = Folder::new();
    let instructions = with(ACTION, "").output();
    let names = excerpt(&instructions, "char WrenInstrNameData[] =", "};")
        + &excerpt(&instructions, "WrenInstrNameIndices[] =", "};");
    folder.write("Names.inc", names);
    folder.write("Instr.inc", instructions);
    folder.write("Subtarget.inc", with("-gen-subtarget", "").output());
    folder.write("main.cpp", VERIFIER_PROGRAM);
    let compiler = std::env::var_os("CXX").unwrap_or("c++".into());
    let compiled = Command::new(compiler)
        .args(["-std=c++17", "main.cpp", "-o", "verify"])
        .current_dir(folder.path(""))
        .output();
    let compiled = compiled.expect("this test needs a C++ compiler: `c++`, or the one that CXX names");
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));

    let verify = |feature: &str| {
        let output = Command::new(folder.path("verify")).arg(feature).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap().trim().to_owned())
    };
    assert_eq!(verify("wide"), (Some(0), String::new()));
    let complaint = "Attempting to emit MULW instruction but the Feature_HasWide predicate(s) are not met";
    assert_eq!(verify("mul"), (Some(3), complaint.into()));
}

#[test]
fn nodes_that_disagree_are_left_out() {
    let description = r#"include "prelude/ValueTypes.td"
        class Target; def Chip : Target;
        class Constraint<int operand> { int OperandNum = operand; }
        class SDTCisVT<int operand, ValueType type> : Constraint<operand> { ValueType VT = type; }
        class Profile<int operands> {
          int NumResults = 1; int NumOperands = operands; list<Constraint> Constraints = [SDTCisVT<0, i32>];
        }
        class Property; def SDNPHasChain : Property;
        class SDNode<string name, int operands> {
          string Opcode = name; Profile TypeProfile = Profile<operands>; string SDClass = "SDNode";
          list<Property> Properties = [SDNPHasChain]; bit IsStrictFP = 0; int TSFlags = 0;
        }
        def swap : SDNode<"ChipISD::SWAP", 2>;
        def one : SDNode<"ChipISD::CLASH", 1>;
        def two : SDNode<"ChipISD::CLASH", 2>;
        def shared : SDNode<"ISD::ADD", 2>;"#;
    let run = crate::run::run("-gen-sd-node-info", description);
    expect![[r#"
        test.td:14:13: warning: `one` is left out: the defs for `ChipISD::CLASH` differ in their operands, results, properties or flags
        test.td:15:13: warning: `two` is left out: the defs for `ChipISD::CLASH` differ in their operands, results, properties or flags
    "#]].assert_eq(&crate::wren::headlines(&run.stderr));
    expect![[r#"
        static const SDTypeConstraint ChipSDTypeConstraints[] = {
          /* 0 */ {SDTCisVT, 0, 0, 0, MVT::i32},
        };

        // Results, operands, properties, flags, target flags, name, first constraint, number of constraints.
        static const SDNodeDesc ChipSDNodeDescs[] = {
          {1, 2, 0|1<<SDNPHasChain, 0, 0, 1, 0, 1}, // SWAP
    "#]]
    .assert_eq(&excerpt(&run.output(), "ChipSDTypeConstraints[]", "// SWAP"));
}
