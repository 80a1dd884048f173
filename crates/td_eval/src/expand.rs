//! Expanding multiclasses, loops and conditions.

use serde::{Deserialize, Serialize};
use td_records::store::{Event, Op, ValueId, VarId};
use td_source::{Result, Span, bail};

use crate::Evaluator;
use crate::draft::{Check, Draft};
use crate::fold::Site;
use crate::limits::MAX_LOOP_DEPTH;
use crate::provenance::{Binding, Detail};
use crate::resolve::{Pass, Substitution};

/// A statement that waits for the variables around it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Entry {
    Def(Draft),
    Loop(Loop),
    Check(Check),
}

/// A `foreach`; or a branch of an `if`, which is a loop without a variable over no or one element.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Loop {
    pub span: Span,
    pub variable: Option<VarId>,
    pub list: ValueId,
    pub entries: Vec<Entry>,
}

/// What an expansion writes into the history of each def that it copies.
pub(crate) struct Mark {
    pub event: Event,
    pub span: Span,
    /// Empty unless provenance is recorded.
    pub bindings: Vec<Binding>,
}

#[derive(Default)]
pub(crate) struct Expansion {
    pub substitutions: Vec<Substitution>,
    /// Whether every loop must unroll now.
    pub is_final: bool,
    /// Outermost first.
    pub marks: Vec<Mark>,
    pub loop_depth: usize,
}

impl Evaluator {
    /// Copies `entries` with the variables replaced: into `out`, or without it, straight into the description.
    pub(crate) fn expand(
        &mut self,
        entries: &[Entry],
        expansion: &mut Expansion,
        mut out: Option<&mut Vec<Entry>>,
    ) -> Result<()> {
        let mut pass = self.bind(&expansion.substitutions, Site::IN_RECORD);
        let result = entries.iter().try_for_each(|entry| {
            let copy = match entry {
                Entry::Loop(inner) => {
                    self.expand_loop(inner, expansion, out.as_deref_mut()).map(|()| None)?
                }
                Entry::Def(draft) => Some(Entry::Def(self.copy_draft(draft, expansion, &pass)?)),
                Entry::Check(check) => Some(Entry::Check(self.copy_check(*check, expansion))),
            };
            match &mut out {
                Some(out) => out.extend(copy),
                None => {
                    copy.map_or(Ok(()), |copy| self.emit(copy))?;
                    // What the pass remembers may be out of date now that there are more defs to find.
                    self.unbind(pass);
                    pass = self.bind(&expansion.substitutions, Site::IN_RECORD);
                }
            }
            Ok(())
        });
        self.unbind(pass);
        result
    }

    fn copy_check(&mut self, check: Check, expansion: &Expansion) -> Check {
        let pass = self.bind(&expansion.substitutions, Site::OUTSIDE);
        let copy = self.resolve_check(check, &pass);
        self.unbind(pass);
        self.count_record(0);
        copy
    }

    fn copy_draft(&mut self, draft: &Draft, expansion: &Expansion, pass: &Pass) -> Result<Draft> {
        let (mut values, serial) = (self.values_buffer(), self.count_record(draft.values.len()));
        values.extend_from_slice(&draft.values);
        let mut copy = Draft { serial, values, checks: draft.checks.clone(), ..*draft };
        for mark in expansion.marks.iter().rev() {
            let event = match mark.event {
                Event::Defm(multiclass) if expansion.loop_depth > 0 => Event::IndirectDefm(multiclass),
                event => event,
            };
            copy.history = self.store.history.push(copy.history, event, mark.span);
            self.trace_detail(copy.history, || Detail::Bindings(mark.bindings.clone()));
        }
        self.resolve_draft(&mut copy, pass).map(|()| copy)
    }

    /// What a loop runs over, as far as that is known.
    fn loop_list(&mut self, source: &Loop, expansion: &Expansion) -> Result<ValueId> {
        let mut list = self.substitute(source.list, &expansion.substitutions, Site::OUTSIDE);
        if let Some(&[condition, then, otherwise]) =
            self.store.nodes.words_if(list, Op::If).filter(|_| expansion.is_final)
        {
            // An `!exists` in the condition is decided now, but the branch that is not taken stays untouched.
            let condition = self.substitute(
                condition,
                &expansion.substitutions,
                Site { is_final: true, ..Site::OUTSIDE },
            );
            self.sound(condition, source.span)?;
            let Some(truth) = self.store.nodes.to_bool(condition) else {
                bail!(
                    source.span,
                    "this condition must be a bit or a number, but it is `{}`",
                    self.store.brief(condition)
                );
            };
            list = if truth { then } else { otherwise };
        }
        self.sound(list, source.span)
    }

    pub(crate) fn expand_loop(
        &mut self,
        source: &Loop,
        expansion: &mut Expansion,
        out: Option<&mut Vec<Entry>>,
    ) -> Result<()> {
        if expansion.loop_depth == MAX_LOOP_DEPTH {
            bail!(source.span, "loops and conditions are nested more than {MAX_LOOP_DEPTH} deep here");
        }
        let list = self.loop_list(source, expansion).map_err(|mut error| {
            for mark in expansion.marks.iter().filter(|mark| matches!(mark.event, Event::Defm(_))) {
                error = error.note(mark.span, "in this expansion");
            }
            error
        })?;
        expansion.loop_depth += 1;
        let result = match (self.elements(list).map(<[_]>::to_vec), out) {
            (Some(items), mut out) => items
                .into_iter()
                .try_for_each(|item| self.iterate(source, item, expansion, out.as_deref_mut())),
            (None, Some(out)) if !expansion.is_final => {
                let mut entries = Vec::new();
                self.count_record(0);
                let result = self.expand(&source.entries, expansion, Some(&mut entries));
                out.push(Entry::Loop(Loop { list, entries, ..*source }));
                result
            }
            _ => Err(source
                .span
                .error(format!("cannot loop over `{}`, which is not a known list", self.store.brief(list)))
                .into()),
        };
        expansion.loop_depth -= 1;
        result
    }

    fn iterate(
        &mut self,
        source: &Loop,
        item: ValueId,
        expansion: &mut Expansion,
        out: Option<&mut Vec<Entry>>,
    ) -> Result<()> {
        self.spend(4);
        self.within_limits(source.span)?;
        let (substitutions, marks) = (expansion.substitutions.len(), expansion.marks.len());
        if let Some(variable) = source.variable.map(|variable| *self.store.nodes.var(variable)) {
            expansion.substitutions.push((variable.key, item));
            if self.traces_details() {
                let binding =
                    Binding { name: variable.name, value: item, span: source.span, is_default: false };
                expansion.marks.push(Mark {
                    event: Event::Iteration,
                    span: source.span,
                    bindings: vec![binding],
                });
            }
        }
        let result = self.expand(&source.entries, expansion, out);
        expansion.substitutions.truncate(substitutions);
        expansion.marks.truncate(marks);
        result
    }

    /// Runs an entry that waits for nothing.
    pub(crate) fn emit(&mut self, entry: Entry) -> Result<()> {
        match entry {
            Entry::Def(draft) => self.finish_def(draft),
            Entry::Loop(source) => {
                self.expand_loop(&source, &mut Expansion { is_final: true, ..Expansion::default() }, None)
            }
            Entry::Check(check) => {
                self.run_checks(&[check], None).unwrap_or_else(|error| self.report(error));
                Ok(())
            }
        }
    }

    /// Calls `change` on each def of `entries`, at every level.
    pub(crate) fn for_each_draft(
        &mut self,
        entries: &mut [Entry],
        change: &impl Fn(&mut Self, &mut Draft) -> Result<()>,
    ) -> Result<()> {
        entries.iter_mut().try_for_each(|entry| match entry {
            Entry::Def(draft) => change(self, draft),
            Entry::Loop(inner) => self.for_each_draft(&mut inner.entries, change),
            Entry::Check(_) => Ok(()),
        })
    }
}
