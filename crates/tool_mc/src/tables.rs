//! The order in which decoder tables are tried, and how an instruction's bits lie in memory.

use itertools::Itertools;
use llvm_model::decoder::{Decoder, Encoding, Table};
use llvm_model::encodings::{BitPattern, BitRange, WideBits};
use llvm_model::hw_modes::HwModeId;
use smallvec::SmallVec;
use td_source::Result;

use crate::notes::Endian;
use crate::notes::format::TableNote;
use crate::notes::hooks::glob;
use crate::setting::Setting;

/// For each byte in memory: which byte of the instruction it is, from the least significant.
#[derive(Clone)]
pub struct ByteOrder(pub SmallVec<[usize; 8]>);

impl ByteOrder {
    /// Memory holds units of these sizes, the last of which repeats, and each has the byte order `endian`.
    fn new(size: usize, units: &[usize], high_unit_first: bool, endian: Endian) -> Self {
        let mut order = SmallVec::new();
        for &unit in units.iter().chain(std::iter::repeat(units.last().unwrap_or(&size))) {
            let (done, unit) = (order.len(), unit.min(size - order.len()));
            if unit == 0 {
                break;
            }
            let low = if high_unit_first { size - done - unit } else { done };
            order.extend((0..unit).map(|at| low + if endian == Endian::Big { unit - 1 - at } else { at }));
        }
        ByteOrder(order)
    }

    /// Bytes that are missing are zero.
    pub fn read(&self, bytes: &[u8]) -> WideBits {
        let mut word = WideBits::default();
        if self.0.len() <= 8 {
            word.insert(
                0,
                self.0
                    .iter()
                    .zip(bytes)
                    .fold(0, |bits, (place, &byte)| bits | u64::from(byte) << (8 * place)),
            );
            return word;
        }
        self.0.iter().zip(bytes).for_each(|(place, &byte)| word.insert(8 * place, byte.into()));
        word
    }

    pub fn write(&self, word: &WideBits) -> Vec<u8> {
        self.0.iter().map(|place| word.extract(BitRange { low: 8 * place, width: 8 }) as u8).collect()
    }
}

/// A decoder table, in its turn.
pub struct Stage<'a, 'r> {
    pub table: &'a Table<'r>,
    pub order: ByteOrder,
    /// Whether the notes give it its turn.
    pub is_listed: bool,
    /// Whether the notes let it be tried with these features.
    pub is_open: bool,
    /// It is another hardware mode's, and serves only for the encodings that all modes share.
    pub is_borrowed: bool,
}

pub struct Tables<'a, 'r> {
    /// The listed ones first.
    pub stages: Vec<Stage<'a, 'r>>,
    /// For each first byte: the open stages with an enabled encoding that can start so.
    pub by_first_byte: Vec<Vec<usize>>,
    endian: Endian,
    is_variable: bool,
    /// The size of the shortest instruction.
    pub unit: usize,
    /// The sizes of the instructions that are found to start with their most significant unit.
    high_unit_first: Vec<usize>,
}

/// Its turn, and its note.
fn listing<'a>(
    setting: &Setting<'a, '_>,
    namespace: &str,
    size: usize,
) -> Option<([usize; 2], &'a TableNote)> {
    let fitting =
        setting.notes.tables().enumerate().filter(|(_, note)| note.size.is_none_or(|its| its == size));
    let mut listings = fitting.filter_map(|(turn, note)| {
        Some(([turn, note.namespaces.iter().position(|pattern| glob(pattern, namespace))?], note))
    });
    listings.next()
}

impl<'a, 'r> Tables<'a, 'r> {
    /// `enabled` says which of the decoder's conditions hold.
    pub fn new(
        setting: &Setting<'a, 'r>,
        decoder: &'a Decoder<'r>,
        enabled: &[bool],
        endian: Endian,
    ) -> Result<Self> {
        let is_enabled = |its: &&Encoding| its.condition.is_none_or(|condition| enabled[condition]);
        let usable = decoder.encodings.iter().filter(is_enabled);
        let by_size = usable.map(|its| &its.required).into_group_map_by(|pattern| pattern.width.div_ceil(8));
        let unit = by_size.keys().copied().min().unwrap_or(1);
        let is_variable = setting.models.encodings()?.variable_length;
        let mut tables = Tables {
            stages: Vec::new(),
            by_first_byte: vec![Vec::new(); 256],
            endian,
            is_variable,
            unit,
            high_unit_first: Vec::new(),
        };
        if endian == Endian::Little && !is_variable && setting.notes.tables().next().is_none() {
            let longer = by_size.iter().filter(|(size, _)| **size > unit && *size % unit == 0);
            let starts_high =
                longer.filter(|(_, long)| starts_with_high_unit(long, &by_size[&unit], 8 * unit));
            tables.high_unit_first = starts_high.map(|(&size, _)| size).collect();
        }

        let mut turns = Vec::new();
        for modes in
            decoder.tables.chunk_by(|a, b| (a.key.width, a.key.namespace) == (b.key.width, b.key.namespace))
        {
            let own = modes.iter().find(|table| setting.subtarget.is_in(table.key.mode));
            let table = own.unwrap_or(&modes[0]);
            let (namespace, size) = (table.key.namespace, table.key.width.div_ceil(8));
            let listed = listing(setting, namespace, size);
            let condition = listed.and_then(|(_, note)| setting.bind_condition(&note.when, &[], |_| None));
            let stage = Stage {
                table,
                order: tables.order(setting, namespace, size),
                is_listed: listed.is_some(),
                is_open: condition.is_none_or(|condition| condition.holds(&|_| None)),
                is_borrowed: own.is_none() && table.key.mode != HwModeId::DEFAULT,
            };
            turns.push((listed.map_or([usize::MAX; 2], |its| its.0), stage));
        }
        turns.sort_by_key(|its| its.0);
        tables.stages = turns.into_iter().map(|its| its.1).collect();
        for (turn, stage) in tables.stages.iter().enumerate().filter(|(_, stage)| stage.is_open) {
            let first = BitRange { low: 8 * stage.order.0[0], width: 8 };
            let members =
                stage.table.members.iter().map(|&id| &decoder.encodings[id as usize]).filter(is_enabled);
            let starts =
                members.map(|its| (its.required.known.extract(first), its.required.ones.extract(first)));
            let starts = starts.sorted_unstable().dedup().collect_vec();
            for (byte, stages) in (0..).zip(&mut tables.by_first_byte) {
                stages.extend(starts.iter().any(|(known, ones)| (byte ^ ones) & known == 0).then_some(turn));
            }
        }
        Ok(tables)
    }

    pub fn order(&self, setting: &Setting, namespace: &str, size: usize) -> ByteOrder {
        let noted = listing(setting, namespace, size).map_or(&[][..], |(_, note)| &note.units);
        let mut units = noted.iter().map(|unit| usize::from(unit.get())).collect_vec();
        if units.is_empty() && (self.is_variable || self.high_unit_first.contains(&size)) {
            units.push(self.unit);
        }
        // The bits of a variable-length encoding rise with the address.
        ByteOrder::new(size, &units, !self.is_variable, self.endian)
    }
}

/// A processor tells a long instruction from a short one by its first unit. So the first is the end that looks less
/// like any short instruction.
fn starts_with_high_unit(long: &[&BitPattern], short: &[&BitPattern], width: usize) -> bool {
    const SAMPLES: usize = 256;
    let unit = |pattern: &BitPattern, low| {
        let range = BitRange { low, width: width.min(64) };
        (pattern.known.extract(range), pattern.ones.extract(range))
    };
    let short = short.iter().map(|pattern| unit(pattern, 0)).collect_vec();
    let alike = |high: bool| {
        let ends = long.iter().step_by(long.len().div_ceil(SAMPLES));
        let ends = ends.map(|pattern| unit(pattern, if high { pattern.width - width } else { 0 }));
        ends.filter(|end| short.iter().any(|other| (end.1 ^ other.1) & end.0 & other.0 == 0)).count()
    };
    alike(true) < alike(false)
}
