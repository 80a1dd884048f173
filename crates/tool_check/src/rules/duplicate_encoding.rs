use td_source::Result;

use super::Rule;
use crate::Context;
use crate::facts::twins;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "duplicate-encoding",
    is_default: true,
    summary: "Two instructions with the same bits that can be enabled together",
    explanation: "\
The disassembler refuses such a pair only within one `DecoderNamespace`; this rule also looks across
them. Pseudo and assembler-only instructions are exempt. So is a codegen-only one, unless both are and
their mnemonics differ. C++ is taken to tell apart those that have a `DecoderMethod`, or leave bits
unset in different namespaces. Two with one mnemonic are forms of one instruction, unless they are alike
in text, operands, implicit registers and predicates too. Two count as exclusive if their predicates
contradict each other, or if each is in some processor and no processor has both. Reuse that looks
deliberate is for `contested-encoding`. X86 has no `Inst`, so only its disassembler's own errors apply.",
    bad: r#"
let DecoderNamespace = "Signed" in
def SAR : RegisterForm<0x16, "sar">;
"#,
    good: r#"
let DecoderNamespace = "Signed" in
def SAR : RegisterForm<0x17, "sar">;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for twins in twins::find(context)?.iter().filter(|twins| !twins.are_rivals) {
        findings.add(twins.later.instruction.def, twins.warning());
    }
    Ok(())
}
