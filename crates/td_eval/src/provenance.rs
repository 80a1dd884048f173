//! Where names point and why fields have their values. It is recorded only on request.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use td_records::store::{ClassId, Event, RecordId, StepId, Store, ValueId};
use td_source::{Span, Symbol};
use td_syntax::tree::Name;

use crate::Evaluator;
use crate::draft::Assignment;

#[derive(Default, Serialize, Deserialize)]
pub struct Provenance {
    pub definitions: Vec<Definition>,
    pub references: FxHashSet<Reference>,
    /// Each class, multiclass, def and defm statement: all of it, and its name.
    pub regions: Vec<(Span, Definition)>,
    /// What the steps of records' histories did.
    pub details: FxHashMap<StepId, Detail>,
    /// For the records that were asked about: the outcome of each of a field's [`settings`](crate::story).
    pub replays: FxHashMap<(RecordId, Symbol), Vec<crate::story::Replayed>>,
    #[serde(skip)]
    inherited: Inherited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum DefinitionKind {
    Class,
    Multiclass,
    Def,
    Defm,
    Defvar,
    Defset,
    Deftype,
    Field,
    TemplateArgument,
    Iterator,
}

/// Something named in the text. The span of its name identifies it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub kind: DefinitionKind,
    /// Empty for a def or defm, whose name may be computed.
    pub name: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Target {
    /// The [`Definition`] with this span.
    Definition(Span),
    Record(RecordId),
    /// A class, which forward declarations may define more than once.
    Class(ClassId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Role {
    /// A forward declaration, or a field declared again.
    Definition,
    Parent,
    Override,
    /// A use of a template argument, or its name in a call.
    Argument,
    /// A use of a `defvar` in a block, or of an iterator.
    Local,
    Value,
    Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reference {
    pub span: Span,
    pub target: Target,
    pub role: Role,
}

/// One variable's value at a step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Binding {
    /// Qualified for a template argument, as variables are.
    pub name: Symbol,
    pub value: ValueId,
    /// The argument, or the declaration of its default.
    pub span: Span,
    pub is_default: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Detail {
    /// A def's name, before any of its variables are replaced.
    Name(ValueId),
    /// A declaration or `let`. `bits` lists the bits that it set, and is empty for the whole field.
    Assignment { value: ValueId, mode: crate::LetMode, bits: Vec<u32>, text: Span },
    /// A parent's or multiclass's arguments, with `NAME`; or a loop's variable.
    Bindings(Vec<Binding>),
}

type Spans = smallvec::SmallVec<[Span; 2]>;
type Inherited = FxHashMap<(ClassId, Symbol), Spans>;

fn declarations(store: &Store, history: StepId, field: Symbol, inherited: &mut Inherited) -> Spans {
    let (mut own, mut from_parents) = (None, Spans::new());
    for step in store.history.walk(history) {
        match step.event {
            Event::Declare(name) if name == field => own = Some(step.span),
            Event::Parent(class) if store.layouts.slot(store.class(class).layout, field).is_some() => {
                if !inherited.contains_key(&(class, field)) {
                    let found = declarations(store, store.class(class).history, field, inherited);
                    inherited.insert((class, field), found);
                }
                from_parents.extend_from_slice(&inherited[&(class, field)]);
            }
            _ => {}
        }
    }
    if from_parents.is_empty() {
        from_parents.extend(own);
    }
    from_parents.sort();
    from_parents.dedup();
    from_parents
}

/// The declarations that gave a field to the record or class with this history: one, unless unrelated
/// parents each declare it.
pub fn field_declarations(store: &Store, history: StepId, field: Symbol) -> Vec<Span> {
    declarations(store, history, field, &mut Inherited::default()).into_vec()
}

impl Evaluator {
    #[inline]
    pub(crate) fn trace_definition(&mut self, kind: DefinitionKind, name: Name) {
        if let Some(provenance) = &mut self.provenance {
            provenance.definitions.push(Definition { kind, name: name.symbol, span: name.span });
        }
    }

    #[inline]
    pub(crate) fn trace_region(&mut self, region: Span, kind: DefinitionKind, name: Name) {
        self.trace_definition(kind, name);
        if let Some(provenance) = &mut self.provenance {
            provenance.regions.push((region, Definition { kind, name: name.symbol, span: name.span }));
        }
    }

    #[inline]
    pub(crate) fn trace_reference(&mut self, span: Span, target: Target, role: Role) {
        if let Some(provenance) = &mut self.provenance {
            provenance.references.insert(Reference { span, target, role });
        }
    }

    /// Records a use of a field of the record or class that has this history.
    #[inline]
    pub(crate) fn trace_field(&mut self, field: Name, history: StepId, role: Role) {
        if let Some(provenance) = &mut self.provenance {
            for declaration in declarations(&self.store, history, field.symbol, &mut provenance.inherited) {
                provenance.references.insert(Reference {
                    span: field.span,
                    target: Target::Definition(declaration),
                    role,
                });
            }
        }
    }

    /// A parent that has a field of its own by this name overrides the one that the record has already.
    pub(crate) fn trace_redeclaration(&mut self, history: StepId, parent: ClassId, field: Symbol) {
        let Some(provenance) = &mut self.provenance else { return };
        let theirs =
            declarations(&self.store, self.store.class(parent).history, field, &mut provenance.inherited);
        for ours in declarations(&self.store, history, field, &mut provenance.inherited) {
            let overrides = theirs.iter().filter(|_| !theirs.contains(&ours));
            let reference =
                |&span: &Span| Reference { span, target: Target::Definition(ours), role: Role::Override };
            provenance.references.extend(overrides.map(reference));
        }
    }

    #[inline]
    pub(crate) fn trace_detail(&mut self, step: StepId, detail: impl FnOnce() -> Detail) {
        if let Some(provenance) = &mut self.provenance
            && !self.settings.omits_details
        {
            provenance.details.insert(step, detail());
        }
    }

    #[inline]
    pub(crate) fn trace_assignment(&mut self, step: StepId, assignment: &Assignment) {
        if let Some(provenance) = &mut self.provenance
            && !(self.settings.omits_details && assignment.bits.is_empty())
        {
            provenance.details.insert(step, assignment.detail());
        }
    }

    #[inline]
    pub(crate) fn traces_details(&self) -> bool {
        self.provenance.is_some() && !self.settings.omits_details
    }
}
