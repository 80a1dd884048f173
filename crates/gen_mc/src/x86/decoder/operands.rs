//! Where the decoder finds each operand, and what it makes of it.

use llvm_model::instructions::Constraint;
use smallvec::SmallVec;
use td_source::Result;

use crate::x86::format::{Format, OperandSize, X86Instruction, form};

pub const MOST_OPERANDS: usize = 6;

/// The ends of an `ENCODING_` and a `TYPE_` name.
pub type Specifier = (&'static str, &'static str);
pub type Specifiers = [Specifier; MOST_OPERANDS];

pub const NO_OPERANDS: Specifiers = [("NONE", "NONE"); MOST_OPERANDS];

/// The part of the instruction that holds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Reg,
    RmRegister,
    Memory,
    Vvvv,
    Mask,
    Opcode,
    Immediate,
    /// An immediate that may also be an address.
    Relocation,
}

/// The places of a form's operands in order, and how many of them must be there. `None` for an unknown form.
fn places(format: &Format) -> Option<(SmallVec<[Place; 8]>, usize)> {
    use Place::{Immediate, Mask, Memory, Opcode, Reg, Relocation, RmRegister, Vvvv};
    let when = |condition: bool, place: &'static [Place]| if condition { place } else { &[] };
    let destination = when(format.has_new_destination(), &[Vvvv]);
    let source = when(format.vvvv && !format.has_new_destination(), &[Vvvv]);
    let (vvvv, mask) = (when(format.vvvv, &[Vvvv]), when(format.masked, &[Mask]));
    let rm = if format.form < form::DEST_REG { Memory } else { RmRegister };
    let list = |required: &[&[Place]], optional: &[Place]| {
        let required = required.iter().copied().flatten();
        Some((required.clone().chain(optional).copied().collect(), required.count()))
    };
    match format.form {
        form::PREFIX_BYTE => list(&[], &[]),
        form::RAW | form::BARE0..=form::EXACT_FF => list(&[], &[Relocation]),
        form::RAW_SRC | form::RAW_DST | form::RAW_MEM_OFFSET => list(&[&[Relocation]], &[]),
        form::RAW_DST_SRC => list(&[&[Relocation, Relocation]], &[]),
        form::RAW_IMM8 | form::RAW_IMM16 => list(&[&[Immediate, Immediate]], &[]),
        form::ADD_REG => list(&[&[Opcode]], &[Relocation]),
        form::ADD_CC => list(&[&[Relocation, Opcode]], &[]),
        form::REG_RM0 => list(&[&[Reg]], &[]),
        form::DEST_REG_CC => list(&[&[RmRegister, Reg, Opcode]], &[]),
        form::DEST_MEM_CC => list(&[&[Memory, Reg, Opcode]], &[]),
        form::DEST_MEM_4V_OP3_CC => list(&[&[Reg, Memory, Vvvv, Opcode]], &[]),
        form::DEST_REG | form::DEST_MEM | form::DEST_MEM_SIB => {
            list(&[destination, &[rm], mask, source, &[Reg]], &[Immediate, Immediate])
        }
        form::SRC_REG | form::SRC_MEM | form::SRC_MEM_SIB => {
            list(&[destination, &[Reg], mask, source, &[rm]], &[Immediate, Immediate])
        }
        form::SRC_REG_4V_OP3 | form::SRC_MEM_4V_OP3 => list(&[&[Reg, rm, Vvvv]], &[]),
        form::SRC_REG_OP4 | form::SRC_MEM_OP4 => list(&[&[Reg, Vvvv, Immediate, rm]], &[Immediate]),
        form::SRC_REG_CC | form::SRC_MEM_CC => list(&[destination, &[Reg, rm, Opcode]], &[]),
        form::ANY_REG_CC | form::ANY_MEM_CC => list(&[&[rm, Opcode]], &[]),
        form::ANY_REG..=form::REG7 => list(&[vvvv, mask], &[rm, Relocation, Immediate, Immediate]),
        form::ANY_MEM..=form::MEM7 => list(&[vvvv, mask, &[rm]], &[Relocation, Immediate, Immediate]),
        _ => None,
    }
}

pub fn specifiers(instruction: &X86Instruction) -> Result<Specifiers> {
    let (operands, format, name) = (&instruction.operands, &instruction.format, instruction.name);
    let error = |problem: String| instruction.def.error(format!("`{name}` {problem}"));
    let (places, required) =
        places(format).ok_or_else(|| error(format!("has the unknown form {}", format.form)))?;
    if operands.len() > MOST_OPERANDS {
        return Err(
            error(format!("has {} operands; the X86 decoder takes {MOST_OPERANDS}", operands.len())).into()
        );
    }
    let mut specifiers = NO_OPERANDS;
    let mut used = 0;
    for (index, operand) in operands.iter().enumerate() {
        let Some(&place) = places.get(used) else { break };
        // An output that is tied repeats the input, which is what the bits hold.
        let tie = Constraint::Tied(index as u32);
        if let Some(input) = operands.iter().position(|other| other.slots[0].constraint == tie) {
            let duplicate = ["DUP0", "DUP1", "DUP2", "DUP3", "DUP4"].get(input);
            specifiers[index] = ("DUP", duplicate.ok_or_else(|| error("ties its sixth operand".into()))?);
            continue;
        }
        let type_name = operand.def.name();
        let specifier = value_type(type_name, format)
            .and_then(|kind| Some((encoding(place, type_name, kind, format)?, kind)));
        specifiers[index] = specifier.ok_or_else(|| {
            error(format!(
                "has `{type_name}:${}` in the place {place:?}, which the X86 decoder cannot read",
                operand.name
            ))
        })?;
        used += 1;
    }
    if used < required {
        return Err(error(format!("has {used} encoded operands, but its form needs {required}")).into());
    }
    Ok(specifiers)
}

fn value_type(name: &str, format: &Format) -> Option<&'static str> {
    Some(match name {
        "GR16" if format.operand_size == OperandSize::Bits16 => "Rv",
        "GR32" if format.operand_size == OperandSize::Bits32 && !format.w => "Rv",
        "GR8" => "R8",
        "GR16" | "GR16orGR32orGR64" => "R16",
        "GR32" | "GR32orGR64" => "R32",
        "GR64" => "R64",
        "VR64" => "MM64",
        "VR128" | "VR128X" | "FR16X" | "FR32" | "FR32X" | "FR64" | "FR64X" | "FR128" => "XMM",
        "VR256" | "VR256X" => "YMM",
        "VR512" => "ZMM",
        "RST" | "RSTi" => "ST",
        "SEGMENT_REG" => "SEGMENTREG",
        "DEBUG_REG" => "DEBUGREG",
        "CONTROL_REG" => "CONTROLREG",
        "BNDR" => "BNDR",
        "TILE" => "TMM",
        "ccode" | "cflags" | "AVX512RC" => "IMM",
        "sibmem" => "MSIB",
        _ if name.starts_with("VK") && name.ends_with("Pair") => "VK_PAIR",
        _ if name.starts_with("VK") => "VK",
        _ if name.contains("brtarget") => "REL",
        _ if name.ends_with("u8imm") || name == "u4imm" => "UIMM8",
        _ if name.ends_with("imm") => "IMM",
        _ if name.starts_with("srcidx") => "SRCIDX",
        _ if name.starts_with("dstidx") => "DSTIDX",
        _ if name.starts_with("offset") => "MOFFS",
        _ if !name.contains("mem") => return None,
        _ if name.starts_with("vx") => "MVSIBX",
        _ if name.starts_with("vy") => "MVSIBY",
        _ if name.starts_with("vz") => "MVSIBZ",
        _ => "M",
    })
}

/// `kind` is the operand's [`value_type`].
fn encoding(place: Place, name: &str, kind: &str, format: &Format) -> Option<&'static str> {
    const RM: [&str; 7] = ["RM", "RM_CD2", "RM_CD4", "RM_CD8", "RM_CD16", "RM_CD32", "RM_CD64"];
    const VSIB: [&str; 7] =
        ["VSIB", "VSIB_CD2", "VSIB_CD4", "VSIB_CD8", "VSIB_CD16", "VSIB_CD32", "VSIB_CD64"];
    let scale = format.displacement_scale.max(1).ilog2() as usize;
    let is_memory = matches!(kind, "M" | "MSIB" | "MVSIBX" | "MVSIBY" | "MVSIBZ");
    let is_register = !is_memory && !matches!(kind, "IMM" | "UIMM8" | "REL" | "SRCIDX" | "DSTIDX" | "MOFFS");
    Some(match (place, kind) {
        (Place::Reg, _) if is_register => "REG",
        (Place::Vvvv, _) if is_register => "VVVV",
        (Place::Mask, "VK") => "WRITEMASK",
        (Place::RmRegister, "ST") => "FP",
        (Place::RmRegister, _) if is_register => RM.get(scale)?,
        (Place::Memory, "M") => RM.get(scale)?,
        (Place::Memory, "MSIB") => "SIB",
        (Place::Memory, _) if is_memory => VSIB.get(scale)?,
        (Place::Opcode, "R8") => "RB",
        (Place::Opcode, "R16" | "R32" | "Rv") => "Rv",
        (Place::Opcode, "R64") => "RO",
        (Place::Opcode | Place::Immediate, _) if name == "ccode" => "CC",
        // A register in the upper half of an immediate byte.
        (Place::Immediate, "XMM" | "YMM" | "ZMM" | "TMM") => "IB",
        (Place::Relocation, "MOFFS") => "Ia",
        (Place::Relocation, "SRCIDX") => "SI",
        (Place::Relocation, "DSTIDX") => "DI",
        (Place::Immediate | Place::Relocation, "IMM" | "UIMM8" | "REL") => immediate_encoding(name, format)?,
        _ => return None,
    })
}

fn immediate_encoding(name: &str, format: &Format) -> Option<&'static str> {
    Some(match name {
        "AVX512RC" => "IRC",
        "cflags" => "CF",
        "i16imm" if format.operand_size == OperandSize::Bits16 => "Iv",
        "i32imm" => "Iv",
        "u4imm" | "brtarget8" | "i8imm_brtarget" => "IB",
        "i16imm" | "brtarget16" | "i16imm_brtarget" => "IW",
        "i64i32imm" | "brtarget32" | "i32imm_brtarget" | "i64i32imm_brtarget" => "ID",
        "i64imm" => "IO",
        _ if names_one_byte(name) => "IB",
        _ => return None,
    })
}

/// Whether the width before `imm` is 8, as in `i32u8imm` but not in `i48imm` or the vector `v4i8imm`.
fn names_one_byte(name: &str) -> bool {
    let is_vector = matches!(name.as_bytes(), [b'v', b'0'..=b'9', ..]);
    !is_vector
        && name.strip_suffix("8imm").is_some_and(|start| !start.ends_with(|c: char| c.is_ascii_digit()))
}
