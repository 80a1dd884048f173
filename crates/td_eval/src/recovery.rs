//! Going on after an error, without reporting the errors that only follow from it.
//!
//! A part that fails is left out, and the rest of its statement runs. What it would have defined is *lost*, and
//! what it belongs to is *damaged*. A statement that uses something damaged is *suspect*: of its errors only unknown
//! names are reported, and what it defines is damaged in turn.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use td_records::store::{ClassId, TypeId};
use td_source::{Diagnostic, Error, Result, Span, Subject, Symbol};
use td_syntax::tree::{Block, Broken, ExprKind, Statement, StatementKind};

use crate::Evaluator;
use crate::limits::MAX_ERRORS;

/// With more stems than this, any name counts as lost.
const MOST_STEMS: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Damage {
    lost: FxHashSet<Symbol>,
    /// A def whose name holds one of these may be lost.
    stems: FxHashSet<Symbol>,
    /// Some text was never read, so anything may be lost.
    hides_text: bool,
    damaged: FxHashSet<Symbol>,
    /// The classes that lack a parent, and so may lack any field.
    orphans: FxHashSet<ClassId>,
    /// Where parts have failed. A class or a `let` may fail again for each def.
    places: FxHashSet<Span>,
    #[serde(skip)]
    pub statement: Standing,
}

/// Of the statement that is running.
#[derive(Clone, Copy, Default)]
pub(crate) struct Standing {
    pub is_suspect: bool,
    /// A part of it has failed. That casts no doubt on the other parts.
    pub is_hurt: bool,
    /// Its record lacks a parent.
    pub is_orphan: bool,
}

/// What a name that means nothing was meant for.
#[derive(Clone, Copy)]
pub(crate) enum Sought {
    Template,
    /// Of a record of this type.
    Field(Option<TypeId>),
    /// In a record of this type.
    Value(Option<TypeId>),
}

impl Evaluator {
    /// Reports an error and goes on, unless a limit has been passed.
    #[cold]
    pub(crate) fn recover(&mut self, error: Error) -> Result<()> {
        if self.budget.exceeded.is_some() {
            return Err(error);
        }
        self.corrections.unplaced.clear();
        self.context.operator_variables.clear();
        self.damage.statement.is_hurt = true;
        let first = &error.diagnostics()[0];
        if !self.is_consequence(first) && first.span.is_none_or(|span| self.damage.places.insert(span)) {
            self.report(error);
        }
        Ok(())
    }

    /// As [`recover`](Self::recover), for a part that would have defined `name`.
    #[cold]
    pub(crate) fn recover_without(&mut self, name: Symbol, error: Error) -> Result<()> {
        self.recover(error).map(|()| _ = self.damage.lost.insert(name))
    }

    /// As [`recover`](Self::recover), for a parent of the record that is being defined.
    #[cold]
    pub(crate) fn recover_without_parent(&mut self, error: Error) -> Result<()> {
        self.recover(error)?;
        self.damage.orphans.extend(self.context.class);
        self.damage.statement = Standing { is_suspect: true, is_hurt: true, is_orphan: true };
        Ok(())
    }

    /// As [`recover`](Self::recover), for a multiclass's parent, whose defs may have any name.
    #[cold]
    pub(crate) fn recover_without_defs(&mut self, error: Error) -> Result<()> {
        self.recover(error).map(|()| _ = self.damage.stems.insert(Symbol::EMPTY))
    }

    /// For when the parts of a statement are put together.
    #[inline]
    pub(crate) fn suspect_if_hurt(&mut self) {
        self.damage.statement.is_suspect |= self.damage.statement.is_hurt;
    }

    /// The parser has reported it.
    #[cold]
    pub(crate) fn pass_over(&mut self, broken: &Broken) -> Result<()> {
        self.lose_words(broken);
        self.damage.statement.is_hurt = true;
        let Some(body) = broken.body else { return Ok(()) };
        self.suspect_if_hurt();
        self.let_in(&[], &body)
    }

    fn lose_words(&mut self, broken: &Broken) {
        self.damage.lost.extend(broken.names);
        self.damage.stems.extend(broken.stems);
        self.damage.hides_text |= broken.hides_text;
    }

    #[cold]
    pub(crate) fn uses_damage(&self, statement: &Statement) -> bool {
        self.damage.hides_text || statement.mentions(&|name| self.damage.damaged.contains(&name))
    }

    /// After a statement that failed, was hurt or is suspect. Its records are those from `first_record` on.
    #[cold]
    pub(crate) fn contain(
        &mut self,
        statement: &Statement,
        result: Result<()>,
        first_record: usize,
    ) -> Result<()> {
        if let Err(error) = result {
            self.recover(error)?;
            self.lose(statement);
        }
        self.damage.damaged.extend(self.store.records[first_record..].iter().map(|record| record.name));
        self.damage.damaged.extend(defined_name(statement));
        self.damage.damaged.remove(&Symbol::EMPTY);
        Ok(())
    }

    fn lose(&mut self, statement: &Statement) {
        self.damage.lost.extend(defined_name(statement));
        let blocks: [Option<Block>; 2] = match statement.kind {
            StatementKind::Def(def) | StatementKind::Defm(def) => {
                let is_whole =
                    matches!(statement.kind, StatementKind::Def(_)) && self.context.multiclass.is_none();
                match def.name {
                    Some(name)
                        if is_whole && matches!(name.kind, ExprKind::Name(_) | ExprKind::String(_)) =>
                    {
                        self.damage.lost.extend(name.stems());
                    }
                    name => self.damage.stems.extend(name.iter().flat_map(|name| name.stems())),
                }
                return;
            }
            StatementKind::Broken(broken) => {
                self.lose_words(broken);
                [broken.body, None]
            }
            StatementKind::Defset((.., body)) | StatementKind::Let((_, body)) => [Some(*body), None],
            StatementKind::Foreach(foreach) => [Some(foreach.body), None],
            StatementKind::If(branches) => [Some(branches.then), branches.otherwise],
            _ => return,
        };
        blocks.iter().flatten().flat_map(|block| block.statements).for_each(|inner| self.lose(inner));
    }

    pub(crate) fn is_consequence(&self, error: &Diagnostic) -> bool {
        let is_damaged =
            |name| self.store.symbols.lookup(name).is_some_and(|name| self.damage.damaged.contains(&name));
        match error.subject.as_deref() {
            Some(Subject::Consequence) => true,
            Some(Subject::Unknown { .. }) => false,
            // A def that was found by its name is not mentioned in the text.
            _ => {
                self.damage.statement.is_suspect
                    || error.message.split('`').skip(1).step_by(2).any(is_damaged)
            }
        }
    }

    pub(crate) fn may_be_lost(&self, name: Symbol, sought: Sought) -> bool {
        let Damage { lost, stems, hides_text, orphans, statement, .. } = &self.damage;
        let may_lack_fields = |ty: Option<TypeId>| {
            let classes = ty.and_then(|ty| self.store.types.classes(ty)).unwrap_or_default();
            let mut lineage = classes.iter().flat_map(|&class| &self.store.class(class).lineage);
            statement.is_orphan || lineage.any(|class| orphans.contains(class))
        };
        let has_stem = || {
            stems.len() > MOST_STEMS || stems.iter().any(|&stem| self.name(name).contains(self.name(stem)))
        };
        *hides_text
            || lost.contains(&name)
            || match sought {
                Sought::Template => false,
                Sought::Field(ty) => may_lack_fields(ty),
                Sought::Value(ty) => may_lack_fields(ty) || has_stem(),
            }
    }

    /// Completes the error for a name that means nothing.
    #[cold]
    pub(crate) fn unknown<'a>(
        &self,
        error: Diagnostic,
        (name, sought): (Symbol, Sought),
        known: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        if self.may_be_lost(name, sought) {
            return error.excused();
        }
        let classes = match sought {
            Sought::Template => Vec::new(),
            Sought::Field(ty) | Sought::Value(ty) => self.class_names(ty),
        };
        // An error that will not be shown is not worth a search through every name.
        let is_shown = self.error_count < MAX_ERRORS
            && error.span.is_none_or(|span| !self.damage.places.contains(&span));
        let name = self.name(name);
        if is_shown { error.suggest(name, known) } else { error }.about_unknown(name, classes)
    }

    /// Whether an earlier error has touched the def, class or variable.
    pub(crate) fn is_damaged(&self, name: Symbol) -> bool {
        self.damage.damaged.contains(&name)
    }
}

fn defined_name(statement: &Statement) -> Option<Symbol> {
    match statement.kind {
        StatementKind::Class(class) => Some(class.name.symbol),
        StatementKind::Multiclass(multiclass) => Some(multiclass.name.symbol),
        StatementKind::Defvar(defvar) => Some(defvar.name.symbol),
        StatementKind::Defset((_, name, _)) | StatementKind::Deftype((name, _)) => Some(name.symbol),
        _ => None,
    }
}
