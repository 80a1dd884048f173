//! Patterns that the DAG selector never reaches, since one that it tries earlier matches whatever they do.
//!
//! Patterns go into a trie of their nodes, in the order tried. Before each goes in, a search that also follows the
//! edges for "any value" gives the few earlier ones that could cover it.

use indexmap::IndexMap;
use llvm_model::patterns::{LeafKind, NodeRef, Op, Pattern, Patterns, PredicateCall, Rank};
use llvm_model::value_types::ValueTypeId;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use td_records::{Record, RecordId};
use td_source::{Result, Symbol};

use super::logic::Formula;
use super::ranges::{Range, Ranges};
use crate::Context;

pub struct Shadowed<'a, 'r> {
    /// The first form of its record. Every other is shadowed too.
    pub pattern: &'a Pattern<'r>,
    pub winner: &'a Pattern<'r>,
    /// The winner's, and its own.
    pub ranks: [Rank; 2],
    /// Whether the two match the same and give the same.
    pub is_repeat: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape<'r> {
    AnyValue,
    /// An opcode, and its number of operands.
    Node(&'r str, usize),
    Int(i64),
    Other(Op, usize),
}

fn shape<'r>(node: NodeRef<'_, 'r>) -> Shape<'r> {
    let is_any =
        |kind: LeafKind| kind.is_class() || matches!(kind, LeafKind::ValueType(_)) && node.is_named();
    match (node.sd_node(), node.signed_int()) {
        (Some(operator), _) => Shape::Node(operator.opcode, node.child_count()),
        (_, Some(value)) => Shape::Int(value),
        _ if node.op() == Op::Unset || node.leaf_kind().is_some_and(is_any) => Shape::AnyValue,
        _ => Shape::Other(node.op(), node.child_count()),
    }
}

const ANY_CONSTANT: Shape = Shape::Node("ISD::Constant", 0);

/// A node in preorder, with the position that follows its subtree.
type Token<'r> = (Shape<'r>, ValueTypeId, usize);

fn flatten<'r>(node: NodeRef<'_, 'r>, tokens: &mut Vec<Token<'r>>) {
    let at = tokens.len();
    tokens.push((shape(node), node.ty(), 0));
    node.children().for_each(|child| flatten(child, tokens));
    tokens[at].2 = tokens.len();
}

#[derive(Default)]
struct Trie<'a, 'r> {
    edges: FxHashMap<(u32, Shape<'r>, ValueTypeId), u32>,
    ends: FxHashMap<u32, SmallVec<[(usize, &'a Pattern<'r>); 1]>>,
}

impl<'a, 'r> Trie<'a, 'r> {
    fn insert(&mut self, tokens: &[Token<'r>], entry: (usize, &'a Pattern<'r>)) {
        let end = tokens.iter().fold(0, |state, &(shape, ty, _)| {
            let fresh = self.edges.len() as u32 + 1;
            *self.edges.entry((state, shape, ty)).or_insert(fresh)
        });
        self.ends.entry(end).or_default().push(entry);
    }

    /// The first that `accepts`, of those whose shape covers the tokens.
    fn find(
        &self,
        tokens: &[Token<'r>],
        accepts: impl Fn(&Pattern<'r>) -> bool,
    ) -> Option<(usize, &'a Pattern<'r>)> {
        let (mut pending, mut found) =
            (SmallVec::<[_; 16]>::from_elem((0, 0), 1), SmallVec::<[&_; 4]>::new());
        while let Some((state, at)) = pending.pop() {
            let Some(&(shape, ty, after)) = tokens.get(at) else {
                found.extend(self.ends.get(&state).into_iter().flatten().find(|entry| accepts(entry.1)));
                continue;
            };
            let mut follow =
                |shape, next| pending.extend(self.edges.get(&(state, shape, ty)).map(|&to| (to, next)));
            follow(Shape::AnyValue, after);
            if shape != Shape::AnyValue {
                follow(shape, at + 1);
            }
            if matches!(shape, Shape::Int(_)) {
                follow(ANY_CONSTANT, after);
            }
        }
        found.into_iter().min_by_key(|entry| entry.0).copied()
    }
}

/// Compares a wide pattern with a narrow one.
struct Cover<'c> {
    ranges: &'c Ranges,
    /// GlobalISel tells register banks apart, where the DAG selector sees only types.
    minds_classes: bool,
    /// Each name of the wide one, with what the narrow one has in its first place.
    names: SmallVec<[(Symbol, Symbol); 8]>,
}

impl Cover<'_> {
    fn source(&mut self, wide: NodeRef, narrow: NodeRef) -> bool {
        // To GlobalISel a pointer is no integer.
        let is_alike = wide.has_types_of(narrow)
            && narrow.has_types_of(wide)
            && wide.address_space(0) == narrow.address_space(0);
        if !is_alike || !self.bind(wide, narrow) {
            return false;
        }
        let is_met = |call: PredicateCall| {
            let def = call.fragment.def;
            let includes = |range: Range| self.ranges.of_node(narrow).is_some_and(|own| range.includes(own));
            narrow.predicates().any(|own| own.id == call.id && call.scope.is_some() == own.scope.is_some())
                || self.ranges.of_predicate(def).filter(|range| range.is_exact).is_some_and(includes)
        };
        wide.predicates().all(is_met)
            && match (shape(wide), shape(narrow)) {
                (Shape::AnyValue, _) => {
                    let is_class = |node: NodeRef| node.leaf_kind().is_some_and(LeafKind::is_class);
                    !(self.minds_classes && is_class(narrow)) || wide.op() == narrow.op()
                }
                (ANY_CONSTANT, Shape::Int(_)) => true,
                (a, b) => a == b && wide.children().zip(narrow.children()).all(|(a, b)| self.source(a, b)),
            }
    }

    /// A name that the wide one repeats asks for one value in both places.
    fn bind(&mut self, wide: NodeRef, narrow: NodeRef) -> bool {
        match self.names.iter().find(|pair| pair.0 == wide.symbol()) {
            _ if !wide.is_named() => true,
            Some(pair) => narrow.is_named() && pair.1 == narrow.symbol(),
            None => {
                self.names.push((wide.symbol(), narrow.symbol()));
                true
            }
        }
    }

    fn has_same_result(&self, wide: NodeRef, narrow: NodeRef) -> bool {
        if wide.is_named() || narrow.is_named() {
            return self.names.contains(&(wide.symbol(), narrow.symbol()));
        }
        (wide.op(), wide.child_count()) == (narrow.op(), narrow.child_count())
            && wide.children().zip(narrow.children()).all(|(a, b)| self.has_same_result(a, b))
    }
}

/// The type of the operand that holds what a pattern computes, if that is known.
fn output_class(patterns: &Patterns, pattern: &Pattern) -> Option<RecordId> {
    let shape = patterns.result(pattern).instruction().filter(|shape| shape.def_count > 0)?;
    Some(shape.operands.first()?.def)
}

/// In the order written.
pub fn find<'a, 'r>(context: &Context<'a, 'r>) -> Result<Vec<Shadowed<'a, 'r>>> {
    let (patterns, logic) = (context.models.selector_patterns()?, context.logic());
    let conditions: Vec<Formula> = patterns.conditions().iter().map(|it| logic.of_code(&it.code)).collect();
    let minds_classes = context.records.defs_of_optional("RegisterBank").len() > 1;
    let compare = |wide: &Pattern, narrow: &Pattern| {
        let mut cover = Cover { ranges: &context.ranges, minds_classes, names: SmallVec::new() };
        cover.source(patterns.source(wide), patterns.source(narrow)).then_some(cover)
    };

    let mut verdicts = IndexMap::<Record, Option<Shadowed>, FxBuildHasher>::default();
    let (mut trie, mut tokens) = (Trie::default(), Vec::new());
    let order = context.models.selection_order()?;
    for (position, pattern) in order.of(patterns).enumerate() {
        let condition = conditions[pattern.condition.index()];
        if logic.never_holds(condition) {
            continue;
        }
        tokens.clear();
        flatten(patterns.source(pattern), &mut tokens);
        let beats = |earlier: &Pattern<'r>| {
            earlier.record != pattern.record
                && (!earlier.is_ignored_by_gisel || pattern.is_ignored_by_gisel)
                && (!minds_classes || output_class(patterns, earlier) == output_class(patterns, pattern))
                && compare(earlier, pattern).is_some()
                && logic.implies(condition, conditions[earlier.condition.index()])
        };
        let is_alive = matches!(verdicts.get(&pattern.record), Some(None));
        let Some((first, winner)) = (!is_alive).then(|| trie.find(&tokens, beats)).flatten() else {
            verdicts.insert(pattern.record, None);
            trie.insert(&tokens, (position, pattern));
            continue;
        };
        let has_same_result =
            |cover: Cover| cover.has_same_result(patterns.result(winner), patterns.result(pattern));
        let is_repeat = compare(pattern, winner).and(compare(winner, pattern)).is_some_and(has_same_result);
        let ranks = [first, position].map(|at| order.ranked()[at].0);
        verdicts.entry(pattern.record).or_insert(Some(Shadowed { pattern, winner, ranks, is_repeat }));
    }
    let mut shadowed: Vec<Shadowed> = verdicts.into_values().flatten().collect();
    shadowed.sort_by_key(|it| it.pattern.record.serial());
    Ok(shadowed)
}
