//! The arguments given to a class or multiclass.

use smallvec::SmallVec;
use td_records::store::{ClassId, Op, Parameter, StepId, ValueId, runs_of};
use td_source::{Error, Result, Span, Subject, bail};
use td_syntax::tree::{Name, Reference};

use crate::Evaluator;
use crate::provenance::{Binding, Detail, Role, Target};
use crate::resolve::Substitution;
use crate::scope::Template;

pub(crate) struct Call {
    /// The name of the class or multiclass.
    pub span: Span,
    /// In the order written.
    arguments: SmallVec<[Argument; 8]>,
}

#[derive(Clone, Copy)]
struct Argument {
    position: usize,
    is_named: bool,
    value: ValueId,
    span: Span,
}

type Substitutions = SmallVec<[Substitution; 16]>;

impl Evaluator {
    /// Checks the arguments and converts each to its declared type.
    pub(crate) fn lower_call(&mut self, template: Template, reference: &Reference) -> Result<Call> {
        let call = self.lower_arguments(template, reference, true)?;
        call.arguments
            .iter()
            .try_for_each(|argument| self.sound(argument.value, argument.span).map(|_| ()))?;
        Ok(call)
    }

    /// As [`lower_call`](Self::lower_call), for a multiclass's parent.
    pub(crate) fn lower_parent_call(&mut self, template: Template, reference: &Reference) -> Result<Call> {
        let mut call = self.lower_arguments(template, reference, false)?;
        for argument in &mut call.arguments {
            let parameter = self.parameters(template)[argument.position];
            let cast = self
                .cast(argument.value, parameter.ty)
                .ok_or_else(|| self.wrong_argument(parameter, argument))?;
            argument.value = match self.store.nodes.words_if(cast, Op::Cast) {
                _ if cast == argument.value => cast,
                // Whether the conversion changes the number shows later.
                Some(&[value]) => {
                    let [start, end] = self.span_words(argument.span);
                    self.node(Op::Cast, parameter.ty, &[value, start, end])
                }
                _ => self.parent_argument(argument.value, cast, argument.span),
            };
            self.sound(argument.value, argument.span)?;
        }
        Ok(call)
    }

    /// What a parent multiclass gets for an argument that has been `converted`.
    pub(crate) fn parent_argument(&mut self, given: ValueId, converted: ValueId, span: Span) -> ValueId {
        self.note_changed_argument(given, converted, span);
        // The `int` 1 does all that the `bit` does. Keeping it decides which uses of a class share a record.
        if converted.as_bit().is_some() && self.store.nodes.as_int(given).is_some() {
            given
        } else {
            converted
        }
    }

    /// llvm-tblgen passes a parent multiclass its arguments as they are, so there -1 stays -1 in `bits`.
    fn note_changed_argument(&mut self, given: ValueId, converted: ValueId, span: Span) {
        if let (Some(given), Some(converted)) = (self.elements(given), self.elements(converted)) {
            let pairs: Vec<_> = given.iter().copied().zip(converted.iter().copied()).collect();
            pairs
                .into_iter()
                .for_each(|(given, converted)| self.note_changed_argument(given, converted, span));
        } else if self.store.nodes.to_int(given) != self.store.nodes.to_int(converted) {
            self.correction("parent-multiclass-argument", span);
        }
    }

    #[cold]
    fn wrong_argument(&self, parameter: Parameter, argument: &Argument) -> Error {
        let what = format!("the template argument `{}`", self.name(parameter.name));
        self.wrong_type(argument.span, &what, parameter.ty, argument.value)
            .note(parameter.span, "declared here")
            .into()
    }

    fn named_position(&mut self, template: Template, owner: Name, name: Name) -> Result<usize> {
        let Some((position, parameter)) = self.parameter_named(template, name.symbol) else {
            let (owner, text) = (self.name(owner.symbol), self.name(name.symbol));
            let known = self.parameters(template).iter().map(|parameter| self.name(parameter.name));
            return Err(name
                .span
                .error(format!("`{owner}` has no template argument `{text}`"))
                .suggest(text, known)
                .into());
        };
        self.trace_reference(name.span, Target::Definition(parameter.span), Role::Argument);
        Ok(position)
    }

    #[inline]
    fn lower_arguments(&mut self, template: Template, reference: &Reference, casts: bool) -> Result<Call> {
        self.match_arguments(template, reference, casts).map_err(|mut error| {
            let subject = || Box::new(Subject::Arguments(self.name(reference.name.symbol).into()));
            error.diagnostics_mut()[0].subject.get_or_insert_with(subject);
            error
        })
    }

    fn match_arguments(&mut self, template: Template, reference: &Reference, casts: bool) -> Result<Call> {
        let (owner, count) = (reference.name, self.parameters(template).len());
        let mut arguments = SmallVec::<[Argument; 8]>::new();
        let mut given: SmallVec<[bool; 32]> = smallvec::smallvec![false; count];
        self.spend(count);
        for (index, written) in reference.arguments.iter().enumerate() {
            let (span, is_named) = (written.value.span, written.name.is_some());
            if index == count {
                let noun = if count == 1 { "argument" } else { "arguments" };
                bail!(
                    span,
                    "`{}` takes {count} template {noun}, not {}",
                    self.name(owner.symbol),
                    reference.arguments.len()
                );
            }
            if !is_named && arguments.last().is_some_and(|last| last.is_named) {
                bail!(span, "an argument without a name cannot follow one with a name");
            }
            let position =
                written.name.map_or(Ok(index), |name| self.named_position(template, owner, name))?;
            let parameter = self.parameters(template)[position];
            if std::mem::replace(&mut given[position], true) {
                bail!(span, "the template argument `{}` is given twice", self.name(parameter.name));
            }
            let mut argument =
                Argument { position, is_named, value: self.value(&written.value, Some(parameter.ty))?, span };
            if is_named && argument.value == ValueId::UNSET {
                bail!(span, "a named argument cannot be `?`");
            }
            if casts {
                argument.value = self
                    .cast(argument.value, parameter.ty)
                    .ok_or_else(|| self.wrong_argument(parameter, &argument))?;
            }
            arguments.push(argument);
        }
        let mut left_out = self.parameters(template).iter().zip(given).filter(|(_, given)| !given);
        if let Some((missing, _)) = left_out.find(|(parameter, _)| !self.is_complete(parameter.default)) {
            let message =
                format!("`{}` needs a value for `{}`", self.name(owner.symbol), self.name(missing.name));
            return Err(owner
                .span
                .error(message)
                .note(missing.span, "declared here, without a full default")
                .into());
        }
        Ok(Call { span: owner.span, arguments })
    }

    /// Whether a default has no `?` in it.
    fn is_complete(&self, value: ValueId) -> bool {
        match (self.store.nodes.words_if(value, Op::Bits), self.elements(value)) {
            (Some(words), _) => runs_of(words).iter().all(|run| run.source != ValueId::UNSET),
            (_, Some(items)) => !items.contains(&ValueId::UNSET),
            _ => value != ValueId::UNSET,
        }
    }

    fn defaults(&self, template: Template) -> Substitutions {
        self.parameters(template)
            .iter()
            .map(|parameter| (self.key_of(parameter.var), parameter.default))
            .collect()
    }

    /// A value for each template argument, and `name` for `NAME`.
    pub(crate) fn substitutions(&self, template: Template, call: &Call, name: ValueId) -> Substitutions {
        let mut substitutions = self.defaults(template);
        call.arguments.iter().for_each(|argument| substitutions[argument.position].1 = argument.value);
        substitutions.push((self.key_of(self.name_variable(template)), name));
        substitutions
    }

    fn instance_arguments(&self, instance: ValueId, span: Span) -> impl Iterator<Item = Argument> {
        self.store.nodes.node(instance).words[1..].chunks_exact(2).map(move |pair| {
            let key = pair[0].payload() as usize;
            Argument { position: key / 2, is_named: key % 2 == 1, value: pair[1], span }
        })
    }

    pub(crate) fn instance_substitutions(&self, instance: ValueId, class: ClassId) -> Substitutions {
        let mut substitutions = self.defaults(Template::Class(class));
        for argument in self.instance_arguments(instance, Span::default()) {
            substitutions[argument.position].1 = argument.value;
        }
        substitutions
    }

    /// `Class<arguments>` as a value.
    pub(super) fn lower_instance(&mut self, reference: &Reference) -> Result<ValueId> {
        let class = self.class_named(reference.name, Role::Value)?;
        let call = self.lower_arguments(Template::Class(class), reference, true)?;
        let mut words: SmallVec<[ValueId; 24]> = smallvec::smallvec![ValueId::small(class.index())];
        for argument in &call.arguments {
            words.extend([
                ValueId::small(argument.position * 2 + usize::from(argument.is_named)),
                argument.value,
            ]);
        }
        let ty = self.store.class_type(class);
        let instance = self.node(Op::Instance, ty, &words);
        let (_, made) = *self.instances.entry(instance).or_insert((call.span, None));
        Ok(made
            .unwrap_or_else(|| if self.are_settled(&words) { self.instantiate(instance) } else { instance }))
    }

    /// The call's bindings, if provenance is recorded.
    pub(crate) fn traced_bindings(
        &self,
        template: Template,
        call: &Call,
        name: Option<ValueId>,
    ) -> Vec<Binding> {
        if !self.traces_details() {
            return Vec::new();
        }
        let binding = |var, value, span, is_default| Binding {
            name: self.store.nodes.var(var).name,
            value,
            span,
            is_default,
        };
        let defaults =
            self.parameters(template).iter().map(|its| binding(its.var, its.default, its.span, true));
        let mut bindings: Vec<Binding> = defaults.collect();
        for &Argument { position, value, span, .. } in &call.arguments {
            bindings[position] = Binding { value, span, is_default: false, ..bindings[position] };
        }
        bindings.extend(name.map(|name| binding(self.name_variable(template), name, call.span, false)));
        bindings
    }

    pub(crate) fn trace_call(
        &mut self,
        step: StepId,
        template: Template,
        call: &Call,
        name: Option<ValueId>,
    ) {
        let bindings = self.traced_bindings(template, call, name);
        self.trace_detail(step, || Detail::Bindings(bindings));
    }

    pub(crate) fn trace_instance(&mut self, step: StepId, instance: ValueId, class: ClassId, span: Span) {
        if self.traces_details() {
            let call = Call { span, arguments: self.instance_arguments(instance, span).collect() };
            self.trace_call(step, Template::Class(class), &call, None);
        }
    }
}
