//! Numbers the pieces of C++ that the table calls. The most used get the lowest numbers, which have short encodings.

use std::cmp::Reverse;
use std::hash::Hash;

use gen_api::Same;
use indexmap::{IndexMap, IndexSet};
use llvm_model::patterns::{ComplexPattern, ConditionId, FragmentId, ModalType};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use td_records::RecordId;
use td_source::{Result, bail, collect_all};

use super::context::Context;
use super::operand_lists::OperandLists;
use super::predicate_code::predicate_code;
use super::step::{Matcher, MatcherOp};
use super::type_numbers::TypeUses;

type Map<K, V> = IndexMap<K, V, FxBuildHasher>;

/// Of each kind that the table numbers in one byte.
const MOST: usize = 256;

/// Fragments whose predicates have the same code.
pub struct NodePredicate {
    pub code: String,
    pub fragments: Vec<FragmentId>,
}

pub struct Numbering<'a, 'r> {
    pub conditions: IndexSet<ConditionId, FxBuildHasher>,
    pub complex: Map<RecordId, &'a ComplexPattern<'r>>,
    /// In the order of first use.
    pub transforms: IndexSet<RecordId, FxBuildHasher>,
    pub predicates: Vec<NodePredicate>,
    pub predicates_with_operands: Vec<NodePredicate>,
    /// A position in one of the two lists.
    pub predicate_numbers: FxHashMap<FragmentId, usize>,
    /// Those that the selector looks up by hardware mode.
    pub types: IndexSet<ModalType, FxBuildHasher>,
    /// `None` if the operands stand in the matcher table.
    pub operand_lists: Option<OperandLists>,
}

/// Items in the order of first use, with their counts.
struct Uses<K, V>(Map<K, (usize, V)>);

impl<K: Hash + Eq, V> Uses<K, V> {
    fn new() -> Self {
        Uses(Map::default())
    }

    fn add(&mut self, key: K, count: usize, value: V) -> &mut V {
        let entry = self.0.entry(key).or_insert((0, value));
        entry.0 += count;
        &mut entry.1
    }

    fn most_used_first(mut self) -> impl Iterator<Item = (K, V)> {
        self.0.sort_by_key(|_, entry| Reverse(entry.0));
        self.0.into_iter().map(|(key, (_, value))| (key, value))
    }
}

impl<'a, 'r> Numbering<'a, 'r> {
    pub fn new(context: &Context<'a, 'r>, matcher: &Matcher<'a, 'r>) -> Result<Self> {
        let (mut conditions, mut complex, mut fragments) = (Uses::new(), Uses::new(), Uses::new());
        let (mut transforms, mut types) = (IndexSet::default(), TypeUses::default());
        let mut operand_lists = context.release.selector_has_operand_lists().then(FxHashSet::default);
        matcher.walk(&mut |step| match *step {
            MatcherOp::CheckCondition(id) => _ = conditions.add(id, 1, ()),
            MatcherOp::CheckComplex(_, Same(pattern)) => _ = complex.add(pattern.def.id(), 1, pattern),
            MatcherOp::CheckPredicate(id, _) => _ = fragments.add(id, 1, ()),
            MatcherOp::Transform(_, id) => _ = transforms.insert(id),
            MatcherOp::EmitNode(ref node) | MatcherOp::MorphNode(ref node) => {
                operand_lists.iter_mut().for_each(|lists| _ = lists.insert(&node.operands));
                types.add(step);
            }
            _ => types.add(step),
        });
        let types = types.numbered(context);
        if let Some(pattern) = types.get_index(MOST).and_then(|&ty| matcher.pattern_with_type(ty)) {
            bail!(
                pattern.record,
                "the matcher table can look up {MOST} different types by hardware mode, and this pattern needs more"
            );
        }

        let vocabulary = context.patterns.vocabulary();
        let codes = collect_all(fragments.0.keys().map(|&id| predicate_code(vocabulary, id)))?;
        let mut by_code = Uses::new();
        for ((id, (count, ())), code) in fragments.0.into_iter().zip(codes) {
            by_code.add((code, vocabulary.fragment(id).uses_operands), count, Vec::new()).push(id);
        }
        let (mut predicates, mut predicates_with_operands) = (Vec::new(), Vec::new());
        let mut predicate_numbers = FxHashMap::default();
        for ((code, uses_operands), mut fragments) in by_code.most_used_first() {
            let list = if uses_operands { &mut predicates_with_operands } else { &mut predicates };
            predicate_numbers.extend(fragments.iter().map(|&id| (id, list.len())));
            fragments.sort_unstable();
            list.push(NodePredicate { code, fragments });
        }
        let complex: Map<_, _> = complex.most_used_first().collect();
        let first_def = |list: &[NodePredicate]| Some(vocabulary.fragment(list.get(MOST)?.fragments[0]).def);
        let beyond_limit = [
            (first_def(&predicates), "node predicates"),
            (first_def(&predicates_with_operands), "predicates that read operands"),
            (complex.get_index(MOST).map(|(_, pattern)| pattern.def), "complex patterns"),
            (transforms.get_index(MOST).map(|&id| context.records.record(id)), "transforms"),
        ];
        if let Some((def, kind)) = beyond_limit.into_iter().find_map(|(def, kind)| Some((def?, kind))) {
            bail!(
                def,
                "the matcher table can call {MOST} different {kind}, and has no number left for `{def}`"
            );
        }
        Ok(Numbering {
            conditions: conditions.most_used_first().map(|(id, ())| id).collect(),
            complex,
            transforms,
            predicates,
            predicates_with_operands,
            predicate_numbers,
            types,
            operand_lists: operand_lists.map(OperandLists::new),
        })
    }
}
