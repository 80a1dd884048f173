//! The written patterns as plain data. Fragments and roles borrow the records, so they are read again.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_records::RecordId;
use td_source::{Result, image};

use super::forest::Forest;
use super::roles::Sources;
use super::session::Side;
use super::types::Entries;
use super::written::{Corrections, Untyped, Written, WrittenPatterns};
use crate::Models;

#[derive(Serialize, Deserialize)]
pub(super) struct Memo<'a> {
    /// By id. Interned in this order, each gets its id again.
    type_sets: Vec<(Entries, Option<u32>)>,
    with_roles: Vec<RecordId>,
    result_counts: FxHashMap<RecordId, usize>,
    scopes: (FxHashMap<RecordId, u32>, u32),
    forests: Vec<Arc<Forest>>,
    list: Cow<'a, [Written]>,
    untyped: Cow<'a, [Untyped]>,
}

pub(super) fn write(model: &WrittenPatterns, out: &mut dyn Write) -> io::Result<()> {
    let vocabulary = &model.vocabulary;
    let roles =
        vocabulary.roles.iter().enumerate().filter(|(_, role)| role.get().is_some_and(|role| role.is_ok()));
    let memo = Memo {
        type_sets: vocabulary
            .universe
            .sets
            .iter()
            .map(|(_, set)| (set.entries.clone(), set.address_space))
            .collect(),
        with_roles: roles.map(|(index, _)| RecordId::new(index)).collect(),
        result_counts: vocabulary.result_counts.clone(),
        scopes: (vocabulary.scope_bases.clone(), vocabulary.scope_count),
        forests: model.forests.clone(),
        list: Cow::Borrowed(&model.list),
        untyped: Cow::Borrowed(&model.untyped),
    };
    image::write(&memo, out)
}

pub(super) fn restore<'r>(memo: Memo, models: &Models<'r>) -> Result<WrittenPatterns<'r>> {
    let (sources, mut vocabulary) = Sources::with_blank_vocabulary(models)?;
    for (entries, address_space) in memo.type_sets {
        vocabulary.universe.sets.intern(entries, address_space);
    }
    vocabulary.count_fragment_results(&sources)?;
    vocabulary.read_fragments(&sources, Side::Source)?;
    vocabulary.read_defaults(&sources)?;
    vocabulary.result_counts = memo.result_counts;
    vocabulary.read_fragments(&sources, Side::Result)?;
    (vocabulary.scope_bases, vocabulary.scope_count) = memo.scopes;
    for id in memo.with_roles {
        sources.role(&vocabulary, models.records().record(id))?;
    }
    let (vocabulary, corrections) = (Arc::new(vocabulary), Corrections::default());
    let (list, untyped) = (memo.list.into_owned(), memo.untyped.into_owned());
    Ok(WrittenPatterns { vocabulary, forests: memo.forests, list, corrections, untyped })
}
