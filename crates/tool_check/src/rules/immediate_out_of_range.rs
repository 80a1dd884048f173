use itertools::Itertools;
use llvm_model::aliases::AliasValue;
use llvm_model::instructions::{Flag, Instruction};
use llvm_model::patterns::{NodeRef, Op};
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::ranges::Range;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "immediate-out-of-range",
    is_default: true,
    summary: "A pattern or alias that gives an operand a number outside its type",
    explanation: "\
The encoder keeps the low bits of a number that does not fit, so the instruction computes something
else. The rule compares a literal, the range that a pattern's predicate admits, or a bare `imm` of an
arithmetic operator with the range of the operand's type. It knows the ranges that
`narrow-immediate-field` does, and leaves a transformed value alone.",
    bad: "
def : Pat<(add GPR:$a, unsigned16:$b), (ADDI $a, imm:$b)>;
",
    good: "
def : Pat<(add GPR:$a, unsigned16:$b), (ADD $a, (ORI R0, imm:$b))>;
",
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let (patterns, instructions) = (context.models.selector_patterns()?, context.models.instructions()?);
    let mut compare = |def: Record, instruction: &Instruction, position: usize, given: Range| {
        let operand = &instruction.operands[position];
        if let Some(allowed) = context.ranges.of_operand(operand.def).filter(|it| !it.holds(given)) {
            let (name, ty, subject) = (operand.name, operand.def, words::pattern(def));
            let message = format!(
                "{subject} gives {given} to `${name}` of `{}`, which takes {allowed}",
                instruction.name
            );
            let warning = Diagnostic::warning(def.span(), message)
                .note(ty.span(), format!("its type is `{}`", words::operand_type(ty)));
            findings.add(def, warning);
        }
    };
    for pattern in patterns.all().iter().unique_by(|pattern| pattern.record) {
        patterns.result(pattern).walk(|node| {
            let Some(instruction) = node.instruction().and_then(|shape| instructions.get(shape.def)) else {
                return;
            };
            let (inputs, first) = (instruction.operands.inputs(), instruction.operands.def_count);
            // Otherwise operands are left to defaults, or given in parts.
            let is_one_to_one =
                inputs.len() == node.child_count() && inputs.iter().all(|it| !it.is_compound());
            if instruction.is(Flag::Pseudo) || !is_one_to_one {
                return;
            }
            for (position, child) in (first..).zip(node.children()) {
                if context.ranges.of_operand(instruction.operands[position].def).is_some()
                    && let Some(given) = range_of(context, child, patterns.source(pattern))
                {
                    compare(pattern.record, instruction, position, given);
                }
            }
        });
    }
    for alias in context.models.aliases()?.iter().filter_map(|(_, alias)| alias.as_ref().ok()) {
        for argument in alias.arguments.iter().filter(|argument| argument.slot.is_none()) {
            if let AliasValue::Immediate(number) = argument.value {
                compare(alias.def, &instructions[alias.opcode], argument.operand, Range::only(number));
            }
        }
    }
    Ok(())
}

/// What a node of the result can be, if that is known exactly.
fn range_of(context: &Context, node: NodeRef, source: NodeRef) -> Option<Range> {
    if !node.is_named() || matches!(node.op(), Op::Transform(_)) {
        return node.int().map(Range::only);
    }
    let mut bound = Vec::new();
    source.walk(|other| bound.extend((other.symbol() == node.symbol()).then_some(other)));
    let [only] = bound[..] else { return None };
    // What is above the constant may test it too.
    let mut has_other_test = false;
    source.walk(|other| {
        has_other_test |= other.child_count() > 0 && other.predicates().any(|it| !it.fragment.code.is_empty())
    });
    context
        .ranges
        .of_node(only)
        .or_else(|| any_of_type(only, source))
        .filter(|range| range.is_exact && !has_other_test)
}

/// Opcodes whose operands can be any number, as a shift's amount or a lane cannot.
const UNLIMITED: [&str; 7] =
    ["ISD::ADD", "ISD::SUB", "ISD::MUL", "ISD::AND", "ISD::OR", "ISD::XOR", "ISD::SETCC"];

/// For a bare `imm` that nothing limits.
fn any_of_type<'a, 'r>(constant: NodeRef<'a, 'r>, source: NodeRef<'a, 'r>) -> Option<Range> {
    let mut is_unlimited = constant.is(source);
    source.walk(|node| {
        is_unlimited |= node.sd_node().is_some_and(|it| UNLIMITED.contains(&it.opcode))
            && node.children().any(|it| it.is(constant))
    });
    let is_bare = constant.sd_node()?.opcode == "ISD::Constant" && !constant.has_predicates();
    let width = [16, 32, 64].into_iter().find(|&width| constant.may_be(|ty| ty.size == width))?;
    Range::of_width(true, width as u32, 0).filter(|_| is_bare && is_unlimited).map(Range::whole)
}
