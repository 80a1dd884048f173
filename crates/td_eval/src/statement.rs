//! Running statements in order.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use td_records::store::{ClassId, Op, TypeId, ValueId, VarId};
use td_source::{Result, SourceMap, Span, Symbol, bail};
use td_syntax::tree::{self, Block, Name, Statement, StatementKind};

use crate::Evaluator;
use crate::draft::{Assignment, Check, Draft};
use crate::expand::{Entry, Expansion, Loop};
use crate::fold::Site;
use crate::provenance::DefinitionKind;
use crate::recovery::Standing;
use crate::scope::{Local, Scope, ScopeKind};

/// The statements that enclose the one being run.
#[derive(Default)]
pub(crate) struct Context {
    pub scopes: Vec<Scope>,
    /// The variables of the enclosing `!foreach`, `!filter` and `!foldl`.
    pub operator_variables: Vec<(Symbol, Local)>,
    /// The class or def whose body this is.
    pub draft: Option<Draft>,
    pub class: Option<ClassId>,
    pub multiclass: Option<usize>,
    /// The entries so far of each enclosing loop.
    pub loops: Vec<Vec<Entry>>,
    pub lets: Rc<Vec<Assignment>>,
    /// The element type, the place and the members so far.
    pub defsets: Vec<(TypeId, Span, Vec<ValueId>)>,
    pub used_arguments: FxHashSet<VarId>,
}

impl Evaluator {
    /// Returns whether to go on.
    pub(crate) fn top_level(&mut self, statements: &[Statement], sources: &SourceMap) -> bool {
        if !self.settings.saves_address_space {
            self.store.reserve_for(sources.bytes());
        }
        self.statements(statements).map_err(|error| self.diagnostics.extend(error.into_diagnostics())).is_ok()
    }

    /// Fails only if a limit is passed.
    pub(crate) fn statements(&mut self, statements: &[Statement]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let (outer, first_record) = (self.damage.statement, self.store.records.len());
        if self.error_count > 0 {
            let is_suspect = outer.is_suspect || self.uses_damage(statement);
            self.damage.statement = Standing { is_suspect, ..Standing::default() };
        }
        let result = self.run_statement(statement);
        if result.is_err() || self.damage.statement.is_suspect || self.damage.statement.is_hurt {
            self.contain(statement, result, first_record)?;
            // These put the statements inside them together.
            let Context { multiclass, loops, defsets, .. } = &self.context;
            let is_part = multiclass.is_some() || !loops.is_empty() || !defsets.is_empty();
            self.damage.statement = Standing { is_hurt: outer.is_hurt || is_part, ..outer };
        } else {
            self.damage.statement = outer;
        }
        Ok(())
    }

    fn run_statement(&mut self, statement: &Statement) -> Result<()> {
        let span = statement.span;
        self.check_placement(statement)?;
        let result = match statement.kind {
            StatementKind::Class(class) => self.define_class(class, span),
            StatementKind::Multiclass(multiclass) => self.define_multiclass(multiclass, span),
            StatementKind::Def(def) => self.define_def(def, span),
            StatementKind::Defm(defm) => self.define_defm(defm, span),
            StatementKind::Defvar(defvar) => self.define_variable(defvar),
            StatementKind::Defset((ty, name, body)) => self.defset(ty, *name, body),
            StatementKind::Deftype((name, ty)) => self.deftype(*name, ty),
            StatementKind::Let((lets, body)) => self.let_in(lets, body),
            StatementKind::Foreach(foreach) => self.foreach(foreach, span),
            StatementKind::If(branches) => self.branch(branches, span),
            StatementKind::Broken(broken) => self.pass_over(broken),
            StatementKind::Check(check) => self.lower_check(check).and_then(|mut check| {
                if check.condition.is_none() {
                    check.message =
                        self.substitute(check.message, &[], Site { is_final: true, ..Site::OUTSIDE });
                }
                self.add_entry(Entry::Check(check))
            }),
        };
        match result {
            // Once a limit is passed nothing resolves, so any other error is only a consequence.
            Err(error) if self.budget.exceeded.is_some() => {
                let is_it = |exceeded: &td_source::Error| {
                    exceeded.diagnostics()[0].message == error.diagnostics()[0].message
                };
                if self.budget.exceeded.as_ref().is_some_and(is_it) {
                    Err(error)
                } else {
                    self.within_limits(span)
                }
            }
            result => result.and_then(|()| self.within_limits(span)),
        }
    }

    fn check_placement(&self, statement: &Statement) -> Result<()> {
        let (keyword, allowed_in_loop) = match statement.kind {
            StatementKind::Class(_) => ("class", false),
            StatementKind::Multiclass(_) => ("multiclass", false),
            StatementKind::Defset(_) => ("defset", true),
            _ => return Ok(()),
        };
        if self.context.multiclass.is_some() {
            bail!(statement.span, "a `{keyword}` cannot be inside a multiclass");
        }
        if !allowed_in_loop && !self.context.loops.is_empty() {
            bail!(statement.span, "a `{keyword}` cannot be inside a `foreach` or an `if`");
        }
        Ok(())
    }

    /// Hands an entry to the enclosing loop or multiclass, or runs it.
    pub(crate) fn add_entry(&mut self, entry: Entry) -> Result<()> {
        if let Some(entries) = self.context.loops.last_mut() {
            entries.push(entry);
            return Ok(());
        }
        let Some(multiclass) = self.context.multiclass else { return self.emit(entry) };
        let mut unrolled = Vec::new();
        let entry = match entry {
            Entry::Loop(source) => {
                self.expand_loop(&source, &mut Expansion::default(), Some(&mut unrolled)).map(|()| None)?
            }
            entry => Some(entry),
        };
        Rc::make_mut(&mut self.multiclasses[multiclass].entries).extend(unrolled.into_iter().chain(entry));
        Ok(())
    }

    pub(crate) fn lower_check(&mut self, check: &tree::Check) -> Result<Check> {
        let condition = check.condition.map(|condition| self.lower(&condition, None)).transpose()?;
        let mut message = self.lower(&check.message, None)?;
        if condition.is_none() && message.as_def().is_some() {
            message = self.apply(Op::Repr, TypeId::STRING, &[message], Site::OUTSIDE);
        }
        Ok(Check { span: check.span, condition, message })
    }

    fn begin_let(&mut self, item: &tree::Let) -> Result<()> {
        let bits = self.bit_indices(item.bits)?;
        let value = self.lower(&item.value, None)?;
        Rc::make_mut(&mut self.context.lets).push(Assignment {
            field: item.name,
            mode: item.mode,
            bits,
            value,
            value_span: item.value.span,
        });
        Ok(())
    }

    pub(crate) fn let_in(&mut self, lets: &[tree::Let], body: &Block) -> Result<()> {
        let outer = self.context.lets.len();
        lets.iter().try_for_each(|item| self.begin_let(item).or_else(|error| self.recover(error)))?;
        self.suspect_if_hurt();
        if body.has_braces {
            self.scoped(ScopeKind::Block, |this| this.statements(body.statements))?;
        } else {
            self.statements(body.statements)?;
        }
        Rc::make_mut(&mut self.context.lets).truncate(outer);
        Ok(())
    }

    /// Runs the enclosing `let`s on a record.
    pub(crate) fn apply_outer_lets(&mut self, draft: &mut Draft, is_recorded: bool) -> Result<()> {
        self.spend(self.context.lets.len());
        Rc::clone(&self.context.lets).iter().try_for_each(|assignment| {
            self.apply_let(draft, assignment, is_recorded).or_else(|error| self.recover(error))
        })
    }

    fn add_loop(&mut self, mut source: Loop, scope: ScopeKind, body: &Block) -> Result<()> {
        self.context.loops.push(Vec::new());
        self.scoped(scope, |this| this.statements(body.statements))?;
        source.entries = self.context.loops.pop().unwrap_or_default();
        self.suspect_if_hurt();
        self.add_entry(Entry::Loop(source))
    }

    fn foreach(&mut self, foreach: &tree::Foreach, span: Span) -> Result<()> {
        let (list, element) = self.lower_loop_values(foreach)?;
        let local = self.iterator(foreach.variable, element);
        let span = Span { start: span.start, end: foreach.variable.span.end };
        let source = Loop { span, variable: local.value.as_var(), list, entries: Vec::new() };
        self.add_loop(source, ScopeKind::Loop(foreach.variable.symbol, local), &foreach.body)
    }

    fn branch(&mut self, branches: &tree::If, span: Span) -> Result<()> {
        let condition = self.lower(&branches.condition, None)?;
        let (once, never) = (self.list_of(TypeId::BIT, &[ValueId::ONE_BIT]), self.list_of(TypeId::BIT, &[]));
        let (ty, span) = (
            self.store.types.list(TypeId::BIT),
            Span { start: span.start, end: branches.condition.span.end },
        );
        for (body, [if_true, if_false]) in
            [(Some(branches.then), [once, never]), (branches.otherwise, [never, once])]
        {
            if let Some(body) = body {
                let list = self.apply(Op::If, ty, &[condition, if_true, if_false], Site::OUTSIDE);
                self.add_loop(
                    Loop { span, variable: None, list, entries: Vec::new() },
                    ScopeKind::Block,
                    &body,
                )?;
            }
        }
        Ok(())
    }

    fn defset(&mut self, ty: &tree::Type, name: Name, body: &Block) -> Result<()> {
        let list_type = self.lower_type(ty)?;
        let Some(element) = self.store.types.element(list_type) else {
            bail!(ty.span, "a `defset` must have a list type");
        };
        self.refuse_global_name(name)?;
        self.trace_definition(DefinitionKind::Defset, name);
        self.context.defsets.push((element, name.span, Vec::new()));
        self.statements(body.statements)?;
        let members = self.context.defsets.pop().map(|(.., members)| members).unwrap_or_default();
        let list = self.node(Op::List, list_type, &members);
        self.define_global(name, list);
        Ok(())
    }

    fn deftype(&mut self, name: Name, ty: &tree::Type) -> Result<()> {
        if let Some(&(_, earlier)) = self.type_aliases.get(&name.symbol) {
            return Err(self.already_defined(name, "a type", earlier));
        }
        if let Some(&class) = self.store.class_by_name.get(&name.symbol) {
            return Err(self.already_defined(name, "a class", self.store.class(class).span));
        }
        let aliased = self.lower_type(ty)?;
        if self.store.types.classes(aliased).is_some() {
            bail!(ty.span, "`deftype` cannot give a class another name");
        }
        self.trace_definition(DefinitionKind::Deftype, name);
        self.type_aliases.insert(name.symbol, (aliased, name.span));
        Ok(())
    }
}
