use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "overwritten-operand",
    is_default: true,
    summary: "An operand's bits that a later `let` overwrites",
    explanation: "\
A `let` sets bits of `Inst` that held part of an operand, and that part is nowhere else. The instruction
is then encoded with another register or number than it was given. It is exempt if the other bits still
tell the operand's values apart. Where those are not known, only a `let` in the instruction's own `def`
counts.",
    bad: r#"
def SAR : RegisterForm<0x17, "sar"> { let Inst{12...0} = 1; }
"#,
    good: r#"
def SAR : RegisterForm<0x17, "sar"> { let Inst{11...0} = 1; }
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for loss in context.losses()? {
        let Some(overwrite) = loss.overwritten_at else { continue };
        let (def, name) = (loss.def, loss.field.name);
        let message = format!("this overwrites {} of `${name}` in `{def}`", words::bits_of(loss.bits));
        let outcome = "that part of the operand no longer reaches `Inst`; check the range of bits";
        findings.add(def, Diagnostic::warning(overwrite, message).note(None, outcome));
    }
    Ok(())
}
