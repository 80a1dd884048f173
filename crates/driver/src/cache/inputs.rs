//! What an entry was made from: each name that was looked up, and what the file held. No path is part of it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use td_source::{FileSystem, Found, SourceMap, Span, text};

use crate::lookups::{Lookup, Lookups};

/// Each name, with a hash of the file's content unless it was nowhere.
#[derive(Serialize, Deserialize)]
pub struct Inputs(Vec<(String, Option<u128>)>);

impl Inputs {
    pub fn of<'a>(lookups: impl IntoIterator<Item = &'a Lookup>) -> Self {
        Inputs(lookups.into_iter().map(|lookup| (lookup.name.clone(), lookup.content)).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The paths of the files, if each lookup has its earlier outcome. It keeps no file, so the memory for one serves
    /// the next, and it leaves the lookups as they were. `seen` spares the next entry from reading the same files.
    pub fn confirm(
        &self,
        lookups: &Lookups,
        seen: &mut HashMap<String, Option<Lookup>>,
    ) -> Option<Vec<Option<String>>> {
        let confirm = |(name, content): &(String, Option<u128>)| {
            let found = seen.entry(name.clone()).or_insert_with(|| lookups.glance(name).ok()).as_ref()?;
            (found.content == *content).then(|| found.path.clone())
        };
        self.0.iter().map(confirm).collect()
    }

    /// Repeats the lookups, and gives the files to `accept` if each has its earlier outcome. Otherwise it is as if
    /// none had been made, and the error is how many were the same.
    pub fn replay<T>(
        &self,
        lookups: &Lookups,
        accept: impl FnOnce(&mut Vec<Found>) -> Option<T>,
    ) -> Result<T, usize> {
        let (before, mut files) = (lookups.made().len(), Vec::new());
        let is_same = |(name, content): &&(String, Option<u128>)| {
            let Ok(found) = lookups.find(name) else { return false };
            files.extend(found);
            lookups.made().last().is_some_and(|made| made.content == *content)
        };
        let same = self.0.iter().take_while(is_same).count();
        (same == self.0.len()).then(|| accept(&mut files)).flatten().ok_or_else(|| {
            lookups.take_back(before, files);
            same
        })
    }
}

/// For each file but the root, its `include`.
pub fn includes(sources: &SourceMap) -> Vec<Span> {
    sources.files().iter().filter_map(|file| file.included_at).collect()
}

pub fn sources(root: &Found, included: &mut Vec<Found>, includes: &[Span]) -> Option<SourceMap> {
    let mut sources = SourceMap::default();
    sources.add(root.path.clone(), text::of_file(root.bytes.clone()).ok()?, None);
    for (file, span) in included.drain(..).zip(includes) {
        sources.add(file.path, text::of_file(file.bytes).ok()?, Some(*span));
    }
    Some(sources)
}
