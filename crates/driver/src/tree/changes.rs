//! How the files that an action is compiled from differ from a stock release's.

use std::cell::RefCell;
use std::collections::BTreeSet;

use itertools::Itertools;
use llvm_release::Release;
use llvm_tree::data::DataFile;
use llvm_tree::fingerprint;
use llvm_tree::links::{self, Links, Listing, SOURCE_FOLDERS, folder_of};
use llvm_tree::stock::{self, File, LISTING};
use td_source::{Diagnostic, Result};

use super::place::{self, Tree};
use crate::Lookups;

/// The most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A new source that has the action's flag.
    Replaces,
    Edited,
    Removed,
    /// A `CMakeLists.txt` that lacks this source.
    Unlists(&'static str),
}

#[derive(Clone)]
struct Change {
    /// In the tree.
    path: String,
    /// On disk.
    place: String,
    kind: Kind,
}

/// Never empty.
#[derive(Clone)]
pub struct Changes {
    pub tree: Tree,
    pub release: Release,
    pub action: String,
    files: Vec<Change>,
}

/// Adds the sources that the `CMakeLists.txt` of `folder` names, and those of its sub-folders.
fn add_listed(tree: &Tree, folder: &str, lookups: &Lookups, sources: &mut BTreeSet<String>) -> Result<()> {
    let listing = Listing::parse(&tree.text(&links::join(folder, LISTING), lookups)?.unwrap_or_default());
    sources.extend(listing.sources.iter().map(|name| links::join(folder, name)));
    let inner = listing.folders.iter().map(|name| links::join(folder, name));
    inner
        .filter(|inner| inner.len() > folder.len())
        .try_for_each(|inner| add_listed(tree, &inner, lookups, sources))
}

impl Changes {
    /// Against the release that the tree is nearest to. `None` if it is one of them, as far as the action goes.
    pub(super) fn fewest(
        tree: &Tree,
        releases: impl Iterator<Item = Release>,
        action: &str,
        lookups: &Lookups,
    ) -> Result<Option<Changes>> {
        let mut all = Vec::new();
        for release in releases {
            let mut changes =
                Changes { tree: tree.clone(), release, action: action.into(), files: Vec::new() };
            changes.compare(lookups)?;
            if changes.files.is_empty() {
                return Ok(None);
            }
            changes.files.sort_by_key(|change| change.kind);
            all.push(changes);
        }
        Ok(all.into_iter().min_by_key(|changes| changes.files.len()))
    }

    fn stock_files(&self) -> Vec<File> {
        stock::files(self.release).filter(|file| file.serves(&self.action)).collect()
    }

    fn add(&mut self, path: &str, kind: Kind) {
        self.files.push(Change { path: path.into(), place: self.tree.place(path), kind });
    }

    fn compare(&mut self, lookups: &Lookups) -> Result<()> {
        let files = self.stock_files();
        for file in files.iter().filter(|file| DataFile::at(file.path).is_none_or(DataFile::has_code)) {
            match place::locate(Some(&self.tree), file.path, lookups)? {
                Some((_, hash)) if file.has_bytes(hash) => {}
                Some(_) if file.path.ends_with(LISTING) => {
                    self.compare_listing(file.path, &files, lookups)?
                }
                Some((place, _)) => {
                    let code = fingerprint::compared(file.path, place::read(&place, lookups)?.bytes);
                    let edit = Change { path: file.path.into(), place, kind: Kind::Edited };
                    self.files.extend((!file.has_code(code)).then_some(edit));
                }
                None if self.misses(file, lookups)? => self.add(file.path, Kind::Removed),
                None => {}
            }
        }
        Ok(())
    }

    /// An installed LLVM and a sandbox have only some files. A folder that CMake builds must have them all.
    fn misses(&self, file: &File, lookups: &Lookups) -> Result<bool> {
        let listing = file.path.split('/').take(2).chain([LISTING]).join("/");
        let is_needed = file.is_in_every_version() && DataFile::at(file.path).is_none();
        Ok(is_needed && self.tree.hash(&listing, lookups)?.is_some())
    }

    /// A new source changes no stock action, unless it is built in place of one of that action's.
    fn compare_listing(&mut self, path: &str, files: &[File], lookups: &Lookups) -> Result<()> {
        let listing = Listing::parse(&self.tree.text(path, lookups)?.unwrap_or_default());
        let listed: Vec<String> =
            listing.sources.iter().map(|name| links::join(folder_of(path), name)).collect();
        let listings = || files.iter().map(|file| file.path).filter(|path| path.ends_with(LISTING));
        for source in files.iter().filter(|file| file.path.ends_with(".cpp") && file.is_in_every_version()) {
            let around = listings()
                .filter(|listing| source.path.starts_with(&listing[..listing.len() - LISTING.len()]));
            if around.max_by_key(|listing| listing.len()) == Some(path)
                && !listed.iter().any(|its| its == source.path)
            {
                self.add(path, Kind::Unlists(source.path));
            }
        }
        if listing.is_conditional {
            for source in self.added_sources(lookups)? {
                let text = self.tree.text(&source, lookups)?.unwrap_or_default();
                if !links::registered_actions(&text, |flag| flag == self.action).is_empty() {
                    self.add(&source, Kind::Replaces);
                    self.add(path, Kind::Edited);
                }
            }
        }
        Ok(())
    }

    fn added_sources(&self, lookups: &Lookups) -> Result<BTreeSet<String>> {
        let mut sources = BTreeSet::new();
        SOURCE_FOLDERS.iter().try_for_each(|folder| add_listed(&self.tree, folder, lookups, &mut sources))?;
        stock::files(self.release).for_each(|file| _ = sources.remove(file.path));
        Ok(sources)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|change| &*change.path)
    }

    /// The changed files, and those that they bring into the action.
    pub(super) fn with_newcomers(&self, lookups: &Lookups) -> Result<BTreeSet<String>> {
        let added = self.added_sources(lookups)?;
        let mut roots: Vec<String> =
            self.paths().filter(|path| !path.ends_with(LISTING)).map(Into::into).collect();
        // Any new source may stand in for one that is gone.
        if self.files.iter().any(|change| matches!(change.kind, Kind::Removed | Kind::Unlists(_))) {
            roots.extend(added.iter().cloned());
        }
        let is_source =
            |path: &&str| path.ends_with(".cpp") && SOURCE_FOLDERS.iter().any(|its| path.starts_with(its));
        let sources = stock::files(self.release).map(|file| file.path).filter(is_source).map(Into::into);
        let failure = RefCell::new(Ok(()));
        let read =
            |path: &str| self.tree.text(path, lookups).map_err(|error| failure.replace(Err(error))).ok()?;
        let own: Vec<&str> = self.stock_files().iter().map(|file| file.path).collect();
        let mut files = Links::new(sources.chain(added).collect(), read).reach(&roots, &own);
        files.extend(self.paths().map(Into::into));
        failure.into_inner().map(|()| files)
    }

    /// What has changed, for an error.
    pub fn describe(&self) -> Diagnostic {
        const SHOWN: usize = 4;
        let versions = stock::versions(self.release).join(" and ");
        let sentence = |Change { place, kind, .. }: &Change| match kind {
            Kind::Edited => format!("`{place}` differs from that of LLVM {versions}"),
            Kind::Removed => format!("`{place}` is missing"),
            Kind::Unlists(source) => format!("`{place}` does not build `{source}`"),
            Kind::Replaces => format!("`{place}` is new and defines the action again"),
        };
        let (first, action) = (sentence(&self.files[0]), &self.action);
        let error =
            Diagnostic::error(None, format!("{first}, so this tree's `-{action}` may write other tables"));
        let more = self.files.len().saturating_sub(SHOWN);
        let notes = self.files.iter().take(SHOWN).skip(1).map(sentence);
        let notes = notes.chain((more > 0).then(|| format!("the action has {more} more such changes")));
        notes.fold(error, |error, note| error.note(None, note))
    }
}
