//! Evaluated descriptions, for builds that start one process for each output.

use serde::{Deserialize, Serialize};
use td_eval::Evaluated;
use td_records::Records;
use td_source::Span;

use super::folder::{Folder, Kind};
use super::inputs::{self, Inputs};
use super::shelf::Shelf;
use super::{ModelMemos, Reuse, Task, checkpoints};

#[derive(Serialize, Deserialize)]
struct Header {
    /// A hash of the root file.
    root: u128,
    inputs: Inputs,
    includes: Vec<Span>,
}

pub fn evaluate(folder: &Folder, task: &Task) -> (Evaluated, Reuse, Option<ModelMemos>) {
    let Some(key) = task.key_with_place("records") else {
        return (task.evaluate(None, &mut |_| {}), Reuse::Nothing, None);
    };
    let (shelf, before) = (Shelf::InFolder(folder, Kind::Records, key), task.lookups.made().len());
    let memos = |checksum| ModelMemos { folder: folder.clone(), key, checksum };
    // The first included file that differs from the last evaluation's.
    let mut edited = None;
    let load = || {
        shelf.entries::<Header>().into_iter().filter(|entry| entry.header.root == task.root_hash).find_map(
            |entry| {
                let Header { inputs, includes, .. } = &entry.header;
                let loaded = inputs.replay(task.lookups, |files| {
                    let (diagnostics, stored) = entry.open()?.read()?;
                    let records = Records::from_stored(stored, inputs::sources(task.root, files, includes)?);
                    Some((
                        Evaluated { records, diagnostics, provenance: Default::default() },
                        entry.checksum(),
                    ))
                });
                loaded
                    .inspect_err(|same| edited = edited.or((*same < inputs.count()).then_some(same + 1)))
                    .ok()
            },
        )
    };
    let _turn = match shelf.find_or_turn(load) {
        Ok((evaluated, checksum)) => return (evaluated, Reuse::Records, checksum.map(memos)),
        Err(turn) => turn,
    };
    let (evaluated, reuse) = checkpoints::in_folder(folder, task, edited);
    // An error may come from a file that is unreadable, which the lookups do not cover.
    if evaluated.failed() {
        return (evaluated, reuse, None);
    }
    let (inputs, records) = (Inputs::of(&task.lookups.made()[before..]), &evaluated.records);
    let header = Header { root: task.root_hash, inputs, includes: inputs::includes(records.sources()) };
    let checksum = shelf.store(&header, &(&evaluated.diagnostics, records.to_stored()));
    (evaluated, reuse, checksum.map(memos))
}
