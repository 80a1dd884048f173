//! The other ways to write a source with commutative or associative operators.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::{SmallVec, smallvec};
use td_source::Symbol;

use super::MAX_NODES;
use super::expand::advance;
use super::forest::{Forest, Mark, NodeId, Nodes, Op};
use super::view::NodeRef;
use super::vocabulary::{LeafKind, Vocabulary};
use crate::NodeProperties;

/// The names that stand on more than one leaf. Other names make no difference to what a tree matches.
pub(super) type Repeated = SmallVec<[Symbol; 4]>;

pub(super) fn repeated_names(root: NodeRef) -> Repeated {
    let mut names = SmallVec::<[Symbol; 16]>::new();
    root.walk(|node| {
        names.extend((node.is_named() && matches!(node.op(), Op::Leaf(_))).then(|| node.symbol()))
    });
    names.iter().enumerate().filter(|&(at, name)| names[..at].contains(name)).map(|(_, &name)| name).collect()
}

fn significant_marks(node: NodeRef<'_, '_>) -> impl Iterator<Item = Mark> {
    let predicates =
        node.forest.marks(node.id).iter().copied().filter(|mark| matches!(mark, Mark::Predicate(..)));
    predicates.chain(node.forest.transform(node.id).map(Mark::Transform))
}

/// Whether two trees match the same DAGs.
pub(super) fn is_same_shape(a: NodeRef, b: NodeRef, repeated: &[Symbol]) -> bool {
    a.op() == b.op()
        && a.child_count() == b.child_count()
        && a.type_sets().iter().map(|set| set.meaning()).eq(b.type_sets().iter().map(|set| set.meaning()))
        && significant_marks(a).eq(significant_marks(b))
        && (a.symbol() == b.symbol() || !matches!(a.op(), Op::Leaf(_)) || !repeated.contains(&a.symbol()))
        && a.children().zip(b.children()).all(|(a, b)| is_same_shape(a, b, repeated))
}

/// Equal for trees of the same shape.
pub(super) fn shape_hash(root: NodeRef) -> u64 {
    let mut hasher = FxHasher::default();
    root.walk(|node| {
        node.op().hash(&mut hasher);
        node.type_sets().iter().for_each(|set| hasher.write_u32(set.meaning()));
        if !node.forest.marks(node.id).is_empty() {
            significant_marks(node).for_each(|mark| mark.hash(&mut hasher));
        }
    });
    hasher.finish()
}

/// The forest outgrew [`MAX_NODES`].
pub(super) struct TooMany;

/// Trees of different shapes, in the order found.
#[derive(Default)]
struct Distinct {
    trees: Nodes,
    /// Filled once there are too many to compare in turn.
    by_hash: FxHashMap<u64, Nodes>,
}

pub(super) struct Variants<'a, 'r> {
    vocabulary: &'a Vocabulary<'r>,
    pub forest: Forest,
    repeated: Repeated,
}

impl<'a, 'r> Variants<'a, 'r> {
    pub fn new(vocabulary: &'a Vocabulary<'r>) -> Self {
        Variants { vocabulary, forest: Forest::default(), repeated: Repeated::new() }
    }

    pub fn view(&self, id: NodeId) -> NodeRef<'_, 'r> {
        NodeRef::new(self.vocabulary, &self.forest, id)
    }

    /// The forms of `source` that differ from it. They stay in the forest until the next call.
    pub fn of(&mut self, source: NodeRef) -> Result<Nodes, TooMany> {
        let mut can_vary = false;
        source.walk(|node| can_vary |= node.commuting_pair().is_some() || is_associative(node));
        if !can_vary {
            return Ok(Nodes::new());
        }
        self.forest.clear();
        self.repeated = repeated_names(source);
        let root = self.forest.import(source.forest, source.id);
        let mut forms = self.forms(root)?;
        if forms.len() == 1 {
            forms.clear();
        }
        forms.retain(|form| !is_same_shape(self.view(*form), self.view(root), &self.repeated));
        Ok(forms)
    }

    fn forms(&mut self, id: NodeId) -> Result<Nodes, TooMany> {
        let node = self.view(id);
        if node.child_count() == 0 || node.sd_node().is_none() {
            return Ok(smallvec![id]);
        }
        if is_associative(node) {
            let mut terms = Nodes::new();
            gather_terms(node, &mut terms);
            if let [a, b, c] = terms[..] {
                return self.reassociate(id, [a, b, c]);
            }
        }
        // A physical register keeps its place.
        let swapped = node.commuting_pair().filter(|&first| {
            node.children().skip(first).take(2).all(|child| child.leaf_kind() != Some(LeafKind::Register))
        });
        let children = Nodes::from_slice(self.forest.children(id));
        let operands: SmallVec<[Nodes; 4]> =
            children.iter().map(|&child| self.forms(child)).collect::<Result<_, _>>()?;
        let mut operands: SmallVec<[&[NodeId]; 4]> = operands.iter().map(|forms| &forms[..]).collect();
        let mut found = Distinct::default();
        self.combine(id, &operands, &mut found)?;
        if let Some(first) = swapped {
            operands.swap(first, first + 1);
            self.combine(id, &operands, &mut found)?;
        }
        Ok(found.trees)
    }

    /// Every order and grouping of three terms.
    fn reassociate(&mut self, id: NodeId, terms: [NodeId; 3]) -> Result<Nodes, TooMany> {
        let forms = [self.forms(terms[0])?, self.forms(terms[1])?, self.forms(terms[2])?];
        let mut groupings = Vec::with_capacity(6);
        for [left, right, rest] in [[0, 1, 2], [1, 0, 2], [0, 2, 1], [2, 0, 1], [1, 2, 0], [2, 1, 0]] {
            let mut pairs = Distinct::default();
            self.combine(id, &[&forms[left], &forms[right]], &mut pairs)?;
            groupings.push((pairs.trees, &forms[rest]));
        }
        let mut found = Distinct::default();
        groupings.iter().try_for_each(|(pairs, rest)| self.combine(id, &[pairs, rest], &mut found))?;
        groupings.iter().try_for_each(|(pairs, rest)| self.combine(id, &[rest, pairs], &mut found))?;
        Ok(found.trees)
    }

    /// Adds the node over each choice of its operands.
    fn combine(&mut self, id: NodeId, operands: &[&[NodeId]], found: &mut Distinct) -> Result<(), TooMany> {
        let mut choice: SmallVec<[usize; 8]> = smallvec![0; operands.len()];
        let mut more = operands.iter().all(|forms| !forms.is_empty());
        while more {
            if self.forest.nodes.len() > MAX_NODES {
                return Err(TooMany);
            }
            let form = self.forest.duplicate(id);
            for (index, (forms, &chosen)) in operands.iter().zip(&choice).enumerate() {
                self.forest.set_child(form, index, forms[chosen]);
            }
            if !self.view(form).has_constant_on_the_left() {
                self.add_if_new(form, found);
            }
            more = advance(&mut choice, |index| operands[index].len());
        }
        Ok(())
    }

    fn add_if_new(&self, form: NodeId, found: &mut Distinct) {
        const COMPARED_IN_TURN: usize = 16;
        let is_new = |among: &[NodeId]| {
            !among.iter().any(|&other| is_same_shape(self.view(form), self.view(other), &self.repeated))
        };
        if found.trees.len() < COMPARED_IN_TURN {
            if is_new(&found.trees) {
                found.trees.push(form);
            }
            return;
        } else if found.by_hash.is_empty() {
            found
                .trees
                .iter()
                .for_each(|&tree| found.by_hash.entry(shape_hash(self.view(tree))).or_default().push(tree));
        }
        let similar = found.by_hash.entry(shape_hash(self.view(form))).or_default();
        if is_new(similar) {
            similar.push(form);
            found.trees.push(form);
        }
    }
}

fn is_associative(node: NodeRef) -> bool {
    node.child_count() == 2
        && node.sd_node().is_some_and(|its| its.properties.has(NodeProperties::ASSOCIATIVE))
}

/// The operands of a nest of one associative operator. A node with a name or a predicate must stay whole.
fn gather_terms(node: NodeRef, terms: &mut Nodes) {
    if node.is_named() || node.child_count() != 2 || significant_marks(node).next().is_some() {
        return terms.push(node.id);
    }
    for child in node.children() {
        if child.op() == node.op() { gather_terms(child, terms) } else { terms.push(child.id) }
    }
}
