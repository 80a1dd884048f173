//! An instruction's `Constraints`: `$in = $out` and `@earlyclobber $out`, separated by commas.

use itertools::Itertools;
use td_records::Record;
use td_source::Result;

use super::{Constraint, Operands, SlotRef};

const FIELD: &str = "Constraints";

pub fn apply<'r>(instruction: Record<'r>, operands: &mut Operands<'r>) -> Result<()> {
    for text in instruction.string(FIELD)?.split(',').filter(|text| !text.is_empty()) {
        let (at, constraint) = parse(instruction, operands, text.trim())?;
        operands.list[at.operand].slots[at.slot].constraint = constraint;
    }
    Ok(())
}

fn parse(instruction: Record, operands: &Operands, text: &str) -> Result<(SlotRef, Constraint)> {
    let fail = |problem: &str| {
        Err(instruction
            .field_error(FIELD, format!("the constraint `{text}` of `{instruction}` {problem}"))
            .into())
    };
    let resolve = |name| operands.resolve(instruction, FIELD, name, false).map(|at| (at, name));
    let ((at, name), constraint) = match text.split_ascii_whitespace().collect_vec()[..] {
        ["@earlyclobber", name] => (resolve(name)?, Constraint::EarlyClobber),
        [left, "=", right] => {
            let (left, right) = (resolve(left)?, resolve(right)?);
            let ((output, output_name), input) = (left.min(right), left.max(right));
            let tie = Constraint::Tied(operands.flat(output) as u32);
            if output.operand >= operands.def_count {
                return fail("ties two inputs; one side must be an output");
            } else if input.0.operand < operands.def_count {
                return fail("ties two outputs; one side must be an input");
            } else if operands.slots().any(|slot| slot.constraint == tie) {
                return fail(&format!("ties a second input to `{output_name}`"));
            }
            (input, tie)
        }
        _ => return fail("must be `$a = $b`, with blanks around the `=`, or `@earlyclobber $a`"),
    };
    if operands.slot(at).constraint != Constraint::None {
        return fail(&format!("is the second on `{name}`; an operand can have only one"));
    }
    Ok((at, constraint))
}
