//! A record while it is being put together.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use td_records::store::{
    AncestryId, ClassId, Event, FieldDecl, LayoutId, Op, Run, RunBuilder, StepId, TypeId, TypeKind, ValueId,
    runs_of,
};
use td_source::{Diagnostic, Error, Result, Severity, Span, Symbol, bail};
use td_syntax::tree::{LetMode, Name};

use crate::Evaluator;
use crate::fold::Site;
use crate::limits::MAX_ANCESTORS;
use crate::lower::Call;
use crate::provenance::Role;
use crate::recovery::Sought;
use crate::resolve::Pass;
use crate::scope::Template;

/// A deep recursion would add a note for each level.
const PLENTY_OF_NOTES: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Draft {
    /// Not always a string yet.
    pub name: ValueId,
    pub layout: LayoutId,
    pub values: Vec<ValueId>,
    pub parents: AncestryId,
    pub ancestor_count: u32,
    pub checks: Vec<Check>,
    pub history: StepId,
    pub serial: u32,
    pub anonymous: bool,
}

/// An `assert`, or a `dump`, which has no condition.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Check {
    pub span: Span,
    pub condition: Option<ValueId>,
    pub message: ValueId,
}

/// A `let`, or the initialiser in a declaration.
#[derive(Clone)]
pub(crate) struct Assignment {
    pub field: Name,
    pub mode: LetMode,
    /// The bits to set, from the value's least significant bit up. Empty for the whole field.
    pub bits: Vec<u32>,
    pub value: ValueId,
    pub value_span: Span,
}

/// How a parent's fields join a layout: the result, and each one's slot in it.
pub(crate) type Merge = (LayoutId, Rc<[u32]>);

impl Evaluator {
    pub(crate) fn new_draft(&mut self, name: ValueId, span: Span, anonymous: bool) -> Draft {
        Draft {
            name,
            layout: LayoutId::EMPTY,
            values: self.values_buffer(),
            parents: AncestryId::NONE,
            ancestor_count: 0,
            checks: Vec::new(),
            history: self.store.history.push(StepId::NONE, Event::Begin, span),
            serial: self.count_record(0),
            anonymous,
        }
    }

    pub(crate) fn values_buffer(&mut self) -> Vec<ValueId> {
        self.spare_values.clear();
        std::mem::take(&mut self.spare_values)
    }

    /// A record's name for a message, even if it is not fully known.
    pub(crate) fn describe_name(&self, name: ValueId) -> String {
        match (self.store.text(name), self.store.nodes.words_if(name, Op::StrConcat), name.as_var()) {
            (Some(text), ..) => text.to_owned(),
            (_, Some(&[left, right]), _) if self.store.nodes.depth(name) < 12 => {
                let joint = if left.as_symbol().and(right.as_symbol()).is_some() { "" } else { " # " };
                format!("{}{joint}{}", self.describe_name(left), self.describe_name(right))
            }
            (.., Some(var)) => {
                self.name(self.store.nodes.var(var).name).rsplit(':').next().unwrap_or_default().to_owned()
            }
            _ => self.store.brief(name),
        }
    }

    /// An error at the record that has this history, with its chain of `defm`s.
    pub(crate) fn record_error(&self, history: StepId, message: String) -> Diagnostic {
        self.store.with_defm_chain(self.store.history.origin(history).error(message), history)
    }

    #[cold]
    pub(crate) fn wrong_type(&self, span: Span, what: &str, wanted: TypeId, value: ValueId) -> Diagnostic {
        let found = self
            .store
            .type_of(value)
            .map_or("no type".into(), |ty| format!("type `{}`", self.store.type_name(ty)));
        let (wanted, value) = (self.store.type_name(wanted), self.store.brief(value));
        span.error(format!("{what} has type `{wanted}`, but `{value}` has {found}"))
    }

    /// The value of a field after a pass.
    #[inline]
    pub(crate) fn resolve_slot(
        &mut self,
        value: ValueId,
        pass: &Pass,
        (layout, slot): (LayoutId, usize),
        owner: (ValueId, StepId),
    ) -> Result<ValueId> {
        let new = self.resolve(value, pass);
        if new == value {
            return Ok(value);
        }
        let field = self.store.layouts.fields(layout)[slot];
        match self.cast_for_field(new, field.ty) {
            Some(cast) if !self.is_faulty(cast) => Ok(cast),
            cast => Err(self.bad_field_value(field, cast.unwrap_or(new), owner)),
        }
    }

    #[cold]
    fn bad_field_value(
        &mut self,
        field: FieldDecl,
        value: ValueId,
        (name, history): (ValueId, StepId),
    ) -> Error {
        let origin = self.store.history.origin(history);
        if let Err(exceeded) = self.within_limits(origin) {
            return exceeded;
        }
        let what = format!("`{}` of `{}`", self.name(field.name), self.describe_name(name));
        let mut error: Error = if self.is_faulty(value) {
            self.fault_in(value).clone()
        } else {
            self.wrong_type(origin, &what, field.ty, value).into()
        };
        let first = &mut error.diagnostics_mut()[0];
        let mut located = std::mem::replace(first, Diagnostic::error(None, ""));
        if *located.span.get_or_insert(origin) != origin {
            located = self.note_use(located, origin, format!("needed for {what}"));
        } else if let Some(assignment) = self.store.last_assignment(history, field.name) {
            located = located.note(assignment, format!("in the value of {what}"));
        }
        *first = self.store.with_defm_chain(located, history);
        error
    }

    /// Adds a note, unless a deep recursion has added plenty already.
    fn note_use(&self, diagnostic: Diagnostic, span: Span, message: String) -> Diagnostic {
        if diagnostic.notes.len() < PLENTY_OF_NOTES { diagnostic.note(span, message) } else { diagnostic }
    }

    pub(crate) fn resolve_check(&mut self, check: Check, pass: &Pass) -> Check {
        let condition = check.condition.map(|condition| self.resolve(condition, pass));
        Check { span: check.span, condition, message: self.resolve(check.message, pass) }
    }

    pub(crate) fn resolve_draft(&mut self, draft: &mut Draft, pass: &Pass) -> Result<()> {
        let reported = self.diagnostics.len();
        draft.name = self.resolve(draft.name, pass);
        let mut next = 0;
        while let Some(slot) = ValueId::next_unfinished(&draft.values, next) {
            let owner = (draft.name, draft.history);
            draft.values[slot] = self.resolve_slot(draft.values[slot], pass, (draft.layout, slot), owner)?;
            next = slot + 1;
        }
        draft.checks.iter_mut().for_each(|check| *check = self.resolve_check(*check, pass));
        if self.diagnostics.len() > reported {
            self.note_user(reported, draft);
        }
        if self.budget.exceeded.is_some() {
            self.within_limits(self.store.history.origin(draft.history))
        } else {
            Ok(())
        }
    }

    /// The errors from the `first` on come from classes that `draft` uses as values, and must lead to it.
    #[cold]
    pub(crate) fn note_user(&mut self, first: usize, draft: &Draft) {
        let (origin, name) = (self.store.history.origin(draft.history), self.describe_name(draft.name));
        for mut diagnostic in self.diagnostics.split_off(first) {
            if diagnostic.severity == Severity::Error && diagnostic.notes.len() < PLENTY_OF_NOTES {
                diagnostic = diagnostic.note(origin, format!("needed for `{name}`"));
                diagnostic = self.store.with_defm_chain(diagnostic, draft.history);
            }
            self.diagnostics.push(diagnostic);
        }
    }

    fn merge(&mut self, layout: LayoutId, parent: LayoutId) -> Merge {
        let layouts = &mut self.store.layouts;
        let plan = || {
            let mut merged = layout;
            let slots = layouts.fields(parent).to_vec().into_iter().map(|field| {
                layouts.slot(merged, field.name).unwrap_or_else(|| {
                    merged = layouts.extend(merged, field);
                    layouts.fields(merged).len() - 1
                }) as u32
            });
            let slots = slots.collect();
            (merged, slots)
        };
        self.merges.entry((layout, parent)).or_insert_with(plan).clone()
    }

    fn inherit_fields(&mut self, draft: &mut Draft, class: ClassId, span: Span) -> Result<()> {
        let parent_layout = self.store.class(class).layout;
        self.count_fields(self.store.class(class).values.len());
        if draft.layout == LayoutId::EMPTY {
            draft.layout = parent_layout;
            self.store.class(class).values.clone_into(&mut draft.values);
            return Ok(());
        }
        let (merged, slots) = self.merge(draft.layout, parent_layout);
        draft.layout = merged;
        draft.values.reserve_exact(self.store.layouts.fields(merged).len() - draft.values.len());
        // The draft must get every field of its layout, even if one clashes.
        let mut result = Ok(());
        for (index, slot) in slots.iter().map(|slot| *slot as usize).enumerate() {
            let value = self.store.class(class).values[index];
            if slot == draft.values.len() {
                draft.values.push(value);
                continue;
            }
            let field = self.store.layouts.fields(merged)[slot];
            if self.provenance.is_some() {
                self.trace_redeclaration(draft.history, class, field.name);
            }
            let same_type = field.ty == self.store.layouts.fields(parent_layout)[index].ty;
            let cast = if same_type { Some(value) } else { self.cast_for_field(value, field.ty) };
            if self.drops(draft.values[slot], value, &[]) {
                self.note_overwrite(draft, field.name, draft.values[slot], span);
            }
            if let Some(cast) = cast {
                draft.values[slot] = cast;
            } else if result.is_ok() {
                let (class, name) = (self.store.class_name(class), self.name(field.name));
                let what = format!("`{class}` declares `{name}` again, which");
                result = Err(self.wrong_type(span, &what, field.ty, value).into());
            }
        }
        result
    }

    /// Gives `draft` a parent. `name` is what `NAME` means in the parent.
    pub(crate) fn inherit(
        &mut self,
        draft: &mut Draft,
        class: ClassId,
        call: &Call,
        name: ValueId,
    ) -> Result<()> {
        if self.store.any_derives(self.store.types.parents(draft.parents), class) {
            bail!(
                call.span,
                "`{}` already derives from `{}`",
                self.describe_name(draft.name),
                self.store.class_name(class)
            );
        }
        draft.ancestor_count += self.classes[class.index()].ancestor_count + 1;
        if draft.ancestor_count as usize > MAX_ANCESTORS {
            bail!(call.span, "this passes the limit of {MAX_ANCESTORS} ancestors");
        }
        self.inherit_fields(draft, class, call.span)?;
        draft.checks.extend_from_slice(&self.classes[class.index()].checks);
        draft.parents = self.store.with_parent(draft.parents, class);
        draft.history = self.store.history.push(draft.history, Event::Parent(class), call.span);
        let substitutions = self.substitutions(Template::Class(class), call, name);
        self.trace_call(draft.history, Template::Class(class), call, Some(name));
        let pass = self.bind(&substitutions, Site::IN_RECORD);
        let result = self.resolve_draft(draft, &pass);
        self.unbind(pass);
        result
    }

    #[cold]
    pub(crate) fn unknown_field(
        &self,
        (owner, ty): (&str, Option<TypeId>),
        layouts: &[LayoutId],
        field: Name,
    ) -> Diagnostic {
        let name = self.name(field.symbol);
        let known = layouts
            .iter()
            .flat_map(|&layout| self.store.layouts.fields(layout))
            .map(|field| self.name(field.name));
        let error = field.span.error(format!("`{owner}` has no field `{name}`"));
        self.unknown(error, (field.symbol, Sought::Field(ty)), known)
    }

    /// The slot of a field that a `let` names.
    #[inline]
    pub(crate) fn slot_to_set(&self, draft: &Draft, field: Name) -> Result<usize> {
        self.store.layouts.slot(draft.layout, field.symbol).ok_or_else(|| {
            let (owner, ty) = (self.describe_name(draft.name), self.store.types.type_of(draft.parents));
            let error = self.unknown_field((&owner, Some(ty)), &[draft.layout], field);
            let error = error.note(self.store.history.origin(draft.history), "the record is defined here");
            self.store.with_defm_chain(error, draft.history).into()
        })
    }

    /// Whether it takes an [`Event::Overwrite`] to put `new` in the place of `old`, or of these `bits` of it.
    #[inline]
    fn drops(&self, old: ValueId, new: ValueId, bits: &[u32]) -> bool {
        if old == new || !old.is_node() {
            return false;
        }
        let node = self.store.nodes.node(old);
        match node.op {
            Op::List => !node.words.is_empty(),
            Op::Bits if !old.is_concrete() => {
                let mut at = 0;
                runs_of(node.words).iter().any(|run| {
                    let range = at..at + run.len;
                    at = range.end;
                    !run.source.is_concrete()
                        && (bits.is_empty() || bits.iter().any(|bit| range.contains(bit)))
                })
            }
            _ => false,
        }
    }

    fn note_overwrite(&mut self, draft: &mut Draft, field: Symbol, old: ValueId, span: Span) {
        draft.history = self.store.history.push(draft.history, Event::Overwrite(field, old), span);
    }

    /// Returns the value that the field had, and the one that it has.
    pub(crate) fn assign(&mut self, draft: &mut Draft, assignment: &Assignment) -> Result<[ValueId; 2]> {
        let (field, slot) = (assignment.field, self.slot_to_set(draft, assignment.field)?);
        let ty = self.store.layouts.fields(draft.layout)[slot].ty;
        let mut value = assignment.value;
        if !assignment.bits.is_empty() {
            value = self.with_bits_set(draft.values[slot], ty, assignment)?;
        } else if assignment.mode != LetMode::Replace && draft.values[slot] != ValueId::UNSET {
            let joined = self.joined(draft.values[slot], ty, assignment);
            value = joined.map_err(|error| self.store.with_defm_chain(error, draft.history))?;
        } else if value.as_var().is_some_and(|var| self.store.nodes.var(var).name == field.symbol) {
            bail!(field.span, "`{}` cannot be set to itself", self.name(field.symbol));
        }
        let Some(cast) = self.cast_for_field(value, ty) else {
            let error =
                self.wrong_type(field.span, &format!("the field `{}`", self.name(field.symbol)), ty, value);
            return Err(self.store.with_defm_chain(error, draft.history).into());
        };
        let new = self.sound(cast, assignment.value_span)?;
        Ok([std::mem::replace(&mut draft.values[slot], new), new])
    }

    /// The value that a `let append` or `let prepend` gives a field that has one.
    pub(crate) fn joined(
        &mut self,
        current: ValueId,
        ty: TypeId,
        assignment: &Assignment,
    ) -> std::result::Result<ValueId, Diagnostic> {
        let Assignment { field, mode, value, value_span, .. } = *assignment;
        let what = |this: &Self| format!("the field `{}`", this.name(field.symbol));
        let op = match self.store.types.kind(ty) {
            TypeKind::List(_) => Op::ListConcat,
            TypeKind::String => Op::StrConcat,
            TypeKind::Dag => Op::Con,
            _ => {
                let (mode, ty) = (mode.spelling(), self.store.type_name(ty));
                let needed = format!("`let {mode}` needs a list, a string or a dag");
                return Err(field.span.error(format!("{needed}, but {} has type `{ty}`", what(self))));
            }
        };
        let part = self.cast(value, ty).filter(|part| *part != ValueId::UNSET);
        let part = part.ok_or_else(|| self.wrong_type(value_span, &what(self), ty, value))?;
        let operands = if mode == LetMode::Append { [current, part] } else { [part, current] };
        Ok(self.apply(op, ty, &operands, Site::IN_RECORD))
    }

    /// Runs a `let`. It enters the record's history if `is_recorded`, or if it sets a list or overwrites something.
    pub(crate) fn apply_let(
        &mut self,
        draft: &mut Draft,
        assignment: &Assignment,
        is_recorded: bool,
    ) -> Result<()> {
        let ([old, new], field) = (self.assign(draft, assignment)?, assignment.field);
        let overwrites = assignment.mode == LetMode::Replace && self.drops(old, new, &assignment.bits);
        if overwrites {
            self.note_overwrite(draft, field.symbol, old, field.span);
        }
        let is_list = |ty| matches!(self.store.types.kind(ty), TypeKind::List(_));
        if is_recorded || overwrites || self.store.type_of(new).is_some_and(is_list) {
            self.trace_field(field, draft.history, Role::Override);
            draft.history = self.store.history.push(draft.history, Event::Let(field.symbol), field.span);
            self.trace_assignment(draft.history, assignment);
        }
        Ok(())
    }

    pub(crate) fn with_bits_set(
        &mut self,
        current: ValueId,
        ty: TypeId,
        assignment: &Assignment,
    ) -> Result<ValueId> {
        let Assignment { field, ref bits, value, .. } = *assignment;
        let name = |this: &Self| -> String { this.name(field.symbol).to_owned() };
        let Some(width) = self.store.types.width(ty) else {
            bail!(
                field.span,
                "`{}` has type `{}`, so it has no bits to set",
                name(self),
                self.store.type_name(ty)
            );
        };
        let part_type = self.store.types.bits(bits.len() as u32);
        let Some(part) = self.cast(value, part_type) else {
            return Err(self
                .wrong_type(field.span, &format!("this part of `{}`", name(self)), part_type, value)
                .into());
        };
        // Each target bit with the index of its source, in the order of the result.
        let mut moves: Vec<(u32, u32)> = bits.iter().copied().zip(0..).collect();
        moves.sort_unstable();
        if let Some(pair) = moves.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            bail!(field.span, "bit {} of `{}` is set twice here", pair[0].0, name(self));
        }
        if let Some((outside, _)) = moves.last().filter(|(bit, _)| *bit >= width) {
            bail!(field.span, "`{}` has {width} bits, so it has no bit {outside}", name(self));
        }
        let kept: Vec<Run> = runs_of(self.store.nodes.node(current).words).to_vec();
        self.spend(kept.len() * moves.len() / 16);
        let mut builder = RunBuilder::default();
        for group in moves.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b) {
            let (done, (target, source)) = (builder.width(), group[0]);
            RunBuilder::slice(&kept, done, target - done, |run| builder.push(run));
            self.push_slice(&mut builder, part, source, group.len() as u32);
        }
        let done = builder.width();
        RunBuilder::slice(&kept, done, width - done, |run| builder.push(run));
        Ok(self.bits(&builder))
    }

    /// Adds a field without a value, or clears the one that has the name.
    pub(crate) fn declare(&mut self, draft: &mut Draft, field: FieldDecl, span: Span) -> Result<()> {
        let unset = self.unset_value(field.ty);
        match self.store.layouts.slot(draft.layout, field.name) {
            None => {
                draft.layout = self.store.layouts.extend(draft.layout, field);
                draft.values.push(unset);
                self.count_fields(1);
            }
            Some(slot) => {
                let ty = self.store.layouts.fields(draft.layout)[slot].ty;
                draft.values[slot] = self.cast_for_field(unset, ty).ok_or_else(|| {
                    let [old, new] = [ty, field.ty].map(|ty| self.store.type_name(ty));
                    span.error(format!(
                        "`{}` is already declared as `{old}`, not `{new}`",
                        self.name(field.name)
                    ))
                })?;
            }
        }
        draft.history = self.store.history.push(draft.history, Event::Declare(field.name), span);
        Ok(())
    }

    pub(crate) fn unset_value(&mut self, ty: TypeId) -> ValueId {
        self.cast_for_field(ValueId::UNSET, ty).unwrap_or(ValueId::UNSET)
    }

    pub(crate) fn new_anonymous_number(&mut self) -> usize {
        self.anonymous_names.push(Symbol::EMPTY);
        self.anonymous_names.len() - 1
    }

    pub(crate) fn new_anonymous_name(&mut self) -> ValueId {
        let number = self.new_anonymous_number();
        self.node(Op::AnonymousName, TypeId::STRING, &[ValueId::small(number)])
    }

    pub(crate) fn anonymous_symbol(&mut self, name: ValueId) -> Symbol {
        self.numbered_symbol(self.store.nodes.word(name, 0).payload() as usize)
    }

    pub(crate) fn numbered_symbol(&mut self, number: usize) -> Symbol {
        if self.anonymous_names[number] == Symbol::EMPTY {
            let name = self.compose(Op::StrConcat, false, |_, text| {
                text.push_str("anonymous_");
                text.push_str(itoa::Buffer::new().format(number));
            });
            self.anonymous_names[number] = name.as_symbol().unwrap_or(Symbol::EMPTY);
        }
        self.anonymous_names[number]
    }
}

impl Assignment {
    pub fn detail(&self) -> crate::provenance::Detail {
        crate::provenance::Detail::Assignment {
            value: self.value,
            mode: self.mode,
            bits: self.bits.clone(),
            text: self.value_span,
        }
    }
}
