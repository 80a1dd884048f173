use llvm_model::instructions::Constraint;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::registers::class_of;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "disjoint-tie",
    is_default: false,
    summary: "A tie between operands whose classes share no register",
    explanation: "\
Tied operands are one register, and no register suits both. The assembler copies the one to the other,
which gives an instruction with a register outside its class.",
    bad: r#"
let Constraints = "$rd = $old" in
def ACC : ImmediateForm<0x60, (outs PairGPR:$rd), (ins GPR:$old, GPR:$ra, simm16:$imm), "acc $rd, $ra, $imm">;
"#,
    good: r#"
let Constraints = "$rd = $old" in
def ACC : ImmediateForm<0x60, (outs PairGPR:$rd), (ins PairGPR:$old, GPR:$ra, simm16:$imm), "acc $rd, $ra, $imm">;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let classes = context.models.declared_classes()?;
    for instruction in context.models.instructions()?.own() {
        let (def, operands) = (instruction.def, &instruction.operands);
        for (operand, input) in
            operands.iter().flat_map(|operand| operand.slots.iter().map(move |slot| (operand, slot)))
        {
            let Constraint::Tied(flat) = input.constraint else { continue };
            let at = operands.locate(flat as usize);
            let output = operands.slot(at);
            if let Some((a, b)) = class_of(classes, input.def).zip(class_of(classes, output.def))
                && a.member_set().is_disjoint(b.member_set())
            {
                let (from, to) = (
                    format!("{}:${}", words::operand_type(input.def), operand.name),
                    format!("{}:${}", words::operand_type(output.def), operands[at.operand].name),
                );
                let message = format!("`{def}` ties `{from}` to `{to}`, but no register is in both classes");
                findings.add(def, Diagnostic::warning(def.span(), message));
            }
        }
    }
    Ok(())
}
