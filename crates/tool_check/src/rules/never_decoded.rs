use itertools::Itertools;
use llvm_model::decoder::{Branch, Choice, DecoderOptions, Encoding, EncodingId, Recipe};
use llvm_model::encodings::{BitPattern, BitRange};
use rustc_hash::FxHashMap;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::logic::Reader;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "never-decoded",
    is_default: false,
    summary: "An encoding that can never be decoded",
    explanation: "\
Whatever its open bits hold, the disassembler meets another encoding first, which needs no more
features. Often two narrower forms cover a wide one between them; then the wide one should be
`isCodeGenOnly`.",
    bad: r#"
class Hint<string text> : WrenInst<0x60, (outs), (ins), text> { let Inst{23...1} = 0; }
def YIELD : Hint<"yield"> { let Inst{0} = 0; }
def WAIT : Hint<"wait"> { let Inst{0} = 1; }
def HINT : Hint<"hint">;
"#,
    good: r#"
class Hint<string text> : WrenInst<0x60, (outs), (ins), text> { let Inst{23...1} = 0; }
def YIELD : Hint<"yield"> { let Inst{0} = 0; }
def WAIT : Hint<"wait"> { let Inst{0} = 1; }
"#,
    needs_target: true,
    check,
};

/// An encoding that takes more splits to cover is left alone.
const MAX_SPLITS: u32 = 10_000;

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    if !context.may_build("gen-disassembler") || context.encoded()?.is_empty() {
        return Ok(());
    }
    let (decoder, logic) = (context.models.decoder(DecoderOptions::LENIENT)?, context.logic());
    let encoding = |id: EncodingId| &decoder.encodings[id as usize];
    let is_final = |other: &Encoding| match &decoder.recipes[other.recipe] {
        Recipe::Method { complete, .. } => *complete,
        Recipe::Operands(steps) => steps.iter().all(|step| step.complete),
    };
    // An encoding is in a table for each hardware mode, and must be hidden in all.
    let mut verdicts = FxHashMap::<EncodingId, Option<Vec<EncodingId>>>::default();
    for (table, &id) in
        decoder.tables.iter().flat_map(|table| table.members.iter().map(move |id| (table, id)))
    {
        let (own, mut earlier) = (encoding(id), Vec::new());
        let is_in_tree = gather_until(&table.tree, id, &own.required, &mut earlier);
        let given = logic.required_by(own.def, Reader::Assembler);
        earlier.retain(|&other| {
            let other = encoding(other);
            is_final(other)
                && overlap(&own.required, &other.required)
                && logic.implies(given, logic.required_by(other.def, Reader::Assembler))
        });
        let patterns = earlier.iter().map(|&other| &encoding(other).required).collect_vec();
        if is_in_tree && is_covered(&own.required, &patterns, &mut { MAX_SPLITS }) {
            verdicts.entry(id).or_insert(Some(earlier));
        } else {
            verdicts.insert(id, None);
        }
    }
    for (id, winners) in verdicts.into_iter().filter_map(|(id, winners)| Some((id, winners?))).sorted() {
        const SHOWN: usize = 4;
        let (own, more) = (encoding(id), winners.len().saturating_sub(SHOWN));
        let names = winners.iter().take(SHOWN).map(|&other| format!("`{}`", encoding(other)));
        let names = words::list(names.chain((more > 0).then(|| format!("{more} more"))));
        let warning = Diagnostic::warning(own.def.span(), format!("`{own}` is never decoded"))
            .note(None, format!("whatever fits its {} is taken first by {names}", own.required));
        findings.add(own.def, warning);
    }
    Ok(())
}

/// The encodings that the decoder may try before `wanted`, for bits that fit its pattern. Returns whether it is there.
fn gather_until(
    choice: &Choice,
    wanted: EncodingId,
    pattern: &BitPattern,
    earlier: &mut Vec<EncodingId>,
) -> bool {
    choice.iter().any(|branch| match branch {
        Branch::Leaf { encoding, .. } => {
            earlier.extend((*encoding != wanted).then_some(*encoding));
            *encoding == wanted
        }
        Branch::Switch { field, cases } => {
            let (known, ones) = (pattern.known.extract(*field), pattern.ones.extract(*field));
            let mut fitting = cases.iter().filter(|(value, _)| (value ^ ones) & known == 0);
            fitting.any(|(_, inner)| gather_until(inner, wanted, pattern, earlier))
        }
    })
}

fn overlap(a: &BitPattern, b: &BitPattern) -> bool {
    let differ = |at| (a.ones.word(at) ^ b.ones.word(at)) & a.known.word(at) & b.known.word(at);
    (0..a.width.div_ceil(64)).all(|at| differ(at) == 0)
}

/// Each of `others` overlaps the pattern.
fn is_covered(pattern: &BitPattern, others: &[&BitPattern], budget: &mut u32) -> bool {
    let next_open = |other: &&BitPattern| other.known.without(&pattern.known).runs(other.width).next();
    let Some(open) = others.iter().map(next_open).collect::<Option<Vec<_>>>() else { return true };
    let Some(first) = open.first().filter(|_| *budget > 0) else { return false };
    *budget -= 1;
    [0, 1].into_iter().all(|value| {
        let mut half = BitPattern { width: pattern.width.max(first.low + 1), ..pattern.clone() };
        let bit = BitRange { low: first.low, width: 1 };
        half.fix(bit, value);
        let rest =
            others.iter().copied().filter(|other| other.value_of(bit) != Some(1 - value)).collect_vec();
        is_covered(&half, &rest, budget)
    })
}
