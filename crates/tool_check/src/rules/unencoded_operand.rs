use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::finding::Findings;
use crate::facts::{losses, words};

pub const RULE: Rule = Rule {
    name: "unencoded-operand",
    is_default: true,
    summary: "An operand's bits that never reach `Inst`",
    explanation: "\
An operand of the assembly text is not in `Inst` at all, or some bits in the middle of it are not. Low
bits may be left out, as for an aligned offset. Operands that are tied or can have only one value are
exempt, and so are instructions with a `PostEncoderMethod`.",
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
    for loss in losses::find(context)?.into_iter().filter(|loss| loss.overwritten_at.is_none()) {
        let (def, name) = (loss.encoded.instruction.def, loss.field.name);
        let message = match loss.field.bits {
            0 => format!("`${name}` of `{def}` never reaches `Inst`"),
            _ => format!("`Inst` of `{def}` lacks {} of `${name}`", words::bits_of(loss.bits)),
        };
        let outcome = "operands that differ only there get the same encoding";
        findings.add(def, Diagnostic::warning(loss.encoded.place_of(name), message).note(None, outcome));
    }
    Ok(())
}
