//! A target with a choice of features, ready to decode and encode.

use std::cell::{OnceCell, RefCell};

use llvm_model::Models;
use llvm_model::decoder::{Decoder, DecoderOptions, EncodingId};
use llvm_model::instructions::{Flag, OpcodeId};
use llvm_model::writer::PrintedAliases;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Diagnostic, Result};

use crate::compression::Compressions;
use crate::notes::{Endian, Notes};
use crate::operands::inference::Numbers;
use crate::operands::printer::Printers;
use crate::plan::Plan;
use crate::setting::Setting;
use crate::subtarget::Subtarget;
use crate::tables::Tables;

#[derive(Default)]
pub struct Choices<'c> {
    pub cpu: Option<&'c str>,
    /// Each `+name` or `-name`.
    pub features: &'c [String],
    pub endian: Option<Endian>,
    pub no_aliases: bool,
}

pub struct Machine<'a, 'r> {
    pub(crate) setting: Setting<'a, 'r>,
    pub(crate) decoder: &'a Decoder<'r>,
    /// By condition of the decoder.
    pub(crate) enabled: Vec<bool>,
    pub(crate) tables: Tables<'a, 'r>,
    pub(crate) printers: Printers<'r>,
    /// `None` if none are printed.
    pub(crate) aliases: Option<&'a PrintedAliases<'r>>,
    pub(crate) compressions: Compressions<'a, 'r>,
    numbers: RefCell<FxHashMap<Record<'r>, Numbers>>,
    plans_by_encoding: Vec<OnceCell<Box<Plan<'a, 'r>>>>,
    plans_by_opcode: Vec<OnceCell<Option<Box<Plan<'a, 'r>>>>>,
}

fn get_or_make<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl<'a, 'r> Machine<'a, 'r> {
    pub fn new(
        models: &'a Models<'r>,
        notes: &'a Notes,
        choices: &Choices,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let (target, decoder) = (models.target()?, models.decoder(DecoderOptions::LENIENT)?);
        if decoder.encodings.is_empty() {
            let message = format!("the description of `{}` does not hold its encodings", target.name);
            let reason = "no instruction has both a `Size` and bits in `Inst`, so only the target's own C++ knows them";
            return Err(target.def.error(message).note(None, reason).into());
        }
        let cpu = choices.cpu.filter(|name| !name.is_empty()).or(notes.get(|layer| layer.cpu.as_deref()));
        let setting =
            Setting::new(models, notes, Subtarget::new(models, notes, cpu, choices.features, warnings)?)?;
        let enabled: Vec<bool> =
            decoder.conditions.iter().map(|tests| setting.subtarget.passes(tests)).collect();
        let endian = choices.endian.or(notes.endian()).unwrap_or(Endian::Little);
        let prints_aliases = !choices.no_aliases && notes.get(|layer| layer.prints_aliases) != Some(false);
        let compresses = notes.get(|layer| layer.compresses) == Some(true);
        let compressions = if compresses { Compressions::read(&setting)? } else { Compressions::default() };
        Ok(Machine {
            tables: Tables::new(&setting, decoder, &enabled, endian)?,
            plans_by_encoding: decoder.encodings.iter().map(|_| OnceCell::new()).collect(),
            plans_by_opcode: setting.instructions.all().iter().map(|_| OnceCell::new()).collect(),
            printers: Printers::default(),
            setting,
            decoder,
            enabled,
            aliases: prints_aliases.then(|| models.printed_aliases(0)).transpose()?,
            numbers: RefCell::default(),
            compressions,
        })
    }

    /// With a conflict, there is no generated decoder to agree with.
    pub fn require_no_conflict(&self) -> Result<()> {
        self.decoder.require_no_conflict()
    }

    /// The size of the shortest instruction, in bytes.
    pub fn unit(&self) -> usize {
        self.tables.unit
    }

    /// The size of the longest one.
    pub fn longest(&self) -> usize {
        self.decoder.tables.last().map_or(0, |table| table.key.width.div_ceil(8))
    }

    /// Whether a type has a number. `None` if only C++ can tell.
    pub(crate) fn admits(&self, operand_type: Record<'r>, number: i64) -> Option<bool> {
        let mut numbers = self.numbers.borrow_mut();
        numbers.entry(operand_type).or_insert_with(|| Numbers::of(&self.setting, operand_type)).admit(number)
    }

    pub(crate) fn is_enabled(&self, id: EncodingId) -> bool {
        self.decoder.encodings[id as usize].condition.is_none_or(|condition| self.enabled[condition])
    }

    pub(crate) fn plan(&self, id: EncodingId) -> Result<&Plan<'a, 'r>> {
        let make = || {
            let encoding = &self.decoder.encodings[id as usize];
            let instruction = &self.setting.instructions[encoding.opcode];
            Plan::new(&self.setting, &self.printers, encoding.def, instruction, true).map(Box::new)
        };
        Ok(get_or_make(&self.plans_by_encoding[id as usize], make)?)
    }

    /// For the encoding that the encoder writes. `None` for a pseudo instruction.
    pub(crate) fn plan_of(&self, opcode: OpcodeId) -> Result<Option<&Plan<'a, 'r>>> {
        let make = || {
            let (setting, instruction) = (&self.setting, &self.setting.instructions[opcode]);
            let select = instruction.def.optional_def("EncodingInfos")?.unwrap_or(instruction.def);
            let Some(def) = setting.subtarget.choose(setting.modes, select) else { return Ok(None) };
            let has_bits = def.bits("Inst").is_ok_and(|bits| !bits.all_unset()) && def.int("Size")? > 0;
            if instruction.is(Flag::Pseudo) || !has_bits && def.dag("Inst").is_err() {
                return Ok(None);
            }
            let is_decoded = !instruction.is(Flag::AsmParserOnly) && !instruction.is(Flag::CodeGenOnly);
            let plan = Plan::new(setting, &self.printers, def, instruction, is_decoded)?;
            Ok((plan.size > 0).then(|| Box::new(plan)))
        };
        Ok(get_or_make(&self.plans_by_opcode[opcode.index()], make)?.as_deref())
    }
}
