//! A project as it was evaluated, and the names in it.

use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_eval::Evaluated;
use td_eval::provenance::{DefinitionKind, Provenance, Role, Target};
use td_index::Index;
use td_records::store::Event;
use td_records::{Record, Records};
use td_source::{Diagnostic, File, SourceMap, Span, Symbol};

use crate::files::{Files, Lookup};
use crate::text::Place;

/// Built when a request first needs it.
type LazyIndex<'a> = OnceLock<Index<'a>>;

self_cell::self_cell! {
    struct Cell {
        owner: Evaluated,
        #[not_covariant]
        dependent: LazyIndex,
    }
}

pub struct Snapshot {
    cell: Cell,
    lookups: Vec<Lookup>,
    /// The statement of each multiclass, by its name.
    multiclasses: OnceLock<FxHashMap<Symbol, Span>>,
}

/// A name in one file. A `!cast` that finds a def counts as a name for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub start: usize,
    pub end: usize,
    /// Whether this is where it is defined.
    pub defines: bool,
    pub target: Target,
}

impl Snapshot {
    pub fn new(evaluated: Evaluated, lookups: Vec<Lookup>) -> Self {
        Snapshot { cell: Cell::new(evaluated, |_| OnceLock::new()), lookups, multiclasses: OnceLock::new() }
    }

    pub fn records(&self) -> &Records {
        &self.cell.borrow_owner().records
    }

    pub fn sources(&self) -> &SourceMap {
        self.records().sources()
    }

    pub fn provenance(&self) -> &Provenance {
        &self.cell.borrow_owner().provenance
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.cell.borrow_owner().diagnostics
    }

    pub fn failed(&self) -> bool {
        self.cell.borrow_owner().failed()
    }

    pub fn with_index<T>(&self, work: impl FnOnce(&Index) -> T) -> T {
        self.cell.with_dependent(|evaluated, index| {
            work(
                index.get_or_init(|| {
                    Index::new(&evaluated.records, &evaluated.provenance, !evaluated.failed())
                }),
            )
        })
    }

    /// Whether it has more values and fields than are evaluated in about a fifth of a second.
    pub fn is_large(&self) -> bool {
        const WORDS: usize = 3 << 20;
        let store = self.records().store();
        store.value_words() > WORDS
    }

    pub fn is_current(&self, files: &Files) -> bool {
        self.lookups.iter().all(|lookup| files.is_unchanged(lookup))
    }

    pub fn place(&self, span: Span) -> Place {
        Place::of(self.sources(), span)
    }

    /// Such as `Toy.td:12`.
    pub fn file_and_line(&self, span: Span) -> String {
        let at = self.sources().locate(span);
        format!("{}:{}", at.file.name(), at.line)
    }

    pub fn inclusions(&self, path: &str) -> impl Iterator<Item = &File> {
        self.sources().files().iter().filter(move |file| file.path() == path)
    }

    /// Every name in a file, in order.
    pub fn mentions(&self, path: &str) -> Vec<Mention> {
        let (store, provenance, mut mentions) = (self.records().store(), self.provenance(), Vec::new());
        let files =
            self.inclusions(path).map(|file| file.start..file.start + file.text.len() as u32).collect_vec();
        let mut add = |span: Span, defines: bool, target: &dyn Fn() -> Target| {
            let file = files.get(files.partition_point(|file| file.end <= span.start));
            if let Some(file) = file.filter(|file| file.start <= span.start) {
                let [start, end] = [span.start, span.end.min(file.end)].map(|at| (at - file.start) as usize);
                mentions.push(Mention { start, end, defines, target: target() });
            }
        };
        provenance.references.iter().for_each(|its| add(its.span, false, &|| its.target));
        for its in &provenance.definitions {
            let class = || store.class_by_name.get(&its.name).filter(|_| its.kind == DefinitionKind::Class);
            add(its.span, true, &|| {
                class().map_or(Target::Definition(its.span), |&class| Target::Class(class))
            });
        }
        mentions.sort_unstable();
        mentions
    }

    /// What the innermost name at the cursor means: several things, if it is in a multiclass or a loop.
    pub fn mentions_at(&self, path: &str, offset: usize) -> Vec<Mention> {
        let around = self.mentions(path).into_iter().filter(|it| (it.start..=it.end).contains(&offset));
        around.min_set_by_key(|it| (it.end - it.start, it.end == offset, !it.defines))
    }

    /// The statement that defines a class or multiclass.
    pub fn template(&self, name: &str, is_multiclass: bool) -> Option<Span> {
        let regions = &self.provenance().regions;
        if !is_multiclass {
            let span = self.records().class(name)?.span();
            // Statements are run in the order of the text, but a file can include others in its middle.
            return regions.iter().find(|(_, its)| its.span == span).map(|(region, _)| *region);
        }
        self.multiclasses().get(&self.records().store().symbols.lookup(name)?).copied()
    }

    pub fn multiclasses(&self) -> &FxHashMap<Symbol, Span> {
        self.multiclasses.get_or_init(|| {
            let regions = self.provenance().regions.iter();
            regions
                .filter(|(_, its)| its.kind == DefinitionKind::Multiclass)
                .map(|(region, its)| (its.name, *region))
                .collect()
        })
    }
}

/// The names of the statements that made a def: the outermost `defm` first, and the `def` last.
pub fn makers(index: &Index, def: Record) -> Vec<Span> {
    let store = index.records.store();
    let maker = |step: td_records::store::Step| match step.event {
        Event::Begin => Some(step.span),
        Event::Defm(_) | Event::IndirectDefm(_) => {
            let statement = index.region_chain(step.span).next()?.1;
            (statement.kind == DefinitionKind::Defm).then_some(statement.span)
        }
        _ => None,
    };
    store.history.walk(store.record(def.id()).history).filter_map(maker).collect()
}

/// A `def` or `defm` statement stands for the defs that it makes.
pub fn made_by(index: &Index, target: Target) -> Vec<Target> {
    match (target, index.kind(target)) {
        (Target::Definition(_), DefinitionKind::Def | DefinitionKind::Defm) => {
            index.instances(target).iter().map(|def| Target::Record(def.id())).collect()
        }
        _ => vec![target],
    }
}

/// Where it is defined.
pub fn definitions(index: &Index, target: Target) -> Vec<Span> {
    match target {
        Target::Record(id) => makers(index, index.records.record(id)),
        _ => vec![index.span(target)],
    }
}

/// Where else it is named.
pub fn uses(index: &Index, target: Target) -> impl Iterator<Item = (Span, Role)> {
    let own = index.span(target);
    let is_use = move |&(span, role): &(Span, Role)| {
        role != Role::Definition || !matches!(target, Target::Record(_)) && span != own
    };
    index.uses(target).into_iter().filter(is_use)
}
