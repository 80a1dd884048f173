//! What a generator wrote, so that the same call on the same files need not even load the records.

use std::collections::HashMap;
use std::fmt::Debug;

use serde::{Deserialize, Serialize};
use td_source::{Diagnostic, Flat, Found, Severity, SourceMap, Span};

use super::Task;
use super::folder::{Folder, Kind};
use super::inputs::{self, Inputs};
use super::shelf::Shelf;
use crate::lookups::Lookup;

/// All that a generator yields.
#[derive(Serialize, Deserialize)]
pub struct Product {
    pub main: Flat<str>,
    /// More files, each with its suffix.
    pub extra: Vec<(String, Flat<str>)>,
    pub debug: String,
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// A product from the cache. No diagnostic in it is a correction.
pub struct Recalled {
    pub product: Product,
    /// Those of the evaluation.
    pub diagnostics: Vec<Diagnostic>,
    /// Empty unless there are diagnostics.
    pub sources: SourceMap,
    /// The paths of the files that it depends on.
    pub inputs: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    /// The included files come first.
    inputs: Inputs,
    includes: Vec<Span>,
    /// The paths of the root and the included files, if the product may name one.
    paths: Option<Vec<String>>,
}

/// `call` is all that decides the product, besides the description.
fn shelf<'f>(folder: &'f Folder, task: &Task, call: impl Debug) -> Option<Shelf<'f>> {
    let root_name = task.root.path.rsplit(std::path::is_separator).next();
    Some(Shelf::InFolder(folder, Kind::Outputs, task.key(("outputs", root_name, task.root_hash, call))?))
}

/// It leaves the lookups as they were.
pub fn recall(folder: &Folder, task: &Task, call: impl Debug) -> Option<Recalled> {
    let mut seen = HashMap::new();
    shelf(folder, task, call)?.entries::<Header>().into_iter().find_map(|entry| {
        let Header { inputs, includes, paths } = &entry.header;
        let found: Vec<String> = inputs.confirm(task.lookups, &mut seen)?.into_iter().flatten().collect();
        let included = std::iter::once(&task.root.path).chain(&found[..includes.len()]);
        paths.as_ref().is_none_or(|paths| included.eq(paths)).then_some(())?;
        let (diagnostics, mut product, own): (Vec<_>, Product, Vec<_>) = entry.open()?.read()?;
        product.diagnostics = own;
        let before = task.lookups.made().len();
        let read_sources = |files: &mut Vec<Found>| {
            let sources = inputs::sources(task.root, &mut files.clone(), includes)?;
            task.lookups.take_back(before, std::mem::take(files));
            Some(sources)
        };
        let sources = match diagnostics.is_empty() && product.diagnostics.is_empty() {
            true => SourceMap::default(),
            false => inputs.replay(task.lookups, read_sources).ok()?,
        };
        let inputs = task.lookups.found().into_iter().chain(found).collect();
        Some(Recalled { product, diagnostics, sources, inputs })
    })
}

/// `lookups` are those of the evaluation, and then those of the models and the generator.
pub fn remember(
    folder: &Folder,
    task: &Task,
    call: impl Debug,
    lookups: &[Lookup],
    (sources, diagnostics): (&SourceMap, &[Diagnostic]),
    product: &Product,
) {
    fn shown(diagnostics: &[Diagnostic]) -> Vec<&Diagnostic> {
        diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Correction).collect()
    }
    let header = Header {
        inputs: Inputs::of(lookups),
        includes: inputs::includes(sources),
        paths: sources
            .was_a_path_read()
            .then(|| sources.files().iter().map(|file| file.path().into()).collect()),
    };
    if let Some(shelf) = shelf(folder, task, call) {
        shelf.store(&header, &(shown(diagnostics), product, shown(&product.diagnostics)));
    }
}
