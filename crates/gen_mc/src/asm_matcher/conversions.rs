//! `ConversionTable`: for each distinct way to fill an `MCInst`, a row of (converter, argument) pairs.

use std::collections::BTreeSet;

use cpp_writer::{CppWriter, put, wln};
use gen_api::Job;
use indexmap::IndexMap;
use llvm_model::matcher::{Form, Kind, ResultOperand, Settings};
use llvm_release::Release;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_records::Record;
use td_source::{Result, bail};

use super::Plan;
use super::classes::{Class, identifier};
use crate::fixed_register;

/// `CVT_Done`, `CVT_Reg` and `CVT_Tied`.
const BUILT_IN_CONVERTERS: usize = 3;
/// In a tie: no slot, or no position.
const NONE: u8 = u8::MAX;

/// What a converter does, as its first use asked.
#[derive(Clone, Copy)]
enum Converter<'r> {
    Render { class: usize, slots: usize },
    Immediate(i64),
    Register(Option<Record<'r>>),
    Custom(&'r str),
}

#[derive(Clone, Copy)]
enum Cell {
    /// An index into the converters, and a parsed operand's.
    Convert(usize, usize),
    /// The slot to copy, and the two parsed operands to compare.
    Tie([u8; 3]),
}

#[derive(Default)]
pub struct Conversions<'r> {
    converters: IndexMap<String, Converter<'r>, FxBuildHasher>,
    converter_of_class: FxHashMap<usize, usize>,
    ties: BTreeSet<[u8; 3]>,
    rows: IndexMap<String, Vec<Cell>, FxBuildHasher>,
    /// By form: an index into `rows`.
    row_of_form: Vec<usize>,
}

fn write_tie_name(out: &mut CppWriter, [copies, left, right]: [u8; 3]) {
    put!(out, "Tie", copies, "_", left, "_", right);
}

impl<'r> Conversions<'r> {
    pub(super) fn plan(plan: &Plan<'_, 'r>, settings: &Settings) -> Result<Self> {
        let mut conversions = Conversions::default();
        let mut row_of_shape = vec![None; plan.forms.shapes.len()];
        for form in &plan.forms.list {
            let row = match row_of_shape[form.shape] {
                _ if !form.converter.is_empty() => conversions.add_custom(form.converter),
                Some(row) => row,
                None => *row_of_shape[form.shape].insert(conversions.add_row(
                    plan,
                    form,
                    settings.mnemonic_first.into(),
                )),
            };
            conversions.row_of_form.push(row);
            let shape = &plan.forms.shapes[form.shape];
            let counts = [
                BUILT_IN_CONVERTERS + conversions.converters.len() - 1,
                conversions.ties.len(),
                shape.wants.len(),
            ];
            if counts.iter().any(|&count| count > usize::from(u8::MAX)) {
                let def = form.instruction;
                bail!(
                    def,
                    "with `{def}` the matcher has more converters, ties or operands than a byte can number"
                );
            }
        }
        Ok(conversions)
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn row_name(&self, form: usize) -> &str {
        self.rows.get_index(self.row_of_form[form]).map_or("", |(name, _)| name)
    }

    fn converter(&mut self, name: String, action: Converter<'r>) -> usize {
        let entry = self.converters.entry(name);
        let index = entry.index();
        entry.or_insert(action);
        index
    }

    fn add_custom(&mut self, function: &'r str) -> usize {
        let name = ["ConvertCustom_", function].concat();
        self.rows.get_index_of(&name).unwrap_or_else(|| {
            let converter =
                self.converter(format!("CVT_{}", identifier(function)), Converter::Custom(function));
            self.rows.insert_full(name, vec![Cell::Convert(converter, 0)]).0
        })
    }

    fn renderer(&mut self, id: usize, class: &Class, slots: usize) -> usize {
        if let Some(&known) = self.converter_of_class.get(&id) {
            return known;
        }
        let name = match &class.default_method {
            _ if class.kind == Kind::Registers => "CVT_Reg".into(),
            Some(default) => format!("CVT_{}_{default}", class.render_method),
            None => format!("CVT_{}", class.render_method),
        };
        let converter = self.converter(identifier(&name), Converter::Render { class: id, slots });
        *self.converter_of_class.entry(id).or_insert(converter)
    }

    /// `skipped` is 1 if the parsed operands start with a mnemonic.
    fn add_row(&mut self, plan: &Plan<'_, 'r>, form: &Form, skipped: u8) -> usize {
        let (mut name, mut cells) = (CppWriter::new(), Vec::new());
        name.push_str("Convert");
        for &step in &plan.forms.shapes[form.shape].steps {
            name.push_str("__");
            let mut constant = |label: String, action| {
                name.push_str(&label);
                Cell::Convert(self.converter(format!("CVT_{label}"), action), 0)
            };
            cells.push(match step {
                ResultOperand::Immediate(number) => {
                    constant(identifier(&format!("imm_{number}")), Converter::Immediate(number))
                }
                ResultOperand::Register(def) => {
                    constant(format!("reg{}", def.map_or("0", Record::name)), Converter::Register(def))
                }
                ResultOperand::Render { position, slots } => {
                    let id = plan.operand_classes[form.shape][position];
                    let class = &plan.classes.all[id];
                    put!(
                        name,
                        if class.kind == Kind::Registers { "Reg" } else { &class.name },
                        slots,
                        "_",
                        position
                    );
                    Cell::Convert(self.renderer(id, class, slots), position + usize::from(skipped))
                }
                ResultOperand::Tie { copies, positions } => {
                    let byte = |index: Option<usize>| index.map_or(NONE, |index| index as u8);
                    let [left, right] = positions.map(|position| byte(position).wrapping_add(skipped));
                    let tie = [byte(copies), left, right];
                    self.ties.insert(tie);
                    write_tie_name(&mut name, tie);
                    Cell::Tie(tie)
                }
            });
        }
        if cells.is_empty() {
            name.push_str("_NoOperands");
        }
        // A user class named `Reg` gives the same name as a register class. The first row serves both.
        let row = self.rows.entry(name.into_string());
        let index = row.index();
        row.or_insert(cells);
        index
    }

    pub fn write_tables(&self, out: &mut CppWriter, release: Release) {
        self.write_ties(out);
        wln!(out, "namespace {{\nenum OperatorConversionKind {{\n  CVT_Done,\n  CVT_Reg,\n  CVT_Tied,");
        self.converters.keys().for_each(|name| put!(out, "  ", name, ",\n"));
        wln!(out, "  CVT_NUM_CONVERTERS\n}};\n\nenum InstructionConversionKind {{");
        self.rows.keys().for_each(|name| put!(out, "  ", name, ",\n"));
        wln!(out, "  CVT_NUM_SIGNATURES\n}};\n\n}} // namespace\n");

        let narrowest = if release.pads_conversion_rows() { 3 } else { 2 };
        let width = self.rows.values().map(|cells| 2 * cells.len() + 1).fold(narrowest, usize::max);
        wln!(out, "// Pairs of a converter and the index of a parsed operand or a tie.");
        wln!(out, "static const uint8_t ConversionTable[CVT_NUM_SIGNATURES][{width}] = {{");
        for (name, cells) in &self.rows {
            put!(out, "  // ", name, "\n  { ");
            for &cell in cells {
                match cell {
                    Cell::Convert(converter, position) => {
                        put!(out, self.converters.keys()[converter], ", ", position)
                    }
                    Cell::Tie(tie) => {
                        out.push_str("CVT_Tied, ");
                        write_tie_name(out, tie);
                    }
                }
                out.push_str(", ");
            }
            out.push_str("CVT_Done },\n");
        }
        wln!(out, "}};\n");
    }

    fn write_ties(&self, out: &mut CppWriter) {
        if self.ties.is_empty() {
            return wln!(
                out,
                "static const uint8_t TiedAsmOperandTable[][3] = {{ {{0, 0, 0}} /* Unused. */ }};\n"
            );
        }
        wln!(out, "enum {{");
        for &tie in &self.ties {
            out.push_str("  ");
            write_tie_name(out, tie);
            out.push_str(",\n");
        }
        wln!(
            out,
            "}};\n\n// The MCInst operand to repeat (255 for none), and two parsed operands that must agree."
        );
        wln!(out, "static const uint8_t TiedAsmOperandTable[][3] = {{");
        self.ties.iter().for_each(|[copies, left, right]| wln!(out, "  {{ {copies}, {left}, {right} }},"));
        wln!(out, "}};\n");
    }

    pub fn tie_count(&self) -> usize {
        self.ties.len()
    }

    /// The classes of the operands that may be left out and then get a default.
    pub fn defaulted<'c, 'a>(&self, classes: &'c [Class<'a, 'r>]) -> impl Iterator<Item = &'c Class<'a, 'r>> {
        self.converters.values().filter_map(|converter| match *converter {
            Converter::Render { class, .. } => {
                Some(&classes[class]).filter(|its| its.default_method.is_some())
            }
            _ => None,
        })
    }

    /// The cases of `convertToMCInst` and of `convertToMapAndConstraints`.
    pub fn cases(
        &self,
        job: &Job<'_, 'r>,
        classes: &[Class],
        mnemonic_first: bool,
    ) -> Result<(String, String)> {
        let target = job.models.target()?.name;
        let skips_mnemonic = mnemonic_first && !job.release.counts_mnemonic_in_operand_mask();
        let bit = if skips_mnemonic { "*(p + 1) - 1" } else { "*(p + 1)" };
        let (mut fill, mut constrain) = (CppWriter::new(), CppWriter::new());
        for (name, &converter) in &self.converters {
            wln!(fill, "    case {name}:");
            let effect = match converter {
                Converter::Custom(function) => {
                    wln!(fill, "      {function}(Inst, Operands);");
                    None
                }
                Converter::Immediate(number) => {
                    wln!(fill, "      Inst.addOperand(MCOperand::createImm({number}));");
                    Some(("", "++NumMCOperands".into()))
                }
                Converter::Register(def) => {
                    wln!(
                        fill,
                        "      Inst.addOperand(MCOperand::createReg({}));",
                        fixed_register::or_zero(def, job.models)?
                    );
                    Some(("m", "++NumMCOperands".into()))
                }
                Converter::Render { class, slots } => {
                    let class = &classes[class];
                    let call = format!("{}(Inst, {slots});", class.render_method);
                    let parsed = format!("static_cast<{target}Operand &>(*Operands[OpIdx]).{call}");
                    match &class.default_method {
                        Some(default) => {
                            wln!(
                                fill,
                                "      if (OptionalOperandsMask[{bit}]) {{\n        {default}()->{call}"
                            );
                            wln!(fill, "      }} else {{\n        {parsed}\n      }}");
                        }
                        None => wln!(fill, "      {parsed}"),
                    }
                    Some((
                        if class.kind == Kind::Registers { "r" } else { "m" },
                        format!("NumMCOperands += {slots}"),
                    ))
                }
            };
            wln!(fill, "      break;");
            if let Some((constraint, advance)) = effect {
                wln!(
                    constrain,
                    "    case {name}:\n      Operands[*(p + 1)]->setMCOperandNum(NumMCOperands);"
                );
                wln!(
                    constrain,
                    "      Operands[*(p + 1)]->setConstraint(\"{constraint}\");\n      {advance};\n      break;"
                );
            }
        }
        Ok((fill.into_string(), constrain.into_string()))
    }
}
