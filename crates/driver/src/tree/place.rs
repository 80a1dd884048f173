//! Finding the tree, and the files in it.

use std::io;
use std::path::{Path, PathBuf};

use llvm_tree::data::DataFile;
use llvm_tree::links::SOURCE_FOLDERS;
use llvm_tree::stock::LISTING;
use td_source::{Error, Found, Result, text};

use crate::Lookups;
use crate::files::{from_os, to_path};

const HEADERS: &str = "include/";

/// A source tree, or an installed LLVM, which has only the headers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tree {
    include: PathBuf,
    /// The `llvm` folder of a source tree.
    pub(super) root: PathBuf,
}

pub(super) fn unreadable(path: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::unplaced(format!("cannot read `{path}`, which llvm-tblgen is built from: {error}"))
}

impl Tree {
    /// Of the include folders that hold `TargetOpcodes.def`, the first that is in a source tree, or else the first.
    pub(super) fn find(include_path: &[String], lookups: &Lookups) -> Result<Option<Tree>> {
        let (marker, mut first) = (&DataFile::Opcodes.path()[HEADERS.len()..], None);
        for include in
            std::iter::once(PathBuf::new()).chain(include_path.iter().map(|folder| to_path(folder)))
        {
            let path = from_os(include.join(marker).as_os_str());
            if lookups.hash_if_reachable(&path).map_err(unreadable(&path))?.is_none() {
                continue;
            }
            // A path as it was given suits the depfile best, but `..` and links hide where it leads.
            let given = include.file_name().and(include.parent()).map(Path::to_owned);
            let real = || Some(include.join(".").canonicalize().ok()?.parent()?.to_owned());
            for root in given.into_iter().chain(std::iter::once_with(real).flatten()) {
                let tree = Tree { include: include.clone(), root };
                if tree.has_sources(lookups)? {
                    return Ok(Some(tree));
                }
                first.get_or_insert(tree);
            }
        }
        Ok(first)
    }

    pub(super) fn has_sources(&self, lookups: &Lookups) -> Result<bool> {
        Ok(self.hash(&format!("{}/{LISTING}", SOURCE_FOLDERS[0]), lookups)?.is_some())
    }

    /// The path on disk of a path in the tree.
    pub(super) fn place(&self, path: &str) -> String {
        let place = match path.strip_prefix(HEADERS) {
            Some(header) => self.include.join(to_path(header)),
            None => self.root.join(to_path(path)),
        };
        from_os(place.as_os_str())
    }

    pub(super) fn hash(&self, path: &str, lookups: &Lookups) -> Result<Option<u128>> {
        let place = self.place(path);
        lookups.hash_at(&place).map_err(unreadable(&place))
    }

    pub(super) fn bytes(&self, path: &str, lookups: &Lookups) -> Result<Option<Vec<u8>>> {
        let place = self.place(path);
        Ok(lookups.find_at(&place).map_err(unreadable(&place))?.map(|found| found.bytes))
    }

    pub(super) fn text(&self, path: &str, lookups: &Lookups) -> Result<Option<String>> {
        let text = self.bytes(path, lookups)?.map(text::of_listing).transpose();
        text.map_err(|why| unreadable(&self.place(path))(io::Error::other(why)))
    }
}

/// Where a file is, and its hash. Data may be anywhere on the include path.
pub(super) fn locate(tree: Option<&Tree>, path: &str, lookups: &Lookups) -> Result<Option<(String, u128)>> {
    match (path.strip_prefix(HEADERS).filter(|_| DataFile::at(path).is_some()), tree) {
        (Some(name), _) => lookups.hash(name).map_err(unreadable(name)),
        (None, Some(tree)) => Ok(tree.hash(path, lookups)?.map(|hash| (tree.place(path), hash))),
        (None, None) => Ok(None),
    }
}

/// A file that has been located.
pub(super) fn read(place: &str, lookups: &Lookups) -> Result<Found> {
    lookups
        .find_at(place)
        .and_then(|found| found.ok_or(io::ErrorKind::NotFound.into()))
        .map_err(unreadable(place))
}
