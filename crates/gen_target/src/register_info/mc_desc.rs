//! The tables behind `MCRegisterInfo`.

use std::borrow::Cow;

use cpp_writer::{CppWriter, SequenceTable, put, w, wln};
use llvm_model::registers::{LaneMask, RegisterByHwMode, RegisterId};
use td_source::text::to_bytes;
use td_source::{Result, bail};

use super::{BitWords, Mask, Plan, class_storage};

/// A descriptor packs a register's first unit, and the offset of the others, into 32 bits.
const UNIT_BITS: u32 = 12;

/// Lists laid end to end.
struct Lists<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T> Lists<T> {
    fn new() -> Self {
        Lists { items: Vec::new(), ends: vec![0] }
    }

    fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.ends.push(self.items.len());
    }

    fn iter(&self) -> impl Iterator<Item = &[T]> {
        self.ends.windows(2).map(|ends| &self.items[ends[0]..ends[1]])
    }
}

/// Each register's relatives. Registers that are laid out alike have equal lists, since these hold differences.
struct Relatives {
    /// Three for each register: its parts, the registers that it is part of, and its units.
    steps: Lists<i16>,
    part_indices: Lists<u16>,
    unit_lanes: Lists<LaneMask>,
}

fn differences(mut previous: usize, values: impl Iterator<Item = usize>) -> impl Iterator<Item = i16> {
    values.map(move |value| value.wrapping_sub(std::mem::replace(&mut previous, value)) as i16)
}

impl Relatives {
    fn new(plan: &Plan) -> Self {
        let Plan { registers, subs, units, .. } = plan;
        let mut relatives =
            Relatives { steps: Lists::new(), part_indices: Lists::new(), unit_lanes: Lists::new() };
        let mut seen = vec![false; registers.len()];
        let mut index_numbers = vec![0; registers.len()];
        let mut parts = Vec::new();
        for id in registers.ids() {
            subs.append_parts(id, registers, &mut seen, &mut parts);
            subs.sub_regs(id).for_each(|(index, part)| index_numbers[part.index()] = index.number() as u16);
            for list in [&parts, units.super_regs(id)] {
                relatives.steps.push(differences(id.index(), list.iter().map(|each| each.index())));
            }
            let own = units.of(id);
            relatives.steps.push(differences(own[0] as usize, own[1..].iter().map(|&unit| unit as usize)));
            relatives.unit_lanes.push(plan.lanes.of_units(id, subs, units));
            relatives.part_indices.push(parts.drain(..).map(|part: RegisterId| {
                seen[part.index()] = false;
                std::mem::take(&mut index_numbers[part.index()])
            }));
        }
        relatives
    }
}

pub fn print(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let (t, registers) = (plan.target, plan.registers);
    wln!(out, "namespace llvm {{\n");
    descriptors(plan, out)?;

    wln!(out, "// For each unit, the one or two registers that it comes from.");
    wln!(out, "extern const MCPhysReg {t}RegUnitRoots[][2] = {{");
    for unit in &plan.units.units {
        put!(out, "  { ", registers[unit.roots.0].qualified());
        unit.roots.1.into_iter().for_each(|alias| put!(out, ", ", registers[alias].qualified()));
        out.push_str(" },\n");
    }
    wln!(out, "}};\n");
    if plan.units.are_intervals {
        unit_intervals(plan, out);
    }
    let class_names: Vec<Cow<[u8]>> = plan.classes.all().iter().map(|class| to_bytes(&class.name)).collect();
    let class_names = SequenceTable::of_strings(class_names.iter().map(|name| &**name));
    let first_class = if plan.release.has_class_storage() {
        plan.write_strings(&class_names, &format!("extern const char {t}RegClassStrings[]"), out);
        class_storage::define(plan, &class_names, out);
        format!("{t}MCRegisterClassStorage.Classes")
    } else {
        classes(plan, &class_names, out);
        format!("{t}MCRegisterClasses")
    };
    plan.dwarf.define(registers, out);

    wln!(out, "extern const uint16_t {t}RegEncodingTable[] = {{\n  0,");
    let encoding = plan.records.field("HWEncoding");
    for register in registers.all() {
        put!(out, "  ", register.def.bits(encoding)?.known_u64(), ",\n");
    }
    w!(
        out,
        "}};

static inline void Init{t}MCRegisterInfo(MCRegisterInfo *RI, unsigned RA,
    unsigned DwarfFlavour = 0, unsigned EHFlavour = 0, unsigned PC = 0) {{
  RI->InitMCRegisterInfo({});
",
        plan.mc_arguments(&first_class)
    );
    plan.dwarf.install("RI->", out);
    wln!(out, "}}\n");
    if !plan.by_mode.is_empty() {
        out.namespace(&format!("{}::RegisterByHwMode", plan.classes.namespace()), |out| resolvers(plan, out));
    }
    wln!(out, "}} // namespace llvm");
    Ok(())
}

fn unit_intervals(plan: &Plan, out: &mut CppWriter) {
    wln!(out, "// For each register, its first unit and the one after its last.");
    wln!(out, "extern const unsigned {}RegUnitIntervals[][2] = {{\n  {{ 0, 0 }},", plan.target);
    for id in plan.registers.ids() {
        let units = plan.units.of(id);
        put!(
            out,
            "  { ",
            units[0],
            ", ",
            units[units.len() - 1] + 1,
            " }, // ",
            *plan.registers[id].name,
            '\n'
        );
    }
    wln!(out, "}};\n");
}

fn resolvers(plan: &Plan, out: &mut CppWriter) {
    for RegisterByHwMode { def, registers } in &plan.by_mode {
        wln!(out, "LLVM_READONLY MCRegister get{def}(unsigned HwMode) {{\n  switch (HwMode) {{");
        for &(mode, register) in registers.entries() {
            let register = plan.registers[register].qualified();
            wln!(
                out,
                "  case {}: return {register}; // {}",
                mode.index(),
                cpp_writer::Comment(plan.modes.name(mode))
            );
        }
        wln!(
            out,
            "  default: llvm_unreachable(\"{def} names no register in this hardware mode\");\n  }}\n}}"
        );
    }
}

fn descriptors(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let (t, registers) = (plan.target, plan.registers);
    let relatives = Relatives::new(plan);
    let steps = SequenceTable::new(relatives.steps.iter(), Some(0));
    let lanes = SequenceTable::new(relatives.unit_lanes.iter(), None);
    let indices = SequenceTable::new(relatives.part_indices.iter(), None);
    let names: Vec<Cow<[u8]>> = registers.all().iter().map(|register| to_bytes(&register.name)).collect();
    let names = SequenceTable::of_strings(names.iter().map(|name| &**name).chain([&b""[..]]));

    wln!(out, "// Lists of registers or units. Each entry is the step from the one before; 0 ends a list.");
    wln!(out, "extern const int16_t {t}RegDiffLists[] = {{");
    steps.write(out, "0", |out, step| put!(out, step));
    wln!(out, "}};\n\nextern const LaneBitmask {t}LaneMaskLists[] = {{");
    lanes.write(out, &Mask(0).to_string(), |out, &mask| w!(out, "{}", Mask(mask)));
    wln!(out, "}};\n\nextern const uint16_t {t}SubRegIdxLists[] = {{");
    indices.write(out, "0", |out, number| put!(out, number));
    wln!(out, "}};");
    plan.write_strings(&names, &format!("extern const char {t}RegStrings[]"), out);

    wln!(
        out,
        "// Name, sub-registers, super-registers, sub-register indices, units, unit lanes, constant, artificial."
    );
    wln!(out, "extern const MCRegisterDesc {t}RegDesc[] = {{");
    wln!(out, "  {{ {}, 0, 0, 0, 0, 0, 0, 0 }},", names.offset(registers.len()));
    for (at, register) in registers.all().iter().enumerate() {
        let (first_unit, other_units) =
            (plan.units.of(RegisterId::new(at))[0] as usize, steps.offset(3 * at + 2));
        if first_unit >> UNIT_BITS != 0 || other_units >> (32 - UNIT_BITS) != 0 {
            let (name, limit) = (&register.name, 1 << UNIT_BITS);
            bail!(
                register.source(),
                "the units of `{name}` do not fit LLVM's tables, which have room for {limit} registers without parts"
            );
        }
        put!(out, "  { ", names.offset(at), ", ", steps.offset(3 * at), ", ", steps.offset(3 * at + 1), ", ");
        put!(
            out,
            indices.offset(at),
            ", ",
            other_units << UNIT_BITS | first_unit,
            ", ",
            lanes.offset(at),
            ", "
        );
        put!(
            out,
            u8::from(register.constant),
            ", ",
            u8::from(register.artificial),
            " }, // ",
            *register.name,
            '\n'
        );
    }
    wln!(out, "}};\n");
    Ok(())
}

fn classes(plan: &Plan, names: &SequenceTable<u8>, out: &mut CppWriter) {
    let (t, classes) = (plan.target, plan.classes);
    wln!(out, "// Each class's members: in allocation order, then as a bit set.\nnamespace {{");
    for class in classes.all() {
        let Some(last) = class.members.last() else { continue };
        w!(out, "  const MCPhysReg {}[] = {{\n    ", class.name);
        class.orders[0].iter().for_each(|&member| put!(out, plan.registers[member].qualified(), ", "));
        w!(out, "\n  }};\n  const uint8_t {}Bits[] = {{\n    ", class.name);
        BitWords::<1>::new(last.number() + 1, class.members.iter().map(|member| member.number())).write(out);
        wln!(out, "\n  }};\n");
    }
    wln!(out, "}} // namespace");

    plan.write_strings(names, &format!("extern const char {t}RegClassStrings[]"), out);

    wln!(out, "// Members, bit set, name, their sizes, id, width, copy cost, allocatable, base class.");
    wln!(out, "extern const MCRegisterClass {t}MCRegisterClasses[] = {{");
    for id in classes.ids() {
        let class = &classes[id];
        let (name, offset) = (&class.name, names.offset(id.index()));
        match class.members.len() {
            0 => w!(out, "  {{ nullptr, nullptr, {offset}, 0, 0, "),
            count => w!(out, "  {{ {name}, {name}Bits, {offset}, {count}, sizeof({name}Bits), "),
        }
        let width = class.sizes.as_uniform().map_or(0, |size| size.register);
        let (cost, allocatable, base) =
            (class.traits.copy_cost, class.traits.allocatable, plan.base_classes.contains(&id));
        wln!(out, "{}RegClassID, {width}, {cost}, {allocatable}, {base} }},", class.qualified());
    }
    wln!(out, "}};\n");
}
