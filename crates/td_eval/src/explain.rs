//! Why a value did not resolve. This runs only after a failure.

use td_records::store::{Op, RecordId, TypeId, ValueId};
use td_source::Symbol;

use crate::Evaluator;
use crate::build::{bound_names, is_conditional};

impl Evaluator {
    /// The innermost part that holds `value` up.
    fn culprit(&self, mut value: ValueId) -> ValueId {
        while value.is_node() {
            let node = self.store.nodes.node(value);
            let (mut index, mut inner) = (0, None);
            node.for_each_child(|child| {
                let is_needed =
                    !is_conditional(node.op, index) || matches!(node.op, Op::And | Op::Or | Op::Cond);
                inner = inner.or(Some(child).filter(|child| is_needed && !child.is_concrete()));
                index += 1;
            });
            match inner {
                Some(child) => value = child,
                None => break,
            }
        }
        value
    }

    pub(crate) fn why_unresolved(&self, value: ValueId, record: RecordId) -> String {
        let (store, culprit) = (&self.store, self.culprit(value));
        if let Some(var) = culprit.as_var() {
            return self.why_no_value(store.nodes.var(var).name, record);
        }
        let text = store.brief(culprit);
        if !culprit.is_node() {
            return format!("`{text}` is not a string");
        }
        let node = store.nodes.node(culprit);
        let operand = |index: usize| store.brief(node.words[index]);
        let size = node.words.first().and_then(|&list| self.elements(list)).map(<[_]>::len);
        let mut is_too_wide = false;
        node.for_each_child(|operand| is_too_wide |= store.nodes.wide_digits(operand).is_some());
        match (node.op, store.types.width(node.ty), size) {
            _ if is_too_wide => "a bit past the 64th is set, so the bits do not fit in an `int`".into(),
            (Op::Fault, ..) => self.faults[node.words[0].payload() as usize].diagnostics()[0].message.clone(),
            (Op::Cast, Some(width), _) if store.nodes.as_int(node.words[0]).is_some() => {
                format!("{} does not fit in {width} bits", operand(0))
            }
            (Op::Cast, ..)
                if node.words[0].as_symbol().is_some() && store.types.classes(node.ty).is_some() =>
            {
                format!("there is no def named {} yet", operand(0))
            }
            (Op::Cast, ..) if node.ty == TypeId::BIT => format!("`{}` is neither 0 nor 1", operand(0)),
            (Op::Cast, ..) => format!("`{}` cannot become a `{}`", operand(0), store.type_name(node.ty)),
            (Op::Head | Op::Tail, _, Some(0)) => {
                format!("`!{}` is applied to an empty list", node.op.spelling())
            }
            (Op::Element | Op::Slice, _, Some(size)) if node.words[1] != ValueId::UNSET => {
                format!("the index {} is outside `{}`, whose size is {size}", operand(1), operand(0))
            }
            (Op::MakeDag, ..) => format!("the lists of `{text}` must have the same size"),
            (Op::Field, ..) if node.words[0].as_def().is_some() => {
                format!("`{text}` has no value of its own")
            }
            _ if node.words.contains(&ValueId::UNSET) => format!("`{text}` has an operand that is not set"),
            _ if !bound_names(node.op, node.words).is_empty() => {
                format!("the body of `{text}` does not resolve")
            }
            _ => format!("`{text}` does not apply to these operands"),
        }
    }

    fn why_no_value(&self, name: Symbol, record: RecordId) -> String {
        let text = self.name(name);
        match self.store.field(record, name) {
            Some(ValueId::UNSET) => format!("it needs `{text}`, which is not set"),
            Some(_) => format!("it needs `{text}`, which depends on itself"),
            None if text.ends_with(":NAME") => {
                "`NAME` has no value in a class that is used as a value".into()
            }
            None => format!("it needs `{text}`, which has no value here"),
        }
    }
}
