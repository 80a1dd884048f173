//! Making values.

use td_records::store::{Node, Nodes, Op, Run, RunBuilder, TypeId, Vacancy, ValueId, runs_of, uses};
use td_source::{Diagnostic, Error, Result, Span, Symbol};
use td_syntax::Dialect;

use crate::Evaluator;
use crate::free::is_free_in_body;
use crate::limits::{MAX_STRING_BYTES, MAX_VALUE_DEPTH, MAX_VALUE_WEIGHT, MAX_VALUE_WORDS};
use crate::resolve::{NEVER_REMEMBERED, SHALLOW};

/// The names that an operator binds in its last operand.
pub(crate) fn bound_names(op: Op, words: &[ValueId]) -> &[ValueId] {
    match op {
        Op::Foreach | Op::Filter | Op::Sort => &words[..1],
        Op::Foldl => &words[2..4],
        _ => &[],
    }
}

/// Whether an operand may go unused, so that an error in it must wait.
pub(crate) fn is_conditional(op: Op, operand: usize) -> bool {
    match op {
        Op::If | Op::Cond | Op::And | Op::Or => operand > 0,
        Op::Foreach | Op::Filter | Op::Sort => operand == 2,
        Op::Foldl => operand == 4,
        _ => false,
    }
}

/// Whether the operator always has two operands, and costs little beside them.
#[inline]
pub(crate) fn is_pair(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Field | Element | IsA | Eq | Ne | Lt | Le | Gt | Ge | And | Or | Xor | Add | Sub | Mul | Shl | Srl
    )
}

/// Whether the left operand of `!and` or `!or` settles the result.
#[inline]
pub(crate) fn settles(op: Op, left: i64) -> bool {
    left == if op == Op::And { 0 } else { -1 }
}

/// Whether a bit-typed value shows as `value{0}` when it is a bit of a vector.
fn is_indexed_as_bit(nodes: &Nodes, value: ValueId, dialect: &Dialect) -> bool {
    value.is_node()
        && match nodes.node(value).op {
            Op::Cond | Op::Foldl => !dialect.prints_bit_operators_bare,
            op => matches!(op, Op::IsA | Op::Exists),
        }
}

/// The [`uses`] of a new open node, given those of its parts.
fn summarise(nodes: &Nodes, node: Node, mut summary: u32, casts_by_name: bool, dialect: &Dialect) -> u32 {
    let Node { op, words, .. } = node;
    if summary & uses::FAULT != 0 && op != Op::Bits {
        let needed = |(index, word): (usize, &ValueId)| {
            !is_conditional(op, index) && nodes.uses(*word) & uses::FAULT != 0
        };
        if !words.iter().enumerate().any(needed) {
            summary &= !uses::FAULT;
        }
    }
    match op {
        Op::Fault => uses::FAULT,
        Op::AnonymousName => uses::FREE | uses::LOOKUP,
        Op::Exists | Op::Instances => summary | uses::LOOKUP,
        Op::Cast if casts_by_name => summary | uses::LOOKUP,
        Op::And | Op::Or if nodes.to_int(words[0]).is_some_and(|left| settles(op, left)) => {
            summary | uses::RESTLESS
        }
        Op::Bits
            if runs_of(words)
                .iter()
                .any(|run| run.data == Run::WHOLE && is_indexed_as_bit(nodes, run.source, dialect)) =>
        {
            summary | uses::RESTLESS
        }
        Op::Foreach | Op::Filter | Op::Sort | Op::Foldl if summary & uses::FREE != 0 => {
            let is_free = words[..words.len() - 1].iter().any(|other| nodes.uses(*other) & uses::FREE != 0)
                || is_free_in_body(nodes, op, words);
            if is_free { summary } else { summary & !(uses::FREE | uses::LOCALS) }
        }
        _ => summary,
    }
}

impl Evaluator {
    /// The node as it is, without folding.
    pub(crate) fn node(&mut self, op: Op, ty: TypeId, words: &[ValueId]) -> ValueId {
        let node = Node { op, ty, words };
        self.store.nodes.find(node).unwrap_or_else(|vacancy| self.add_node(node, vacancy))
    }

    #[inline(never)]
    fn add_node(&mut self, node: Node, vacancy: Vacancy) -> ValueId {
        let casts_by_name = node.op == Op::Cast && self.store.types.classes(node.ty).is_some();
        let nodes = &mut self.store.nodes;
        let value = nodes
            .add(node, vacancy, |nodes, parts| summarise(nodes, node, parts, casts_by_name, &self.dialect));
        if is_pair(node.op) && nodes.depth(value) <= SHALLOW {
            nodes.set_scratch(value, [NEVER_REMEMBERED; 2]);
        }
        if nodes.depth(value) > MAX_VALUE_DEPTH {
            self.exceed(MAX_VALUE_DEPTH, "levels in one value");
        } else if nodes.weight(value) > MAX_VALUE_WEIGHT {
            self.exceed(MAX_VALUE_WEIGHT, "elements in one value");
        } else if nodes.size() > MAX_VALUE_WORDS {
            self.exceed(MAX_VALUE_WORDS * 4, "bytes of values");
        }
        value
    }

    #[inline]
    pub(crate) fn int(&mut self, value: i64) -> ValueId {
        self.store.nodes.int(value)
    }

    /// A span as two words of a node.
    pub(crate) fn span_words(&mut self, span: Span) -> [ValueId; 2] {
        [span.start, span.end].map(|offset| self.int(offset.into()))
    }

    #[inline]
    pub(crate) fn span_in(&self, words: &[ValueId]) -> Option<Span> {
        let &[start, end] = words else { return None };
        Some(Span {
            start: self.store.nodes.as_int(start)? as u32,
            end: self.store.nodes.as_int(end)? as u32,
        })
    }

    pub(crate) fn intern(&mut self, text: &str) -> Symbol {
        if self.store.symbols.bytes() > MAX_STRING_BYTES {
            self.exceed(MAX_STRING_BYTES, "bytes of strings");
            return Symbol::EMPTY;
        }
        self.spend(text.len() / 16);
        self.store.symbols.intern(text)
    }

    pub(crate) fn string(&mut self, text: &str) -> ValueId {
        ValueId::string(self.intern(text))
    }

    pub(crate) fn list_of(&mut self, element: TypeId, elements: &[ValueId]) -> ValueId {
        let ty = self.store.types.list(element);
        self.node(Op::List, ty, elements)
    }

    #[inline]
    pub(crate) fn elements(&self, list: ValueId) -> Option<&[ValueId]> {
        self.store.nodes.words_if(list, Op::List)
    }

    #[inline]
    pub(crate) fn bits(&mut self, builder: &RunBuilder) -> ValueId {
        let ty = self.store.types.bits(builder.width());
        self.node(Op::Bits, ty, builder.words())
    }

    /// Appends a value of type `bit`.
    pub(crate) fn push_bit(&self, builder: &mut RunBuilder, bit: ValueId) {
        match (bit.as_bit(), self.store.nodes.words_if(bit, Op::BitOf)) {
            (Some(known), _) => builder.push_known(known.into(), 1),
            (_, Some(&[source, index])) => builder.push(Run { source, data: index.payload(), len: 1 }),
            _ if bit == ValueId::UNSET => builder.push(Run::unset(1)),
            _ => builder.push(Run { source: bit, data: Run::WHOLE, len: 1 }),
        }
    }

    /// Appends `len` bits of `source`, from bit `start` on.
    pub(crate) fn push_slice(&mut self, builder: &mut RunBuilder, source: ValueId, start: u32, len: u32) {
        let (nodes, types) = (&self.store.nodes, &self.store.types);
        let Some(ty) = self.store.type_of(source) else { return builder.push(Run::unset(len)) };
        if ty == TypeId::BIT && !is_indexed_as_bit(nodes, source, &self.dialect) {
            return (0..len).for_each(|_| self.push_bit(builder, source));
        }
        if let Some(number) = nodes.as_int(source) {
            return builder.push_known((number as u64).checked_shr(start).unwrap_or(0), len);
        }
        let has_them = types.width(ty).is_some_and(|width| start + len <= width);
        match nodes.words_if(source, Op::Bits) {
            Some(words) if has_them => RunBuilder::slice(runs_of(words), start, len, |run| builder.push(run)),
            None if !source.is_concrete() => builder.push(Run { source, data: start, len }),
            _ => {
                let message = format!("`{}` has no bit {}", self.store.brief(source), start + len - 1);
                builder.push(Run { source: self.fault(ty, message), data: start, len });
            }
        }
    }

    /// One bit of `source`, as a value of type `bit`.
    pub(crate) fn bit_of(&mut self, source: ValueId, index: u32) -> ValueId {
        let mut builder = RunBuilder::default();
        self.push_slice(&mut builder, source, index, 1);
        match runs_of(builder.words())[0] {
            Run { source: Run::KNOWN, data, .. } => ValueId::bit(data == 1),
            Run { source, data, .. } if data == Run::WHOLE || source == ValueId::UNSET => source,
            Run { source, data, .. } => {
                self.node(Op::BitOf, TypeId::BIT, &[source, ValueId::small(data as usize)])
            }
        }
    }

    /// A value that stands for an error, which is reported only if the value is used.
    #[cold]
    pub(crate) fn fault(&mut self, ty: TypeId, message: impl Into<String>) -> ValueId {
        self.hold(ty, Diagnostic::error(None, message).into())
    }

    #[cold]
    pub(crate) fn hold(&mut self, ty: TypeId, error: Error) -> ValueId {
        // An error costs far more to make and to keep than an ordinary step.
        self.spend(1000);
        self.faults.push(error);
        self.node(Op::Fault, ty, &[ValueId::small(self.faults.len() - 1)])
    }

    #[inline]
    pub(crate) fn is_faulty(&self, value: ValueId) -> bool {
        self.store.nodes.uses(value) & uses::FAULT != 0
    }

    /// The first error that a faulty value holds.
    #[cold]
    pub(crate) fn fault_in(&mut self, mut value: ValueId) -> &mut Error {
        loop {
            let node = self.store.nodes.node(value);
            if node.op == Op::Fault {
                return &mut self.faults[node.words[0].payload() as usize];
            }
            let mut faulty = None;
            node.for_each_child(|child| {
                faulty = faulty.or(Some(child).filter(|child| self.is_faulty(*child)))
            });
            value = faulty.expect("a faulty value has a faulty part");
        }
    }

    /// Gives the error in a faulty value a place, if it has none yet.
    #[inline]
    pub(crate) fn place_fault(&mut self, value: ValueId, span: Span) {
        if self.is_faulty(value) {
            self.fault_in(value).diagnostics_mut()[0].span.get_or_insert(span);
        }
    }

    /// `value`, unless it holds an error or a limit has been passed.
    #[inline]
    pub(crate) fn sound(&mut self, value: ValueId, span: Span) -> Result<ValueId> {
        self.within_limits(span)?;
        self.place_fault(value, span);
        if !self.corrections.unplaced.is_empty() {
            self.place_corrections(span);
        }
        if self.is_faulty(value) { Err(self.fault_in(value).clone()) } else { Ok(value) }
    }
}
