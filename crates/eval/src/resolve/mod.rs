//! Replacing variables in values: the passes, their variables and what they remember.

mod operators;

use records::store::{RecordData, RecordId, Tag, ValueId, VarId, uses};

use crate::Evaluator;
use crate::fold::Site;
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
}
