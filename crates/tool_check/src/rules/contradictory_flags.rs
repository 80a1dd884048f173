use indexmap::IndexMap;
use itertools::Itertools;
use llvm_model::aliases::register_class_of;
use llvm_model::instructions::{Flag, Instruction, Operand};
use llvm_model::patterns::NodeRef;
use rustc_hash::FxHashSet;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::terminators;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "contradictory-flags",
    is_default: true,
    summary: "Flags that contradict each other, the operands or a pattern",
    explanation: "\
Passes trust an instruction's flags. The rule reports a conditional branch that `isBarrier`, an
instruction for `br` that is not one, a branch or return that is no terminator, a store that is marked
as a move, as foldable or as rematerializable, and a subtraction, shift or division that `isCommutable`.
The last is exempt if a commutable instruction does the same with its operands swapped. A missing
`isTerminator` counts if the instruction is a barrier or a pattern selects it; the rest are for
`unterminated-branch`.",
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

/// Opcodes whose two operands cannot change places.
const ORDERED: [&str; 11] =
    ["SUB", "SHL", "SRL", "SRA", "SDIV", "UDIV", "SREM", "UREM", "FSUB", "FDIV", "ROTR"];

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    terminators::find(context)?.iter().filter(|it| !it.is_doubtful).for_each(|it| it.report(findings));
    let (instructions, mut found) = (context.models.instructions()?, IndexMap::new());
    for instruction in instructions.own().iter().filter(|it| !it.is(Flag::AsmParserOnly)) {
        found.extend(of_flags(instruction).map(|it| (instruction.def, it)));
    }
    // Without patterns, the flags alone still tell.
    if let Ok(patterns) = context.models.selector_patterns() {
        let selections = patterns.all().iter().filter_map(|pattern| {
            let result = patterns.result(pattern);
            Some((instructions.get(result.instruction()?.def)?, patterns.source(pattern), result))
        });
        let reversed =
            selections.clone().filter_map(|(its, source, result)| reversed_opcode(its, source, result));
        let reversible = reversed.collect();
        for (instruction, source, result) in selections {
            if let Some(contradiction) = of_pattern(instruction, source, result, &reversible) {
                found.entry(instruction.def).or_insert(contradiction);
            }
        }
    }
    for (def, (problem, outcome, field)) in found.into_iter().sorted_by_key(|(def, _)| def.serial()) {
        let message = format!("`{def}` {problem}");
        let warning =
            match def.field_span(field).filter(|&span| def.bit(field) == Ok(true) && findings.is_users(span))
            {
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
    let repeated = "passes may repeat or drop it, and the store with it";
    match () {
        () if is(Flag::Barrier) && is_conditional_branch(instruction) => {
            found("is a conditional branch, but `isBarrier`", BARRIER, "isBarrier")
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

/// The opcode that a commutable instruction computes with its operands swapped. C++ commutes the plain form into it.
fn reversed_opcode<'r>(
    instruction: &Instruction,
    source: NodeRef<'_, 'r>,
    result: NodeRef,
) -> Option<&'r str> {
    let opcode = source.sd_node()?.opcode.strip_prefix("ISD::")?;
    let is_swapped = || {
        let names = |node: NodeRef| node.children().map(NodeRef::symbol).collect_tuple::<(_, _)>();
        names(source).zip(names(result)).is_some_and(|((a, b), given)| a != b && given == (b, a))
    };
    (instruction.is(Flag::Commutable) && ORDERED.contains(&opcode) && is_swapped()).then_some(opcode)
}

fn of_pattern(
    instruction: &Instruction,
    source: NodeRef,
    result: NodeRef,
    reversible: &FxHashSet<&str>,
) -> Option<Contradiction> {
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
        _ if instruction.is(Flag::Commutable)
            && ORDERED.contains(&opcode)
            && !reversible.contains(opcode) =>
        {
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
