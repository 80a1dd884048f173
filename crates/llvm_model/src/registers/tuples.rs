//! The registers that `RegisterTuples` defs make up.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use td_records::{Record, Records, SetGenerator, Sets};
use td_source::{Result, bail};

use super::MAX_REGISTERS;

/// What a set of registers holds before the registers are numbered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Member {
    Def(td_records::RecordId),
    /// A position in [`Tuples::all`].
    Tuple(u32),
}

impl From<Record<'_>> for Member {
    fn from(def: Record) -> Self {
        Member::Def(def.id())
    }
}

pub(super) struct Tuple<'r> {
    pub source: Record<'r>,
    /// The first plain register inside. The tuple takes most fields from it.
    pub prototype: Record<'r>,
    pub name: String,
    pub asm_name: &'r str,
    pub parts: Vec<Member>,
}

#[derive(Default)]
pub(super) struct Tuples<'r> {
    pub all: Vec<Tuple<'r>>,
    pub made_by: FxHashMap<Record<'r>, Range<u32>>,
}

pub(super) fn register_sets<'r, 'a>(
    records: &'r Records,
    tuples: SetGenerator<'r, 'a, Member>,
) -> Sets<'r, 'a, Member> {
    Sets::of_members(records)
        .with_expander("RegisterClass", "MemberList")
        .with_expander("CalleeSavedRegs", "SaveList")
        .with_generator("RegisterTuples", tuples)
}

impl<'r> Tuples<'r> {
    pub fn expand(records: &'r Records, sources: &[Record<'r>]) -> Result<Self> {
        let tuples = RefCell::new(Tuples::default());
        let mut sets = register_sets(
            records,
            Rc::new(|sets, source| {
                let columns = source.list("SubRegs")?.iter();
                let columns = columns.map(|column| Ok(sets.evaluate(column, source)?.into_iter().collect()));
                let columns: Vec<Vec<Member>> = columns.collect::<Result<_>>()?;
                Ok(tuples.borrow_mut().zip(source, &columns)?.map(Member::Tuple).collect())
            }),
        );
        for &source in sources {
            sets.expand(source)?;
        }
        drop(sets);
        Ok(tuples.into_inner())
    }

    fn zip(&mut self, source: Record<'r>, columns: &[Vec<Member>]) -> Result<Range<u32>> {
        let records = source.records();
        let indices = source.list("SubRegIndices")?.len();
        if indices != columns.len() {
            bail!(
                source,
                "`{source}` has {indices} sub-register indices but {} lists of registers",
                columns.len()
            );
        }
        if indices < 2 {
            bail!(source, "the tuples of `{source}` need at least two parts");
        }
        let asm_names = source.strings("RegAsmNames")?;
        let first = self.all.len() as u32;
        for row in 0..columns.iter().map(Vec::len).min().unwrap_or(0) {
            let parts: Vec<Member> = columns.iter().map(|column| column[row]).collect();
            let names = parts.iter().map(|&part| match part {
                Member::Def(def) => records.record(def).name(),
                Member::Tuple(at) => &self.all[at as usize].name,
            });
            let name = names.collect::<smallvec::SmallVec<[&str; 32]>>().join("_");
            if self.all.len() == MAX_REGISTERS || name.len() > usize::from(u16::MAX) {
                bail!(
                    source,
                    "`{source}` makes more tuples, or longer names, than the register tables can hold"
                );
            }
            let asm_name = match asm_names.get(row) {
                Some(given) => given,
                None if asm_names.is_empty() => "",
                None => {
                    bail!(source, "the list of names in `{source}` is too short: `{name}` has none")
                }
            };
            let prototype = match parts[0] {
                Member::Def(def) => records.record(def),
                Member::Tuple(at) => self.all[at as usize].prototype,
            };
            self.all.push(Tuple { source, prototype, name, asm_name, parts });
        }
        let made = first..self.all.len() as u32;
        self.made_by.insert(source, made.clone());
        Ok(made)
    }
}
