use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::registers::Numbers;
use crate::facts::{syntax, words};
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "unprinted-operand",
    is_default: true,
    summary: "An encoded operand that the assembly text leaves out",
    explanation: "\
The printer does not show the operand, and the assembler fills in a zero or no register. So the
instruction changes on the way through an assembly file. Tied operands are exempt, and so are
instructions with an `AsmMatchConverter`.",
    bad: r#"
def SAR : RegisterForm<0x17, "sar"> { let AsmString = "sar $rd, $ra, $ra"; }
"#,
    good: r#"
def SAR : RegisterForm<0x17, "sar"> { let AsmString = "sar $rd, $ra, $rb"; }
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let mut numbers = Numbers::new(context.models)?;
    for encoded in context.encoded()?.iter().filter(|it| it.is_ordinary()) {
        let (def, text) = (encoded.instruction.def, encoded.instruction.asm_string);
        if text.is_empty() || def.string("AsmMatchConverter").is_ok_and(|name| !name.is_empty()) {
            continue;
        }
        for field in encoded.fields().filter(|field| field.bits != 0 && !field.is_tied) {
            let is_printed = syntax::operand_names(text).any(|name| name == field.name);
            if !is_printed && numbers.of(field.def).is_none_or(|registers| registers.clash(0).is_some()) {
                let message = format!(
                    "`{def}` encodes `${}`, but its text {} lacks it",
                    field.name,
                    words::assembly(text)
                );
                findings.add(def, Diagnostic::warning(def.span(), message));
            }
        }
    }
    Ok(())
}
