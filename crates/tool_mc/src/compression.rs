//! Between an instruction and its short form, as `CompressPat`s say.

use llvm_model::aliases::RegisterChecker;
use llvm_model::compression::{Cell, Content, Pattern, Side};
use llvm_model::instructions::{Instruction, OpcodeId};
use llvm_model::predicates::assembler_tests;
use llvm_model::registers::RegisterClass;
use td_records::Record;
use td_source::Result;

use crate::machine::Machine;
use crate::operands::{Slot, Slots};
use crate::plan::Plan;
use crate::setting::Setting;

/// An instruction with its operands.
type Converted<'m, 'a, 'r> = Option<(&'m Plan<'a, 'r>, Slots)>;

#[derive(Clone, Copy)]
enum Source {
    Fixed(Slot),
    /// A slot of the instruction that is converted.
    Copied(usize),
}

/// What a slot of the instruction that is converted must be.
enum Test<'a, 'r> {
    Same(Source),
    Register(&'a RegisterClass<'r>),
    Number(Record<'r>),
}

/// A pattern in one direction.
struct Conversion<'a, 'r> {
    from: OpcodeId,
    to: &'a Instruction<'r>,
    tests: Vec<(usize, Test<'a, 'r>)>,
    sources: Vec<Source>,
}

/// The conversions that the features allow, each list by opcode and then in the order of trying.
#[derive(Default)]
pub struct Compressions<'a, 'r> {
    shortening: Vec<Conversion<'a, 'r>>,
    lengthening: Vec<Conversion<'a, 'r>>,
}

impl<'a, 'r> Conversion<'a, 'r> {
    fn new(
        setting: &Setting<'a, 'r>,
        def: Record<'r>,
        from: &Side<'a, 'r>,
        to: &Side<'a, 'r>,
    ) -> Result<Option<Self>> {
        let source = |cell: &Cell<'r>| match cell.content {
            Content::Immediate(number) => Source::Fixed(Slot::Number(number)),
            Content::Register(def) => Source::Fixed(setting.fixed_register(def)),
            Content::Variable { name, .. } => from
                .find(name, usize::MAX)
                .map_or(Source::Fixed(Slot::Unknown), |(flat, _)| Source::Copied(flat)),
        };
        let mut tests = Vec::new();
        for (flat, cell) in from.cells.iter().enumerate().filter(|(_, cell)| !cell.tied) {
            if !matches!(source(cell), Source::Fixed(Slot::Unknown)) {
                tests.push((flat, Test::Same(source(cell))));
            }
            if let Content::Variable { def, .. } = cell.content {
                tests.push((flat, setting.class_of(def).map_or(Test::Number(def), Test::Register)));
            }
        }
        let predicates = [def.defs("Predicates")?, to.instruction.def.defs("Predicates")?].concat();
        let sources = to.cells.iter().map(source).collect();
        let conversion = Conversion { from: from.instruction.opcode, to: to.instruction, tests, sources };
        Ok(setting.subtarget.passes(&assembler_tests(&predicates)?).then_some(conversion))
    }
}

impl<'a, 'r> Compressions<'a, 'r> {
    pub fn read(setting: &Setting<'a, 'r>) -> Result<Self> {
        let (mut all, checker) = (Compressions::default(), RegisterChecker::new(setting.models)?);
        for def in setting.models.records().defs_of_optional("CompressPat") {
            let Pattern { long, short, compress_only, .. } =
                Pattern::read(def, setting.instructions, checker)?;
            all.shortening.extend(Conversion::new(setting, def, &long, &short)?);
            all.lengthening.extend(Conversion::new(setting, def, &short, &long)?.filter(|_| !compress_only));
        }
        all.shortening.sort_by_key(|its| its.from);
        all.lengthening.sort_by_key(|its| (its.from, its.to.name));
        Ok(all)
    }
}

impl<'a, 'r> Machine<'a, 'r> {
    pub(crate) fn uncompress(&self, plan: &Plan, slots: &[Slot]) -> Result<Converted<'_, 'a, 'r>> {
        self.convert(&self.compressions.lengthening, plan.instruction.opcode, slots, |_, _| true)
    }

    pub(crate) fn compress(&self, plan: &Plan, slots: &[Slot]) -> Result<Converted<'_, 'a, 'r>> {
        self.convert(&self.compressions.shortening, plan.instruction.opcode, slots, |short, slots| {
            short
                .encoders
                .iter()
                .all(|codec| codec.encode(&slots[codec.slots.clone()], &self.setting.registers).is_some())
        })
    }

    fn convert(
        &self,
        conversions: &[Conversion<'a, 'r>],
        opcode: OpcodeId,
        slots: &[Slot],
        can_hold: impl Fn(&Plan, &[Slot]) -> bool,
    ) -> Result<Converted<'_, 'a, 'r>> {
        let value = |source: &Source| match *source {
            Source::Fixed(slot) => slot,
            Source::Copied(flat) => slots[flat],
        };
        let passes = |(flat, test): &(usize, Test<'a, 'r>)| match (test, slots[*flat]) {
            (Test::Same(source), slot) => slot == value(source),
            (Test::Register(class), Slot::Register(register)) => class.contains(register),
            (&Test::Number(def), Slot::Number(number)) => self.admits(def, number) != Some(false),
            _ => false,
        };
        let first = conversions.partition_point(|its| its.from < opcode);
        for conversion in conversions[first..].iter().take_while(|its| its.from == opcode) {
            if conversion.tests.iter().all(passes) {
                let converted: Slots = conversion.sources.iter().map(value).collect();
                if let Some(plan) =
                    self.plan_of(conversion.to.opcode)?.filter(|plan| can_hold(plan, &converted))
                {
                    return Ok(Some((plan, converted)));
                }
            }
        }
        Ok(None)
    }
}
