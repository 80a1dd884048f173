use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "unencoded-operand",
    is_default: true,
    summary: "An operand's bits that never reach `Inst`",
    explanation: "\
An operand of the assembly text is not in `Inst` at all, or some bits in the middle of it are not. Such
a gap counts if it confuses values of the operand's type, or if another bit is there twice; in a register,
the first needs an unset bit in `Inst` too. An `Inst` of all zeros or all ones is a placeholder. Low bits may
be left out, as for an aligned offset; too few high bits are for the two `narrow-…` rules. Operands that
are tied or can have only one value are exempt, and so are instructions with a `PostEncoderMethod`. A
whole operand may be missing if the instruction has a `DecoderMethod`, or the build passes
`-ignore-non-decodable-operands`.",
    bad: r#"
def SWAP : WrenInst<0x60, (outs), (ins uimm16:$page), "swap $page"> {
  bits<16> page;
  let Inst{23...0} = {0b00000000, page{15...8}, page{15...12}, page{3...0}};
}
"#,
    good: r#"
def SWAP : WrenInst<0x60, (outs), (ins uimm16:$page), "swap $page"> {
  bits<16> page;
  let Inst{23...0} = {0b00000000, page{15...8}, page{7...4}, page{3...0}};
}
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for loss in context.losses()?.iter().filter(|loss| loss.overwritten_at.is_none()) {
        let (def, name) = (loss.def, loss.field.name);
        let message = match loss.field.bits {
            0 => format!("`${name}` of `{def}` never reaches `Inst`"),
            _ => format!("`Inst` of `{def}` lacks {} of `${name}`", words::bits_of(loss.bits)),
        };
        let outcome = "operands that differ only there get the same encoding";
        let warning = match loss.field.bits {
            0 => Diagnostic::warning(def.span(), message),
            _ => Diagnostic::warning(loss.declared_at, message),
        };
        findings.add(def, warning.note(None, outcome));
    }
    Ok(())
}
