//! Turning a draft into a def.

use td_records::store::{ClassId, Event, Op, RecordData, RecordId, Run, StepId, ValueId, runs_of};
use td_source::{Diagnostic, Error, Result, Severity, Span, Symbol};

use crate::Evaluator;
use crate::draft::{Check, Draft};
use crate::fold::Site;
use crate::limits::MAX_INSTANCE_DEPTH;

/// The values that are not concrete, with their slots.
fn unfinished(values: &[ValueId]) -> impl Iterator<Item = (usize, ValueId)> {
    let after = |slot: &usize| ValueId::next_unfinished(values, slot + 1);
    std::iter::successors(ValueId::next_unfinished(values, 0), after).map(|slot| (slot, values[slot]))
}

impl Evaluator {
    /// Moves the draft's values to a record, not yet listed, and runs its last pass, on its checks too.
    fn settle(&mut self, draft: &mut Draft, rename: Option<(ValueId, usize)>) -> Result<RecordId> {
        let (id, row) = (RecordId::new(self.store.records.len()), self.store.rows.len());
        let Draft { layout, parents, history, serial, anonymous, .. } = *draft;
        self.store.rows.to_mut().extend_from_slice(&draft.values);
        let name = Symbol::EMPTY;
        self.store.records.to_mut().push(RecordData {
            name,
            layout,
            row: row as u32,
            parents,
            history,
            serial,
            anonymous,
            listed: false,
            padding: [0; 2],
        });

        let (pass, reported) = (self.bind_fields(id, rename), self.diagnostics.len());
        draft.name = self.resolve(draft.name, &pass);
        self.store.records.to_mut()[id.index()].name = draft.name.as_symbol().unwrap_or(Symbol::EMPTY);
        let result = unfinished(&draft.values).try_for_each(|(slot, value)| {
            self.store.rows.to_mut()[row + slot] =
                self.resolve_slot(value, &pass, (layout, slot), (draft.name, history))?;
            Ok::<(), Error>(())
        });
        draft.checks.iter_mut().for_each(|check| *check = self.resolve_check(*check, &pass));
        self.unbind(pass);
        if self.diagnostics.len() > reported {
            self.note_user(reported, draft);
        }
        if !self.corrections.unplaced.is_empty() {
            self.place_corrections(self.store.history.origin(history));
        }
        self.spare_values = std::mem::take(&mut draft.values);
        result?;
        if self.budget.exceeded.is_some() || draft.name.as_symbol().is_none() {
            self.sound(draft.name, self.store.history.origin(history))?;
            let why = self.why_unresolved(draft.name, id);
            return Err(self
                .record_error(history, format!("this record's name cannot be worked out: {why}"))
                .into());
        }
        Ok(id)
    }

    pub(crate) fn finish_def(&mut self, mut draft: Draft) -> Result<()> {
        let early_name = match self.store.nodes.words_if(draft.name, Op::AnonymousName) {
            Some(_) => Some(self.anonymous_symbol(draft.name)),
            None => draft.name.as_symbol(),
        };
        let rename = match early_name.and_then(|name| self.store.def(name)) {
            Some(_) if draft.anonymous => Some((draft.name, self.new_anonymous_number())),
            Some(earlier) => return Err(self.duplicate(draft.history, earlier).into()),
            None => None,
        };
        let id = self.settle(&mut draft, rename)?;
        self.report_unresolved_fields(id);
        if let Err(error) = self.run_checks(&draft.checks, Some(id)) {
            self.report(error);
        }
        for index in 0..self.context.defsets.len() {
            let (element, span, _) = self.context.defsets[index];
            if !self.store.is_a(self.store.types.type_of(draft.parents), element) {
                let (name, wanted) = (self.store.record_name(id), self.store.type_name(element));
                let message = format!("`{name}` is not a `{wanted}`, so it cannot be in this `defset`");
                return Err(self
                    .record_error(draft.history, message)
                    .note(span, "the `defset` is here")
                    .into());
            }
            self.context.defsets[index].2.push(ValueId::def(id));
        }
        // A name that is built on `anonymous_N` is known only now.
        if let Some(earlier) = self.store.def(self.store.record(id).name) {
            return Err(self.duplicate(draft.history, earlier).into());
        }
        self.store.list_def(id);
        Ok(())
    }

    #[cold]
    fn duplicate(&self, history: StepId, earlier: RecordId) -> Diagnostic {
        let message = format!("there is already a def named `{}`", self.store.record_name(earlier));
        let first = self.store.record(earlier).history;
        let diagnostic = self.record_error(history, message);
        self.store.with_defm_chain(
            diagnostic.note(self.store.history.origin(first), "the first is defined here"),
            first,
        )
    }

    fn report_unresolved_fields(&mut self, id: RecordId) {
        let (record, mut next) = (*self.store.record(id), 0);
        while let Some(slot) = ValueId::next_unfinished(self.store.row(id), next) {
            next = slot + 1;
            let value = self.store.rows[record.row as usize + slot];
            let field = self.store.layouts.fields(record.layout)[slot];
            // An encoding may refer to the bits of fields that have no value: those are its operands.
            let is_operand = |run: &&Run| {
                let names_field = |var| self.store.field(id, self.store.nodes.var(var).name).is_some();
                run.source.as_var().is_some_and(|var| run.data == Run::WHOLE || names_field(var))
            };
            let stuck = match self.store.nodes.words_if(value, Op::Bits) {
                _ if field.may_stay_open => None,
                Some(words) => runs_of(words)
                    .iter()
                    .find(|run| !run.source.is_concrete() && !is_operand(run))
                    .map(|run| run.source),
                None => Some(value).filter(|value| !self.is_undecided(*value)),
            };
            if let Some(stuck) = stuck {
                let (name, why) = (self.name(field.name), self.why_unresolved(stuck, id));
                let message = format!("`{name}` of `{}` cannot be worked out: {why}", self.name(record.name));
                let mut error = self.store.history.origin(record.history).error(message);
                if let Some(assignment) = self.store.last_assignment(record.history, field.name) {
                    error = error.note(assignment, format!("`{name}` is set here"));
                }
                self.report(self.store.with_defm_chain(error, record.history).into());
            }
        }
    }

    /// Prints the dumps, and fails with every assertion that does not hold.
    pub(crate) fn run_checks(&mut self, checks: &[Check], record: Option<RecordId>) -> Result<()> {
        let mut errors = Vec::new();
        for &Check { span, condition, message } in checks {
            let holds = condition.map(|condition| self.store.nodes.to_bool(condition));
            let needed = match holds {
                Some(Some(true)) => continue,
                Some(None) => condition.unwrap_or(message),
                _ => message,
            };
            let mut error = match (self.sound(needed, span), holds, self.store.text(message)) {
                (Err(fault), ..) => fault.into_diagnostics().swap_remove(0),
                (_, None, Some(text)) => {
                    self.diagnostics.push(Diagnostic::new(Severity::Note, span, text));
                    self.spend(1000);
                    continue;
                }
                (_, None, None) => span.error(format!(
                    "`dump` needs a string, not `{}`; `!repr` makes one of any value",
                    self.store.brief(message)
                )),
                (_, Some(None), _) => span.error(format!(
                    "an assertion's condition must be a bit or a number, not `{}`",
                    self.store.brief(needed)
                )),
                (_, _, text) => span.error(format!(
                    "assertion failed: {}",
                    text.map_or(self.store.brief(message), str::to_owned)
                )),
            };
            if let Some(&RecordData { name, history, .. }) = record.map(|id| self.store.record(id)) {
                // The assertion is usually right and the record wrong, so the error goes to the record.
                error.span = Some(self.store.history.origin(history));
                error = error.note(span, format!("`{}` is checked here", self.name(name)));
                error = self.store.with_defm_chain(error, history);
            }
            errors.push(error);
        }
        Error::if_any(errors)
    }

    /// The record that an `Op::Instance` node denotes. It is made the first time.
    pub(crate) fn instantiate(&mut self, instance: ValueId) -> ValueId {
        let (span, made) = self.instances[&instance];
        if let Some(made) = made.or(self.is_faulty(instance).then_some(instance)) {
            return made;
        }
        let node = self.store.nodes.node(instance);
        let (ty, class) = (node.ty, ClassId(node.words[0].payload()));
        if self.instance_depth == MAX_INSTANCE_DEPTH {
            let message = format!(
                "`{}` is applied to itself more than {MAX_INSTANCE_DEPTH} deep",
                self.store.class_name(class)
            );
            self.abort(
                span.error(message)
                    .note(None, "end a recursion with `!if`; every arm of `!cond` is evaluated"),
            );
        }
        if self.budget.exceeded.is_some() {
            return instance;
        }
        self.instance_depth += 1;
        let made =
            self.make_instance(instance, class, span).map_or_else(|error| self.hold(ty, error), ValueId::def);
        self.instance_depth -= 1;
        self.instances.insert(instance, (span, Some(made)));
        made
    }

    fn make_instance(&mut self, instance: ValueId, class: ClassId, span: Span) -> Result<RecordId> {
        let number = self.new_anonymous_number();
        let name = self.numbered_symbol(number);
        let mut draft = self.new_draft(ValueId::string(name), span, true);
        let (layout, values) = self.fields_so_far(class);
        draft.layout = layout;
        draft.values.extend_from_slice(values);
        self.count_fields(draft.values.len());
        draft.checks.clone_from(&self.classes[class.index()].checks);
        draft.parents = self.store.with_parent(draft.parents, class);
        draft.history = self.store.history.push(draft.history, Event::Parent(class), span);

        let substitutions = self.instance_substitutions(instance, class);
        self.trace_instance(draft.history, instance, class, span);
        let pass = self.bind(&substitutions, Site::IN_RECORD);
        let result = self.resolve_draft(&mut draft, &pass);
        self.unbind(pass);
        result?;

        let id = self.settle(&mut draft, None)?;
        match self.run_checks(&draft.checks, Some(id)) {
            Err(error) if self.resolver.conditional_depth > 0 => return Err(error),
            Err(error) => self.report(error),
            Ok(()) => {}
        }
        if let Some(earlier) = self.store.def(name) {
            return Err(self.duplicate(draft.history, earlier).into());
        }
        self.store.list_def(id);
        Ok(id)
    }
}
