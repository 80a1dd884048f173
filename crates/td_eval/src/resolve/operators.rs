//! How a pass goes through each kind of node. The order of the operands decides anonymous records' numbers.

use smallvec::SmallVec;
use td_records::store::{Op, Run, RunBuilder, Tag, TypeId, ValueId, runs_of};
use td_source::Symbol;

use super::{Mode, Pass, Source};
use crate::Evaluator;
use crate::build::{bound_names, is_conditional, is_pair, settles};
use crate::convert::fits;
use crate::free::is_free_in_body;

impl Evaluator {
    #[inline(always)]
    pub(super) fn resolve_operator(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        match self.store.nodes.op(value) {
            op if is_pair(op) => self.resolve_pair(value, pass),
            Op::ListConcat | Op::ListRemove | Op::Con => self.resolve_pair(value, pass),
            Op::If => self.resolve_if(value, pass),
            Op::Cast if !pass.site.is_final && self.store.nodes.node(value).words.len() == 1 => {
                self.resolve_single(value, pass)
            }
            Op::Bits => self.resolve_bits(value, pass),
            Op::Instance => self.resolve_instance(value, pass),
            Op::AnonymousName => self.resolve_anonymous_name(value, pass),
            Op::Foreach | Op::Filter | Op::Sort | Op::Foldl => self.resolve_binder(value, pass),
            Op::StrConcat => self.resolve_paste(value, pass),
            Op::Not | Op::Size | Op::Empty | Op::Head => self.resolve_single(value, pass),
            _ => self.resolve_operands(value, pass),
        }
    }

    #[inline(never)]
    fn resolve_single(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let (op, ty, [operand]) = self.store.nodes.fixed(value);
        let new = self.resolve(operand, pass);
        if new == operand { value } else { self.apply(op, ty, &[new], pass.site) }
    }

    #[inline(never)]
    fn resolve_if(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let (op, ty, [condition, then, otherwise]) = self.store.nodes.fixed(value);
        let known = self.resolve(condition, pass);
        if let Some(truth) = self.store.nodes.to_bool(known) {
            return self.resolve(if truth { then } else { otherwise }, pass);
        }
        let new = [known, self.resolve_conditional(then, pass), self.resolve_conditional(otherwise, pass)];
        if new == [condition, then, otherwise] { value } else { self.node(op, ty, &new) }
    }

    /// Two thirds of all steps come here, so the commonest results are worked out on the spot.
    #[inline(never)]
    pub(super) fn resolve_pair(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let (op, _, [left, right]) = self.store.nodes.fixed(value);
        let new_left = self.resolve(left, pass);
        let new_right = if matches!(op, Op::And | Op::Or) {
            match self.store.nodes.to_int(new_left) {
                Some(number) if settles(op, number) => return self.int(number),
                Some(number) => {
                    let new_right = self.resolve(right, pass);
                    if let Some(other) = self.store.nodes.to_int(new_right) {
                        return self.int(if op == Op::And { number & other } else { number | other });
                    }
                    new_right
                }
                None => self.resolve_conditional(right, pass),
            }
        } else {
            self.resolve(right, pass)
        };
        if new_left == left && new_right == right {
            return value;
        }
        let tag = new_left.tag();
        let quick = if matches!(op, Op::Eq | Op::Ne) {
            let has_one_spelling = tag == new_right.tag() && matches!(tag, Tag::Int | Tag::String | Tag::Def);
            has_one_spelling.then_some(ValueId::bit((new_left == new_right) == (op == Op::Eq)))
        } else if op == Op::Field {
            let other_def = new_left.as_def().filter(|def| pass.site.record != Some(*def));
            other_def.and_then(|def| self.finished_field(def, Symbol(right.payload())))
        } else if op == Op::Element {
            self.finished_element(new_left, new_right)
        } else {
            None
        };
        match quick {
            Some(result) => result,
            None => self.apply(op, self.store.nodes.node(value).ty, &[new_left, new_right], pass.site),
        }
    }

    #[inline]
    fn resolve_conditional(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        self.resolver.conditional_depth += 1;
        let result = self.resolve(value, pass);
        self.resolver.conditional_depth -= 1;
        result
    }

    /// Joins a chain `a # b # c` at once, without interning its tails.
    #[inline(never)]
    fn resolve_paste(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        const LONGEST: usize = 16;
        let (mut parts, mut count) = ([ValueId::UNSET; LONGEST], 0);
        let (mut rest, mut changed) = (value, false);
        while let Some(&[left, right]) = self.store.nodes.words_if(rest, Op::StrConcat)
            && self.store.nodes.uses(rest) & pass.mask != 0
            && count < LONGEST - 1
        {
            parts[count] = self.resolve(left, pass);
            changed |= parts[count] != left;
            (count, rest) = (count + 1, right);
        }
        parts[count] = self.resolve(rest, pass);
        if !changed && parts[count] == rest {
            return value;
        }
        let parts = &parts[..=count];
        let known =
            parts.iter().rposition(|part| part.as_symbol().is_none()).map_or(0, |last| last + 1).min(count);
        let tail = self.concatenate(&parts[known..]).unwrap_or(parts[count]);
        parts[..known]
            .iter()
            .rfold(tail, |tail, &part| self.node(Op::StrConcat, TypeId::STRING, &[part, tail]))
    }

    #[inline(never)]
    fn resolve_operands(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let node = self.store.nodes.node(value);
        let (op, ty, mut words) = (node.op, node.ty, SmallVec::<[ValueId; 16]>::from_slice(node.words));
        let mut changed = pass.site.is_final && matches!(op, Op::Cast | Op::Exists | Op::Instances);
        self.spend(words.len() / 4);
        for (index, word) in words.iter_mut().enumerate() {
            let new = match op {
                Op::Cond if is_conditional(op, index) => self.resolve_conditional(*word, pass),
                _ => self.resolve(*word, pass),
            };
            changed |= std::mem::replace(word, new) != new;
        }
        if changed { self.apply(op, ty, &words, pass.site) } else { value }
    }

    #[inline(never)]
    fn resolve_bits(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let mut builder = RunBuilder::default();
        let count = self.store.nodes.node(value).words.len() / 3;
        self.spend(count / 4);
        for index in 0..count {
            let run = self.store.nodes.run(value, index);
            if run.source.is_concrete() {
                builder.push(run);
                continue;
            }
            let mut source = self.resolve(run.source, pass);
            if let Some(number) = self.store.nodes.as_int(source) {
                source = self.refuse_overflow(number, run.source).unwrap_or(source);
            }
            let start = if run.data == Run::WHOLE { 0 } else { run.data };
            if let Some(bits) = self.store.nodes.known_bits(source, start, run.len) {
                builder.push_known(bits.into(), run.len);
            } else if source == run.source && run.data != Run::WHOLE {
                builder.push(run);
            } else if pass.mode == Mode::KeepsReferences {
                self.push_keeping_references(&mut builder, run, source, start);
            } else {
                self.push_slice(&mut builder, source, start, run.len);
            }
        }
        if builder.words() == self.store.nodes.node(value).words { value } else { self.bits(&builder) }
    }

    /// A fault, if `number` is too large for the bits that `origin` promised, as one arm of an `!if` can be.
    fn refuse_overflow(&mut self, number: i64, origin: ValueId) -> Option<ValueId> {
        let ty = self.store.type_of(origin)?;
        let width = self.store.types.width(ty).filter(|width| !fits(number, *width))?;
        Some(self.fault(ty, format!("{number} does not fit in {width} bits")))
    }

    /// Appends the bits of `source` from `start` on that `run` stands for, but `run`'s own where they are `?`.
    #[inline]
    fn push_keeping_references(&mut self, builder: &mut RunBuilder, run: Run, source: ValueId, start: u32) {
        if let Some([all]) = self.store.nodes.words_if(source, Op::Bits).map(runs_of)
            && all.source == ValueId::UNSET
            && start + run.len <= all.len
        {
            return builder.push(run);
        }
        let (mut resolved, mut at) = (RunBuilder::default(), 0);
        self.push_slice(&mut resolved, source, start, run.len);
        for &part in runs_of(resolved.words()) {
            builder.push(if part.source == ValueId::UNSET { run.part(at, part.len) } else { part });
            at += part.len;
        }
    }

    #[inline(never)]
    fn resolve_instance(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let node = self.store.nodes.node(value);
        let (ty, mut words) = (node.ty, SmallVec::<[ValueId; 24]>::from_slice(node.words));
        let inner = pass.in_mode(Mode::Argument);
        let mut changed = false;
        for word in words.iter_mut().skip(2).step_by(2) {
            let new = self.resolve(*word, &inner);
            changed |= std::mem::replace(word, new) != new;
        }
        if !changed {
            return value;
        }
        let new = self.node(Op::Instance, ty, &words);
        let made = match self.instances.get(&new) {
            Some(&(_, made)) => made,
            None => self.instances.insert(new, (self.instances[&value].0, None)).and(None),
        };
        if self.resolver.met_free {
            new
        } else {
            made.unwrap_or_else(|| self.untracked(|this| this.instantiate(new)))
        }
    }

    #[inline(never)]
    fn resolve_anonymous_name(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        self.resolver.met_free = true;
        let name = match pass.source {
            Source::Fields { rename: Some((old, number)), .. } if old == value && pass.site.is_final => {
                self.numbered_symbol(number as usize)
            }
            _ if pass.site.is_final => self.anonymous_symbol(value),
            _ => return value,
        };
        ValueId::string(name)
    }

    #[inline(never)]
    fn resolve_binder(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let node = self.store.nodes.node(value);
        let (op, ty, body) = (node.op, node.ty, node.words.len() - 1);
        let old: [ValueId; 5] = std::array::from_fn(|index| node.words[index.min(body)]);
        let mut words = old;
        for word in &mut words[..body] {
            *word = self.resolve(*word, pass);
        }
        let hidden = self.resolver.hidden.len();
        let inner = self.hiding(bound_names(op, &old), pass);
        words[body] = self.untracked(|this| this.resolve_conditional(old[body], &inner));
        self.resolver.hidden.truncate(hidden);
        if pass.mode == Mode::Argument && !self.resolver.met_free {
            self.resolver.met_free = is_free_in_body(&self.store.nodes, op, &words[..=body]);
        }
        if words == old { value } else { self.apply(op, ty, &words[..=body], pass.site) }
    }

    /// The pass for the body of an operator that binds `names`.
    fn hiding(&mut self, names: &[ValueId], pass: &Pass) -> Pass {
        let mut inner = pass.plain();
        for name in names.iter().filter_map(|name| name.as_symbol()) {
            let key = self.variables.key(name);
            let clashes = match pass.source {
                Source::Bindings { mark, .. } => self.variables.slots[key as usize].1.mark == mark,
                Source::Fields { layout, .. } => self.slots.find(&self.store.layouts, layout, name).is_some(),
            };
            if clashes {
                let (hidden, start) = (&mut self.resolver.hidden, inner.hidden.0 as usize);
                let first = hidden.len() as u32;
                hidden.extend_from_within(start..inner.hidden.1 as usize);
                hidden.push(key);
                inner.hidden = (first, hidden.len() as u32);
                inner.stamp = self.new_stamp();
            }
        }
        inner
    }
}
