//! The names that a part of the tree mentions.

use td_source::Symbol;

use crate::tree::{
    BodyItem, Check, Declaration, Expr, ExprKind, Let, Range, Reference, Statement, StatementKind, Type,
    TypeKind,
};

/// Those of a computed name's words that are sure to be in it. The empty symbol, which is in any name, if none is.
pub(crate) fn stems_or_any(words: impl IntoIterator<Item = Symbol>) -> Vec<Symbol> {
    let stems: Vec<_> =
        words.into_iter().filter(|word| ![Symbol::EMPTY, Symbol::NAME].contains(word)).collect();
    if stems.is_empty() { vec![Symbol::EMPTY] } else { stems }
}

impl Expr<'_> {
    /// For the name of a `def` or `defm`: see [`Broken::stems`](crate::tree::Broken::stems).
    pub fn stems(&self) -> Vec<Symbol> {
        let (mut words, mut pending) = (Vec::new(), vec![self]);
        while let Some(part) = pending.pop() {
            match part.kind {
                ExprKind::Name(word) | ExprKind::String(word) => words.push(word),
                ExprKind::Paste(left, right) => pending.extend(right.into_iter().chain([left])),
                _ => {}
            }
        }
        stems_or_any(words)
    }
}

impl Statement<'_> {
    /// Whether it uses a `wanted` name itself. The statements inside it do not count.
    pub fn mentions(&self, wanted: &dyn Fn(Symbol) -> bool) -> bool {
        let search = Search(wanted);
        match self.kind {
            StatementKind::Class(class) => search.record(class.parameters, class.parents, class.body),
            StatementKind::Multiclass(multiclass) => {
                search.record(multiclass.parameters, multiclass.parents, &[])
            }
            StatementKind::Def(def) | StatementKind::Defm(def) => {
                search.optional(&def.name) || search.record(&[], def.parents, def.body)
            }
            StatementKind::Defvar(defvar) => search.value(&defvar.value),
            StatementKind::Defset((ty, ..)) | StatementKind::Deftype((_, ty)) => search.ty(ty),
            StatementKind::Let((lets, _)) => lets.iter().any(|each| search.assignment(each)),
            StatementKind::Foreach(foreach) => search.ranges(foreach.values),
            StatementKind::If(branches) => search.value(&branches.condition),
            StatementKind::Check(check) => search.check(check),
            StatementKind::Broken(_) => false,
        }
    }
}

struct Search<'a>(&'a dyn Fn(Symbol) -> bool);

impl Search<'_> {
    fn record(&self, parameters: &[Declaration], parents: &[Reference], body: &[BodyItem]) -> bool {
        let item = |item: &BodyItem| match item {
            BodyItem::Declaration(declaration) => self.declaration(declaration),
            BodyItem::Let(assignment) => self.assignment(assignment),
            BodyItem::Defvar(defvar) => self.value(&defvar.value),
            BodyItem::Check(check) => self.check(check),
            BodyItem::Broken(_) => false,
        };
        parents.iter().any(|parent| self.reference(parent))
            || parameters.iter().any(|parameter| self.declaration(parameter))
            || body.iter().any(item)
    }

    fn declaration(&self, declaration: &Declaration) -> bool {
        self.ty(&declaration.ty) || self.optional(&declaration.value)
    }

    fn assignment(&self, assignment: &Let) -> bool {
        self.ranges(assignment.bits) || self.value(&assignment.value)
    }

    fn check(&self, check: &Check) -> bool {
        self.optional(&check.condition) || self.value(&check.message)
    }

    fn reference(&self, reference: &Reference) -> bool {
        self.0(reference.name.symbol)
            || reference.arguments.iter().any(|argument| self.value(&argument.value))
    }

    fn ranges(&self, ranges: &[Range]) -> bool {
        ranges.iter().any(|range| self.value(&range.first) || self.optional(&range.last))
    }

    fn ty(&self, ty: &Type) -> bool {
        match ty.kind {
            TypeKind::List(element) => self.ty(element),
            TypeKind::Named(name) => self.0(name),
            _ => false,
        }
    }

    fn optional(&self, value: &Option<Expr>) -> bool {
        value.as_ref().is_some_and(|value| self.value(value))
    }

    fn value(&self, value: &Expr) -> bool {
        let any = |values: &[Expr]| values.iter().any(|value| self.value(value));
        match value.kind {
            ExprKind::Name(name) => self.0(name),
            ExprKind::Instance(reference) => self.reference(reference),
            ExprKind::Bits(parts) => any(parts),
            ExprKind::List(list) => any(list.elements),
            ExprKind::Dag(items) => items.iter().any(|item| self.value(&item.value)),
            ExprKind::Operator(operator) => {
                operator.ty.is_some_and(|ty| self.ty(&ty)) || any(operator.operands)
            }
            ExprKind::BitSlice(slice) | ExprKind::ListSlice(slice) => {
                self.value(&slice.base) || self.ranges(slice.ranges)
            }
            ExprKind::Field((record, _)) => self.value(record),
            ExprKind::Paste(left, right) => self.value(left) || right.is_some_and(|right| self.value(right)),
            ExprKind::Unset | ExprKind::Int(_) | ExprKind::Binary { .. } => false,
            ExprKind::String(_) | ExprKind::Code(_) => false,
        }
    }
}
