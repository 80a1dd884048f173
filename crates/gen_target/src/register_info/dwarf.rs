//! Maps between register numbers and those that debuggers and unwinders use.

use std::collections::BTreeMap;

use cpp_writer::{CppWriter, put, wln};
use llvm_model::bounded::{ANY_32_BITS, ints_within};
use llvm_model::registers::{RegisterId, Registers};
use td_source::Result;

/// Leaves the register out of both directions. Other negative numbers only keep it out of the map from DWARF.
const NO_NUMBER: i32 = -1;

/// The name of each use, and whether it is for exception handling.
const USES: [(&str, bool); 2] = [("DwarfFlavour", false), ("EHFlavour", true)];

/// Each direction's suffix and the method that installs it.
const DIRECTIONS: [(&str, &str); 2] =
    [("Dwarf2L", "mapDwarfRegsToLLVMRegs"), ("L2Dwarf", "mapLLVMRegsToDwarfRegs")];

#[derive(Default)]
struct Flavour {
    from_dwarf: BTreeMap<i32, RegisterId>,
    to_dwarf: Vec<(RegisterId, i32)>,
}

pub struct Dwarf<'r> {
    prefix: &'r str,
    flavours: Vec<Flavour>,
}

impl<'r> Dwarf<'r> {
    pub fn new(registers: &Registers<'r>) -> Result<Self> {
        let mut plain: Vec<_> = registers.ids().filter(|&id| registers[id].made_by.is_none()).collect();
        let mut own = vec![Vec::new(); registers.len()];
        for &id in &plain {
            own[id.index()] = ints_within(registers[id].def, "DwarfNumbers", ANY_32_BITS)?;
        }
        // A `DwarfAlias` lends its numbers, in one direction only.
        let mut lender: Vec<_> = registers.ids().collect();
        for &id in &plain {
            if let Some(alias) = registers[id].def.optional_def("DwarfAlias")? {
                lender[id.index()] = lender[registers.require(alias, registers[id].def)?.index()];
            }
        }
        plain.sort_by_cached_key(|&id| registers[id].sort_key());

        let mut flavours = Vec::new();
        flavours.resize_with(own.iter().map(Vec::len).max().unwrap_or(0), Flavour::default);
        for id in plain {
            let numbers = |id: RegisterId| own[id.index()].iter().map(|&number| number as i32).enumerate();
            for (flavour, number) in numbers(id).filter(|entry| entry.1 >= 0) {
                flavours[flavour].from_dwarf.insert(number, id);
            }
            for (flavour, number) in numbers(lender[id.index()]).filter(|entry| entry.1 != NO_NUMBER) {
                flavours[flavour].to_dwarf.push((id, number));
            }
        }
        Ok(Dwarf { prefix: registers.all()[0].namespace, flavours })
    }

    /// Each table's name, its flavour, and whether it maps to DWARF.
    fn tables(&self) -> impl Iterator<Item = (String, &Flavour, bool)> {
        itertools::iproduct!(DIRECTIONS.iter().zip([false, true]), USES, self.flavours.iter().enumerate())
            .map(|(((suffix, _), to_dwarf), (purpose, _), (number, flavour))| {
                (format!("{}{purpose}{number}{suffix}", self.prefix), flavour, to_dwarf)
            })
    }

    pub fn define(&self, registers: &Registers, out: &mut CppWriter) {
        for (name, flavour, to_dwarf) in self.tables() {
            wln!(out, "extern const MCRegisterInfo::DwarfLLVMRegPair {name}[] = {{");
            if to_dwarf {
                for &(id, number) in &flavour.to_dwarf {
                    put!(out, "  { ", registers[id].qualified(), ", ", number, "U },\n");
                }
            } else {
                for (&number, &id) in &flavour.from_dwarf {
                    put!(out, "  { ", number, "U, ", registers[id].qualified(), " },\n");
                }
            }
            wln!(out, "}};\nextern const unsigned {name}Size = std::size({name});\n");
        }
    }

    pub fn declare(&self, out: &mut CppWriter) {
        for (name, ..) in self.tables() {
            wln!(
                out,
                "extern const MCRegisterInfo::DwarfLLVMRegPair {name}[];\nextern const unsigned {name}Size;"
            );
        }
    }

    /// Statements that hand the tables of the chosen flavours to `receiver`, which is `RI->` or empty.
    pub fn install(&self, receiver: &str, out: &mut CppWriter) {
        if self.flavours.is_empty() {
            return;
        }
        for ((suffix, method), (purpose, for_exceptions)) in itertools::iproduct!(DIRECTIONS, USES) {
            wln!(
                out,
                "  switch ({purpose}) {{\n  default:\n    llvm_unreachable(\"no such DWARF flavour\");"
            );
            for number in 0..self.flavours.len() {
                let name = format!("{}{purpose}{number}{suffix}", self.prefix);
                wln!(
                    out,
                    "  case {number}:\n    {receiver}{method}({name}, {name}Size, {for_exceptions});\n    break;"
                );
            }
            wln!(out, "  }}");
        }
    }
}
