//! Finding a file's description in an LLVM build's `tablegen_compile_commands.yml`.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use td_source::{Error, Result, SourceMap, Symbols};

use super::layout::is_named_after_folder;
use crate::files::{from_os, read_listing, read_main, real_path, to_path};
use crate::{Description, Lookups};

/// `build` is the folder, or the listing in it.
pub(super) fn build_folder(build: &str) -> PathBuf {
    let path = to_path(build);
    if path.is_file() { path.parent().unwrap_or(&path).join(".") } else { path }
}

/// Each main file with its include path. CMake writes one `key: "value"` a line, without escapes.
fn entries(text: &str) -> Vec<(&str, Vec<&str>)> {
    let mut entries: Vec<(&str, Vec<&str>)> = Vec::new();
    for (key, value) in text.lines().filter_map(|line| line.split_once(':')) {
        match (key.trim(), value.trim().trim_matches('"'), entries.last_mut()) {
            ("filepath", path, _) => entries.push((path, Vec::new())),
            ("includes", folders, Some((_, include_path))) => {
                include_path.extend(folders.split(';').filter(|its| !its.is_empty()))
            }
            _ => {}
        }
    }
    entries
}

pub(super) fn includes(description: &Description, wanted: &Path) -> bool {
    let Ok(main) = read_main(&description.input, None) else { return false };
    let input = td_syntax::Input {
        dialect: Default::default(),
        main,
        defines: &description.defines,
        files: &Lookups::new(&description.include_path, None),
    };
    let mut sources = SourceMap::default();
    let _ = td_syntax::parse(input, None, &mut sources, &mut Symbols::default());
    sources.files().iter().any(|file| real_path(file.path()).is_some_and(|path| path == wanted))
}

/// The description of the build that reads `given.input`: the one whose main file lies nearest to it.
pub(super) fn description_with(build: &str, given: Description) -> Result<Description> {
    let listing = match to_path(build) {
        file if file.is_file() => build.to_owned(),
        folder => from_os(folder.join("tablegen_compile_commands.yml").as_os_str()),
    };
    let text = read_listing(&listing)
        .map_err(|error| Error::unplaced(format!("cannot read `{listing}`: {error}")))?;
    let mut entries = entries(&text);
    let by_ending = || {
        entries
            .iter()
            .find(|(main, _)| to_path(main).ends_with(&given.input))
            .and_then(|(main, _)| real_path(main))
    };
    let wanted = real_path(&given.input)
        .or_else(by_ending)
        .ok_or_else(|| Error::unplaced(format!("there is no file `{}`", given.input)))?;
    entries.sort_by_cached_key(|(main, _)| {
        let main = real_path(main).unwrap_or_default();
        let shared = main.components().zip(wanted.components()).take_while(|(a, b)| a == b).count();
        Reverse((shared, is_named_after_folder(&main)))
    });
    entries.dedup();
    let mut candidates = entries.into_iter().map(|(main, folders)| {
        let include_path =
            given.include_path.iter().cloned().chain(folders.into_iter().map(Into::into)).collect();
        Description { input: main.into(), include_path, ..given.clone() }
    });
    let found = candidates.find(|description| includes(description, &wanted));
    found.ok_or_else(|| {
        Error::unplaced(format!("no description of the build in `{build}` reads `{}`", given.input))
    })
}
