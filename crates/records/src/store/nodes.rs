//! Values: 32-bit ids, with whatever does not fit in an id hash-consed in one array of words.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use source::{IdTable, Symbol, stored_id_type};

use super::{RecordId, Run, TypeId, runs_of};

/// A value. Equal values have equal ids. The top three bits are the [`Tag`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct ValueId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// `?`, or a bit.
    Constant,
    /// An integer small enough for the id.
    Int,
    String,
    Code,
    Def,
    /// A finished list, dag, bit vector or large integer.
    Closed,
    Var,
    /// An operator, or a node with an unfinished part.
    Open,
}

const PAYLOAD_BITS: u32 = 29;

impl ValueId {
    pub const UNSET: ValueId = ValueId(0);
    pub const ZERO_BIT: ValueId = ValueId(1);
    pub const ONE_BIT: ValueId = ValueId(2);

    #[inline]
    const fn new(tag: Tag, payload: u32) -> Self {
        ValueId((tag as u32) << PAYLOAD_BITS | payload)
    }

    #[inline]
    pub const fn tag(self) -> Tag {
        match self.0 >> PAYLOAD_BITS {
            0 => Tag::Constant,
            1 => Tag::Int,
            2 => Tag::String,
            3 => Tag::Code,
            4 => Tag::Def,
            5 => Tag::Closed,
            6 => Tag::Var,
            _ => Tag::Open,
        }
    }

    #[inline]
    pub const fn payload(self) -> u32 {
        self.0 & ((1 << PAYLOAD_BITS) - 1)
    }

    /// Whether nothing in the value is left to resolve.
    #[inline]
    pub const fn is_concrete(self) -> bool {
        self.0 < Self::new(Tag::Var, 0).0
    }

    /// The position of the first value from `start` on that is not concrete. Most of a record's are.
    #[inline]
    pub fn next_unfinished(values: &[ValueId], mut start: usize) -> Option<usize> {
        // Both top bits are set in an unfinished value. Without a branch, this is vector code.
        let any =
            |group: &[ValueId; 8]| group.iter().fold(0, |all, value| all | value.0 & value.0 << 1) >> 31 == 1;
        while values.get(start..)?.first_chunk().is_some_and(|group| !any(group)) {
            start += 8;
        }
        values[start..].iter().position(|value| !value.is_concrete()).map(|ahead| start + ahead)
    }

    #[inline]
    pub const fn is_node(self) -> bool {
        matches!(self.tag(), Tag::Closed | Tag::Open)
    }

    #[inline]
    pub const fn bit(value: bool) -> Self {
        if value { Self::ONE_BIT } else { Self::ZERO_BIT }
    }

    /// An index or count, which always fits.
    #[inline]
    pub const fn small(value: usize) -> Self {
        Self::new(Tag::Int, value as u32)
    }

    #[inline]
    pub const fn string(text: Symbol) -> Self {
        Self::new(Tag::String, text.0)
    }

    #[inline]
    pub const fn code(text: Symbol) -> Self {
        Self::new(Tag::Code, text.0)
    }

    #[inline]
    pub const fn def(record: RecordId) -> Self {
        Self::new(Tag::Def, record.0)
    }

    #[inline]
    pub const fn var(var: VarId) -> Self {
        Self::new(Tag::Var, var.0)
    }

    #[inline]
    pub fn as_bit(self) -> Option<bool> {
        (self == Self::ZERO_BIT || self == Self::ONE_BIT).then_some(self == Self::ONE_BIT)
    }

    #[inline]
    fn as_small_int(self) -> Option<i64> {
        const TAG_BITS: u32 = 32 - PAYLOAD_BITS;
        (self.tag() == Tag::Int).then_some(i64::from((self.0 << TAG_BITS) as i32 >> TAG_BITS))
    }

    #[inline]
    pub fn as_symbol(self) -> Option<Symbol> {
        matches!(self.tag(), Tag::String | Tag::Code).then_some(Symbol(self.payload()))
    }

    #[inline]
    pub fn as_def(self) -> Option<RecordId> {
        (self.tag() == Tag::Def).then_some(RecordId(self.payload()))
    }

    #[inline]
    pub fn as_var(self) -> Option<VarId> {
        (self.tag() == Tag::Var).then_some(VarId(self.payload()))
    }
}

macro_rules! ops {
    ($($(#[$meta:meta])* $name:ident $spelling:literal,)+) => {
        /// What a node is. Unless a variant says otherwise, its words are its operands in source order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Op {
            $($(#[$meta])* $name,)+
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name),+];

            const BY_NUMBER: [Op; 1 << OP_BITS] = {
                let mut table = [Op::BigInt; 1 << OP_BITS];
                $(table[Op::$name as usize] = Op::$name;)+
                table
            };

            /// The operator's name after the `!`.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Op::$name => $spelling,)+
                }
            }
        }
    };
}

ops! {
    /// The low and the high half, raw.
    BigInt "",
    /// Three raw words a [`Run`](super::Run), least significant first.
    Bits "",
    List "",
    /// The arguments, the operator, the arguments' names, the operator's name. No name is `?`.
    Dag "",
    /// A value and the index of one of its bits.
    BitOf "",
    /// A record and the name of a field.
    Field "",
    /// A class id, then a key and a value for each argument. A key is twice the position, plus one if named.
    Instance "",
    /// The number in a name `anonymous_N` that may still change.
    AnonymousName "",
    /// The number of an error that is held back until the value is used.
    Fault "",
    Element "",
    Slice "",
    /// `first...last` in a slice.
    Between "",
    Add "add", And "and", Cast "cast", Con "con",
    /// Each condition, then its value.
    Cond "cond",
    MakeDag "dag", Div "div", Empty "empty", Eq "eq",
    /// A name, then a type id.
    Exists "exists",
    /// The variable's name, the list and the body.
    Filter "filter",
    Find "find",
    /// The start, the list, the two variables' names and the body.
    Foldl "foldl",
    /// The variable's name, the list or dag, and the body.
    Foreach "foreach",
    Ge "ge", GetDagArg "getdagarg", GetDagName "getdagname", GetDagOp "getdagop", GetDagOpName "getdagopname",
    Gt "gt", Head "head", If "if", Initialized "initialized", Instances "instances", Interleave "interleave",
    /// A value, then a type id.
    IsA "isa",
    Le "le", ListConcat "listconcat", ListFlatten "listflatten", ListRemove "listremove", ListSplat "listsplat",
    LogTwo "logtwo", Lt "lt", Match "match", Mul "mul", Ne "ne", Not "not", Or "or", Range "range", Repr "repr",
    SetDagArg "setdagarg", SetDagName "setdagname", SetDagOp "setdagop", SetDagOpName "setdagopname",
    Shl "shl", Size "size", Sra "sra", Srl "srl", StrConcat "strconcat", Sub "sub", Subst "subst",
    Substr "substr", Tail "tail", ToLower "tolower", ToUpper "toupper", Xor "xor",
}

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

#[derive(Clone, Copy, Serialize, Deserialize)]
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
const OP_BITS: u32 = 7;
const DEPTH_BITS: u32 = 13;

#[derive(Default, Serialize, Deserialize)]
pub struct Nodes {
    #[serde(with = "source::flat")]
    words: Vec<ValueId>,
    #[serde(skip)]
    table: IdTable,
    vars: Vec<Var>,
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
        self.words.reserve(words);
    }

    /// How many words all nodes take.
    pub fn size(&self) -> usize {
        self.words.len()
    }

    pub fn add_var(&mut self, var: Var) -> VarId {
        self.vars.push(var);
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
            op: Op::BY_NUMBER[(head & ((1 << OP_BITS) - 1)) as usize],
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
    pub fn uses_and_scratch(&mut self, value: ValueId) -> (u32, &mut [ValueId; 2]) {
        let start = value.payload() as usize;
        let words = &mut self.words[start - 2..start + HEADER];
        let summary = words[2 + USES_OR_WEIGHT].0;
        (summary, words.first_chunk_mut().expect("the slice is longer"))
    }

    /// The node if it exists, or where to [`add`](Self::add) it.
    #[inline(always)]
    pub fn find(&self, Node { op, ty, words }: Node) -> Result<ValueId, Vacancy> {
        let head = (words.len() as u32) << OP_BITS | op as u32;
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
            if child.0 < ValueId::new(Tag::Closed, 0).0 {
                weight += 1;
            } else if child.tag() == Tag::Var {
                (open, uses) = (true, uses | self.vars[child.payload() as usize].uses);
            } else {
                let header = &self.words[child.payload() as usize..][..HEADER];
                depth = depth.max(header[TYPE_AND_DEPTH].0 & Self::MAX_DEPTH);
                match child.is_concrete() {
                    true => weight += u64::from(header[USES_OR_WEIGHT].0),
                    false => (open, uses) = (true, uses | header[USES_OR_WEIGHT].0),
                }
            }
        });
        let summary = if open { summarise(self, uses) } else { weight.try_into().unwrap_or(u32::MAX) };
        if open {
            self.words.extend_from_slice(&[ValueId(0); 2]);
        }
        let id = ValueId::new(if open { Tag::Open } else { Tag::Closed }, self.words.len() as u32);
        let (head, depth) = ((words.len() as u32) << OP_BITS | op as u32, (depth + 1).min(Self::MAX_DEPTH));
        self.words.extend_from_slice(&[head, ty.0 << DEPTH_BITS | depth, summary].map(ValueId));
        self.words.extend_from_slice(words);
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

    /// The value of an integer, a bit, or bits that are all known.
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
            // Bits past the 64th fold back onto the low ones, as they do in llvm-tblgen.
            result |= u64::from(run.known()?).rotate_left(at);
            at += run.len;
        }
        Some(result as i64)
    }

    /// Frees what only evaluation needs. Nothing may be interned afterwards.
    pub fn freeze(&mut self) {
        self.table = IdTable::default();
    }
}

impl Node<'_> {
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
