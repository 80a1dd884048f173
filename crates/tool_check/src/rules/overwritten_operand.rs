use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::finding::Findings;
use crate::facts::{losses, words};

pub const RULE: Rule = Rule {
    name: "overwritten-operand",
    is_default: true,
    summary: "An operand's bits that a later `let` overwrites",
    explanation: "\
A `let` sets bits of `Inst` that held part of an operand, and that part is nowhere else. The instruction
is then encoded with another register or number than it was given. A register's bit is exempt if the
others still tell the registers of its class apart.",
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
    for loss in losses::find(context)? {
        let Some(overwrite) = loss.overwritten_at else { continue };
        let (def, name) = (loss.encoded.instruction.def, loss.field.name);
        let message = format!("this overwrites {} of `${name}` in `{def}`", words::bits_of(loss.bits));
        let outcome = "that part of the operand no longer reaches `Inst`; check the range of bits";
        findings.add(def, Diagnostic::warning(overwrite, message).note(None, outcome));
    }
    Ok(())
}
