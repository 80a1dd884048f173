//! The file in which a fork records the changes that `verify --accept` found harmless.

use std::collections::{BTreeMap, BTreeSet};

use llvm_tree::fingerprint;
use llvm_tree::stock::LISTING;
use serde::{Deserialize, Serialize};
use td_source::{Error, Result, text};

use super::{Changes, Tree};
use crate::Lookups;
use crate::files::{from_os, to_path};
use crate::identity::folder_of;

const NAME: &str = "tdforge-accepted.json";
/// Names another place, for an installed LLVM or a tree that cannot be written.
const VARIABLE: &str = "TDFORGE_ACCEPTED";
const VERSION: u32 = 1;

/// The state of an action's files.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    llvm: u32,
    /// Each file that is not stock, with its fingerprint. `None` if it is removed.
    files: BTreeMap<String, Option<String>>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    state: State,
    /// A change that leaves one target's tables alone may well be meant for another's.
    descriptions: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Acceptances {
    version: u32,
    actions: BTreeMap<String, Entry>,
}

pub enum Standing {
    Accepted,
    Unknown,
    /// This file has changed since.
    Outdated(String),
    /// Only for other descriptions.
    Untried,
}

pub fn path(tree: &Tree) -> String {
    let named = std::env::var_os(VARIABLE).filter(|path| !path.is_empty());
    from_os(&named.unwrap_or_else(|| tree.root.join(NAME).into()))
}

/// A description's name in any checkout: its file, and the folder that this is in.
pub fn description_name(input: &str) -> String {
    let input = to_path(input);
    let folder = folder_of(&input).canonicalize().unwrap_or_default();
    [&folder, &input].map(|path| from_os(path.file_name().unwrap_or_default())).join("/")
}

fn fingerprint_of(tree: &Tree, path: &str, lookups: &Lookups) -> Result<Option<String>> {
    let bytes = super::place::locate(Some(tree), path, lookups)?
        .map(|(place, _)| super::place::read(&place, lookups));
    Ok(bytes.transpose()?.map(|found| format!("{:016x}", fingerprint::whole(found.bytes))))
}

impl State {
    pub fn of(changes: &Changes, lookups: &Lookups) -> Result<State> {
        let entry = |path: String| fingerprint_of(&changes.tree, &path, lookups).map(|hash| (path, hash));
        let files = changes.with_newcomers(lookups)?.into_iter().map(entry).collect::<Result<_>>()?;
        Ok(State { llvm: changes.release.major(), files })
    }

    /// On disk, those of its files that are compiled.
    pub fn sources(&self, tree: &Tree) -> Vec<String> {
        self.files.keys().filter(|path| !path.ends_with(LISTING)).map(|path| tree.place(path)).collect()
    }
}

impl Acceptances {
    /// Empty if there is no file.
    pub fn load(path: &str, lookups: &Lookups) -> Result<Acceptances> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let unreadable =
            |why: &dyn std::fmt::Display| Error::unplaced(format!("cannot read `{path}`: {why}"));
        let damaged =
            |error| unreadable(&format!("{error}; delete it and run `tdforge verify --accept` again"));
        let Some(found) = lookups.find_at(path).map_err(|error| unreadable(&error))? else {
            return Ok(Acceptances { version: VERSION, actions: BTreeMap::new() });
        };
        let text = text::of_listing(found.bytes).map_err(|why| unreadable(&why))?;
        match serde_json::from_str::<Versioned>(&text).map_err(damaged)?.version {
            VERSION => serde_json::from_str(&text).map_err(damaged),
            other => {
                Err(unreadable(&format!("its format is version {other}, and this tdforge knows {VERSION}")))
            }
        }
    }

    pub fn standing(&self, changes: &Changes, input: &str, lookups: &Lookups) -> Result<Standing> {
        let entry =
            self.actions.get(&changes.action).filter(|entry| entry.state.llvm == changes.release.major());
        let Some(Entry { state, descriptions }) = entry else { return Ok(Standing::Unknown) };
        // A later tdforge may know a recorded file as stock, so the record may have more than the changes.
        if let Some(path) = changes.paths().find(|path| !state.files.contains_key(*path)) {
            return Ok(Standing::Outdated(changes.tree.place(path)));
        }
        for (path, accepted) in &state.files {
            if fingerprint_of(&changes.tree, path, lookups)? != *accepted {
                return Ok(Standing::Outdated(changes.tree.place(path)));
            }
        }
        Ok(if descriptions.contains(&description_name(input)) {
            Standing::Accepted
        } else {
            Standing::Untried
        })
    }

    /// Earlier descriptions stay, as long as the state is the same.
    pub fn accept(&mut self, action: &str, state: State, mut descriptions: BTreeSet<String>) {
        let earlier = self.actions.remove(action).filter(|earlier| earlier.state == state);
        descriptions.extend(earlier.into_iter().flat_map(|earlier| earlier.descriptions));
        if !descriptions.is_empty() {
            self.actions.insert(action.into(), Entry { state, descriptions });
        }
    }

    pub fn withdraw(&mut self, action: &str) {
        self.actions.remove(action);
    }

    pub fn to_text(&self) -> String {
        // Maps with strings for keys always serialise.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}
