//! The other descriptions that include the file which defines a name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use driver::files::{from_os, to_path};
use td_syntax::{Kind, PieceKind};

use super::Checked;
use super::places::Subject;
use crate::features::Query;
use crate::files::{Buffers, Setup, identity};
use crate::snapshot::Snapshot;

/// Each takes two evaluations.
const MOST: usize = 12;

const LOOSE_LEVELS: usize = 2;

/// The `.td` files that may include it: those below its folder, or for a file under `include`, those of its checkout.
fn neighbours(file: &Path) -> Vec<PathBuf> {
    let project = file.ancestors().find(|folder| folder.ends_with("include")).and_then(Path::parent);
    let checkout = project.and_then(Path::parent).filter(|top| top.join("llvm/include").is_dir());
    let (mut folders, mut files) =
        (Vec::from_iter(checkout.or(project).or(file.parent()).map(Path::to_owned)), Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let (path, is_hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
            // A loose file may lie in a home folder.
            let is_far =
                project.is_none() && path.components().count() > file.components().count() + LOOSE_LEVELS;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders
                    .extend((!is_hidden && !is_far && !path.join("CMakeCache.txt").exists()).then_some(path));
            } else if path.extension().is_some_and(|it| it == "td") && path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}

fn has_name(path: &str, name: &str, buffers: &Buffers) -> bool {
    let saved = || td_source::text::of_file(std::fs::read(to_path(path)).ok()?).ok();
    let text = buffers.get(path).map(|text| text.as_str().to_owned()).or_else(saved).unwrap_or_default();
    let is_it = |piece: &td_syntax::Piece| {
        matches!(piece.kind, PieceKind::Token(Kind::Name | Kind::Text))
            && text[piece.range()].trim_matches('"') == name
    };
    text.contains(name) && td_syntax::pieces(&text).iter().any(is_it)
}

/// Those that have a file of their own with the name in it.
pub fn find(query: &Query, snapshot: &Snapshot, subject: &Subject, buffers: &Buffers) -> Checked<Vec<Setup>> {
    let (home, mut found) = (&subject.definition.0, Vec::new());
    if subject.is_local || !to_path(home).is_absolute() {
        return Ok(found);
    }
    let mut seen: HashSet<String> =
        snapshot.sources().files().iter().map(|file| file.path().into()).collect();
    for file in neighbours(&to_path(home)) {
        if seen.insert(identity(&file)) && has_name(&identity(&file), &subject.name, buffers) {
            let setup = Setup::new((query.locate)(&from_os(file.as_os_str())), buffers);
            let included = setup.included_paths(buffers);
            if included.contains(home) {
                seen.extend(included);
                found.push(setup);
            }
        }
        if found.len() > MOST {
            return Err(format!("more than {MOST} other descriptions use `{}`", subject.name));
        }
    }
    Ok(found)
}
