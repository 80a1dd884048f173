use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "unset-bits",
    is_default: false,
    summary: "Bits of `Inst` that nothing sets",
    explanation: "\
They are encoded as zeros, and the disassembler accepts anything in them. Some targets mean that.",
    bad: r#"
def NOP2 : WrenInst<0x60, (outs), (ins), "nop2"> { let Inst{22...0} = 0; }
"#,
    good: r#"
def NOP2 : WrenInst<0x60, (outs), (ins), "nop2"> { let Inst{23...0} = 0; }
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for encoded in context.encoded()?.iter().filter(|it| !it.is_variable && !it.has_post_encoder()) {
        let (def, unset) = (encoded.instruction.def, encoded.unset_bits());
        if !unset.is_empty() {
            // The layout counts from the least significant bit, as not every description does.
            let last = encoded.def.bits("Inst")?.len() - 1;
            let is_reversed = context.models.target()?.is_little_endian_encoding()?;
            let bits = words::bits(unset.into_iter().map(|bit| if is_reversed { last - bit } else { bit }));
            findings
                .add(def, Diagnostic::warning(def.span(), format!("`{def}` leaves {bits} of `Inst` unset")));
        }
    }
    Ok(())
}
