//! Replacing variables in values: the passes, their variables and what they remember.

mod operators;

use serde::{Deserialize, Serialize};
use td_records::store::{LayoutId, RecordData, RecordId, Tag, ValueId, VarId, uses};

use crate::fold::Site;
use crate::limits::MAX_RESOLVE_DEPTH;
use crate::{Evaluator, STACK_BYTES};

/// Up to this depth, there is no need to look at how much stack is left.
const SURE_DEPTH: u32 = 200;
/// Up to this depth, resolving a pair again is cheaper than remembering its result.
pub(crate) const SHALLOW: u32 = 3;
/// In place of a stamp, marks such a pair. The limit on steps keeps stamps below it.
pub(crate) const NEVER_REMEMBERED: ValueId = ValueId(u32::MAX);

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
    mode: Mode,
    /// The pass's part of [`Resolver::hidden`].
    hidden: (u32, u32),
}

/// What else a result depends on. The numbers go into the low bits of a stamp.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum Mode {
    Early = 0,
    /// In the arguments of a class used as a value. Only here is [`Resolver::met_free`] exact.
    Argument = 2,
    Final = 4,
    /// Final, and a bit that would become `?` keeps its reference, as an operand's bit in an encoding must.
    KeepsReferences = 6,
}

#[derive(Clone, Copy)]
enum Source {
    /// The bindings with this mark. `undo` is where the log stood before they were made.
    Bindings { mark: u32, undo: u32 },
    /// The fields of `site.record`, whose states start at `first` in [`Resolver::fields`].
    Fields { layout: LayoutId, row: u32, first: u32, stamp: u32, rename: Option<(ValueId, u32)> },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum State {
    /// The value may itself use the pass's variables, as a default uses earlier arguments.
    Raw,
    Busy,
    Done,
}

/// The newest binding of a variable.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Slot {
    mark: u32,
    state: State,
    value: ValueId,
}

impl Slot {
    pub const UNBOUND: Slot = Slot { mark: 0, state: State::Raw, value: ValueId::UNSET };
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Resolver {
    /// An inner pass overwrites an outer one's slots, and puts them back from here.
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
        self.stamp | self.mode as u32
    }

    #[inline]
    fn in_mode(self, mode: Mode) -> Pass {
        let is_final = matches!(mode, Mode::Final | Mode::KeepsReferences);
        let mask = if is_final { self.mask | uses::LOOKUP } else { self.mask & !uses::LOOKUP };
        Pass { mask, mode, site: Site { is_final, ..self.site }, ..self }
    }

    /// The pass for a value that is neither a field's nor an argument's own.
    #[inline]
    fn plain(self) -> Pass {
        self.in_mode(if self.site.is_final { Mode::Final } else { Mode::Early })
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
        self.bind_inline(substitutions, site)
    }

    #[inline(always)]
    fn bind_inline(&mut self, substitutions: &[Substitution], site: Site) -> Pass {
        let stamp = self.new_stamp();
        let (resolver, slots) = (&mut self.resolver, &mut self.variables.slots[..]);
        let (undo, mut mask) = (resolver.undo.len() as u32, uses::RESTLESS);
        for &(key, value) in substitutions {
            let state =
                if substitutions.len() == 1 || value.is_concrete() { State::Done } else { State::Raw };
            let (uses, slot) = &mut slots[key as usize];
            mask |= *uses;
            resolver.undo.push((key, std::mem::replace(slot, Slot { mark: stamp, state, value })));
        }
        let source = Source::Bindings { mark: stamp, undo };
        Pass { mask, stamp, source, site, mode: Mode::Early, hidden: (0, 0) }.plain()
    }

    /// Starts the last pass over a record, which replaces references to its own fields.
    /// `rename` gives its anonymous name another number.
    pub(crate) fn bind_fields(&mut self, record: RecordId, rename: Option<(ValueId, usize)>) -> Pass {
        let rename = rename.map(|(name, number)| (name, number as u32));
        let (stamp, first) = (self.new_stamp(), self.resolver.fields.len());
        self.resolver.fields.resize(first + self.store.row(record).len(), (State::Raw, ValueId::UNSET));
        let RecordData { layout, row, .. } = *self.store.record(record);
        Self::field_pass(record, Source::Fields { layout, row, first: first as u32, stamp, rename }, stamp)
    }

    fn field_pass(record: RecordId, source: Source, stamp: u32) -> Pass {
        let mask = uses::RESTLESS | uses::LOOKUP | uses::FIELD | uses::LOCALS;
        let site = Site { record: Some(record), in_record: true, is_final: true };
        Pass { mask, stamp, source, site, mode: Mode::KeepsReferences, hidden: (0, 0) }
    }

    /// Ends the newest pass.
    #[inline]
    pub(crate) fn unbind(&mut self, pass: Pass) {
        let resolver = &mut self.resolver;
        match pass.source {
            Source::Fields { first, .. } => resolver.fields.truncate(first as usize),
            Source::Bindings { undo, .. } => {
                for &(key, before) in resolver.undo[undo as usize..].iter().rev() {
                    self.variables.slots[key as usize].1 = before;
                }
                resolver.undo.truncate(undo as usize);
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
        self.resolve_and_unbind(value, pass)
    }

    #[inline(always)]
    fn resolve_and_unbind(&mut self, value: ValueId, pass: Pass) -> ValueId {
        let result = self.untracked(|this| this.resolve(value, &pass));
        self.unbind(pass);
        result
    }

    /// A loop's `body` for one item.
    #[inline]
    pub(crate) fn substitute_item(&mut self, body: ValueId, key: u32, item: ValueId, site: Site) -> ValueId {
        let memo_key = [body.0, item.0];
        if let Some(known) = self.loop_results.get(memo_key).filter(|known| known.0 == key) {
            return ValueId(known.1);
        }
        let pass = self.bind_inline(&[(key, item)], site);
        let result = self.resolve_and_unbind(body, pass);
        // A finished result cannot change later, unless it came from looking up a name.
        let is_stable = self.store.nodes.uses(body) & !(uses::FREE | uses::LOCALS) == 0 && item.is_concrete();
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
        if arguments.iter().all(|argument| argument.is_concrete()) {
            return true;
        }
        let pass = self.bind(&[], Site::OUTSIDE).in_mode(Mode::Argument);
        self.resolver.met_free = false;
        arguments.iter().for_each(|&argument| _ = self.resolve(argument, &pass));
        !self.resolver.met_free
    }

    #[inline(always)]
    pub(crate) fn resolve(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        if value.is_concrete() {
            value
        } else if value.tag() == Tag::Open {
            self.resolve_node(value, pass)
        } else {
            self.resolve_variable(value, pass)
        }
    }

    /// The common cases, small enough to need no stack frame.
    #[inline(never)]
    fn resolve_variable(&mut self, variable: ValueId, pass: &Pass) -> ValueId {
        let var = self.store.nodes.var(VarId(variable.payload()));
        if var.uses & pass.mask == 0 {
            self.resolver.met_free = true;
            return variable;
        }
        // A pass that hides a name has a stamp of its own.
        let quick = match pass.source {
            Source::Bindings { .. } => (self.variables.slots.get(var.key as usize))
                .and_then(|(_, slot)| (slot.mark == pass.stamp).then_some(slot.value)),
            Source::Fields { layout, row, first, stamp, .. } if stamp == pass.stamp => {
                self.slots.get([layout.0, var.name.0]).flatten().and_then(|slot| {
                    match *self.resolver.fields.get((first + slot) as usize)? {
                        (State::Raw, _) => self
                            .store
                            .rows
                            .get((row + slot) as usize)
                            .copied()
                            .filter(|value| *value != ValueId::UNSET),
                        (State::Done, known) => Some(known),
                        (State::Busy, _) => None,
                    }
                })
            }
            Source::Fields { .. } => None,
        };
        quick.filter(|value| value.is_concrete()).unwrap_or_else(|| self.look_up(variable, pass))
    }

    #[inline(never)]
    fn look_up(&mut self, variable: ValueId, pass: &Pass) -> ValueId {
        let var = *self.store.nodes.var(VarId(variable.payload()));
        let is_hidden =
            self.resolver.hidden[pass.hidden.0 as usize..pass.hidden.1 as usize].contains(&var.key);
        let found = match pass.source {
            _ if is_hidden => None,
            Source::Bindings { mark, .. } => match self.variables.slots[var.key as usize].1 {
                slot if slot.mark != mark => None,
                slot if slot.state == State::Done => Some(slot.value),
                _ => self.resolve_binding(var.key as usize, pass),
            },
            Source::Fields { layout, row, first, stamp, .. } => pass.site.record.and_then(|record| {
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
        let Slot { mark, state, value } = self.variables.slots[key].1;
        if state == State::Busy {
            self.resolver.cycles += 1;
            return None;
        }
        self.variables.slots[key].1.state = State::Busy;
        let unhidden = Pass { stamp: mark, hidden: (0, 0), ..*pass };
        let value = self.deeper(value, |this| this.untracked(|this| this.resolve(value, &unhidden)));
        self.variables.slots[key].1 = Slot { mark, state: State::Done, value };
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
        if !self.spend(1) {
            return fallback;
        }
        self.resolver.depth += 1;
        let result =
            if self.resolver.depth > SURE_DEPTH { self.far_down(fallback, work) } else { work(self) };
        self.resolver.depth -= 1;
        result
    }

    #[cold]
    #[inline(never)]
    fn far_down(&mut self, fallback: ValueId, work: impl FnOnce(&mut Self) -> ValueId) -> ValueId {
        if self.resolver.depth > MAX_RESOLVE_DEPTH {
            self.exceed(MAX_RESOLVE_DEPTH, "values that wait for one another");
            return fallback;
        }
        stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES * 2, || work(self))
    }

    /// The cases that need no work, small enough to need no stack frame.
    #[inline(never)]
    fn resolve_node(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let (summary, [seen, result]) = self.store.nodes.uses_and_scratch(value);
        if summary & pass.mask == 0 {
            self.resolver.met_free |= summary & uses::FREE != 0;
            return value;
        }
        if seen == NEVER_REMEMBERED {
            return self.resolve_pair(value, pass);
        }
        if seen.0 & !1 == pass.memo_stamp() {
            self.resolver.met_free |= seen.0 & 1 == 1;
            return result;
        }
        self.resolve_anew(value, pass)
    }

    #[cold]
    #[inline(never)]
    fn resolve_far_down(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        self.deeper(value, move |this| this.resolve_operator(value, pass))
    }

    #[inline(never)]
    fn resolve_anew(&mut self, value: ValueId, pass: &Pass) -> ValueId {
        let (outer_met_free, cycles) = (std::mem::take(&mut self.resolver.met_free), self.resolver.cycles);
        // As `deeper`, which the compiler would leave as a call of its own.
        let result = if self.resolver.depth >= SURE_DEPTH {
            self.resolve_far_down(value, pass)
        } else if self.spend(1) {
            self.resolver.depth += 1;
            let result = self.resolve_operator(value, pass);
            self.resolver.depth -= 1;
            result
        } else {
            value
        };
        if cycles == self.resolver.cycles {
            let seen = ValueId(pass.memo_stamp() | u32::from(self.resolver.met_free));
            self.store.nodes.set_scratch(value, [seen, result]);
        }
        self.resolver.met_free |= outer_met_free;
        result
    }
}
