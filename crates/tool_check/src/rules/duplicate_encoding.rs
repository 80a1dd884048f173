use llvm_model::instructions::Flag;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::finding::Findings;
use crate::facts::encoded::Encoded;
use crate::facts::logic::{Logic, Reader};
use crate::facts::syntax::mnemonic;
use crate::finding::where_they_part;

pub const RULE: Rule = Rule {
    name: "duplicate-encoding",
    is_default: true,
    summary: "Two instructions with the same bits that can be enabled together",
    explanation: "\
The disassembler refuses such a pair only within one `DecoderNamespace`; this rule also looks across
them. Pseudo and assembler-only instructions are exempt. So is a codegen-only one, unless both are and
their mnemonics differ. Two instructions count as exclusive if their predicates contradict each other,
or if each is in some processor and no processor has both. X86 has no `Inst`, so only its disassembler's
own errors apply.",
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
    let mut alike = FxHashMap::<_, Vec<&Encoded>>::default();
    for encoded in context.encoded()?.iter().filter(|it| !it.instruction.is(Flag::AsmParserOnly)) {
        let (pattern, def) = (&encoded.layout.pattern, encoded.instruction.def);
        let words = (0..pattern.width.div_ceil(64)).map(|at| (pattern.known.word(at), pattern.ones.word(at)));
        let key = (pattern.width, words.collect::<SmallVec<[_; 2]>>(), encoded.instruction.is(Flag::CodeGenOnly));
        let earlier = alike.entry(key).or_default();
        if let Some(other) = earlier.iter().find(|other| clash(context.logic(), other, encoded)) {
            let name = other.instruction.name;
            let (own, others) = where_they_part(def, other.instruction.def);
            let warning = Diagnostic::warning(own, format!("`{def}` has the same bits as `{name}`"))
                .note(others, format!("`{name}` is defined here"))
                .note(None, format!("both are {pattern}, so one runs and disassembles as the other"));
            findings.add(def, warning);
        }
        earlier.push(encoded);
    }
    Ok(())
}

fn clash<'r>(logic: &Logic<'r>, a: &Encoded<'_, 'r>, b: &Encoded<'_, 'r>) -> bool {
    let [first, second] = [a, b].map(|it| mnemonic(it.instruction.asm_string));
    if a.instruction.def == b.instruction.def
        || a.mode.zip(b.mode).is_some_and(|(a, b)| a != b)
        || a.instruction.is(Flag::CodeGenOnly) && first == second
    {
        return false;
    }
    let condition = |it: &Encoded<'_, 'r>, reader| logic.all([it.def, it.instruction.def].map(|def| logic.required_by(def, reader)));
    let features = [a, b].map(|it| condition(it, Reader::Assembler));
    logic.can_hold(logic.all([a, b].map(|it| condition(it, Reader::Both))))
        && (logic.suits_a_processor(logic.all(features)) || !features.iter().all(|&it| logic.suits_a_processor(it)))
}
