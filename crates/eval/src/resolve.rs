//! Replacing variables in values.

use records::store::{Op, RecordData, RecordId, Run, RunBuilder, Tag, TypeId, ValueId, VarId, runs_of, uses};
use smallvec::SmallVec;
use source::Symbol;

use crate::Evaluator;
use crate::build::{bound_names, is_conditional, settles};
use crate::fold::Site;
use crate::free::is_free_in_body;
use crate::limits::MAX_RESOLVE_DEPTH;

/// A variable's key and its value.
pub(crate) type Substitution = (u32, ValueId);

/// One replacement of a set of variables.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    /// The [`uses`] that a value must have to be worth looking into.
    mask: u32,
    /// Marks this pass's results in nodes. The low three bits are zero here.
    stamp: u32,
    source: Source,
    pub site: Site,
    /// Whether a bit that would become `?` keeps its reference, as an operand's bit in an encoding must.
    keeps_references: bool,
    /// The pass's part of [`Resolver::hidden`].
    hidden: (u32, u32),
}

#[derive(Clone, Copy)]
enum Source {
    /// The bindings with this mark. `undo` is where the log stood before they were made.
    Bindings { mark: u32, undo: u32 },
    /// The fields of `site.record`, whose states start at `first` in [`Resolver::fields`].
    Fields { first: u32, stamp: u32, rename: Option<(ValueId, u32)> },
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The value may itself use the pass's variables, as a default uses earlier arguments.
    Raw,
    Busy,
    Done,
}

#[derive(Clone, Copy)]
struct Slot {
    mark: u32,
    state: State,
    value: ValueId,
}

#[derive(Default)]
pub(crate) struct Resolver {
    /// By key. An inner pass overwrites an outer one's slots, and puts them back from `undo`.
    slots: Vec<Slot>,
    undo: Vec<(u32, Slot)>,
    fields: Vec<(State, ValueId)>,
    /// The keys that an enclosing `!foreach` or the like binds anew.
    hidden: Vec<u32>,
    last_stamp: u32,
    depth: u32,
    /// Whether a variable was met that has no value yet. A class used as a value waits until none is.
    met_free: bool,
    /// Counts the cycles met among fields. A result that met one is not remembered.
    cycles: u32,
    /// How many operands that may go unused enclose the current one.
    pub conditional_depth: u32,
}

impl Pass {
    /// Where results are remembered: they depend on the pass's mode too.
    #[inline]
    fn memo_stamp(&self) -> u32 {
        self.stamp | u32::from(self.site.is_final) << 2 | u32::from(self.keeps_references) << 1
    }

    fn finality(self, is_final: bool) -> Pass {
        let mask = if is_final { self.mask | uses::LOOKUP } else { self.mask & !uses::LOOKUP };
        Pass { mask, site: Site { is_final, ..self.site }, ..self }
    }
}

impl Evaluator {
    fn new_stamp(&mut self) -> u32 {
        // A pass counts as a step, and the limit on steps keeps stamps from wrapping.
        self.spend(1);
        self.resolver.last_stamp = self.resolver.last_stamp.wrapping_add(8);
        self.resolver.last_stamp
    }

    /// Starts a pass that replaces these variables; of two with one key, the later counts.
    pub(crate) fn bind(&mut self, substitutions: &[Substitution], site: Site) -> Pass {
        let stamp = self.new_stamp();
        let resolver = &mut self.resolver;
        if resolver.slots.len() < self.variables.uses.len() {
            resolver.slots.resize(
                self.variables.uses.len(),
                Slot { mark: 0, state: State::Raw, value: ValueId::UNSET },
            );
        }
        let (undo, mut mask) = (resolver.undo.len() as u32, uses::RESTLESS);
        for &(key, value) in substitutions {
            let state =
                if substitutions.len() == 1 || value.is_concrete() { State::Done } else { State::Raw };
            let before =
                std::mem::replace(&mut resolver.slots[key as usize], Slot { mark: stamp, state, value });
            resolver.undo.push((key, before));
            mask |= self.variables.uses[key as usize];
        }
        let source = Source::Bindings { mark: stamp, undo };
        Pass { mask, stamp, source, site, keeps_references: false, hidden: (0, 0) }.finality(site.is_final)
    }

    /// Starts the last pass over a record, which replaces references to its own fields.
    /// `rename` gives its anonymous name another number.
    pub(crate) fn bind_fields(&mut self, record: RecordId, rename: Option<(ValueId, usize)>) -> Pass {
        let rename = rename.map(|(name, number)| (name, number as u32));
        let (stamp, first) = (self.new_stamp(), self.resolver.fields.len());
        self.resolver.fields.resize(first + self.store.row(record).len(), (State::Raw, ValueId::UNSET));
        Self::field_pass(record, Source::Fields { first: first as u32, stamp, rename }, stamp)
    }

    fn field_pass(record: RecordId, source: Source, stamp: u32) -> Pass {
        let mask = uses::RESTLESS | uses::LOOKUP | uses::FIELD | uses::LOCALS;
        let site = Site { record: Some(record), in_record: true, is_final: true };
        Pass { mask, stamp, source, site, keeps_references: true, hidden: (0, 0) }
    }

    /// Ends the newest pass.
    #[inline]
    pub(crate) fn unbind(&mut self, pass: Pass) {
        let resolver = &mut self.resolver;
        match pass.source {
            Source::Fields { first, .. } => resolver.fields.truncate(first as usize),
            Source::Bindings { undo, .. } => {
                for (key, before) in resolver.undo.drain(undo as usize..).rev() {
                    resolver.slots[key as usize] = before;
                }
            }
        }
    }

    /// `value` after a pass of its own.
    pub(crate) fn substitute(
        &mut self,
        value: ValueId,
        substitutions: &[Substitution],
        site: Site,
    ) -> ValueId {
        if value.is_concrete() {
            return value;
        }
        let pass = self.bind(substitutions, site);
        let result = self.untracked(|this| this.resolve(value, &pass));
        self.unbind(pass);
        result
    }

    /// A loop's `body` for one item.
    pub(crate) fn substitute_item(&mut self, body: ValueId, key: u32, item: ValueId, site: Site) -> ValueId {
        // A finished result cannot change later, unless it came from looking up a name.
        let is_stable = self.store.nodes.uses(body) & !(uses::FREE | uses::LOCALS) == 0 && item.is_concrete();
        let memo_key = [body.0, item.0];
        if let Some(known) = self.loop_results.get(memo_key).filter(|known| known.0 == key) {
            return ValueId(known.1);
        }
        let result = self.substitute(body, &[(key, item)], site);
        if is_stable && result.is_concrete() {
            self.loop_results.set(memo_key, (key, result.0));
        }
        result
    }

    /// Runs work whose free variables say nothing about the value being resolved.
    #[inline]
    pub(crate) fn untracked<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let met_free = self.resolver.met_free;
        let result = work(self);
        self.resolver.met_free = met_free;
        result
    }

    /// Whether all of these are known well enough for a class to be applied to them.
    pub(crate) fn are_settled(&mut self, arguments: &[ValueId]) -> bool {
        let pass = self.bind(&[], Site::OUTSIDE);
        self.resolver.met_free = false;
        arguments.iter().for_each(|&argument| _ = self.resolve(argument, &pass));
        !self.resolver.met_free
    }

    #[inline(always)]
    pub(crate) fn resolve(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        match value.tag() {
            Tag::Var => self.resolve_variable(value, pass),
            Tag::Open => self.resolve_node(value, pass),
            _ => value,
        }
    }

    /// The common case, small enough to need no stack frame.
    fn resolve_variable(&mut self, variable: ValueId, pass: &Pass) -> ValueId {
        let var = self.store.nodes.var(VarId(variable.payload()));
        if var.uses & pass.mask == 0 {
            self.resolver.met_free = true;
            return variable;
        }
        match self.resolver.slots.get(var.key as usize) {
            Some(slot) if slot.mark == pass.stamp && slot.value.is_concrete() => slot.value,
            _ => self.look_up(variable, pass),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, variable: ValueId, pass: &Pass) -> ValueId {
        let var = *self.store.nodes.var(VarId(variable.payload()));
        let is_hidden =
            self.resolver.hidden[pass.hidden.0 as usize..pass.hidden.1 as usize].contains(&var.key);
        let found = match pass.source {
            _ if is_hidden => None,
            Source::Bindings { mark, .. } => match self.resolver.slots.get(var.key as usize) {
                Some(slot) if slot.mark == mark && slot.state == State::Done => Some(slot.value),
                Some(slot) if slot.mark == mark => self.resolve_binding(var.key as usize, pass),
                _ => None,
            },
            Source::Fields { first, stamp, .. } => pass.site.record.and_then(|record| {
                let RecordData { layout, row, .. } = *self.store.record(record);
                let slot = self.slots.find(&self.store.layouts, layout, var.name)?;
                let value = self.store.rows[row as usize + slot];
                self.resolve_field(value, first as usize + slot, || {
                    Self::field_pass(record, pass.source, stamp)
                })
            }),
        };
        let value = found.unwrap_or(variable);
        self.resolver.met_free |= self.store.nodes.uses(value) & uses::FREE != 0;
        value
    }

    #[inline(never)]
    fn resolve_binding(&mut self, key: usize, pass: &Pass) -> Option<ValueId> {
        let Slot { mark, state, value } = self.resolver.slots[key];
        if state == State::Busy {
            self.resolver.cycles += 1;
            return None;
        }
        self.resolver.slots[key].state = State::Busy;
        let unhidden = Pass { stamp: mark, hidden: (0, 0), ..*pass };
        let value = self.deeper(value, |this| this.untracked(|this| this.resolve(value, &unhidden)));
        self.resolver.slots[key] = Slot { mark, state: State::Done, value };
        Some(value)
    }

    #[inline]
    fn resolve_field(
        &mut self,
        value: ValueId,
        state: usize,
        pass: impl FnOnce() -> Pass,
    ) -> Option<ValueId> {
        match self.resolver.fields[state] {
            (State::Done, known) => return Some(known),
            (State::Busy, _) => {
                self.resolver.cycles += 1;
                return None;
            }
            (State::Raw, _) if value.is_concrete() => {
                return Some(value).filter(|value| *value != ValueId::UNSET);
            }
            (State::Raw, _) => {}
        }
        self.resolver.fields[state].0 = State::Busy;
        let value = self.deeper(value, |this| this.untracked(|this| this.resolve(value, &pass())));
        self.resolver.fields[state] = (State::Done, value);
        Some(value)
    }

    /// The result of `work`, or `fallback` once a limit is passed.
    #[inline(always)]
    fn deeper(&mut self, fallback: ValueId, work: impl FnOnce(&mut Self) -> ValueId) -> ValueId {
        if self.resolver.depth >= MAX_RESOLVE_DEPTH {
            self.exceed(MAX_RESOLVE_DEPTH, "values that wait for one another");
        }
        if !self.spend(1) {
            return fallback;
        }
        self.resolver.depth += 1;
        let result = work(self);
        self.resolver.depth -= 1;
        result
    }

    /// The cases that need no work, small enough to need no stack frame.
    fn resolve_node(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let (summary, &mut [seen, result]) = self.store.nodes.uses_and_scratch(value);
        if summary & pass.mask == 0 {
            self.resolver.met_free |= summary & uses::FREE != 0;
            return value;
        }
        if seen.0 & !1 == pass.memo_stamp() {
            self.resolver.met_free |= seen.0 & 1 == 1;
            return result;
        }
        self.resolve_anew(value, pass)
    }

    #[inline(never)]
    fn resolve_anew(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let (outer_met_free, cycles) = (std::mem::take(&mut self.resolver.met_free), self.resolver.cycles);
        let result = self.deeper(value, |this| this.resolve_operator(value, pass));
        if cycles == self.resolver.cycles {
            let seen = ValueId(pass.memo_stamp() | u32::from(self.resolver.met_free));
            *self.store.nodes.uses_and_scratch(value).1 = [seen, result];
        }
        self.resolver.met_free |= outer_met_free;
        result
    }

    #[inline(always)]
    fn resolve_operator(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let node = self.store.nodes.node(value);
        let (op, ty) = (node.op, node.ty);
        match (op, node.words) {
            (Op::Bits, _) => self.resolve_bits(value, pass),
            (Op::Instance, _) => self.resolve_instance(value, pass),
            (Op::AnonymousName, _) => self.resolve_anonymous_name(value, pass),
            (Op::Foreach | Op::Filter | Op::Foldl, _) => self.resolve_binder(value, pass),
            (Op::If, &[condition, then, otherwise]) => {
                let known = self.resolve(condition, pass);
                if let Some(truth) = self.store.nodes.to_int(known) {
                    return self.resolve(if truth != 0 { then } else { otherwise }, pass);
                }
                let new =
                    [known, self.resolve_conditional(then, pass), self.resolve_conditional(otherwise, pass)];
                if new == [condition, then, otherwise] { value } else { self.node(op, ty, &new) }
            }
            (Op::And | Op::Or, &[left, right]) => {
                let new_left = self.resolve(left, pass);
                let new_right = match self.store.nodes.to_int(new_left) {
                    Some(number) if settles(op, number) => return self.int(number),
                    Some(_) => self.resolve(right, pass),
                    None => self.resolve_conditional(right, pass),
                };
                if [new_left, new_right] == [left, right] {
                    value
                } else {
                    self.apply(op, ty, &[new_left, new_right], pass.site)
                }
            }
            (Op::Field, &[record, name]) => match self.resolve(record, pass) {
                new if new == record => value,
                new => self
                    .fold_field(ty, new, Symbol(name.payload()), pass.site)
                    .unwrap_or_else(|| self.node(op, ty, &[new, name])),
            },
            (Op::StrConcat, _) => self.resolve_paste(value, pass),
            (Op::Not | Op::Size | Op::Empty | Op::Head, &[operand]) => match self.resolve(operand, pass) {
                new if new == operand => value,
                new => self.apply(op, ty, &[new], pass.site),
            },
            (
                Op::Eq
                | Op::Ne
                | Op::Add
                | Op::Con
                | Op::ListConcat
                | Op::Element
                | Op::IsA
                | Op::Lt
                | Op::Gt,
                &[left, right],
            ) => {
                let new = [self.resolve(left, pass), self.resolve(right, pass)];
                if new == [left, right] { value } else { self.apply(op, ty, &new, pass.site) }
            }
            _ => self.resolve_operands(value, pass),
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
            let run = runs_of(self.store.nodes.node(value).words)[index];
            if run.source.is_concrete() {
                builder.push(run);
                continue;
            }
            let source = self.resolve(run.source, pass);
            let start = if run.data == Run::WHOLE { 0 } else { run.data };
            if let Some(bit) = source.as_bit().filter(|_| run.len == 1) {
                builder.push_known(bit.into(), 1);
            } else if source == run.source && run.data != Run::WHOLE {
                builder.push(run);
            } else if pass.keeps_references {
                let (mut resolved, mut at) = (RunBuilder::default(), 0);
                self.push_slice(&mut resolved, source, start, run.len);
                for &part in runs_of(resolved.words()) {
                    builder.push(if part.source == ValueId::UNSET { run.part(at, part.len) } else { part });
                    at += part.len;
                }
            } else {
                self.push_slice(&mut builder, source, start, run.len);
            }
        }
        if builder.words() == self.store.nodes.node(value).words { value } else { self.bits(&builder) }
    }

    #[inline(never)]
    fn resolve_instance(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let node = self.store.nodes.node(value);
        let (ty, mut words) = (node.ty, SmallVec::<[ValueId; 32]>::from_slice(node.words));
        let inner = Pass { keeps_references: false, ..*pass }.finality(false);
        let mut changed = false;
        for word in &mut words {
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
        self.resolver.met_free =
            self.resolver.met_free || is_free_in_body(&self.store.nodes, op, &words[..=body]);
        if words == old { value } else { self.apply(op, ty, &words[..=body], pass.site) }
    }

    /// The pass for the body of an operator that binds `names`.
    fn hiding(&mut self, names: &[ValueId], pass: &Pass) -> Pass {
        let mut inner = Pass { keeps_references: false, ..*pass };
        for name in names.iter().filter_map(|name| name.as_symbol()) {
            let key = self.variables.key(name);
            let clashes = match (pass.source, pass.site.record) {
                (Source::Bindings { mark, .. }, _) => {
                    self.resolver.slots.get(key as usize).is_some_and(|slot| slot.mark == mark)
                }
                (Source::Fields { .. }, record) => {
                    record.is_some_and(|record| self.store.field(record, name).is_some())
                }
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
