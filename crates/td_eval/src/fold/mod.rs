//! What each operator computes. An operator whose operands are not known yet stays a node.

mod dags;
mod lists;
mod lookup;
mod numbers;
mod strings;

use rustc_hash::FxHashSet;
use td_records::store::{Op, RecordId, TypeId, ValueId};

use crate::Evaluator;
use crate::build::is_conditional;

/// Where an operator is being folded.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// The def that is being finished.
    pub record: Option<RecordId>,
    /// Whether the value belongs to a record, and so will get a last pass.
    pub in_record: bool,
    /// Whether this is the last chance to look up a record by name.
    pub is_final: bool,
}

impl Site {
    pub const OUTSIDE: Site = Site { record: None, in_record: false, is_final: false };
    pub const IN_RECORD: Site = Site { in_record: true, ..Site::OUTSIDE };
}

impl Evaluator {
    /// The operator's result, or its node.
    pub(crate) fn apply(&mut self, op: Op, ty: TypeId, words: &[ValueId], site: Site) -> ValueId {
        let needed_fault =
            |(index, word): (usize, &ValueId)| self.is_faulty(*word) && !is_conditional(op, index);
        let blocked = !self.faults.is_empty() && words.iter().enumerate().any(needed_fault);
        let folded = if blocked { None } else { self.fold(op, ty, words, site) };
        folded.unwrap_or_else(|| self.node(op, ty, words))
    }

    #[inline(always)]
    fn fold(&mut self, op: Op, ty: TypeId, words: &[ValueId], site: Site) -> Option<ValueId> {
        use Op::*;
        match op {
            Field => self.fold_field(ty, words[0], words[1].as_symbol()?, site),
            Cast => self.fold_cast(ty, words, site),
            IsA => self.fold_isa(words[0], TypeId(words[1].payload())),
            Exists => self.fold_exists(words[0], TypeId(words[1].payload()), site),
            Instances => self.fold_instances(ty, words[0], TypeId(words[1].payload()), site),
            If => Some(words[if self.store.nodes.to_bool(words[0])? { 1 } else { 2 }]),
            Cond => self.fold_cond(ty, words),
            BitOf => Some(self.bit_of(words[0], words[1].payload())),
            Initialized => {
                words[0].is_concrete().then(|| ValueId::small((words[0] != ValueId::UNSET).into()))
            }
            Size | Empty => {
                let size = self.size_of(words[0])?;
                Some(self.int(if op == Size { size as i64 } else { (size == 0).into() }))
            }
            Eq | Ne | Lt | Le | Gt | Ge => self.fold_comparison(op, words[0], words[1]),
            Not | LogTwo => self.fold_unary_number(op, words[0]),
            Add | Sub | Mul | Div | And | Or | Xor | Shl | Sra | Srl => {
                self.fold_arithmetic(op, words[0], words[1])
            }
            StrConcat => self.concatenate(words),
            Interleave | Substr | Find | Subst | Match | Repr | ToLower | ToUpper => {
                self.fold_string(op, ty, words)
            }
            Head | Tail | Element | Slice | Between | Range | ListConcat | ListSplat | ListRemove
            | ListFlatten => self.fold_list(op, ty, words),
            Foreach | Filter | Sort | Foldl => {
                self.fold_loop(op, ty, words, Site { is_final: false, ..site })
            }
            Con | MakeDag | GetDagOp | GetDagOpName | GetDagArg | GetDagName | SetDagOp | SetDagOpName
            | SetDagArg | SetDagName => self.fold_dag(op, ty, words),
            BigInt | Bits | List | Dag | Instance | AnonymousName | Fault | Switch => None,
        }
    }

    fn size_of(&self, value: ValueId) -> Option<usize> {
        let of_string = || self.store.text(value).map(|text| td_source::text::to_bytes(text).len());
        let of_dag = || self.store.nodes.words_if(value, Op::Dag).map(|words| words.len() / 2 - 1);
        self.elements(value).map(<[_]>::len).or_else(of_string).or_else(of_dag)
    }

    #[inline(never)]
    fn fold_cond(&mut self, ty: TypeId, words: &[ValueId]) -> Option<ValueId> {
        for arm in words.chunks_exact(2) {
            if self.store.nodes.to_bool(arm[0])? {
                return Some(self.convert(arm[1], ty).unwrap_or_else(|| self.unconverted_arm(arm[1], ty)));
            }
        }
        Some(self.fault(
            ty,
            "no condition of this `!cond` is true; end it with a `true : ...` arm for the other cases",
        ))
    }

    /// Whether all that is open in `value` is a `!cond` that has its operands, with a condition such as `?`.
    /// llvm-tblgen lets a def keep one, so only an action that reads it may fail.
    #[cold]
    pub(crate) fn is_undecided(&self, value: ValueId) -> bool {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if value.is_concrete() || !seen.insert(value) {
                continue;
            }
            match value.is_node().then(|| self.store.nodes.node(value)) {
                Some(node) if matches!(node.op, Op::Cond | Op::List | Op::Dag) => pending.extend(node.words),
                _ => return false,
            }
        }
        true
    }

    /// The chosen arm of a `!cond` whose other arms gave it a type that this one does not take yet, or ever.
    #[cold]
    fn unconverted_arm(&mut self, arm: ValueId, ty: TypeId) -> ValueId {
        self.note_correction("cond-arm-type");
        let is_bits = self.store.type_of(arm).and_then(|its| self.store.types.width(its)).is_some();
        match (is_bits && ty == TypeId::INT, arm.is_concrete()) {
            (true, true) => arm,
            // It stays a `!cond`, so that it can still become the bits that it holds: see `convert`.
            (true, false) => self.node(Op::Cond, ty, &[ValueId::small(1), arm]),
            (false, _) => self.node(Op::Cast, ty, &[arm]),
        }
    }
}
