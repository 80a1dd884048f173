//! The encoding fields of class `X86Inst`.

use gen_api::Job;
use llvm_model::instructions::{Flag, Instruction, select_variant, variant_of};
use td_records::{Field, Record, Records};
use td_source::{Result, collect_all};

/// The values of `FormBits`.
pub mod form {
    pub const PSEUDO: u8 = 0;
    pub const RAW: u8 = 1;
    pub const ADD_REG: u8 = 2;
    pub const RAW_MEM_OFFSET: u8 = 3;
    pub const RAW_SRC: u8 = 4;
    pub const RAW_DST: u8 = 5;
    pub const RAW_DST_SRC: u8 = 6;
    pub const RAW_IMM8: u8 = 7;
    pub const RAW_IMM16: u8 = 8;
    pub const ADD_CC: u8 = 9;
    pub const PREFIX_BYTE: u8 = 10;
    pub const DEST_REG_CC: u8 = 18;
    pub const DEST_MEM_CC: u8 = 19;
    pub const DEST_MEM_4V_OP3_CC: u8 = 20;
    pub const REG_RM0: u8 = 21;
    pub const SRC_MEM_SIB: u8 = 22;
    pub const DEST_MEM_SIB: u8 = 23;
    pub const DEST_MEM: u8 = 24;
    pub const SRC_MEM: u8 = 25;
    pub const SRC_MEM_4V_OP3: u8 = 26;
    pub const SRC_MEM_OP4: u8 = 27;
    pub const SRC_MEM_CC: u8 = 28;
    pub const ANY_MEM_CC: u8 = 30;
    pub const ANY_MEM: u8 = 31;
    /// A memory operand, with 0 to 7 in ModR/M's `reg`.
    pub const MEM0: u8 = 32;
    pub const MEM7: u8 = 39;
    pub const DEST_REG: u8 = 40;
    pub const SRC_REG: u8 = 41;
    pub const SRC_REG_4V_OP3: u8 = 42;
    pub const SRC_REG_OP4: u8 = 43;
    pub const SRC_REG_CC: u8 = 44;
    pub const ANY_REG_CC: u8 = 46;
    pub const ANY_REG: u8 = 47;
    /// A register operand, with 0 to 7 in ModR/M's `reg`.
    pub const REG0: u8 = 48;
    pub const REG7: u8 = 55;
    /// No operand, with 0 to 7 in ModR/M's `reg`.
    pub const BARE0: u8 = 56;
    pub const BARE7: u8 = 63;
    /// A whole ModR/M byte, from 0xC0 to 0xFF.
    pub const EXACT_C0: u8 = 64;
    pub const EXACT_FF: u8 = 127;

    /// Each register form from `DEST_REG` to `REG7` lies this far above its memory form.
    pub const MEM_TO_REG: u8 = DEST_REG - DEST_MEM;
}

/// The opcode map of the promoted integer instructions.
pub const MAP4: u8 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Prefix {
    Any,
    Pd,
    Xs,
    Xd,
    /// None is allowed.
    Ps,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scheme {
    Legacy,
    Vex,
    Xop,
    Evex,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum OperandSize {
    Fixed,
    Bits16,
    Bits32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AddressSize {
    Any,
    Bits16,
    Bits32,
    Bits64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    pub opcode: u8,
    pub map: u8,
    pub form: u8,
    pub prefix: Prefix,
    pub scheme: Scheme,
    pub operand_size: OperandSize,
    pub address_size: AddressSize,
    /// The factor of a compressed displacement.
    pub displacement_scale: u8,
    pub rex2: bool,
    /// Written with `{evex}`.
    pub explicit_evex: bool,
    pub w: bool,
    pub ignores_w: bool,
    pub l: bool,
    pub l2: bool,
    pub ignores_l: bool,
    pub vvvv: bool,
    pub masked: bool,
    pub zeroing: bool,
    pub b: bool,
    pub u: bool,
    pub no_flags: bool,
    pub force_disassemble: bool,
}

impl Format {
    /// Whether the length bits hold a rounding mode.
    pub fn rounds(&self) -> bool {
        self.b && matches!(self.form, form::DEST_REG | form::SRC_REG)
    }

    /// Whether `vvvv` names a destination apart from the sources.
    pub fn has_new_destination(&self) -> bool {
        self.map == MAP4 && self.b && self.vvvv
    }

    /// Whether it only respells a legacy instruction with an EVEX prefix.
    pub fn is_promoted(&self) -> bool {
        self.map == MAP4 && self.explicit_evex
    }
}

#[derive(Clone, Copy)]
#[doc(alias = "RecognizableInstr")]
pub struct X86Instruction<'a, 'r> {
    pub base: &'a Instruction<'r>,
    pub format: Format,
}

impl<'r> std::ops::Deref for X86Instruction<'_, 'r> {
    type Target = Instruction<'r>;

    fn deref(&self) -> &Instruction<'r> {
        self.base
    }
}

impl X86Instruction<'_, '_> {
    pub fn is_decoded(&self) -> bool {
        let hidden = self.is(Flag::CodeGenOnly) && !self.format.force_disassemble;
        self.format.form != form::PSEUDO && !hidden && !self.is(Flag::AsmParserOnly)
    }

    /// In capitals, with `CC` for a condition.
    pub fn mnemonic(&self, variant: usize) -> Result<String> {
        let text = select_variant(self.def, self.asm_string, variant)?;
        let mut mnemonic = text.split('\t').next().unwrap_or("").replacen("${cond}", "CC", 1);
        mnemonic.make_ascii_uppercase();
        Ok(mnemonic)
    }
}

/// The syntax of the selected assembly writer.
pub fn syntax_variant(job: &Job) -> Result<usize> {
    variant_of(job.models.target()?.asm_writer(job.options.asm_writer_number)?)
}

/// The defs of `X86Inst`, in opcode order.
pub fn instructions<'a, 'r>(job: &Job<'a, 'r>) -> Result<Vec<X86Instruction<'a, 'r>>> {
    let (class, reader) = (job.records.class("X86Inst"), Reader::new(job.records));
    let own = job.models.instructions()?.all().iter().filter(|instruction| instruction.def.is(class));
    collect_all(own.map(|base| Ok(X86Instruction { base, format: reader.read(base.def)? })))
}

struct Reader {
    numbers: [Field; 9],
    bits: [Field; 12],
}

impl Reader {
    #[rustfmt::skip]
    fn new(records: &Records) -> Self {
        let numbers = [
            "Opcode", "OpMapBits", "FormBits", "OpPrefixBits", "OpEncBits", "OpSizeBits", "AdSizeBits", "CD8_Scale",
            "explicitOpPrefixBits",
        ];
        let bits = [
            "hasREX_W", "IgnoresW", "hasVEX_L", "hasEVEX_L2", "ignoresVEX_L", "hasVEX_4V", "hasEVEX_K", "hasEVEX_Z",
            "hasEVEX_B", "hasEVEX_U", "hasEVEX_NF", "ForceDisassemble",
        ];
        Reader { numbers: numbers.map(|name| records.field(name)), bits: bits.map(|name| records.field(name)) }
    }

    fn read(&self, def: Record) -> Result<Format> {
        let (mut numbers, mut bits) = ([0; 9], [false; 12]);
        for (number, field) in numbers.iter_mut().zip(self.numbers) {
            *number = def.int(field)? as u8;
        }
        for (bit, field) in bits.iter_mut().zip(self.bits) {
            *bit = def.bit(field)?;
        }
        let [opcode, map, form, prefix, scheme, operand_size, address_size, displacement_scale, explicit] =
            numbers;
        let [w, ignores_w, l, l2, ignores_l, vvvv, masked, zeroing, b, u, no_flags, force_disassemble] = bits;
        use {AddressSize as A, OperandSize as O};
        Ok(Format {
            opcode,
            map,
            form,
            prefix: pick(
                def,
                "prefix",
                prefix,
                &[Prefix::Any, Prefix::Pd, Prefix::Xs, Prefix::Xd, Prefix::Ps],
            )?,
            scheme: pick(def, "encoding", scheme, &[Scheme::Legacy, Scheme::Vex, Scheme::Xop, Scheme::Evex])?,
            operand_size: pick(def, "operand size", operand_size, &[O::Fixed, O::Bits16, O::Bits32])?,
            address_size: pick(
                def,
                "address size",
                address_size,
                &[A::Any, A::Bits16, A::Bits32, A::Bits64],
            )?,
            displacement_scale,
            rex2: explicit == 1,
            explicit_evex: explicit == 3,
            w,
            ignores_w,
            l,
            l2,
            ignores_l,
            vvvv,
            masked,
            zeroing,
            b,
            u,
            no_flags,
            force_disassemble,
        })
    }
}

fn pick<T: Copy>(def: Record, what: &str, number: u8, choices: &[T]) -> Result<T> {
    let choice = choices.get(usize::from(number)).copied();
    choice.ok_or_else(|| {
        def.error(format!("`{def}` has the {what} number {number}, which X86 does not define")).into()
    })
}
