use indexmap::IndexMap;
use itertools::Itertools;
use llvm_model::aliases::register_class_of;
use llvm_model::instructions::{Flag, Instruction, Operand};
use llvm_model::patterns::NodeRef;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "contradictory-flags",
    is_default: true,
    summary: "Flags that contradict each other, the operands or a pattern",
    explanation: "\
Passes trust an instruction's flags. The rule reports a conditional branch that `isBarrier`, an
instruction for `br` that is not one, a branch or return that is no terminator, a store that is marked
as a move, as foldable or as rematerializable, and a subtraction, shift or division that `isCommutable`.",
    bad: r#"
let isBranch = 1, isTerminator = 1, isBarrier = 1 in
def BLT : ImmediateForm<0x52, (outs), (ins GPR:$rd, GPR:$ra, label:$imm), "blt $rd, $ra, $imm">;
"#,
    good: r#"
let isBranch = 1, isTerminator = 1 in
def BLT : ImmediateForm<0x52, (outs), (ins GPR:$rd, GPR:$ra, label:$imm), "blt $rd, $ra, $imm">;
"#,
    needs_target: true,
    check,
};

/// What is wrong, what follows from it, and the field to change.
type Contradiction = (String, &'static str, &'static str);

const BARRIER: &str = "passes take it that control never goes past it, and may delete or move what follows";
const TERMINATOR: &str =
    "passes may put other instructions after it, and do not see it when they analyse branches";

/// Opcodes whose two operands cannot change places.
const ORDERED: [&str; 11] =
    ["SUB", "SHL", "SRL", "SRA", "SDIV", "UDIV", "SREM", "UREM", "FSUB", "FDIV", "ROTR"];

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let (instructions, mut found) = (context.models.instructions()?, IndexMap::new());
    for instruction in instructions.own().iter().filter(|it| !it.is(Flag::AsmParserOnly)) {
        found.extend(of_flags(instruction).map(|it| (instruction.def, it)));
    }
    // Without patterns, the flags alone still tell.
    if let Ok(patterns) = context.models.selector_patterns() {
        for pattern in patterns.all() {
            let (source, result) = (patterns.source(pattern), patterns.result(pattern));
            if let Some(instruction) = result.instruction().and_then(|shape| instructions.get(shape.def))
                && let Some(contradiction) = of_pattern(instruction, source, result)
            {
                found.entry(instruction.def).or_insert(contradiction);
            }
        }
    }
    for (def, (problem, outcome, field)) in found.into_iter().sorted_by_key(|(def, _)| def.serial()) {
        let message = format!("`{def}` {problem}");
        let warning =
            match def.field_span(field).filter(|&span| def.bit(field) == Ok(true) && findings.is_users(span))
            {
                // The missing flag belongs beside the other, wherever that is set.
                Some(span) if outcome == TERMINATOR => Diagnostic::warning(span, message),
                Some(span) => {
                    Diagnostic::warning(def.span(), message).note(span, format!("`{field}` is set here"))
                }
                None => Diagnostic::warning(def.span(), message),
            };
        findings.add(def, warning.note(None, outcome));
    }
    Ok(())
}

fn is_register(operand: &Operand) -> bool {
    register_class_of(operand.def).is_ok_and(|class| class.is_some())
}

/// Whether it jumps to a block that it names, depending on a register.
fn is_conditional_branch(instruction: &Instruction) -> bool {
    let is_block = |operand: &Operand| {
        !operand.is_compound()
            && (operand.is_pc_relative() || operand.def.def("Type").is_ok_and(|ty| ty.name() == "OtherVT"))
    };
    let inputs = instruction.operands.inputs();
    instruction.is(Flag::Branch)
        && !instruction.is(Flag::IndirectBranch)
        && !instruction.is(Flag::CustomInserter)
        && !instruction.is(Flag::Pseudo)
        && inputs.iter().filter(|operand| is_block(operand)).count() == 1
        && inputs.iter().any(is_register)
}

fn of_flags(instruction: &Instruction) -> Option<Contradiction> {
    let is = |flag| instruction.is(flag);
    let found = |problem: &str, outcome, field| Some((problem.into(), outcome, field));
    let stays = !is(Flag::Terminator) && !is(Flag::CustomInserter) && !is(Flag::Call);
    let repeated = "passes may repeat or drop it, and the store with it";
    match () {
        () if is(Flag::Barrier) && is_conditional_branch(instruction) => {
            found("is a conditional branch, but `isBarrier`", BARRIER, "isBarrier")
        }
        () if is(Flag::Branch) && stays => {
            found("has `isBranch`, but not `isTerminator`", TERMINATOR, "isBranch")
        }
        () if is(Flag::Return) && stays => {
            found("has `isReturn`, but not `isTerminator`", TERMINATOR, "isReturn")
        }
        () if !is(Flag::MayStore) || is(Flag::Pseudo) => None,
        () if is(Flag::FoldableAsLoad) => {
            found("has `mayStore` and `canFoldAsLoad`", repeated, "canFoldAsLoad")
        }
        () if is(Flag::Rematerializable) => {
            found("has `mayStore` and `isReMaterializable`", repeated, "isReMaterializable")
        }
        () if is(Flag::MoveReg) => found("has `mayStore` and `isMoveReg`", repeated, "isMoveReg"),
        () => None,
    }
}

fn of_pattern(instruction: &Instruction, source: NodeRef, result: NodeRef) -> Option<Contradiction> {
    let (opcode, word) = (source.sd_node()?.opcode.strip_prefix("ISD::")?, source.spelling());
    let is_barrier = instruction.is(Flag::Barrier);
    match opcode {
        _ if instruction.is(Flag::CustomInserter) => None,
        "BRCOND" | "BR_CC" if is_barrier => Some((
            format!("is selected for `{word}`, a conditional branch, but `isBarrier`"),
            BARRIER,
            "isBarrier",
        )),
        "BR" if !is_barrier => {
            let outcome = "passes take it for a conditional branch, which may fall through";
            Some((format!("is selected for `{word}`, but lacks `isBarrier`"), outcome, "isBarrier"))
        }
        _ if instruction.is(Flag::Commutable) && ORDERED.contains(&opcode) => {
            let inputs = instruction.operands.inputs();
            let names = |node: NodeRef| node.children().map(NodeRef::symbol).collect_vec();
            let is_plain =
                inputs.len() == 2 && inputs.iter().all(is_register) && names(source) == names(result);
            // On single bits, a difference is an exclusive or.
            let is_wide = !source.may_be(|ty| ty.name.ends_with("i1"));
            let outcome = "passes may swap its operands";
            (is_plain && is_wide && source.children().all(|child| child.is_named() && child.is_leaf()))
                .then(|| (format!("is selected for `{word}`, but `isCommutable`"), outcome, "isCommutable"))
        }
        _ => None,
    }
}
