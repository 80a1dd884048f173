//! Pattern trees in flat arrays.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use td_records::RecordId;
use td_source::image::in_bulk;
use td_source::{Symbol, stored_id_type};

use super::types::TypeSet;

stored_id_type! {
    /// A node's position in its forest.
    pub NodeId
}

stored_id_type! {
    /// A position among the defs of `PatFrags`, in name order.
    pub FragmentId
}

pub(super) type Nodes = SmallVec<[NodeId; 4]>;

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Int(i64),
    /// A bare `$name`.
    Unset,
    /// A def without operands: a register class, a value type, a complex pattern and so on.
    Leaf(RecordId),
    Node(RecordId),
    /// Its first child is the intrinsic's number.
    Intrinsic {
        node: RecordId,
        intrinsic: RecordId,
    },
    /// A complex pattern whose children name its results.
    Complex(RecordId),
    Instruction(RecordId),
    Transform(RecordId),
    /// Gone from a finished pattern, as is `Set`.
    Fragment(FragmentId),
    Set,
}

impl Op {
    #[inline]
    pub fn is_leaf(self) -> bool {
        matches!(self, Op::Int(_) | Op::Unset | Op::Leaf(_))
    }
}

/// One use of a fragment whose predicate reads the fragment's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scope {
    /// The record in which the use was expanded.
    pub(super) owner: RecordId,
    /// Counted from 1 in that record.
    pub(super) number: u32,
}

/// What a fragment leaves on a node when it is expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Mark {
    Predicate(FragmentId, Option<Scope>),
    /// The node is this operand of a predicate.
    Argument(Scope, Symbol),
    Transform(RecordId),
    /// The fragment is a `GISelFlags`.
    GiselFlags(RecordId),
    /// A `bitconvert` of the node to its own type was removed. The marks after this one were meant for that.
    Cast,
    Rescued(Rescued),
}

impl Mark {
    /// The mark of a fragment's tree, for a use whose scopes come after `last`.
    pub fn after(self, last: Scope) -> Mark {
        let fresh = |scope: Scope| Scope { owner: last.owner, number: last.number + scope.number };
        match self {
            Mark::Predicate(id, scope) => Mark::Predicate(id, scope.map(fresh)),
            Mark::Argument(scope, name) => Mark::Argument(fresh(scope), name),
            _ => self,
        }
    }
}

/// What a node has that llvm-tblgen loses on the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Rescued {
    Transform,
    Operand,
    /// A [`Mark::Argument`] that has passed through a fragment.
    Argument,
    /// Scopes of its own for one use of this fragment.
    Scopes(FragmentId),
}

/// Children, result types and marks are runs in the forest's other arrays. A run of marks never changes, so
/// nodes may share one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Node {
    pub op: Op,
    pub name: Symbol,
    first_link: u32,
    first_slot: u32,
    first_mark: u32,
    child_count: u16,
    slot_count: u16,
    mark_count: u16,
}

#[inline]
fn run(first: u32, count: u16) -> Range<usize> {
    first as usize..first as usize + usize::from(count)
}

impl Node {
    /// Where its children stand in `links`.
    #[inline]
    pub fn links(&self) -> Range<usize> {
        run(self.first_link, self.child_count)
    }

    /// Where its result types stand in `types`.
    #[inline]
    pub fn slots(&self) -> Range<usize> {
        run(self.first_slot, self.slot_count)
    }

    #[inline]
    pub fn is_named(&self) -> bool {
        self.name != Symbol::EMPTY
    }
}

/// While a pattern is being worked on, a node may be the child of several: all uses of a fragment's operand
/// have one type.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Forest {
    pub nodes: Vec<Node>,
    #[serde(with = "in_bulk")]
    pub links: Vec<NodeId>,
    #[serde(with = "in_bulk")]
    pub types: Vec<TypeSet>,
    marks: Vec<Mark>,
}

impl std::ops::Index<NodeId> for Forest {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl std::ops::IndexMut<NodeId> for Forest {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}

impl Forest {
    /// Of children, results or marks on one node.
    pub const MAX_COUNT: usize = u16::MAX as usize - 1;

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.links.clear();
        self.types.clear();
        self.marks.clear();
    }

    pub fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.links.shrink_to_fit();
        self.types.shrink_to_fit();
        self.marks.shrink_to_fit();
    }

    #[inline]
    pub fn children(&self, id: NodeId) -> &[NodeId] {
        &self.links[self[id].links()]
    }

    #[inline]
    pub fn types_of(&self, id: NodeId) -> &[TypeSet] {
        &self.types[self[id].slots()]
    }

    #[inline]
    pub fn marks(&self, id: NodeId) -> &[Mark] {
        &self.marks[run(self[id].first_mark, self[id].mark_count)]
    }

    /// Gives the node the next place in the arrays. Its children are to be filled in; its types, to be pushed.
    #[inline]
    fn place(&mut self, node: Node) -> NodeId {
        let (first_link, first_slot) = (self.links.len() as u32, self.types.len() as u32);
        self.links.resize(self.links.len() + usize::from(node.child_count), NodeId(0));
        self.nodes.push(Node { first_link, first_slot, ..node });
        NodeId::new(self.nodes.len() - 1)
    }

    /// A node of unknown types, whose children are to be filled in.
    #[inline]
    pub fn add(&mut self, op: Op, name: Symbol, child_count: usize, slot_count: usize) -> NodeId {
        let (child_count, slot_count) = (child_count as u16, slot_count as u16);
        let node = Node {
            op,
            name,
            first_link: 0,
            first_slot: 0,
            first_mark: 0,
            child_count,
            slot_count,
            mark_count: 0,
        };
        let id = self.place(node);
        self.types.resize(self.types.len() + usize::from(slot_count), TypeSet::UNKNOWN);
        id
    }

    #[inline]
    pub fn set_child(&mut self, id: NodeId, index: usize, child: NodeId) {
        let link = self[id].first_link as usize + index;
        self.links[link] = child;
    }

    /// A copy of one node, whose children are to be filled in.
    #[inline]
    pub fn duplicate(&mut self, id: NodeId) -> NodeId {
        let node = self[id];
        let copy = self.place(node);
        node.slots().for_each(|slot| self.types.push(self.types[slot]));
        copy
    }

    /// A copy of one node of another forest, whose children are to be filled in.
    #[inline]
    pub fn adopt(&mut self, from: &Forest, id: NodeId) -> NodeId {
        let copy = self.place(Node { first_mark: self.marks.len() as u32, ..from[id] });
        from.types_of(id).iter().for_each(|&ty| self.types.push(ty));
        from.marks(id).iter().for_each(|&mark| self.marks.push(mark));
        copy
    }

    /// Gives a node that was just adopted the scopes after `last`.
    pub fn rescope(&mut self, id: NodeId, last: Scope) {
        let own = run(self[id].first_mark, self[id].mark_count);
        self.marks[own].iter_mut().for_each(|mark| *mark = mark.after(last));
    }

    /// A copy of a tree of another forest, with no node shared. Its types stand together, the root's first.
    pub fn import(&mut self, from: &Forest, id: NodeId) -> NodeId {
        let copy = self.adopt(from, id);
        for (index, &child) in from.children(id).iter().enumerate() {
            let child = self.import(from, child);
            self.set_child(copy, index, child);
        }
        copy
    }

    /// Replaces a node's marks by those that `keep` accepts, and then `added`.
    pub fn remark(&mut self, id: NodeId, keep: impl Fn(&Mark) -> bool, added: Option<Mark>) {
        let first = self.marks.len();
        for index in run(self[id].first_mark, self[id].mark_count) {
            if keep(&self.marks[index]) {
                self.marks.push(self.marks[index]);
            }
        }
        self.marks.extend(added);
        let count = (self.marks.len() - first).min(Self::MAX_COUNT);
        (self[id].first_mark, self[id].mark_count) = (first as u32, count as u16);
    }

    pub fn add_mark(&mut self, id: NodeId, mark: Mark) {
        self.remark(id, |_| true, Some(mark));
    }

    /// Gives a node a mark of one whose place it takes. A transform gets the value that was matched, so the
    /// outer replaces the inner.
    pub fn inherit(&mut self, id: NodeId, mark: Mark) {
        match mark {
            Mark::Transform(outer) if self.transform(id) == Some(outer) => {}
            Mark::Transform(_) => {
                self.remark(id, |mark| !matches!(mark, Mark::Transform(_)), Some(mark));
                self.add_mark(id, Mark::Rescued(Rescued::Transform));
            }
            _ => self.add_mark(id, mark),
        }
    }

    #[inline]
    pub fn transform(&self, id: NodeId) -> Option<RecordId> {
        self.marks(id).iter().find_map(|mark| if let Mark::Transform(it) = mark { Some(*it) } else { None })
    }

    /// Visits a tree, each node before its children.
    #[inline]
    pub fn walk(&self, id: NodeId, visit: &mut impl FnMut(NodeId)) {
        visit(id);
        self.children(id).iter().for_each(|&child| self.walk(child, visit));
    }

    /// The first node of a tree that passes `test`, children first.
    pub fn find(&self, id: NodeId, test: &mut impl FnMut(NodeId) -> bool) -> Option<NodeId> {
        self.children(id).iter().find_map(|&child| self.find(child, test)).or_else(|| test(id).then_some(id))
    }
}
