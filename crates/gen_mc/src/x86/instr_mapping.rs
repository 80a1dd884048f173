//! `-gen-x86-instr-mapping`: tables that lead from one encoding of an operation to another.

use std::collections::BTreeMap;

use cpp_writer::{CppWriter, put, wln};
use gen_api::{Job, Output};
use itertools::Itertools;
use llvm_model::instructions::{Flag, Instruction, Instructions};
use td_source::{Diagnostic, Result};

use super::exceptions::Exceptions;
use super::format::{self, Scheme, X86Instruction};
use super::operand::{Shape, Shapes};

const ENTRY_TYPE: &str = "struct X86TableEntry {
  uint16_t OldOpc;
  uint16_t NewOpc;
  bool operator<(const X86TableEntry &RHS) const { return OldOpc < RHS.OldOpc; }
  friend bool operator<(const X86TableEntry &TE, unsigned Opc) { return TE.OldOpc < Opc; }
};
";

/// Extensions whose VEX forms came after the EVEX ones, so that having the latter does not imply the former.
const LATE_VEX_PREDICATES: [&str; 5] =
    ["HasAVXNECONVERT", "HasAVXVNNI", "HasAVXIFMA", "HasAVXVNNIINT8", "HasAVXVNNIINT16"];

type Pair<'a, 'r> = (&'a Instruction<'r>, &'a Instruction<'r>);

struct Planner<'a, 'r> {
    instructions: &'a Instructions<'r>,
    candidates: Vec<X86Instruction<'a, 'r>>,
    shapes: Shapes<'r>,
    exceptions: Exceptions,
}

impl<'a, 'r> Planner<'a, 'r> {
    fn pairs(
        &self,
        partner: impl Fn(&X86Instruction<'a, 'r>) -> Option<&'a Instruction<'r>>,
    ) -> Vec<Pair<'a, 'r>> {
        self.candidates.iter().filter_map(|old| Some((old.base, partner(old)?))).collect()
    }

    fn compressed(&self) -> Vec<Pair<'a, 'r>> {
        let eligible = |its: &X86Instruction| {
            !its.format.is_promoted() && !self.exceptions.no_compress.contains(&its.opcode)
        };
        let key = |its: &X86Instruction| {
            let format = its.format;
            (
                its.is(Flag::CodeGenOnly),
                format.opcode,
                format.map,
                format.prefix,
                format.form,
                format.vvvv,
                format.l,
                format.w,
            )
        };
        let vex = self.candidates.iter().filter(|its| its.format.scheme == Scheme::Vex && eligible(its));
        let vex = vex.into_group_map_by(|its| key(its));
        self.pairs(|old| {
            let format = old.format;
            // Where B means neither rounding nor broadcast, a shorter form may exist.
            let needs_b = format.b && !format.has_new_destination() && old.name != "SETZUCCm";
            if format.scheme != Scheme::Evex || format.masked || format.l2 || needs_b || !eligible(old) {
                None
            } else if let Some(&listed) = self.exceptions.compress.get(&old.opcode) {
                Some(&self.instructions[listed])
            } else if let Some(name) = old.name.strip_suffix("_EVEX") {
                self.instructions.named(name)
            } else if old.name.ends_with("_ND") {
                None
            } else {
                vex.get(&key(old))?.iter().find(|new| self.operands_agree(old, new)).map(|new| new.base)
            }
        })
    }

    fn keeps_flags(&self, instruction: &Instruction) -> bool {
        let found = self.candidates.binary_search_by_key(&instruction.opcode, |its| its.opcode);
        found.is_ok_and(|at| self.candidates[at].format.no_flags)
    }

    fn operands_agree(&self, old: &Instruction<'r>, new: &Instruction<'r>) -> bool {
        let mut pairs = old.operands.iter().zip(new.operands.iter());
        !pairs.any(|(a, b)| self.shapes.of(a.def).clashes_with(self.shapes.of(b.def)))
    }

    fn without_flags(&self) -> Vec<Pair<'a, 'r>> {
        self.pairs(|old| match old.name.strip_suffix("_ND") {
            _ if old.name.contains("_NF") => None,
            Some(stem) => self.instructions.named(&[stem, "_NF_ND"].concat()),
            None => self.instructions.named(&[old.name, "_NF"].concat()),
        })
    }

    fn without_new_destination(&self) -> Vec<Pair<'a, 'r>> {
        self.pairs(|old| match self.exceptions.drop_new_destination.get(&old.opcode) {
            _ if self.exceptions.keep_new_destination.contains(&old.opcode) => None,
            Some(&listed) => Some(&self.instructions[listed]),
            None => {
                let new = self.instructions.named(old.name.strip_suffix("_ND")?)?;
                matches!(self.shapes.of(new.operands.first()?.def), Shape::Register(_)).then_some(new)
            }
        })
    }

    fn sse_to_avx(&self) -> Vec<Pair<'a, 'r>> {
        self.pairs(|old| match self.exceptions.sse_to_avx.get(&old.opcode) {
            Some(&listed) => Some(&self.instructions[listed]),
            None => self.instructions.named(&["V", old.name].concat()),
        })
    }
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let mut candidates = format::instructions(job)?;
    let shapes = Shapes::new(&candidates)?;
    candidates.retain(|its| !its.is(Flag::AsmParserOnly) && !its.name.ends_with("_REV"));
    let planner = Planner {
        instructions: job.models.instructions()?,
        candidates,
        shapes,
        exceptions: Exceptions::load(job)?,
    };

    // Only EVEX can say that the flags stay as they are.
    let (flagless, compressed): (Vec<_>, Vec<_>) =
        planner.compressed().into_iter().partition(|(old, _)| planner.keeps_flags(old));
    if !job.release.keeps_no_flags_uncompressed() {
        out.diagnostics.extend(
            flagless.iter().map(|(old, _)| Diagnostic::correction("compressed-no-flags", old.def.span())),
        );
    }

    let out = &mut out.main;
    out.banner("Maps between X86 instructions", job.records.input_name());
    wln!(out, "{ENTRY_TYPE}");
    write_table(out, "GET_X86_COMPRESS_EVEX_TABLE", "X86CompressEVEXTable", &compressed);
    write_availability(out, "GET_X86_COMPRESS_EVEX_TABLE", &compressed)?;
    write_table(out, "GET_X86_NF_TRANSFORM_TABLE", "X86NFTransformTable", &planner.without_flags());
    write_table(out, "GET_X86_ND2NONND_TABLE", "X86ND2NonNDTable", &planner.without_new_destination());
    write_table(out, "GET_X86_SSE2AVX_TABLE", "X86SSE2AVXTable", &planner.sse_to_avx());
    Ok(())
}

fn write_table(out: &mut CppWriter, guard: &str, name: &str, pairs: &[Pair]) {
    wln!(out, "#ifdef {guard}\nstatic const X86TableEntry {name}[] = {{");
    for (old, new) in pairs {
        put!(out, "  { X86::", old.name, ", X86::", new.name, " },\n");
    }
    wln!(out, "}};\n#endif // {guard}\n");
}

fn write_availability(out: &mut CppWriter, guard: &str, pairs: &[Pair]) -> Result<()> {
    let mut by_condition: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (_, new) in pairs {
        if let Some(late) =
            new.def.defs("Predicates")?.iter().find(|its| LATE_VEX_PREDICATES.contains(&its.name()))
        {
            by_condition.entry(late.string("CondString")?).or_default().push(new.name);
        }
    }
    wln!(out, "#ifdef {guard}\n// Whether the subtarget has this compressed form.");
    wln!(out, "static bool checkPredicate(unsigned Opc, const X86Subtarget *Subtarget) {{");
    wln!(out, "  switch (Opc) {{\n  default: return true;");
    for (condition, names) in by_condition {
        names.iter().for_each(|name| wln!(out, "  case X86::{name}:"));
        wln!(out, "    return {condition};");
    }
    wln!(out, "  }}\n}}\n#endif // {guard}\n");
    Ok(())
}
