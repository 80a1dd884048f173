//! Arithmetic, which wraps at 64 bits, and comparisons.

use std::cmp::Ordering;

use td_records::store::{Op, TypeId, ValueId};
use td_source::text::to_bytes;

use crate::Evaluator;

impl Evaluator {
    #[inline(never)]
    pub(super) fn fold_unary_number(&mut self, op: Op, operand: ValueId) -> Option<ValueId> {
        if op == Op::Not {
            return Some(ValueId::small((!self.store.nodes.to_bool(operand)?).into()));
        }
        let number = self.store.nodes.to_int(operand)?;
        Some(match number.checked_ilog2() {
            Some(log) => ValueId::small(log as usize),
            None => self.fault(TypeId::INT, format!("`!logtwo` needs a positive number, not {number}")),
        })
    }

    #[inline(never)]
    pub(super) fn fold_arithmetic(&mut self, op: Op, left: ValueId, right: ValueId) -> Option<ValueId> {
        let (left, right) = (self.store.nodes.to_int(left)?, self.store.nodes.to_int(right)?);
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        let result = match op {
            Op::Add => Some(left.wrapping_add(right)),
            Op::Sub => Some(left.wrapping_sub(right)),
            Op::Mul => Some(left.wrapping_mul(right)),
            Op::And => Some(left & right),
            Op::Or => Some(left | right),
            Op::Xor => Some(left ^ right),
            Op::Div => left.checked_div(right),
            Op::Shl => left.checked_shl(shift),
            Op::Sra => left.checked_shr(shift),
            _ => (left as u64).checked_shr(shift).map(|bits| bits as i64),
        };
        Some(match result {
            Some(number) => self.int(number),
            None => {
                let why = match (op, right) {
                    (Op::Div, 0) => "divides by zero",
                    (Op::Div, _) => "does not fit in 64 bits",
                    _ => "shifts by a count outside 0...63",
                };
                self.fault(TypeId::INT, format!("`!{}({left}, {right})` {why}", op.spelling()))
            }
        })
    }

    /// The order of two numbers, of which one or both do not fit in an `int`.
    #[cold]
    fn compare_wide(&mut self, left: ValueId, right: ValueId) -> Option<Ordering> {
        let nodes = &self.store.nodes;
        let digits = |value| nodes.wide_digits(value).or_else(|| nodes.to_int(value).map(|_| Vec::new()));
        let (left, right) = (digits(left)?, digits(right)?);
        self.note_correction("bits-past-64");
        Some(left.len().cmp(&right.len()).then(left.cmp(&right)))
    }

    #[inline(never)]
    pub(super) fn fold_comparison(&mut self, op: Op, left: ValueId, right: ValueId) -> Option<ValueId> {
        let only_equality = matches!(op, Op::Eq | Op::Ne);
        let order = if let (Some(a), Some(b)) = (left.as_symbol(), right.as_symbol()) {
            if only_equality { a.cmp(&b) } else { to_bytes(self.name(a)).cmp(&to_bytes(self.name(b))) }
        } else if let (Some(a), Some(b), true) = (left.as_def(), right.as_def(), only_equality) {
            a.cmp(&b)
        } else if let (Some(a), Some(b)) = (self.store.nodes.to_int(left), self.store.nodes.to_int(right)) {
            a.cmp(&b)
        } else if left.is_concrete() && right.is_concrete() {
            self.compare_wide(left, right)?
        } else {
            return None;
        };
        Some(ValueId::bit(match op {
            Op::Eq => order.is_eq(),
            Op::Ne => order.is_ne(),
            Op::Lt => order.is_lt(),
            Op::Le => order.is_le(),
            Op::Gt => order.is_gt(),
            _ => order.is_ge(),
        }))
    }
}
