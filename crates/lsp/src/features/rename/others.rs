//! The other descriptions that include the file which defines a name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use driver::files::{from_os, to_path};
use td_syntax::{Kind, PieceKind};

use super::Checked;
use super::places::Subject;
use crate::evaluation::evaluate_once;
use crate::features::Query;
use crate::files::{Setup, identity};
use crate::snapshot::Snapshot;

/// Each takes two evaluations.
const MOST: usize = 12;

/// The `.td` files that may include it: those below its folder, or for a file under `include`, those of its checkout.
fn neighbours(file: &Path) -> Vec<PathBuf> {
    let project = file.ancestors().find(|folder| folder.ends_with("include")).and_then(Path::parent);
    let checkout = project.and_then(Path::parent).filter(|top| top.join("llvm/include").is_dir());
    let (mut folders, mut files) =
        (Vec::from_iter(checkout.or(project).or(file.parent()).map(Path::to_owned)), Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let (path, is_hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((!is_hidden && !path.join("CMakeCache.txt").exists()).then_some(path));
            } else if path.extension().is_some_and(|it| it == "td") && path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}

/// Visits each that has a file of its own with the name in it.
pub fn for_each(
    query: &Query,
    snapshot: &Snapshot,
    subject: &Subject,
    mut visit: impl FnMut(&Setup, &Snapshot, &Subject) -> Checked<()>,
) -> Checked<()> {
    let paths = |snapshot: &Snapshot| {
        Vec::from_iter(snapshot.sources().files().iter().map(|file| file.path().to_owned()))
    };
    let (mut seen, buffers, (own_path, own_offset)) =
        (HashSet::<String>::from_iter(paths(snapshot)), query.documents.buffers(), &subject.definition);
    let has_name = |path: &String| {
        let saved = || td_source::text::of_file(std::fs::read(to_path(path)).ok()?).ok();
        let text = buffers.get(path).map(|text| text.as_str().to_owned()).or_else(saved).unwrap_or_default();
        let is_it = |piece: &td_syntax::Piece| {
            matches!(piece.kind, PieceKind::Token(Kind::Name | Kind::Text))
                && text[piece.range()].trim_matches('"') == subject.name
        };
        text.contains(&subject.name) && td_syntax::pieces(&text).iter().any(is_it)
    };
    let mut left = MOST;
    for file in
        Some(to_path(own_path)).filter(|path| path.is_absolute()).iter().flat_map(|path| neighbours(path))
    {
        if !seen.insert(identity(&file)) || !has_name(&identity(&file)) {
            continue;
        }
        let setup = Setup::new((query.locate)(&from_os(file.as_os_str())), &buffers);
        let included = setup.included_paths(&buffers);
        if !included.contains(own_path) {
            continue;
        }
        seen.extend(included);
        left = left.checked_sub(1).ok_or(format!("more than {MOST} other descriptions use it"))?;
        let other = evaluate_once(&setup, &buffers)?;
        let mentions =
            other.mentions(own_path).into_iter().filter(|it| it.defines && it.start == *own_offset);
        let targets: Vec<_> = mentions.map(|mention| mention.target).collect();
        if !targets.is_empty() {
            let in_other = |why: String| format!("in `{}`, {why}", other.records().input_name());
            let theirs =
                other.with_index(|index| Subject::new(index, targets.iter().copied())).map_err(in_other)?;
            visit(&setup, &other, &theirs).map_err(in_other)?;
        }
    }
    Ok(())
}
