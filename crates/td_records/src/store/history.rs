//! How each record came to be: a list of steps, newest first, whose tail is shared with other records.

use serde::{Deserialize, Serialize};
use td_source::{Diagnostic, Flat, Span, Symbol, stored_id_type};

use super::{ClassId, Store, ValueId};

stored_id_type! {
    /// A step and all the steps before it.
    pub StepId
}

impl StepId {
    pub const NONE: StepId = StepId(u32::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The `def`, the `class`, or the use of a class as a value.
    Begin,
    Parent(ClassId),
    Declare(Symbol),
    Let(Symbol),
    /// A `defm` expanded this multiclass.
    Defm(Symbol),
    /// The same, for a def inside a `foreach` or `if`, or a multiclass that derives from another.
    /// llvm-tblgen's listings of locations leave these out.
    IndirectDefm(Symbol),
    /// One turn of a `foreach`. Recorded only with provenance, as is a `let` around a `defm` that sets no list.
    Iteration,
    /// The next step, a `let` or a parent, drops this value of a field: a list that has elements, or bits that refer
    /// to something. Variables in it are as they stood then.
    Overwrite(Symbol, ValueId),
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub event: Event,
    pub span: Span,
    pub previous: StepId,
}

/// A step as plain data.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Packed {
    /// The kind of event, and its class or name.
    event: [u32; 2],
    span: Span,
    previous: StepId,
}

impl Event {
    fn pack(self) -> [u32; 2] {
        match self {
            Event::Begin => [0, 0],
            Event::Parent(class) => [1, class.0],
            Event::Declare(name) => [2, name.0],
            Event::Let(name) => [3, name.0],
            Event::Defm(name) => [4, name.0],
            Event::IndirectDefm(name) => [5, name.0],
            Event::Iteration => [6, 0],
            // A symbol fits in a value's payload, which leaves three bits.
            Event::Overwrite(name, old) => [7 | name.0 << 3, old.0],
        }
    }

    fn unpack([kind, id]: [u32; 2]) -> Self {
        match kind {
            0 => Event::Begin,
            1 => Event::Parent(ClassId(id)),
            2 => Event::Declare(Symbol(id)),
            3 => Event::Let(Symbol(id)),
            4 => Event::Defm(Symbol(id)),
            5 => Event::IndirectDefm(Symbol(id)),
            6 => Event::Iteration,
            _ => Event::Overwrite(Symbol(kind >> 3), ValueId(id)),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    steps: Flat<[Packed]>,
}

impl History {
    pub(super) fn reserve(&mut self, steps: usize) {
        self.steps.reserve_total(steps);
    }

    pub fn count(&self) -> usize {
        self.steps.len()
    }

    pub fn push(&mut self, previous: StepId, event: Event, span: Span) -> StepId {
        self.steps.to_mut().push(Packed { event: event.pack(), span, previous });
        StepId::new(self.steps.len() - 1)
    }

    fn get(&self, id: StepId) -> Option<Step> {
        let &Packed { event, span, previous } = self.steps.get(id.index())?;
        Some(Step { event: Event::unpack(event), span, previous })
    }

    /// From `last` back to the beginning.
    pub fn walk(&self, last: StepId) -> impl Iterator<Item = Step> {
        std::iter::successors(self.get(last), |step| self.get(step.previous))
    }

    fn walk_with_ids(&self, last: StepId) -> impl Iterator<Item = (StepId, Step)> {
        std::iter::once(last).chain(self.walk(last).map(|step| step.previous)).zip(self.walk(last))
    }

    pub fn span(&self, step: StepId) -> Span {
        self.steps[step.index()].span
    }

    /// From the beginning to `last`, with each step's id.
    pub fn in_order(&self, last: StepId) -> Vec<(StepId, Step)> {
        let mut steps: Vec<(StepId, Step)> = self.walk_with_ids(last).collect();
        steps.reverse();
        steps
    }

    /// Where the record began.
    pub fn origin(&self, last: StepId) -> Span {
        self.walk(last).last().map(|step| step.span).unwrap_or_default()
    }
}

impl Store {
    /// Adds a note for each `defm` that a record went through, innermost first.
    pub fn with_defm_chain(&self, mut diagnostic: Diagnostic, last: StepId) -> Diagnostic {
        let first_added = diagnostic.notes.len();
        for step in self.history.walk(last) {
            if let Event::Defm(multiclass) | Event::IndirectDefm(multiclass) = step.event {
                let name = self.symbols.get(multiclass);
                diagnostic = diagnostic.note(step.span, format!("in this expansion of multiclass `{name}`"));
            }
        }
        diagnostic.notes[first_added..].reverse();
        diagnostic
    }

    /// The declaration or `let` that last set `field`, in the record or in a parent.
    pub fn last_assignment(&self, last: StepId, field: Symbol) -> Option<Span> {
        self.last_setter(last, field).map(|step| self.history.span(step))
    }

    /// The step of [`last_assignment`](Self::last_assignment).
    pub fn last_setter(&self, last: StepId, field: Symbol) -> Option<StepId> {
        self.last_setter_with(last, field, &mut |class| self.last_setter(self.class(class).history, field))
    }

    /// As [`last_setter`](Self::last_setter), for a caller that remembers the answer for each parent.
    pub fn last_setter_with(
        &self,
        last: StepId,
        field: Symbol,
        in_parent: &mut dyn FnMut(ClassId) -> Option<StepId>,
    ) -> Option<StepId> {
        self.history.walk_with_ids(last).find_map(|(id, step)| match step.event {
            Event::Declare(name) | Event::Let(name) if name == field => Some(id),
            Event::Parent(class) if self.layouts.slot(self.class(class).layout, field).is_some() => {
                in_parent(class)
            }
            _ => None,
        })
    }

    /// `value` as it would be written, cut short if it is long.
    pub fn brief(&self, value: ValueId) -> String {
        const SHOWN: usize = 300;
        let mut text = String::new();
        super::Printer::new(self, &mut text).with_limit(SHOWN).value(value);
        if let Some((cut, _)) = text.char_indices().nth(SHOWN) {
            text.replace_range(cut.., "...");
        }
        text
    }
}
