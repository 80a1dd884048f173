//! The statements that define records: `class`, `def`, `multiclass` and `defm`.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use td_records::store::{
    AncestryId, ClassData, ClassId, Event, FieldDecl, LayoutId, Op, Parameter, StepId, TypeId, ValueId, VarId,
};
use td_source::{Diagnostic, Error, Flat, Result, Span, Symbol, bail};
use td_syntax::tree::{self, BodyItem, Declaration, LetMode, Name, Reference};

use crate::Evaluator;
use crate::draft::{Assignment, Check, Draft};
use crate::expand::{Entry, Expansion, Mark};
use crate::fold::Site;
use crate::free::mentions;
use crate::provenance::{DefinitionKind, Detail, Role, Target};
use crate::recovery::Sought;
use crate::scope::{ScopeKind, Template};

/// What only evaluation needs of a class.
#[derive(Serialize, Deserialize)]
pub(crate) struct ClassExtras {
    pub name_variable: VarId,
    pub checks: Vec<Check>,
    pub ancestor_count: u32,
    /// Whether another class derives from it, which can happen before it is defined.
    has_children: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Multiclass {
    pub name: Name,
    pub name_variable: VarId,
    pub parameters: Vec<Parameter>,
    pub entries: Rc<Vec<Entry>>,
}

impl Evaluator {
    /// Runs `work` on the record being defined. Meanwhile names cannot be looked up in it.
    fn with_draft<T>(&mut self, work: impl FnOnce(&mut Self, &mut Draft) -> Result<T>) -> Result<T> {
        let mut draft = self.context.draft.take().expect("a body belongs to a record");
        let result = work(self, &mut draft);
        if let Some(class) = self.context.class {
            // A class can use itself as a type, and then has the fields so far.
            let class = &mut self.store.classes[class.index()];
            (class.layout, class.history) = (draft.layout, draft.history);
            class.values.to_mut().resize(draft.values.len(), ValueId::UNSET);
        }
        self.context.draft = Some(draft);
        result
    }

    /// A class's layout and values, even while it is being defined.
    pub(crate) fn fields_so_far(&self, class: ClassId) -> (LayoutId, &[ValueId]) {
        match &self.context.draft {
            Some(draft) if self.context.class == Some(class) => (draft.layout, &draft.values),
            _ => (self.store.class(class).layout, &self.store.class(class).values),
        }
    }

    /// The variable `Owner:name`, or `Owner::name` for a multiclass.
    fn qualified_variable(&mut self, prefix: &str, name: Symbol, ty: TypeId, bit: u32) -> VarId {
        let qualified = self.intern(&[prefix, self.name(name)].concat());
        self.variable(qualified, ty, bit)
    }

    fn declare_parameters(&mut self, template: Template, declarations: &[Declaration]) -> Result<()> {
        let name_variable = *self.store.nodes.var(self.name_variable(template));
        let prefix = self.name(name_variable.name).trim_end_matches("NAME").to_owned();
        let bit = self.variables.slots[name_variable.key as usize].0;
        for declaration in declarations {
            self.declare_parameter(template, declaration, &prefix, bit)
                .or_else(|error| self.recover_without(declaration.name.symbol, error))?;
        }
        Ok(())
    }

    fn declare_parameter(
        &mut self,
        template: Template,
        declaration: &Declaration,
        prefix: &str,
        bit: u32,
    ) -> Result<()> {
        let (Name { symbol: name, span }, ty) = (declaration.name, self.declared_type(declaration)?);
        if let Some((_, earlier)) = self.parameter_named(template, name) {
            return Err(self.already_defined(declaration.name, "a template argument", earlier.span));
        }
        self.spend(1);
        self.trace_definition(DefinitionKind::TemplateArgument, declaration.name);
        let default = match &declaration.value {
            None => self.unset_value(ty),
            Some(expression) => {
                let value = self.lower(expression, Some(ty))?;
                let what = |this: &Self| format!("the template argument `{}`", this.name(name));
                self.cast_for_field(value, ty)
                    .ok_or_else(|| self.wrong_type(expression.span, &what(self), ty, value))?
            }
        };
        let parameter =
            Parameter { name, var: self.qualified_variable(prefix, name, ty, bit), ty, default, span };
        self.add_parameter(template, parameter);
        Ok(())
    }

    fn declared_type(&mut self, declaration: &Declaration) -> Result<TypeId> {
        if declaration.name.symbol == Symbol::NAME {
            bail!(declaration.name.span, "`NAME` is reserved for the name of the record");
        }
        self.lower_type(&declaration.ty)
    }

    fn warn_about_unused(&mut self, template: Template) {
        let used = std::mem::take(&mut self.context.used_arguments);
        // The use may be in a part that failed.
        if self.settings.warn_on_unused_template_arguments && !self.damage.statement.is_hurt {
            let unused = self.parameters(template).iter().filter(|parameter| !used.contains(&parameter.var));
            let warning = |parameter: &Parameter| {
                Diagnostic::warning(
                    parameter.span,
                    format!("the template argument `{}` is never used", self.name(parameter.name)),
                )
            };
            self.diagnostics.extend(unused.map(warning).collect::<Vec<_>>());
        }
    }

    /// A new class, or the forward declaration that this definition completes.
    fn open_class(&mut self, name: Name) -> Result<ClassId> {
        if let Some(&(_, earlier)) = self.type_aliases.get(&name.symbol) {
            return Err(self.already_defined(name, "a type", earlier));
        }
        if let Some(&id) = self.store.class_by_name.get(&name.symbol) {
            let class = self.store.class(id);
            if !class.values.is_empty() || class.parents != AncestryId::NONE || !class.parameters.is_empty() {
                return Err(self.already_defined(name, "a class", class.span));
            }
            let class = &mut self.store.classes[id.index()];
            class.forward_declarations.push(std::mem::replace(&mut class.span, name.span));
            return Ok(id);
        }
        let (id, bit) = (ClassId::new(self.classes.len()), self.variables.next_template_bit());
        let name_variable = self.qualified_variable(
            &format!("{}:", self.name(name.symbol)),
            Symbol::NAME,
            TypeId::STRING,
            bit,
        );
        self.classes.push(ClassExtras {
            name_variable,
            checks: Vec::new(),
            ancestor_count: 0,
            has_children: false,
        });
        self.store.class_by_name.insert(name.symbol, id);
        self.store.classes.push(ClassData {
            name: name.symbol,
            span: name.span,
            forward_declarations: Vec::new(),
            parameters: Vec::new(),
            layout: LayoutId::EMPTY,
            values: Default::default(),
            parents: AncestryId::NONE,
            lineage: vec![id],
            history: StepId::NONE,
        });
        Ok(id)
    }

    pub(crate) fn define_class(&mut self, class: &tree::Class, region: Span) -> Result<()> {
        let id = self.open_class(class.name)?;
        self.trace_region(region, DefinitionKind::Class, class.name);
        let mut draft = self.new_draft(ValueId::string(class.name.symbol), class.name.span, false);
        draft.checks = std::mem::take(&mut self.classes[id.index()].checks);
        (self.context.draft, self.context.class) = (Some(draft), Some(id));
        let result = self.scoped(ScopeKind::Record, |this| {
            this.declare_parameters(Template::Class(id), class.parameters)?;
            this.record_body(class.parents, class.body)
        });
        self.context.class = None;
        if let Some(draft) = self.context.draft.take() {
            let (data, extras) = (&mut self.store.classes[id.index()], &mut self.classes[id.index()]);
            (data.layout, data.values, data.history) = (draft.layout, Flat::new(draft.values), draft.history);
            (extras.checks, extras.ancestor_count) = (draft.checks, draft.ancestor_count);
        }
        result.map(|()| self.warn_about_unused(Template::Class(id)))
    }

    /// Makes `class` derive from `parent`, and so too whatever derives from `class` already.
    fn extend_lineage(&mut self, class: ClassId, parent: ClassId, span: Span) -> Result<()> {
        if self.store.any_derives(&[parent], class) {
            bail!(span, "`{}` cannot derive from itself", self.store.class_name(class));
        }
        let inherited = self.store.class(parent).lineage.clone();
        let affected = if self.classes[class.index()].has_children {
            0..self.classes.len()
        } else {
            class.index()..class.index() + 1
        };
        self.spend(affected.len() + inherited.len());
        for descendant in affected {
            let lineage = &mut self.store.classes[descendant].lineage;
            if lineage.binary_search(&class).is_ok() {
                lineage.extend(&inherited);
                lineage.sort();
                lineage.dedup();
                if descendant != class.index() {
                    self.classes[descendant].ancestor_count +=
                        self.classes[parent.index()].ancestor_count + 1;
                }
            }
            if self.classes[descendant].ancestor_count as usize > crate::limits::MAX_ANCESTORS {
                bail!(span, "this passes the limit of {} ancestors", crate::limits::MAX_ANCESTORS);
            }
        }
        self.classes[parent.index()].has_children = true;
        self.store.classes[class.index()].parents =
            self.store.with_parent(self.store.class(class).parents, parent);
        Ok(())
    }

    fn add_parent(&mut self, parent: &Reference) -> Result<()> {
        let class = self.class_named(parent.name, Role::Parent)?;
        let call = self.lower_call(Template::Class(class), parent)?;
        let own = self.context.class;
        self.with_draft(|this, draft| {
            own.map_or(Ok(()), |own| this.extend_lineage(own, class, call.span))?;
            let name = own.map_or(draft.name, |own| ValueId::var(this.name_variable(Template::Class(own))));
            this.inherit(draft, class, &call, name)
        })
    }

    fn record_body(&mut self, parents: &[Reference], body: &[BodyItem]) -> Result<()> {
        self.scoped(ScopeKind::Record, |this| {
            for parent in parents {
                this.add_parent(parent).or_else(|error| this.recover_without_parent(error))?;
            }
            this.with_draft(|this, draft| this.apply_outer_lets(draft, true))?;
            body.iter().try_for_each(|item| {
                this.body_item(item).or_else(|error| match item {
                    BodyItem::Declaration(Declaration { name, .. })
                    | BodyItem::Defvar(tree::Defvar { name, .. }) => this.recover_without(name.symbol, error),
                    _ => this.recover(error),
                })
            })
        })
    }

    fn body_item(&mut self, item: &BodyItem) -> Result<()> {
        match item {
            BodyItem::Broken(broken) => self.pass_over(broken),
            BodyItem::Defvar(defvar) => self.define_variable(defvar),
            BodyItem::Declaration(declaration) => self.declare_field(declaration),
            BodyItem::Check(check) => {
                let check = self.lower_check(check)?;
                self.context.draft.iter_mut().for_each(|draft| draft.checks.push(check));
                Ok(())
            }
            BodyItem::Let(tree::Let { name, mode, bits, value }) => {
                let bits = self.bit_indices(bits)?;
                let mut ty = self.with_draft(|this, draft| {
                    this.slot_to_set(draft, *name)
                        .map(|slot| this.store.layouts.fields(draft.layout)[slot].ty)
                })?;
                if !bits.is_empty() && self.store.types.width(ty).is_some() {
                    ty = self.store.types.bits(bits.len() as u32);
                }
                let assignment = Assignment {
                    field: *name,
                    mode: *mode,
                    bits,
                    value: self.lower(value, Some(ty))?,
                    value_span: value.span,
                };
                self.with_draft(|this, draft| this.apply_let(draft, &assignment, true))
            }
        }
    }

    fn declare_field(&mut self, declaration: &Declaration) -> Result<()> {
        let (name, ty) = (declaration.name, self.declared_type(declaration)?);
        self.refuse_defvar_name(name)?;
        let step = self.with_draft(|this, draft| {
            match this.store.layouts.slot(draft.layout, name.symbol) {
                Some(_) => this.trace_field(name, draft.history, Role::Definition),
                None => this.trace_definition(DefinitionKind::Field, name),
            }
            let field = FieldDecl::new(name.symbol, ty, declaration.has_field_keyword);
            this.declare(draft, field, name.span).map(|()| draft.history)
        })?;
        let Some(expression) = &declaration.value else { return Ok(()) };
        let value = self.lower(expression, Some(ty))?;
        let assignment = Assignment {
            field: name,
            mode: LetMode::Replace,
            bits: Vec::new(),
            value,
            value_span: expression.span,
        };
        self.trace_detail(step, || assignment.detail());
        self.with_draft(|this, draft| this.assign(draft, &assignment).map(drop))
    }

    /// `NAME # name`, inside a multiclass.
    fn after_multiclass_name(&mut self, name: ValueId) -> ValueId {
        let Some(multiclass) = self.context.multiclass else { return name };
        let variable = self.multiclasses[multiclass].name_variable;
        let wanted = self.store.nodes.var(variable).name;
        if mentions(&self.store.nodes, name, wanted) {
            return name;
        }
        self.node(Op::StrConcat, TypeId::STRING, &[ValueId::var(variable), name])
    }

    /// The name of a `def` or `defm`; `None` if it is anonymous.
    fn object_name(&mut self, def: &tree::Def) -> Result<Option<ValueId>> {
        let name = def.name.map(|name| self.lower_record_name(&name)).transpose()?;
        Ok(name.filter(|name| *name != ValueId::UNSET).map(|name| self.after_multiclass_name(name)))
    }

    pub(crate) fn define_def(&mut self, def: &tree::Def, region: Span) -> Result<()> {
        self.trace_region(region, DefinitionKind::Def, Name { symbol: Symbol::EMPTY, span: def.place });
        let given = self.object_name(def)?;
        let name = given.unwrap_or_else(|| self.new_anonymous_name());
        if self.store.type_of(name) != Some(TypeId::STRING) {
            return Err(self.wrong_type(def.place, "a record's name", TypeId::STRING, name).into());
        }
        let draft = self.new_draft(name, def.place, given.is_none());
        self.trace_detail(draft.history, || Detail::Name(name));
        self.context.draft = Some(draft);
        self.record_body(def.parents, def.body)?;
        self.suspect_if_hurt();
        self.context.draft.take().map_or(Ok(()), |draft| self.add_entry(Entry::Def(draft)))
    }

    pub(crate) fn define_multiclass(&mut self, multiclass: &tree::Multiclass, region: Span) -> Result<()> {
        let (name, index) = (multiclass.name, self.multiclasses.len());
        if let Some(&earlier) = self.multiclass_by_name.get(&name.symbol) {
            return Err(self.already_defined(name, "a multiclass", self.multiclasses[earlier].name.span));
        }
        self.trace_region(region, DefinitionKind::Multiclass, name);
        let bit = self.variables.next_template_bit();
        let name_variable = self.qualified_variable(
            &format!("{}::", self.name(name.symbol)),
            Symbol::NAME,
            TypeId::STRING,
            bit,
        );
        self.multiclasses.push(Multiclass {
            name,
            name_variable,
            parameters: Vec::new(),
            entries: Rc::default(),
        });
        self.multiclass_by_name.insert(name.symbol, index);
        self.context.multiclass = Some(index);
        self.scoped(ScopeKind::Multiclass(index), |this| {
            this.declare_parameters(Template::Multiclass(index), multiclass.parameters)?;
            for parent in multiclass.parents {
                let mut entries = Vec::new();
                this.expand_multiclass(parent, ValueId::var(name_variable), false, &mut entries)
                    .or_else(|error| this.recover_without_defs(error))?;
                Rc::make_mut(&mut this.multiclasses[index].entries).append(&mut entries);
            }
            this.statements(multiclass.body)
        })?;
        self.context.multiclass = None;
        self.warn_about_unused(Template::Multiclass(index));
        Ok(())
    }

    fn expand_multiclass(
        &mut self,
        reference: &Reference,
        name: ValueId,
        is_defm: bool,
        out: &mut Vec<Entry>,
    ) -> Result<()> {
        let Name { symbol, span } = reference.name;
        let index =
            *self.multiclass_by_name.get(&symbol).ok_or_else(|| self.unknown_multiclass(reference.name))?;
        self.trace_reference(span, Target::Definition(self.multiclasses[index].name.span), Role::Parent);
        let template = Template::Multiclass(index);
        let call = if is_defm || self.dialect.converts_parent_arguments {
            self.lower_call(template, reference)?
        } else {
            self.lower_parent_call(template, reference)?
        };
        let event = if is_defm { Event::Defm(symbol) } else { Event::IndirectDefm(symbol) };
        let mut expansion = Expansion {
            substitutions: self.substitutions(template, &call, name).into_vec(),
            is_final: self.context.multiclass.is_none() && self.context.loops.is_empty(),
            marks: vec![Mark { event, span, bindings: self.traced_bindings(template, &call, Some(name)) }],
            loop_depth: 0,
        };
        let entries = Rc::clone(&self.multiclasses[index].entries);
        self.expand(&entries, &mut expansion, Some(out))
    }

    pub(crate) fn define_defm(&mut self, defm: &tree::Def, region: Span) -> Result<()> {
        self.trace_region(region, DefinitionKind::Defm, Name { symbol: Symbol::EMPTY, span: defm.place });
        let name = self.object_name(defm)?.unwrap_or_else(|| {
            let anonymous = self.new_anonymous_name();
            self.after_multiclass_name(anonymous)
        });
        // The first parent is a multiclass. From the first class after it on, all are classes.
        let is_class = |parent: &Reference| self.store.class_by_name.contains_key(&parent.name.symbol);
        let first_class = 1 + defm.parents[1..].iter().take_while(|parent| !is_class(parent)).count();
        let mut entries = Vec::new();
        for parent in &defm.parents[..first_class] {
            self.expand_multiclass(parent, name, true, &mut entries)?;
        }
        for parent in &defm.parents[first_class..] {
            let class = self.class_named(parent.name, Role::Parent)?;
            let call = self.lower_call(Template::Class(class), parent)?;
            self.for_each_draft(&mut entries, &|this, draft| this.inherit(draft, class, &call, draft.name))?;
        }
        // A def of a damaged multiclass may lack a parent, and so the fields that the outer `let`s set.
        self.damage.statement.is_orphan = self.damage.statement.is_suspect;
        let is_recorded = self.provenance.is_some();
        entries.into_iter().try_for_each(|mut entry| {
            self.for_each_draft(std::slice::from_mut(&mut entry), &|this, draft| {
                this.apply_outer_lets(draft, is_recorded)
            })?;
            self.suspect_if_hurt();
            self.add_entry(entry)
        })
    }

    pub(crate) fn class_named(&mut self, name: Name, role: Role) -> Result<ClassId> {
        let Some(&class) = self.store.class_by_name.get(&name.symbol) else {
            let text = self.name(name.symbol);
            if self.multiclass_by_name.contains_key(&name.symbol) {
                bail!(name.span, "`{text}` is a multiclass, which only a `defm` can use, before any class");
            }
            if self.store.def(name.symbol).is_some() {
                bail!(name.span, "`{text}` is a def, not a class");
            }
            let known =
                self.store.class_by_name.keys().chain(self.type_aliases.keys()).map(|name| self.name(*name));
            let known = known.chain(
                ["bit", "bits", "code", "dag", "int", "list", "string", "let"]
                    .into_iter()
                    .filter(|_| role == Role::Type),
            );
            let error = name.span.error(format!("there is no class `{text}`"));
            return Err(self.unknown(error, (name.symbol, Sought::Template), known).into());
        };
        self.trace_reference(name.span, Target::Class(class), role);
        Ok(class)
    }

    #[cold]
    fn unknown_multiclass(&self, name: Name) -> Error {
        let text = self.name(name.symbol);
        if self.store.class_by_name.contains_key(&name.symbol) {
            return name
                .span
                .error(format!("`{text}` is a class, not a multiclass; a `def` can use it"))
                .into();
        }
        let known = self.multiclass_by_name.keys().map(|name| self.name(*name));
        let error = name.span.error(format!("there is no multiclass `{text}`"));
        self.unknown(error, (name.symbol, Sought::Template), known).into()
    }

    /// Where operators in the text are folded.
    pub(crate) fn site(&self) -> Site {
        Site {
            in_record: self.context.draft.is_some() || !self.context.operator_variables.is_empty(),
            ..Site::OUTSIDE
        }
    }
}
