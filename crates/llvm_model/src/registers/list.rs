//! Every register, with its name and number.

use std::borrow::Cow;
use std::ops::{Index, Range};
use std::rc::Rc;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use td_records::{Record, RecordId, Records, Sets, Value};
use td_source::{Error, Result, bail, collect_all};

use super::tuples::{Member, Tuple, Tuples, register_sets};
use super::{MAX_REGISTERS, Qualified, RegisterId, SubRegIndexId};
use crate::Models;

/// Several generated tables grow with the square of this.
pub(super) const MAX_INDICES: usize = 8192;

#[doc(alias = "CodeGenRegister")]
pub struct Register<'r> {
    pub name: Cow<'r, str>,
    pub namespace: &'r str,
    pub asm_name: &'r str,
    /// Where to read other fields (`HWEncoding`, `AltNames`...). A tuple has those of its first plain register.
    pub def: Record<'r>,
    /// The `RegisterTuples` def that made it. A tuple has no aliases and no DWARF numbers.
    pub made_by: Option<Record<'r>>,
    /// The sub-registers as written.
    pub parts: Vec<(SubRegIndexId, RegisterId)>,
    /// Those that it lists and those that list it.
    pub aliases: Vec<RegisterId>,
    pub covered_by_parts: bool,
    pub artificial: bool,
    pub constant: bool,
    position: i64,
}

impl<'r> Register<'r> {
    pub fn qualified(&self) -> Qualified<'_> {
        Qualified(self.namespace, &self.name)
    }

    /// Where to point an error.
    pub fn source(&self) -> Record<'r> {
        self.made_by.unwrap_or(self.def)
    }

    /// Orders by `PositionOrder`, then by the count of runs of digits and of other characters in the name, then by
    /// the other characters, then by the numbers.
    pub fn sort_key(&self) -> impl Ord + use<> {
        let name = self.name.as_bytes();
        let (mut words, mut numbers) =
            (Vec::with_capacity(2 * name.len() + 1), Vec::with_capacity(name.len()));
        let mut count = 0;
        for run in name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            if count % 2 == 0 {
                words.extend_from_slice(run);
                words.push(0);
            } else {
                numbers.push(run.len().min(255) as u8);
                numbers.extend_from_slice(run);
            }
            count += 1;
        }
        words.append(&mut numbers);
        (self.position, count, words)
    }
}

/// In the order of the generated enumeration.
#[doc(alias = "CodeGenRegBank")]
pub struct Registers<'r> {
    records: &'r Records,
    all: Vec<Register<'r>>,
    by_def: FxHashMap<RecordId, RegisterId>,
    /// By order of creation.
    tuple_ids: Vec<RegisterId>,
    tuples_made_by: FxHashMap<Record<'r>, Range<u32>>,
    pub(super) index_defs: Vec<Record<'r>>,
    index_by_def: FxHashMap<Record<'r>, SubRegIndexId>,
    by_asm_name: OnceLock<FxHashMap<&'r str, RegisterId>>,
}

impl<'r> Registers<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let records = models.records();
        let defs = records.defs_of("Register")?;
        let sources = records.defs_of_optional("RegisterTuples");
        let mut tuples = Tuples::expand(records, &sources)?;
        if defs.len() + tuples.all.len() > MAX_REGISTERS {
            bail!(
                records,
                "there are {} registers, and the tables can hold {MAX_REGISTERS}",
                defs.len() + tuples.all.len()
            );
        }
        let index_defs = records.defs_of_optional("SubRegIndex");
        if let Some(extra) = index_defs.get(MAX_INDICES) {
            bail!(extra, "`{extra}` is one sub-register index too many: the limit is {MAX_INDICES}");
        }
        check_tuple_names(records, &tuples.all)?;

        // X86 mixes its tuples in with the rest, so that new registers can come last.
        let mixed = defs.first().is_some_and(|first| first.is_a("X86Reg"));
        let plain = collect_all(defs.iter().map(|&def| Ok((Member::from(def), read_plain(def)?))))?;
        let mut groups = vec![plain];
        for source in sources {
            let mut group = Vec::new();
            for at in tuples.made_by.get(&source).cloned().unwrap_or_default() {
                group.push((Member::Tuple(at), read_tuple(&mut tuples.all[at as usize])?));
            }
            if mixed { groups[0].append(&mut group) } else { groups.push(group) }
        }

        let mut registers = Registers {
            records,
            all: Vec::with_capacity(defs.len() + tuples.all.len()),
            by_def: FxHashMap::default(),
            tuple_ids: vec![RegisterId::new(0); tuples.all.len()],
            tuples_made_by: tuples.made_by,
            index_by_def: index_defs
                .iter()
                .enumerate()
                .map(|(at, &def)| (def, SubRegIndexId::new(at)))
                .collect(),
            index_defs,
            by_asm_name: OnceLock::new(),
        };
        let mut members = Vec::with_capacity(registers.all.capacity());
        for mut group in groups {
            group.sort_by_cached_key(|entry| entry.1.sort_key());
            for (member, register) in group {
                let id = RegisterId::new(registers.all.len());
                match member {
                    Member::Def(def) => _ = registers.by_def.insert(def, id),
                    Member::Tuple(at) => registers.tuple_ids[at as usize] = id,
                }
                registers.all.push(register);
                members.push(member);
            }
        }
        registers.link(&members, &tuples.all)?;
        Ok(registers)
    }

    /// Fills in the parts and aliases, now that all registers have numbers.
    fn link(&mut self, members: &[Member], tuples: &[Tuple<'r>]) -> Result<()> {
        let mut indices = (None, Vec::new());
        for (at, &member) in members.iter().enumerate() {
            let source = self.all[at].source();
            if indices.0 != Some(source) {
                let ids = source.defs("SubRegIndices")?.into_iter().map(|def| self.require_index(def));
                indices = (Some(source), ids.collect::<Result<_>>()?);
            }
            let written: Vec<Member>;
            let parts = match member {
                Member::Tuple(tuple) => &tuples[tuple as usize].parts,
                Member::Def(_) => {
                    for alias in source.defs("Aliases")? {
                        let alias = self.require(alias, source)?;
                        self.all[at].aliases.push(alias);
                        self.all[alias.index()].aliases.push(RegisterId::new(at));
                    }
                    written = source.defs("SubRegs")?.into_iter().map(Member::from).collect();
                    &written
                }
            };
            if parts.len() != indices.1.len() {
                let (parts, indices) = (parts.len(), indices.1.len());
                bail!(
                    source,
                    "`{source}` has {parts} `SubRegs` but {indices} `SubRegIndices`; each part needs an index"
                );
            }
            let mut linked = Vec::with_capacity(parts.len());
            for (&index, &part) in indices.1.iter().zip(parts) {
                linked.push((index, self.resolve(part, source)?));
            }
            self.all[at].parts = linked;
        }
        Ok(())
    }

    #[inline]
    fn resolve(&self, member: Member, user: Record<'r>) -> Result<RegisterId> {
        match member {
            Member::Def(def) => self.require(self.records.record(def), user),
            Member::Tuple(at) => Ok(self.tuple_ids[at as usize]),
        }
    }

    pub fn all(&self) -> &[Register<'r>] {
        &self.all
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = RegisterId> + Clone + use<> {
        (0..self.all.len()).map(RegisterId::new)
    }

    /// The defs in the order of creation, then the tuples in theirs.
    pub fn by_creation(&self) -> Vec<RegisterId> {
        let mut ids: Vec<RegisterId> = self.by_def.values().copied().collect();
        ids.sort_unstable_by_key(|&id| self[id].def.serial());
        ids.extend(&self.tuple_ids);
        ids
    }

    pub fn id(&self, def: Record<'r>) -> Option<RegisterId> {
        self.by_def.get(&def.id()).copied()
    }

    /// As [`id`](Self::id), with an error at `user` if `def` is not a register.
    pub fn require(&self, def: Record<'r>, user: Record<'r>) -> Result<RegisterId> {
        self.id(def).ok_or_else(|| {
            user.error(format!("`{user}` needs a register here, but `{def}` is not one")).into()
        })
    }

    /// The first register with this `AsmName`.
    pub fn with_asm_name(&self, name: &str) -> Option<RegisterId> {
        let build = || {
            self.all.iter().enumerate().rev().map(|(at, each)| (each.asm_name, RegisterId::new(at))).collect()
        };
        self.by_asm_name.get_or_init(build).get(name).copied()
    }

    /// The id of a def of class `SubRegIndex`.
    pub fn index_id(&self, def: Record<'r>) -> Option<SubRegIndexId> {
        self.index_by_def.get(&def).copied()
    }

    pub(super) fn require_index(&self, def: Record<'r>) -> Result<SubRegIndexId> {
        self.index_id(def).ok_or_else(|| def.error(format!("`{def}` is not a sub-register index")).into())
    }

    /// An evaluator for sets of registers, in which classes, tuples and callee-saved lists stand for their members.
    pub fn sets(&self) -> RegisterSets<'r, '_> {
        let tuples = Rc::new(|_: &mut Sets<'r, '_, Member>, source: Record<'r>| {
            Ok(self.tuples_made_by.get(&source).cloned().unwrap_or_default().map(Member::Tuple).collect())
        });
        RegisterSets { registers: self, sets: register_sets(self.records, tuples) }
    }
}

impl<'r> Index<RegisterId> for Registers<'r> {
    type Output = Register<'r>;

    #[inline]
    fn index(&self, id: RegisterId) -> &Register<'r> {
        &self.all[id.index()]
    }
}

pub struct RegisterSets<'r, 'a> {
    registers: &'a Registers<'r>,
    sets: Sets<'r, 'a, Member>,
}

impl<'r> RegisterSets<'r, '_> {
    /// The members of a class, a def of tuples or a callee-saved list, in order.
    pub fn members(&mut self, set: Record<'r>) -> Result<Vec<RegisterId>> {
        let members = self.sets.expand(set)?.unwrap_or_default();
        members.iter().map(|&member| self.registers.resolve(member, set)).collect()
    }

    pub fn evaluate(&mut self, expression: Value<'r>, owner: Record<'r>) -> Result<Vec<RegisterId>> {
        self.sets
            .evaluate(expression, owner)?
            .into_iter()
            .map(|member| self.registers.resolve(member, owner))
            .collect()
    }
}

fn read_plain(def: Record<'_>) -> Result<Register<'_>> {
    Ok(Register {
        name: def.name().into(),
        namespace: def.optional_string("Namespace")?.unwrap_or(""),
        asm_name: def.string("AsmName")?,
        def,
        made_by: None,
        parts: Vec::new(),
        aliases: Vec::new(),
        covered_by_parts: def.bit("CoveredBySubRegs")?,
        artificial: def.bit("isArtificial")?,
        constant: def.bit("isConstant")?,
        position: def.int("PositionOrder")?,
    })
}

fn read_tuple<'r>(tuple: &mut Tuple<'r>) -> Result<Register<'r>> {
    let Tuple { source, prototype, asm_name, .. } = *tuple;
    if !prototype.is_a("Register") {
        bail!(source, "`{source}` needs a register here, but `{prototype}` is not one");
    }
    let name = std::mem::take(&mut tuple.name).into();
    Ok(Register { name, asm_name, made_by: Some(source), covered_by_parts: true, ..read_plain(prototype)? })
}

/// Reports the first clash of each `RegisterTuples` def.
fn check_tuple_names(records: &Records, tuples: &[Tuple]) -> Result<()> {
    let mut makers = FxHashMap::with_capacity_and_hasher(tuples.len(), Default::default());
    let mut errors = Vec::new();
    for group in tuples.chunk_by(|a, b| a.source == b.source) {
        let clash = group.iter().filter_map(|Tuple { name, source, .. }| {
            let plain = || records.def(name).filter(|def| def.is_a("Register"));
            let earlier = makers.insert(name.as_str(), *source).or_else(plain)?;
            let (first, second) = crate::in_written_order(earlier, *source);
            let error = second.error(format!("the register `{name}` is defined twice"));
            Some(error.note(first.span(), format!("`{name}` first comes from here")))
        });
        errors.extend(clash.reduce(|first, _| first));
    }
    Error::if_any(errors)
}
