//! `tdforge diff`: what differs in meaning between two evaluations of a description.
//! It must not know files, flags or git, nor any generator.
//!
//! `meaning` gives each record a fingerprint that leaves out numbering and spelling. `pairing` matches the two sides'
//! records, `fields` says how a pair differs, and `order` finds the moves that change a winner. `edits` traces each
//! difference to the edit of `text` that caused it, by which `report` groups them.

mod classes;
mod cpp;
mod edits;
mod fields;
mod meaning;
mod order;
mod pairing;
mod pattern_order;
mod print;
mod report;
mod show;
mod text;

use llvm_model::Models;
use td_records::{Record, Records};

use edits::Edits;
use meaning::Meanings;
use pairing::Pairing;
pub use print::Detail;
pub use report::Report;
use report::Verb;
pub use show::record as describe;

/// The same thing for the old and the new description.
#[derive(Clone, Copy)]
struct Both<T> {
    old: T,
    new: T,
}

impl<T> Both<T> {
    fn map<U>(self, mut change: impl FnMut(T) -> U) -> Both<U> {
        Both { old: change(self.old), new: change(self.new) }
    }

    fn zip<U>(self, other: Both<U>) -> Both<(T, U)> {
        Both { old: (self.old, other.old), new: (self.new, other.new) }
    }

    fn as_ref(&self) -> Both<&T> {
        Both { old: &self.old, new: &self.new }
    }
}

/// An error in a model that the comparison needed.
pub struct Failure {
    pub is_in_old: bool,
    pub error: td_source::Error,
}

/// For a def without a name: a number that stays the same as long as its meaning does.
pub fn fingerprints<'r>(records: &'r Records) -> impl Fn(Record<'r>) -> Option<u64> {
    let meanings = Meanings::new(records);
    move |def| meaning::has_numbered_name(def).then(|| meanings.record(def))
}

pub fn compare(old: &Models, new: &Models) -> Result<Report, Failure> {
    let records = Both { old: old.records(), new: new.records() };
    let meanings = records.map(Meanings::new);
    let (meanings, edits) = (meanings.as_ref(), Edits::new(records));
    let pairing = Pairing::new(meanings);
    let mut report = report::Builder::new(&edits, pairing.compared());
    if old.release() != new.release() {
        report.release(old.release().major(), new.release().major());
    }
    for &pair in &pairing.changed {
        for difference in fields::differences(meanings, pair) {
            report.add(
                edits.behind_field(pair, difference.name, &difference.field.field),
                Verb::Changed,
                pair.new,
                Some(difference.field),
            );
        }
    }
    pairing.added.iter().for_each(|&def| report.add(edits.behind_new(def), Verb::Added, def, None));
    pairing.removed.iter().for_each(|&def| report.add(edits.behind_old(def), Verb::Removed, def, None));
    let overtaken = order::overtakings(meanings, &pairing).into_iter();
    for overtaking in overtaken.chain(pattern_order::overtakings(old, new, &pairing)?) {
        let cause = edits.behind_move(overtaking.winner, overtaking.loser);
        report.add(cause, Verb::Reordered, overtaking.winner.new, Some(overtaking.field()));
    }
    Ok(report.finish())
}
