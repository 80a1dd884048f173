//! What a name means at each place.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_records::store::{ClassId, Parameter, TypeId, ValueId, Var, VarId, uses};
use td_source::{Error, Result, Span, Symbol, bail};
use td_syntax::tree::Name;

use crate::Evaluator;
use crate::provenance::{DefinitionKind, Role, Target};
use crate::recovery::Sought;
use crate::resolve::Slot;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Variables {
    /// By symbol: the key plus one, or zero.
    keys: Vec<u32>,
    /// By key: the [`uses`] bits of all variables with that name, and its binding.
    pub slots: Vec<(u32, Slot)>,
    interned: FxHashMap<(Symbol, TypeId, u32), VarId>,
    templates: u32,
    /// The positions of the template arguments after the [`SEARCHED_ARGUMENTS`].
    late_arguments: FxHashMap<(Template, Symbol), usize>,
}

/// Among this many template arguments, a search beats a hash table.
const SEARCHED_ARGUMENTS: usize = 32;

impl Variables {
    #[inline]
    pub fn key(&mut self, name: Symbol) -> u32 {
        self.keys.get(name.index()).and_then(|key| key.checked_sub(1)).unwrap_or_else(|| self.new_key(name))
    }

    #[cold]
    fn new_key(&mut self, name: Symbol) -> u32 {
        self.keys.resize(self.keys.len().max(name.index() + 1), 0);
        self.slots.push((0, Slot::UNBOUND));
        self.keys[name.index()] = self.slots.len() as u32;
        self.slots.len() as u32 - 1
    }

    /// The [`uses`] bit for the arguments of another class or multiclass.
    pub fn next_template_bit(&mut self) -> u32 {
        self.templates += 1;
        uses::template(self.templates)
    }
}

/// A `defvar`, a `defset` or an iterator.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Local {
    pub value: ValueId,
    pub span: Span,
}

/// The class or multiclass whose template arguments are meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Template {
    Class(ClassId),
    Multiclass(usize),
}

pub(crate) enum ScopeKind {
    Block,
    /// The fields of the record being defined, and a class's template arguments.
    Record,
    Loop(Symbol, Local),
    Multiclass(usize),
}

pub(crate) struct Scope {
    kind: ScopeKind,
    defvars: FxHashMap<Symbol, Local>,
}

impl Evaluator {
    pub(crate) fn variable(&mut self, name: Symbol, ty: TypeId, kind: u32) -> VarId {
        if let Some(&known) = self.variables.interned.get(&(name, ty, kind)) {
            return known;
        }
        let key = self.variables.key(name);
        self.variables.slots[key as usize].0 |= kind;
        let var = self.store.nodes.add_var(Var { name, ty, key, uses: kind | uses::FREE });
        self.variables.interned.insert((name, ty, kind), var);
        var
    }

    pub(crate) fn iterator(&mut self, name: Name, ty: TypeId) -> Local {
        self.trace_definition(DefinitionKind::Iterator, name);
        let kind = uses::local(self.variables.key(name.symbol));
        Local { value: ValueId::var(self.variable(name.symbol, ty, kind)), span: name.span }
    }

    pub(crate) fn key_of(&self, var: VarId) -> u32 {
        self.store.nodes.var(var).key
    }

    pub(crate) fn scoped<T>(&mut self, kind: ScopeKind, work: impl FnOnce(&mut Self) -> T) -> T {
        self.context.scopes.push(Scope { kind, defvars: FxHashMap::default() });
        let result = work(self);
        self.context.scopes.pop();
        result
    }

    pub(crate) fn parameters(&self, template: Template) -> &[Parameter] {
        match template {
            Template::Class(class) => &self.store.class(class).parameters,
            Template::Multiclass(index) => &self.multiclasses[index].parameters,
        }
    }

    pub(crate) fn add_parameter(&mut self, template: Template, parameter: Parameter) {
        let parameters = match template {
            Template::Class(class) => &mut self.store.classes[class.index()].parameters,
            Template::Multiclass(index) => &mut self.multiclasses[index].parameters,
        };
        if parameters.len() >= SEARCHED_ARGUMENTS {
            self.variables.late_arguments.insert((template, parameter.name), parameters.len());
        }
        parameters.push(parameter);
    }

    #[inline]
    pub(crate) fn parameter_named(&self, template: Template, name: Symbol) -> Option<(usize, Parameter)> {
        let parameters = self.parameters(template);
        let position = match parameters.iter().take(SEARCHED_ARGUMENTS).position(|its| its.name == name) {
            None if parameters.len() > SEARCHED_ARGUMENTS => {
                *self.variables.late_arguments.get(&(template, name))?
            }
            found => found?,
        };
        Some((position, parameters[position]))
    }

    /// The variable that `NAME` is inside the class or multiclass.
    pub(crate) fn name_variable(&self, template: Template) -> VarId {
        match template {
            Template::Class(class) => self.classes[class.index()].name_variable,
            Template::Multiclass(index) => self.multiclasses[index].name_variable,
        }
    }

    fn template_argument(&mut self, template: Template, name: Name) -> Option<ValueId> {
        let Some((_, Parameter { var, span, .. })) = self.parameter_named(template, name.symbol) else {
            return (name.symbol == Symbol::NAME).then(|| ValueId::var(self.name_variable(template)));
        };
        self.context.used_arguments.insert(var);
        self.trace_reference(name.span, Target::Definition(span), Role::Argument);
        Some(ValueId::var(var))
    }

    fn member(&mut self, name: Name) -> Option<ValueId> {
        let draft = self.context.draft.as_ref()?;
        let Some(slot) = self.store.layouts.slot(draft.layout, name.symbol) else {
            return self.template_argument(Template::Class(self.context.class?), name);
        };
        let ty = self.store.layouts.fields(draft.layout)[slot].ty;
        self.trace_field(name, draft.history, Role::Value);
        Some(ValueId::var(self.variable(name.symbol, ty, uses::FIELD)))
    }

    fn is_class_argument(&self, name: Name) -> bool {
        self.context.class.is_some_and(|class| {
            name.symbol == Symbol::NAME || self.parameter_named(Template::Class(class), name.symbol).is_some()
        })
    }

    fn use_local(&mut self, local: Local, name: Name, role: Role) -> ValueId {
        self.trace_reference(name.span, Target::Definition(local.span), role);
        local.value
    }

    /// Anything but a def or a top-level variable.
    pub(crate) fn find_local(&mut self, name: Name) -> Option<ValueId> {
        if let Some(&(_, local)) = self.context.operator_variables.iter().find(|(its, _)| *its == name.symbol)
        {
            return Some(self.use_local(local, name, Role::Local));
        }
        (0..self.context.scopes.len()).rev().find_map(|depth| {
            let scope = &self.context.scopes[depth];
            match (scope.defvars.get(&name.symbol), &scope.kind) {
                (Some(&local), kind) => {
                    let is_in_operator = !self.context.operator_variables.is_empty();
                    if is_in_operator && matches!(kind, ScopeKind::Record) && self.is_class_argument(name) {
                        self.correction("defvar-in-loop-operator", name.span);
                    }
                    Some(self.use_local(local, name, Role::Local))
                }
                (_, &ScopeKind::Loop(its, local)) if its == name.symbol => {
                    Some(self.use_local(local, name, Role::Local))
                }
                (_, ScopeKind::Record) => self.member(name),
                (_, &ScopeKind::Multiclass(index)) => {
                    self.template_argument(Template::Multiclass(index), name)
                }
                _ => None,
            }
        })
    }

    pub(crate) fn find_global(&mut self, name: Name) -> Option<ValueId> {
        if let Some(def) = self.store.def(name.symbol) {
            self.trace_reference(name.span, Target::Record(def), Role::Value);
            return Some(ValueId::def(def));
        }
        self.globals.get(&name.symbol).copied().map(|global| self.use_local(global, name, Role::Value))
    }

    /// Fails if the innermost scope has a `defvar` of this name.
    pub(crate) fn refuse_defvar_name(&self, name: Name) -> Result<()> {
        let earlier = self.context.scopes.last().and_then(|scope| scope.defvars.get(&name.symbol));
        earlier.map_or(Ok(()), |earlier| Err(self.already_defined(name, "a variable", earlier.span)))
    }

    pub(crate) fn refuse_global_name(&self, name: Name) -> Result<()> {
        if let Some(def) = self.store.def(name.symbol) {
            return Err(self.already_defined(
                name,
                "a def",
                self.store.history.origin(self.store.record(def).history),
            ));
        }
        self.globals
            .get(&name.symbol)
            .map_or(Ok(()), |earlier| Err(self.already_defined(name, "a variable", earlier.span)))
    }

    pub(crate) fn refuse_field_name(&self, name: Name) -> Result<()> {
        let draft = self.context.draft.as_ref();
        if draft.is_some_and(|draft| self.store.layouts.slot(draft.layout, name.symbol).is_some()) {
            bail!(name.span, "`{}` is already a field of this record", self.name(name.symbol));
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn already_defined(&self, name: Name, what: &str, earlier: Span) -> Error {
        name.span
            .error(format!("`{}` is already {what}", self.name(name.symbol)))
            .note(earlier, "defined here")
            .into()
    }

    pub(crate) fn define_global(&mut self, name: Name, value: ValueId) {
        self.globals.insert(name.symbol, Local { value, span: name.span });
        self.store.globals.push((name.symbol, value));
    }

    pub(crate) fn define_variable(&mut self, defvar: &td_syntax::tree::Defvar) -> Result<()> {
        let name = defvar.name;
        self.refuse_defvar_name(name)?;
        self.refuse_field_name(name)?;
        if self.context.scopes.is_empty() {
            self.refuse_global_name(name)?;
        }
        let value = self.lower(&defvar.value, None)?;
        self.trace_definition(DefinitionKind::Defvar, name);
        match self.context.scopes.last_mut() {
            Some(scope) => _ = scope.defvars.insert(name.symbol, Local { value, span: name.span }),
            None => self.define_global(name, value),
        }
        Ok(())
    }

    pub(crate) fn def_names(&self) -> impl Iterator<Item = &str> {
        self.store.records.iter().filter(|def| def.listed && !def.anonymous).map(|def| self.name(def.name))
    }

    #[cold]
    pub(crate) fn unknown_name(&self, name: Name) -> Error {
        let text = self.name(name.symbol);
        if self.store.class_by_name.contains_key(&name.symbol) {
            return name
                .span
                .error(format!("`{text}` is a class, not a value; `{text}<>` makes a record of it"))
                .into();
        }
        if name.symbol == Symbol::NAME {
            return name.span.error("`NAME` has a value only inside a class or a multiclass").into();
        }
        let context = &self.context;
        let mut visible: Vec<Symbol> = self.globals.keys().copied().collect();
        visible.extend(context.operator_variables.iter().map(|(name, _)| name));
        visible.extend(
            context.draft.iter().flat_map(|draft| self.store.layouts.fields(draft.layout)).map(|f| f.name),
        );
        let templates = context
            .class
            .map(Template::Class)
            .into_iter()
            .chain(context.multiclass.map(Template::Multiclass));
        visible
            .extend(templates.flat_map(|template| self.parameters(template)).map(|parameter| parameter.name));
        for scope in &context.scopes {
            visible.extend(scope.defvars.keys());
            visible.extend(if let ScopeKind::Loop(name, _) = scope.kind { Some(name) } else { None });
        }
        let names = visible.into_iter().map(|name| self.name(name)).chain(self.def_names());
        let classes = context.draft.as_ref().map(|draft| self.store.types.type_of(draft.parents));
        let error = name.span.error(format!("`{text}` is not defined here"));
        self.unknown(error, (name.symbol, Sought::Value(classes)), names).into()
    }

    /// The names of all the classes that a record of type `ty` derives from.
    pub(crate) fn class_names(&self, ty: Option<TypeId>) -> Vec<String> {
        let classes = ty.and_then(|ty| self.store.types.classes(ty)).unwrap_or_default();
        let lineages = classes.iter().flat_map(|&class| &self.store.class(class).lineage);
        lineages.map(|&class| self.store.class_name(class).to_owned()).collect()
    }
}
