//! Everything that has a name, with where it is defined and used.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use td_eval::provenance::{Definition, DefinitionKind, Provenance, Role, Target};
use td_records::store::{ClassId, Event, RecordId};
use td_records::{Record, Records};
use td_source::{Span, Symbol};

use crate::place::squeezed;

pub struct Index<'a> {
    pub records: &'a Records,
    pub provenance: &'a Provenance,
    /// False if part of the description could not be evaluated.
    pub is_complete: bool,
    definitions: FxHashMap<Span, Definition>,
    /// In the order of the text.
    uses: OnceLock<FxHashMap<Target, Vec<(Span, Role)>>>,
    /// The statements that define records, by their start.
    regions: Vec<(Span, Definition)>,
    /// Which of those are multiclasses, the only ones that hold others.
    multiclass_regions: Vec<usize>,
    made: OnceLock<Made>,
    /// By class: those that derive from it, by name.
    derived: OnceLock<Vec<Vec<ClassId>>>,
}

/// The defs that each `def`, `defm` and multiclass had a part in, by the span of its name.
type Made = FxHashMap<Span, Vec<RecordId>>;

pub fn holds(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.start < outer.end
}

impl<'a> Index<'a> {
    pub fn new(records: &'a Records, provenance: &'a Provenance, is_complete: bool) -> Self {
        let mut regions = provenance.regions.clone();
        regions.sort_by_key(|(span, _)| *span);
        let definitions =
            provenance.definitions.iter().map(|definition| (definition.span, *definition)).collect();
        let multiclass_regions =
            (0..regions.len()).filter(|&at| regions[at].1.kind == DefinitionKind::Multiclass).collect();
        Index {
            records,
            provenance,
            is_complete,
            definitions,
            uses: OnceLock::new(),
            regions,
            multiclass_regions,
            made: OnceLock::new(),
            derived: OnceLock::new(),
        }
    }

    fn written_uses(&self, target: Target) -> &[(Span, Role)] {
        let find = || {
            let mut uses = FxHashMap::<_, Vec<_>>::default();
            for definition in &self.provenance.definitions {
                uses.entry(self.target_of(definition)).or_default().push((definition.span, Role::Definition));
            }
            for reference in &self.provenance.references {
                uses.entry(reference.target).or_default().push((reference.span, reference.role));
            }
            uses.values_mut().for_each(|uses| uses.sort_unstable());
            uses
        };
        self.uses.get_or_init(find).get(&target).map_or(&[], Vec::as_slice)
    }

    pub fn input_path(&self) -> &str {
        self.records.input_path()
    }

    fn find_made(&self) -> Made {
        let (records, provenance, mut made) = (self.records, self.provenance, Made::default());
        let is_multiclass = |definition: &&Definition| definition.kind == DefinitionKind::Multiclass;
        let multiclasses: FxHashMap<Symbol, Span> =
            provenance.definitions.iter().filter(is_multiclass).map(|its| (its.name, its.span)).collect();
        for def in records.unsorted_defs() {
            for step in records.store().history.walk(records.store().record(def.id()).history) {
                let makers = match step.event {
                    Event::Begin => [Some(step.span), None],
                    Event::Defm(name) | Event::IndirectDefm(name) => {
                        let defm = self
                            .regions_around(step.span)
                            .next()
                            .filter(|its| its.kind == DefinitionKind::Defm);
                        [multiclasses.get(&name).copied(), defm.map(|defm| defm.span)]
                    }
                    _ => continue,
                };
                makers.into_iter().flatten().for_each(|span| made.entry(span).or_default().push(def.id()));
            }
        }
        made
    }

    pub fn symbol(&self, symbol: Symbol) -> &'a str {
        self.records.store().symbols.get(symbol)
    }

    pub fn target_of(&self, definition: &Definition) -> Target {
        let class = self
            .records
            .store()
            .class_by_name
            .get(&definition.name)
            .filter(|_| definition.kind == DefinitionKind::Class);
        class.map_or(Target::Definition(definition.span), |&class| Target::Class(class))
    }

    pub fn definition(&self, target: Target) -> Option<&Definition> {
        match target {
            Target::Definition(span) => self.definitions.get(&span),
            Target::Class(class) => self.definitions.get(&self.records.store().class(class).span),
            Target::Record(_) => None,
        }
    }

    pub fn kind(&self, target: Target) -> DefinitionKind {
        self.definition(target).map_or(DefinitionKind::Def, |definition| definition.kind)
    }

    /// Where its name stands.
    pub fn span(&self, target: Target) -> Span {
        match target {
            Target::Definition(span) => span,
            Target::Class(class) => self.records.store().class(class).span,
            Target::Record(id) => self.records.record(id).span(),
        }
    }

    fn own_name(&self, definition: &Definition) -> String {
        match (definition.name, squeezed(self.records.sources(), definition.span)) {
            (Symbol::EMPTY, written) if matches!(&*written, "def" | "defm") => "(anonymous)".into(),
            (Symbol::EMPTY, written) => written,
            (name, _) => self.symbol(name).into(),
        }
    }

    /// A field or template argument is named `Owner.name`.
    pub fn name(&self, target: Target) -> String {
        let Some(definition) = self.definition(target) else {
            return if let Target::Record(id) = target {
                crate::one_line(self.records.record(id).name())
            } else {
                String::new()
            };
        };
        let is_member = matches!(definition.kind, DefinitionKind::Field | DefinitionKind::TemplateArgument);
        match self.regions_around(definition.span).next().filter(|_| is_member) {
            Some(owner) => format!("{}.{}", self.own_name(owner), self.own_name(definition)),
            None => self.own_name(definition),
        }
    }

    /// The definitions and the references, in the order of the text.
    pub fn uses(&self, target: Target) -> Vec<(Span, Role)> {
        let mut uses = self.written_uses(target).to_vec();
        if let Target::Record(id) = target {
            let steps = self.records.store().history.walk(self.records.store().record(id).history);
            let makers = steps
                .filter(|step| matches!(step.event, Event::Begin | Event::Defm(_) | Event::IndirectDefm(_)));
            uses.extend(makers.map(|step| (step.span, Role::Definition)));
            uses.sort_unstable();
        }
        uses
    }

    /// The def or defm around `span`, then the class or multiclass.
    pub fn region_chain(&self, span: Span) -> impl Iterator<Item = &(Span, Definition)> {
        let before = &self.regions[..self.regions.partition_point(|(region, _)| region.start <= span.start)];
        let last = before.last().filter(|(region, _)| holds(*region, span));
        let multiclass = self
            .multiclass_before(before)
            .filter(move |its| holds(its.0, span) && Some(its.0) != last.map(|last| last.0));
        last.into_iter().chain(multiclass)
    }

    fn multiclass_before(&self, before: &[(Span, Definition)]) -> Option<&(Span, Definition)> {
        let last = self.multiclass_regions.partition_point(|&at| at < before.len()).checked_sub(1)?;
        Some(&self.regions[self.multiclass_regions[last]])
    }

    fn regions_around(&self, span: Span) -> impl Iterator<Item = &Definition> {
        self.region_chain(span).map(|(_, definition)| definition)
    }

    /// Such as `multiclass Alu, def _rr`; empty at the top level.
    pub fn enclosing(&self, span: Span) -> String {
        let mut names: Vec<String> = self
            .regions_around(span)
            .map(|its| format!("{} {}", kind_name(its.kind), self.own_name(its)))
            .collect();
        names.reverse();
        names.join(", ")
    }

    /// Whether it is of a kind that only the description can use, and nothing does.
    pub fn is_unreferenced(&self, target: Target) -> bool {
        let owner = self.region_chain(self.span(target)).next().map(|(region, _)| *region);
        let is_inside = |span: Span| owner.is_some_and(|owner| holds(owner, span));
        let mut references = self.written_uses(target).iter().filter(|(_, role)| *role != Role::Definition);
        match self.kind(target) {
            // The use may be in the part that was lost.
            _ if !self.is_complete => false,
            DefinitionKind::Class | DefinitionKind::Multiclass => {
                references.all(|(span, _)| is_inside(*span))
            }
            // Naming it in a call gives it a value, but does not use the value.
            DefinitionKind::TemplateArgument => !references.any(|(span, _)| is_inside(*span)),
            DefinitionKind::Defvar => references.next().is_none(),
            _ => false,
        }
    }

    /// Every class that derives from it, directly or not, by name.
    pub fn derived_classes(&self, target: Target) -> &[ClassId] {
        let Target::Class(base) = target else { return &[] };
        let find = || {
            let store = self.records.store();
            let mut derived = vec![Vec::new(); store.classes.len()];
            for class in self.records.classes() {
                let bases = store.class(class.id()).lineage.iter().filter(|&&base| base != class.id());
                bases.for_each(|base| derived[base.index()].push(class.id()));
            }
            derived
        };
        &self.derived.get_or_init(find)[base.index()]
    }

    /// The defs of a class, or those that a `def`, `defm` or multiclass made, by name.
    pub fn instances(&self, target: Target) -> Vec<Record<'a>> {
        match target {
            Target::Class(class) => self.records.defs_of_optional(self.records.store().class_name(class)),
            Target::Definition(span) => {
                let ids = self.made.get_or_init(|| self.find_made()).get(&span).into_iter().flatten();
                let mut made: Vec<Record> = ids.map(|&id| self.records.record(id)).collect();
                td_records::sort_by_name(&mut made);
                made.dedup();
                made
            }
            Target::Record(_) => Vec::new(),
        }
    }
}

pub fn kind_name(kind: DefinitionKind) -> &'static str {
    match kind {
        DefinitionKind::Class => "class",
        DefinitionKind::Multiclass => "multiclass",
        DefinitionKind::Def => "def",
        DefinitionKind::Defm => "defm",
        DefinitionKind::Defvar => "defvar",
        DefinitionKind::Defset => "defset",
        DefinitionKind::Deftype => "deftype",
        DefinitionKind::Field => "field",
        DefinitionKind::TemplateArgument => "template argument",
        DefinitionKind::Iterator => "iterator",
    }
}

pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::Definition => "definition",
        Role::Parent => "parent",
        Role::Override => "override",
        Role::Argument => "argument",
        Role::Local => "local",
        Role::Value => "value",
        Role::Type => "type",
    }
}
