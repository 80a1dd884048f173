//! Which of the evaluator's checkpoints are kept, and going on from the furthest that applies.
//!
//! Each costs about as much as its records, so there are two only. One ends the *opening*, the includes that a root
//! starts with, which other roots share. The other comes before a file that was just edited, and may be again.

use serde::{Deserialize, Serialize};
use td_eval::Evaluated;
use td_eval::checkpoint::{Boundary, Checkpoint, Position, Start, leading_includes};

use super::folder::{Folder, Kind};
use super::inputs::Inputs;
use super::shelf::{Memory, Shelf};
use super::{Reuse, Task};

/// Less text than this is evaluated about as fast as a checkpoint is stored and loaded.
const WORTH_KEEPING: usize = 256 << 10;
/// An opening with more words than this is a whole target, which no other root is likely to share.
const LARGEST_OPENING: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    inputs: Inputs,
    position: Position,
}

pub fn in_folder(folder: &Folder, task: &Task, edited: Option<usize>) -> (Evaluated, Reuse) {
    let shelf = |key| Shelf::InFolder(folder, Kind::Checkpoint, key);
    evaluate(task, opening_key(task).map(shelf), task.key_with_place("checkpoint").map(shelf), edited)
}

pub fn in_memory(memory: &Memory, task: &Task) -> (Evaluated, Reuse) {
    evaluate(task, opening_key(task).map(|key| memory.shelf(key)), None, None)
}

fn opening_key(task: &Task) -> Option<u128> {
    task.key(("opening", &leading_includes(task.root).first()?.0))
}

/// The furthest checkpoint that applies, and how many files were entered before it.
fn find(shelf: Shelf, task: &Task) -> Option<(Start, usize)> {
    let mut entries = shelf.entries::<Header>();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.header.inputs.count()));
    entries.iter().filter(|entry| entry.header.position.suits(task.root)).find_map(|entry| {
        let Header { inputs, position } = &entry.header;
        let start = |files: &mut _| Start::new(&entry.open()?, position.clone(), std::mem::take(files));
        Some((inputs.replay(task.lookups, start).ok()?, inputs.count() + 1))
    })
}

/// Whether the next token is past the root's include that the last one was in.
fn returns_to_root(boundary: &Boundary) -> bool {
    let sources = boundary.sources();
    let file_and_includers = std::iter::successors(Some(sources.file_index(boundary.next)), |&file| {
        sources.files()[file].included_at.map(|span| sources.file_index(span))
    });
    file_and_includers.into_iter().all(|file| file == 0 || file >= boundary.files_before())
}

/// `edited` is a position among the files.
fn evaluate(
    task: &Task,
    openings: Option<Shelf>,
    own: Option<Shelf>,
    edited: Option<usize>,
) -> (Evaluated, Reuse) {
    let (first_lookup, mut turn) = (task.lookups.made().len(), None);
    let from_opening = || {
        let shelf = openings?;
        shelf.find_or_turn(|| find(shelf, task)).map_err(|ours| turn = Some(ours)).ok()
    };
    let found = own.and_then(|shelf| find(shelf, task)).or_else(from_opening);
    let (mut openings, mut files_kept) = found.as_ref().map_or((openings, 1), |(_, files)| (None, *files));
    let mut keep = |checkpoint: &Checkpoint| {
        let (boundary, files) = (checkpoint.boundary, checkpoint.boundary.files_before());
        let entered = boundary.sources().files();
        let ends_include = openings.is_some() && returns_to_root(boundary);
        let is_before_edit = edited.is_some_and(|edited| (files..entered.len()).contains(&edited));
        let text = || entered[files_kept..files].iter().map(|file| file.text.len()).sum::<usize>();
        if (ends_include || is_before_edit)
            && text() >= WORTH_KEEPING
            && !checkpoint.has_errors()
            && let Some(position) = boundary.position()
        {
            let opening = openings
                .take_if(|_| ends_include)
                .filter(|_| position.is_in_opening() && checkpoint.value_words() <= LARGEST_OPENING);
            if let Some(shelf) = opening.or(own.filter(|_| is_before_edit)) {
                let inputs = Inputs::of(&task.lookups.made()[first_lookup..][..files - 1]);
                shelf.store(&Header { inputs, position }, checkpoint.state());
                files_kept = files;
            }
        }
        drop(turn.take_if(|_| ends_include));
    };
    let reuse = found.as_ref().map_or(Reuse::Nothing, |(_, files)| Reuse::Files(files - 1));
    (task.evaluate(found.map(|(start, _)| start), &mut keep), reuse)
}
