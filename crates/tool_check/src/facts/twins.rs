//! Pairs of instructions that have the same fixed bits, and can be enabled together.

use indexmap::IndexMap;
use itertools::Itertools;
use llvm_model::instructions::Flag;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;
use td_source::{Diagnostic, Result};

use super::encoded::Encoded;
use super::logic::{Formula, Logic, Reader};
use super::syntax::mnemonic;
use crate::Context;
use crate::finding::where_they_part;

pub struct Twins<'c, 'a, 'r> {
    pub earlier: &'c Encoded<'a, 'r>,
    pub later: &'c Encoded<'a, 'r>,
    /// Whether an extension seems to reuse the bits on purpose.
    pub are_rivals: bool,
}

pub fn find<'c, 'a, 'r>(context: &'c Context<'a, 'r>) -> Result<Vec<Twins<'c, 'a, 'r>>> {
    let (all, logic, mut found) = (context.encoded()?, context.logic(), Vec::new());
    let mnemonics = all.iter().filter(|it| it.is_ordinary()).map(|it| mnemonic(it.instruction.asm_string));
    let ordinary_mnemonics: FxHashSet<&str> = mnemonics.collect();
    let mut by_bits = IndexMap::<_, Vec<&Encoded>, FxBuildHasher>::default();
    for encoded in all.iter().filter(|it| !it.instruction.is(Flag::AsmParserOnly) && !it.has_own_decoder()) {
        let pattern = &encoded.layout.pattern;
        let words = (0..pattern.width.div_ceil(64)).map(|at| (pattern.known.word(at), pattern.ones.word(at)));
        by_bits.entry((pattern.width, words.collect::<SmallVec<[_; 2]>>())).or_default().push(encoded);
    }
    for alike in by_bits.values().filter(|alike| alike.len() > 1) {
        let (ordinary, mut hidden): (Vec<&Encoded>, Vec<&Encoded>) =
            alike.iter().partition(|it| it.is_ordinary());
        // One that encodes no operand stands for code that is made later. One whose mnemonic the assembler lacks is
        // another spelling of the ordinary instruction.
        hidden.retain(|it| {
            !it.layout.pieces.is_empty()
                && (ordinary.is_empty() || ordinary_mnemonics.contains(mnemonic(it.instruction.asm_string)))
        });
        for group in [ordinary, hidden] {
            for (at, &later) in group.iter().enumerate() {
                let clashing = group[..at].iter().filter(|earlier| clash(logic, earlier, later));
                let mut pairs = clashing
                    .map(|&earlier| Twins { earlier, later, are_rivals: are_rivals(logic, [earlier, later]) })
                    .peekable();
                let rival = pairs.next_if(|first| first.are_rivals);
                found.extend(pairs.find(|pair| !pair.are_rivals).or(rival));
            }
        }
    }
    excuse_replacements(logic, all, &mut found);
    Ok(found)
}

/// An extension in its own namespace that takes the bits of all of another's instructions is there to replace it.
fn excuse_replacements<'r>(logic: &Logic<'r>, all: &[Encoded<'_, 'r>], found: &mut [Twins<'_, '_, 'r>]) {
    let condition = |it: &Encoded<'_, 'r>| logic.required_by(it.instruction.def, Reader::Both);
    let apart = found.iter_mut().filter(|it| namespace(it.earlier) != namespace(it.later));
    let groups = apart.into_group_map_by(|it| (condition(it.earlier), condition(it.later)));
    for ((replaced, replacing), pairs) in groups {
        let taken: FxHashSet<_> = pairs.iter().map(|it| it.earlier.def).collect();
        let mut members = all.iter().filter(|it| it.is_ordinary() && condition(it) == replaced);
        if taken.len() > 1 && logic.can_lack(replacing, replaced) && members.all(|it| taken.contains(&it.def))
        {
            pairs.into_iter().for_each(|pair| pair.are_rivals = true);
        }
    }
}

fn namespace<'r>(encoded: &Encoded<'_, 'r>) -> &'r str {
    encoded.def.string("DecoderNamespace").unwrap_or_default()
}

impl Twins<'_, '_, '_> {
    pub fn warning(&self) -> Diagnostic {
        let (def, other) = (self.later.instruction.def, self.earlier.instruction.def);
        let (own, others) = where_they_part(def, other);
        Diagnostic::warning(own, format!("`{def}` has the same bits as `{other}`"))
            .note(others, format!("`{other}` is defined here"))
            .note(
                None,
                format!("both are {}, so one runs and disassembles as the other", self.later.layout.pattern),
            )
    }
}

fn are_rivals<'r>(logic: &Logic<'r>, pair: [&Encoded<'_, 'r>; 2]) -> bool {
    let [first, second] = pair.map(namespace);
    let [a, b] = pair.map(|it| logic.required_by(it.instruction.def, Reader::Both));
    let are_unrelated = || {
        !first.is_empty()
            && !second.is_empty()
            && logic.can_lack(b, a)
            && !logic.suits_a_processor(logic.all([a, b]))
    };
    // An extension that builds on a hint or a reserved operation gives it a meaning.
    let is_refinement =
        || a != Formula::TRUE && logic.implies(b, a) && pair[0].instruction.operands.slot_count() == 0;
    first != second && logic.can_lack(a, b) && (are_unrelated() || is_refinement())
}

fn clash<'r>(logic: &Logic<'r>, a: &Encoded<'_, 'r>, b: &Encoded<'_, 'r>) -> bool {
    let [first, second] = [a, b].map(|it| it.instruction);
    let is_copy = || {
        a.is_ordinary()
            && first.asm_string == second.asm_string
            && first.operands.iter().map(|it| it.def).eq(second.operands.iter().map(|it| it.def))
            && ["Uses", "Defs"].into_iter().all(|field| first.def.get(field) == second.def.get(field))
            && logic.predicates_of(first.def).eq(logic.predicates_of(second.def))
    };
    // C++ may choose a namespace by the bits that both leave unset.
    let has_context = || {
        a.def.get("DecoderNamespace") != b.def.get("DecoderNamespace")
            && [a, b].iter().all(|it| !it.unset_bits().is_empty())
    };
    first.def != second.def
        && a.mode.zip(b.mode).is_none_or(|(a, b)| a == b)
        && (mnemonic(first.asm_string) != mnemonic(second.asm_string) || is_copy())
        && can_be_enabled_together(logic, [a, b])
        && !has_context()
}

fn can_be_enabled_together<'r>(logic: &Logic<'r>, pair: [&Encoded<'_, 'r>; 2]) -> bool {
    let predicates =
        pair.map(|it| logic.predicates_of(it.def).chain(logic.predicates_of(it.instruction.def)));
    let whole = predicates.iter().cloned().flatten().map(|it| logic.of(it.to_value(), Reader::Both));
    let [each_of_a, each_of_b] =
        predicates.clone().map(|list| list.map(|it| logic.plainest(it)).collect_vec());
    let [a, b] = [&each_of_a, &each_of_b].map(|each| logic.all(each.iter().copied()));
    // Two conditions in C++ may exclude each other in ways that do not show.
    let is_opaque =
        !logic.is_of_features(a) && !logic.is_of_features(b) && !logic.implies(a, b) && !logic.implies(b, a);
    let mut parts = each_of_a.into_iter().cartesian_product(each_of_b).chain([(a, b)]);
    logic.can_hold(logic.all(whole)) && !is_opaque && !parts.any(|(a, b)| logic.processors_keep_apart(a, b))
}
