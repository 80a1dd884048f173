//! The values that do not fit in an id, hash-consed in one array of words.

use serde::{Deserialize, Serialize};
use td_source::{Flat, IdTable, Symbol, stored_id_type};

use super::op::OP_BITS;
use super::value_id::PAYLOAD_BITS;
use super::{Op, Run, Tag, TypeId, ValueId, runs_of};

/// The bits of an open value's summary of what it depends on. Resolving skips a value whose summary
/// shares no bit with the names being replaced.
pub mod uses {
    /// Has a variable that no operator inside it binds. This bit is exact.
    pub const FREE: u32 = 1;
    /// Changes under any resolving at all.
    pub const RESTLESS: u32 = 1 << 1;
    /// Holds an error outside any conditional arm.
    pub const FAULT: u32 = 1 << 2;
    /// Looks up records by name, and so gets a last try when its record is finished.
    pub const LOOKUP: u32 = 1 << 3;
    pub const FIELD: u32 = 1 << 4;
    /// One of these bits for each iteration variable's name.
    pub const LOCALS: u32 = 0xFF << 5;

    /// One of these bits for the template arguments of each class or multiclass.
    pub const TEMPLATES: u32 = u32::MAX << 13;

    pub const fn local(number: u32) -> u32 {
        1 << (5 + number % 8)
    }

    /// The bit for the template arguments of the `number`th class or multiclass.
    pub const fn template(number: u32) -> u32 {
        1 << (13 + number % 19)
    }
}

stored_id_type! {
    /// A variable: a field, a template argument or an iteration variable.
    pub VarId
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Var {
    pub name: Symbol,
    pub ty: TypeId,
    /// A dense number for the name. Variables are replaced by name, whatever their type.
    pub key: u32,
    pub uses: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub op: Op,
    pub ty: TypeId,
    pub words: &'a [ValueId],
}

// A node's header. An open node also has two words of scratch before it.
const OP_AND_LENGTH: usize = 0;
const TYPE_AND_DEPTH: usize = 1;
const USES_OR_WEIGHT: usize = 2;
const HEADER: usize = 3;
const DEPTH_BITS: u32 = 13;

#[derive(Default, Serialize, Deserialize)]
pub struct Nodes {
    words: Flat<[ValueId]>,
    table: IdTable,
    vars: Flat<[Var]>,
}

/// The place for a node that does not exist yet.
pub struct Vacancy {
    at: usize,
    hash: u32,
}

#[inline]
fn hash(head: u32, ty: TypeId, words: &[ValueId]) -> u32 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |state: u64, word: u64| (state.rotate_left(26) ^ word).wrapping_mul(ODD);
    let mut state = mix(0, u64::from(head) << 32 | u64::from(ty.0));
    if let [only] = words {
        // Such nodes come in a series, as the names of anonymous records do.
        return IdTable::in_series((mix(state, (only.0 >> 7).into()) >> 32) as u32, only.0 as u8 & 127);
    }
    let (pairs, rest) = words.as_chunks::<2>();
    for [a, b] in pairs {
        state = mix(state, u64::from(a.0) << 32 | u64::from(b.0));
    }
    (mix(state, rest.first().map_or(0, |last| last.0.into())) >> 32) as u32
}

impl Nodes {
    /// Depths are counted up to here.
    pub const MAX_DEPTH: u32 = (1 << DEPTH_BITS) - 1;
    /// A header has room for this many types.
    pub const MAX_TYPES: usize = 1 << (32 - DEPTH_BITS);

    pub(super) fn reserve(&mut self, words: usize) {
        self.words.reserve_total(words);
    }

    /// How many words all nodes take.
    pub fn size(&self) -> usize {
        self.words.len()
    }

    pub fn add_var(&mut self, var: Var) -> VarId {
        self.vars.to_mut().push(var);
        VarId::new(self.vars.len() - 1)
    }

    #[inline]
    pub fn var(&self, id: VarId) -> &Var {
        &self.vars[id.index()]
    }

    #[inline]
    fn header(&self, value: ValueId, word: usize) -> u32 {
        self.words[value.payload() as usize + word].0
    }

    /// `value` must be a node.
    #[inline]
    pub fn node(&self, value: ValueId) -> Node<'_> {
        let start = value.payload() as usize + HEADER;
        let header = &self.words[start - HEADER..start];
        let head = header[OP_AND_LENGTH].0;
        Node {
            op: self.op(value),
            ty: TypeId(header[TYPE_AND_DEPTH].0 >> DEPTH_BITS),
            words: &self.words[start..start + (head >> OP_BITS) as usize],
        }
    }

    #[inline]
    pub fn op(&self, value: ValueId) -> Op {
        Op::BY_NUMBER[(self.header(value, OP_AND_LENGTH) & ((1 << OP_BITS) - 1)) as usize]
    }

    /// A node that is known to have `N` words.
    #[inline]
    pub fn fixed<const N: usize>(&self, value: ValueId) -> (Op, TypeId, [ValueId; N]) {
        let start = value.payload() as usize;
        let words = &self.words[start..start + HEADER + N];
        debug_assert_eq!(words[OP_AND_LENGTH].0 >> OP_BITS, N as u32);
        (
            self.op(value),
            TypeId(words[TYPE_AND_DEPTH].0 >> DEPTH_BITS),
            std::array::from_fn(|at| words[HEADER + at]),
        )
    }

    /// One word of a node.
    #[inline]
    pub fn word(&self, value: ValueId, index: usize) -> ValueId {
        self.words[value.payload() as usize + HEADER + index]
    }

    /// One run of a bit vector.
    #[inline]
    pub fn run(&self, bits: ValueId, index: usize) -> Run {
        runs_of(&self.words[bits.payload() as usize + HEADER + index * 3..][..3])[0]
    }

    /// `len` bits of `value` from `start` on, if it is a bit or a vector that begins with them as constants.
    #[inline]
    pub fn known_bits(&self, value: ValueId, start: u32, len: u32) -> Option<u32> {
        if let Some(bit) = value.as_bit() {
            return (len == 1).then_some(bit.into());
        }
        let first = runs_of(self.words_if(value, Op::Bits)?.get(..3)?)[0];
        first.known().filter(|_| start + len <= first.len).and_then(|_| first.part(start, len).known())
    }

    /// The words of `value`, if it is a node of this kind.
    #[inline]
    pub fn words_if(&self, value: ValueId, op: Op) -> Option<&[ValueId]> {
        value.is_node().then(|| self.node(value)).filter(|node| node.op == op).map(|node| node.words)
    }

    /// What `value` depends on, as bits of [`uses`].
    #[inline]
    pub fn uses(&self, value: ValueId) -> u32 {
        match value.tag() {
            Tag::Open => self.header(value, USES_OR_WEIGHT),
            Tag::Var => self.vars[value.payload() as usize].uses,
            _ => 0,
        }
    }

    /// How many levels of nodes `value` has.
    #[inline]
    pub fn depth(&self, value: ValueId) -> u32 {
        if value.is_node() { self.header(value, TYPE_AND_DEPTH) & Self::MAX_DEPTH } else { 0 }
    }

    /// How many values a finished value has when written out in full.
    #[inline]
    pub fn weight(&self, value: ValueId) -> u32 {
        if value.tag() == Tag::Closed { self.header(value, USES_OR_WEIGHT) } else { 1 }
    }

    /// An open node's [`uses`], and two words in which the evaluator remembers a result for it.
    #[inline]
    pub fn uses_and_scratch(&self, value: ValueId) -> (u32, [ValueId; 2]) {
        let start = value.payload() as usize;
        let words = &self.words[start - 2..start + HEADER];
        (words[2 + USES_OR_WEIGHT].0, [words[0], words[1]])
    }

    #[inline]
    pub fn set_scratch(&mut self, value: ValueId, scratch: [ValueId; 2]) {
        let start = value.payload() as usize;
        self.words.to_mut()[start - 2..start].copy_from_slice(&scratch);
    }

    /// The node if it exists, or where to [`add`](Self::add) it.
    #[inline(always)]
    pub fn find(&self, node: Node) -> Result<ValueId, Vacancy> {
        let (head, Node { ty, words, .. }) = (node.head(), node);
        let hash = hash(head, ty, words);
        let same = |id: u32| {
            let start = ValueId(id).payload() as usize;
            let Some(its) = self.words.get(start..start + HEADER + words.len()) else { return false };
            its[OP_AND_LENGTH].0 == head
                && its[TYPE_AND_DEPTH].0 >> DEPTH_BITS == ty.0
                && its[HEADER..].iter().zip(words).all(|(a, b)| a == b)
        };
        self.table.find(hash, same).map(ValueId).map_err(|at| Vacancy { at, hash })
    }

    /// If the node is open, `summarise` makes its [`uses`] from those of all its parts.
    #[inline(always)]
    pub fn add(
        &mut self,
        node: Node,
        vacancy: Vacancy,
        summarise: impl FnOnce(&Nodes, u32) -> u32,
    ) -> ValueId {
        let Node { op, ty, words } = node;
        let (mut depth, mut weight, mut uses) = (0, 1u64, 0);
        let mut open = !matches!(op, Op::BigInt | Op::Bits | Op::List | Op::Dag);
        node.for_each_child(|child| {
            depth = depth.max(self.depth(child));
            if child.is_concrete() {
                weight += u64::from(self.weight(child));
            } else {
                (open, uses) = (true, uses | self.uses(child));
            }
        });
        let summary = if open { summarise(self, uses) } else { weight.try_into().unwrap_or(u32::MAX) };
        let all = self.words.to_mut();
        if open {
            all.extend_from_slice(&[ValueId(0); 2]);
        }
        let id = ValueId::new(if open { Tag::Open } else { Tag::Closed }, all.len() as u32);
        let depth = (depth + 1).min(Self::MAX_DEPTH);
        all.extend_from_slice(&[node.head(), ty.0 << DEPTH_BITS | depth, summary].map(ValueId));
        all.extend_from_slice(words);
        self.table.insert(vacancy.at, vacancy.hash, id.0);
        id
    }

    #[inline]
    pub fn int(&mut self, value: i64) -> ValueId {
        let half = 1 << (PAYLOAD_BITS - 1);
        if (-half..half).contains(&value) {
            return ValueId::new(Tag::Int, value as u32 & ((1 << PAYLOAD_BITS) - 1));
        }
        self.big_int(value)
    }

    #[inline(never)]
    fn big_int(&mut self, value: i64) -> ValueId {
        let node = Node {
            op: Op::BigInt,
            ty: TypeId::INT,
            words: &[ValueId(value as u32), ValueId((value >> 32) as u32)],
        };
        self.find(node).unwrap_or_else(|vacancy| self.add(node, vacancy, |_, _| 0))
    }

    /// The value of an integer; bits do not count.
    #[inline]
    pub fn as_int(&self, value: ValueId) -> Option<i64> {
        let big = || self.words_if(value, Op::BigInt).map(|w| i64::from(w[1].0) << 32 | i64::from(w[0].0));
        value.as_small_int().or_else(big)
    }

    /// The value of an integer, a bit, or bits that are all known and zero past the 64th.
    #[inline]
    pub fn to_int(&self, value: ValueId) -> Option<i64> {
        if let Some(bit) = value.as_bit() {
            return Some(bit.into());
        }
        value.as_small_int().or_else(|| (value.tag() == Tag::Closed).then(|| self.wide_to_int(value))?)
    }

    #[inline(never)]
    fn wide_to_int(&self, value: ValueId) -> Option<i64> {
        let Some(words) = self.words_if(value, Op::Bits) else { return self.as_int(value) };
        let (mut result, mut at) = (0u64, 0);
        for run in runs_of(words) {
            // A run of known bits starts at a multiple of 32.
            match u64::from(run.known()?) {
                0 => {}
                bits => result |= bits.checked_shl(at)?,
            }
            at += run.len;
        }
        Some(result as i64)
    }

    /// If `value` is known bits that are too many for an integer: their 32-bit digits, the highest that is set first.
    #[cold]
    pub fn wide_digits(&self, value: ValueId) -> Option<Vec<u32>> {
        let runs = runs_of(self.words_if(value, Op::Bits)?).iter().rev().map(|run| run.known());
        runs.skip_while(|digit| *digit == Some(0))
            .collect::<Option<Vec<_>>>()
            .filter(|digits| digits.len() > 2)
    }

    /// Whether a number of any width is not zero.
    #[inline]
    pub fn to_bool(&self, value: ValueId) -> Option<bool> {
        match self.to_int(value) {
            Some(number) => Some(number != 0),
            None if value.tag() == Tag::Closed => self.wide_digits(value).map(|_| true),
            None => None,
        }
    }

    pub(super) fn freeze(&mut self) {
        self.table = IdTable::default();
    }
}

impl Node<'_> {
    /// The first word of its header.
    #[inline]
    fn head(&self) -> u32 {
        (self.words.len() as u32) << OP_BITS | self.op as u32
    }

    /// Visits the words that are values.
    #[inline(always)]
    pub fn for_each_child(&self, mut visit: impl FnMut(ValueId)) {
        // The first word of a run is its source.
        let (mut at, stride) = match self.op {
            Op::BigInt => return,
            Op::Bits => (0, 3),
            _ => (0, 1),
        };
        while let Some(&child) = self.words.get(at) {
            visit(child);
            at += stride;
        }
    }
}
