//! The LLVM tree that a call's include path leads to, and what its own llvm-tblgen would do differently.

pub mod acceptance;
mod changes;
mod place;
mod switches;

use llvm_release::Release;
use llvm_tree::data::{CompiledIn, DataFile};
use llvm_tree::stock;
use td_source::{Diagnostic, Result};

use crate::release::{self, Finding};
use crate::{Description, Lookups};
pub use changes::Changes;
pub use place::Tree;

#[derive(Default)]
pub struct Inspection {
    pub data: CompiledIn,
    /// To the files that the action is compiled from, whether or not they are accepted.
    pub changes: Option<Changes>,
    /// The error for a generator, if the tree's release is not served.
    pub unserved: Option<Diagnostic>,
}

/// Reads or compares each file that llvm-tblgen's `action` is compiled from. It needs no description, so the input
/// is still unread if another tool must take the call.
pub fn inspect(description: &Description, action: &str, lookups: &Lookups) -> Result<Inspection> {
    let tree = Tree::find(&description.include_path, lookups)?;
    // The evaluation reports a version file that cannot be read.
    let finding = tree.as_ref().and_then(|_| release::from_settings(description, lookups).ok().flatten());
    if let Some(refusal) = finding.as_ref().and_then(Finding::refusal) {
        return Ok(Inspection { unserved: Some(refusal), ..Inspection::default() });
    }
    let release = finding.as_ref().map_or(Release::DEFAULT, Finding::release);
    // Unless the tree names its release, it is no fork as long as it is some release.
    let is_named = finding.is_some_and(|finding| finding.is_from_file);
    let others = Release::ALL.into_iter().filter(|other| *other != release && !is_named);
    let changes = match &tree {
        Some(tree) => Changes::fewest(tree, std::iter::once(release).chain(others), action, lookups)?,
        None => None,
    };
    let data = read_data(tree.as_ref(), release, action, lookups)?;
    switches::check(&data.assumptions, tree.as_ref(), lookups)?;
    Ok(Inspection { data, changes, unserved: None })
}

/// Whether the include path leads to llvm-tblgen's sources.
pub fn has_sources(include_path: &[String]) -> bool {
    let lookups = Lookups::new(include_path, None);
    matches!(Tree::find(include_path, &lookups), Ok(Some(tree)) if tree.has_sources(&lookups).unwrap_or(false))
}

fn read_data(tree: Option<&Tree>, release: Release, action: &str, lookups: &Lookups) -> Result<CompiledIn> {
    let mut data = CompiledIn::default();
    let used = stock::files(release).filter_map(|file| Some((DataFile::at(file.path)?, file)));
    let mut used: Vec<_> = used.filter(|(_, file)| file.serves(action)).collect();
    used.sort_by_key(|(kind, _)| *kind);
    for (kind, file) in used {
        let Some((path, hash)) = place::locate(tree, file.path, lookups)? else { continue };
        // The built-in values are those of the stock headers, but X86's built-in list joins those of all releases.
        if !file.has_bytes(hash) || matches!(kind, DataFile::X86Folds | DataFile::X86Mappings) {
            data.read(kind, place::read(&path, lookups)?, lookups)?;
        }
    }
    Ok(data)
}
