//! The opcode space: under some fixed bits, which values of a field are taken, by what, and which are free.

mod cube;
mod draw;
mod prefix;
pub mod site;

use itertools::Itertools;
use llvm_model::encodings::{BitPattern, BitRange, WideBits};
use serde::Serialize;

use crate::decode::bit_numbers;
use crate::machine::Machine;
use crate::tables::ByteOrder;
use cube::{Cube, WIDEST, mask_of};

/// The widest field that is chosen without being asked for, and the widest of all.
const USUAL_FIELD: usize = 8;
const WIDEST_FIELD: usize = 12;
/// For [`cube::covered`], in one map.
const EFFORT: usize = 5_000_000;

#[derive(Default)]
pub struct Question<'q> {
    /// In bytes. By default, the size that most encodings have.
    pub size: Option<usize>,
    pub prefix: &'q [String],
    pub field: Option<&'q str>,
    /// Empty for all.
    pub namespaces: &'q [String],
    /// Whether to leave out what the features do not enable.
    pub only_enabled: bool,
}

#[derive(Serialize)]
pub struct Row<'r> {
    pub value: u32,
    /// The share of its bit strings that some instruction has, from 0 to 1.
    pub taken: f64,
    pub instructions: Vec<&'r str>,
}

#[derive(Serialize)]
pub struct Map<'r> {
    pub size: usize,
    /// The prefix, from the most significant bit on, with `.` for an open one.
    pub bits: String,
    pub taken: f64,
    /// The highest and the lowest bit. `None` if no instruction fixes another bit, and there is just one row.
    pub field: Option<[usize; 2]>,
    pub rows: Vec<Row<'r>>,
    #[serde(skip)]
    prefix: Cube,
}

#[derive(Clone, Copy)]
struct Member<'r> {
    name: &'r str,
    /// The bits that it fixes in the bytes of the size that is mapped.
    cube: Cube,
    has_that_size: bool,
}

/// The instructions of one size, and those of other sizes that start alike.
struct Space<'r> {
    size: usize,
    members: Vec<Member<'r>>,
}

impl<'r> Machine<'_, 'r> {
    pub fn opcodes(&self, question: &Question) -> Result<Map<'r>, String> {
        let sizes = self.sizes(question)?;
        let size = question.size.unwrap_or(sizes[0]);
        if size > WIDEST / 8 {
            return Err(format!("a map has room for instructions of up to {} bytes", WIDEST / 8));
        } else if !sizes.contains(&size) {
            return Err(format!(
                "no instruction has {size} bytes; the sizes are {}",
                sizes.iter().sorted().join(", ")
            ));
        }
        let mut prefix = Cube::default();
        question.prefix.iter().try_for_each(|text| prefix::add(&mut prefix, text, 8 * size))?;
        let field = question.field.map(|text| prefix::range(text, 8 * size)).transpose()?;
        match field {
            Some(field) if field.width > WIDEST_FIELD => {
                Err(format!("the field has at most {WIDEST_FIELD} bits"))
            }
            Some(field) if mask_of(field) & prefix.known != 0 => {
                Err(format!("the prefix fixes a part of {}", bit_numbers(field)))
            }
            _ => Ok(self.space(size, question).within(prefix).map(prefix, field)),
        }
    }

    /// Each encoding that counts, with its name and its table's namespace.
    fn counted(&self, question: &Question) -> impl Iterator<Item = &llvm_model::decoder::Encoding<'r>> {
        let in_force =
            self.tables.stages.iter().filter(|stage| stage.is_open).flat_map(|stage| &stage.table.members);
        let ids = match question.only_enabled {
            true => in_force.copied().filter(|&id| self.is_enabled(id)).sorted().collect_vec(),
            false => (0..self.decoder.encodings.len() as u32).collect(),
        };
        let is_wanted = |namespace: &str| {
            question.namespaces.is_empty() || question.namespaces.iter().any(|its| its == namespace)
        };
        ids.into_iter()
            .map(|id| &self.decoder.encodings[id as usize])
            .filter(move |its| is_wanted(its.namespace))
    }

    /// The commonest first. It is never empty.
    fn sizes(&self, question: &Question) -> Result<Vec<usize>, String> {
        let known =
            self.decoder.tables.iter().map(|table| table.key.namespace).sorted().dedup().collect_vec();
        if let Some(name) = question.namespaces.iter().find(|name| !known.contains(&name.as_str())) {
            return Err(format!(
                "there is no `DecoderNamespace` {name:?}, but there are {:?}",
                known.iter().format(", ")
            ));
        }
        let counts = self.counted(question).map(|encoding| encoding.required.width.div_ceil(8)).counts();
        let sizes = counts.into_iter().sorted_by_key(|&(size, count)| (std::cmp::Reverse(count), size));
        Some(sizes.map(|its| its.0).collect_vec())
            .filter(|sizes| !sizes.is_empty())
            .ok_or_else(|| "these features enable no such instruction".into())
    }

    fn space(&self, size: usize, question: &Question) -> Space<'r> {
        let namespaces = self
            .counted(question)
            .filter(|its| its.required.width.div_ceil(8) == size)
            .map(|its| its.namespace);
        let usual = namespaces
            .counts()
            .into_iter()
            .max_by_key(|&(name, count)| (count, name))
            .map_or("", |its| its.0);
        let target = self.tables.order(&self.setting, usual, size);
        let member = |encoding: &llvm_model::decoder::Encoding<'r>| {
            let own_size = encoding.required.width.div_ceil(8);
            let own =
                (own_size != size).then(|| self.tables.order(&self.setting, encoding.namespace, own_size));
            let cube = overlay(&encoding.required, own.as_ref().unwrap_or(&target), &target);
            Member { name: encoding.name, cube, has_that_size: own.is_none() }
        };
        Space { size, members: self.counted(question).map(member).collect() }
    }
}

/// A pattern as it looks to one who reads its bytes from memory in another order.
fn overlay(pattern: &BitPattern, own: &ByteOrder, other: &ByteOrder) -> Cube {
    let read = |bits: &WideBits| {
        let word = other.read(&own.write(bits));
        u128::from(word.word(0)) | u128::from(word.word(1)) << 64
    };
    let known = read(&pattern.known);
    Cube { known, ones: read(&pattern.ones) & known }
}

impl<'r> Space<'r> {
    fn within(&self, prefix: Cube) -> Space<'r> {
        Space {
            size: self.size,
            members: self.members.iter().filter(|its| its.cube.meets(prefix)).copied().collect(),
        }
    }

    /// Of the open bits that the most instructions fix, the run in which they differ most.
    fn next_field(&self, prefix: Cube) -> Option<BitRange> {
        let own =
            self.members.iter().filter(|its| its.has_that_size).map(|its| its.cube.without(prefix.known));
        let counts = cube::counts(own.clone().map(|cube| cube.known));
        let most = counts.iter().copied().max().filter(|&most| most > 0)?;
        let mask = (0..WIDEST).filter(|&bit| counts[bit] == most).fold(0u128, |mask, bit| mask | 1 << bit);
        let cut = |run: BitRange| BitRange {
            low: run.low + run.width.saturating_sub(USUAL_FIELD),
            width: run.width.min(USUAL_FIELD),
        };
        let values = |field: &BitRange| own.clone().map(|cube| cube.ones & mask_of(*field)).unique().count();
        cube::runs(mask).map(cut).min_by_key(|field| std::cmp::Reverse(values(field)))
    }

    /// The bits that mark an instruction's size: all of this size agree in them, and all the shorter or longer ones fix them.
    fn size_marks(&self) -> Cube {
        let mut own = self.members.iter().filter(|its| its.has_that_size).map(|its| its.cube).peekable();
        let Some(&first) = own.peek().filter(|_| self.members.iter().any(|its| !its.has_that_size)) else {
            return Cube::default();
        };
        let differing = own.fold(0, |mask, cube| mask | (cube.ones ^ first.ones));
        first.without(self.members.iter().fold(differing, |mask, its| mask | !its.cube.known))
    }

    /// All members must meet the prefix.
    fn map(&self, mut prefix: Cube, field: Option<BitRange>) -> Map<'r> {
        if prefix.known == 0 && field.is_none() && self.size_marks().known != 0 {
            prefix = self.size_marks();
            return self.within(prefix).map(prefix, None);
        }
        let (field, mut effort) = (field.or_else(|| self.next_field(prefix)), EFFORT);
        let range = field.unwrap_or(BitRange { low: 0, width: 0 });
        let row = |value: u32| {
            let inner = prefix.with(Cube { known: mask_of(range), ones: u128::from(value) << range.low });
            let members = self.members.iter().filter(|its| its.cube.meets(inner));
            let cubes =
                members.clone().map(|its| its.cube.without(inner.known)).sorted().dedup().collect_vec();
            Row {
                value,
                taken: cube::covered(&cubes, &mut effort).abs(),
                instructions: members.map(|its| its.name).unique().collect(),
            }
        };
        let rows = (0..1 << range.width).map(row).collect_vec();
        Map {
            size: self.size,
            bits: prefix.digits(BitRange { low: 0, width: 8 * self.size }),
            taken: rows.iter().fold(0.0, |sum, row| sum + row.taken) / rows.len() as f64,
            field: field.map(|field| [field.low + field.width - 1, field.low]),
            rows,
            prefix,
        }
    }
}
