//! `-gen-register-bank`: GlobalISel's register banks, and the classes that each covers.

use cpp_writer::{CppWriter, Literal, put, w, wln};
use fixedbitset::FixedBitSet;
use gen_api::{Job, Output};
use llvm_model::hw_modes::HwModes;
use llvm_model::registers::{RegClassId, RegisterClasses};
use td_records::Record;
use td_source::{Result, bail, collect_all};

struct Bank<'r> {
    def: Record<'r>,
    name: &'r str,
    /// In the order that they are reached.
    classes: Vec<RegClassId>,
}

/// Finds a bank's classes: those listed, their subclasses, and the classes that hold their parts.
struct Search<'a, 'r> {
    classes: &'a RegisterClasses<'r>,
    /// For each class, those that hold its parts.
    part_classes: &'a [FixedBitSet],
    explored: FixedBitSet,
    covered: FixedBitSet,
    found: Vec<RegClassId>,
}

impl Search<'_, '_> {
    fn cover(&mut self, class: usize) {
        if !self.covered.put(class) {
            self.found.push(RegClassId::new(class));
        }
    }

    fn explore(&mut self, class: RegClassId) {
        if self.explored.put(class.index()) {
            return;
        }
        self.cover(class.index());
        let (subs, parts) = (self.classes.sub_classes(class), &self.part_classes[class.index()]);
        for other in (subs | parts).ones() {
            if subs.contains(other) {
                self.explore(RegClassId::new(other));
            }
            self.cover(other);
        }
    }
}

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let t = job.models.target()?.name;
    let (classes, projections) = (job.models.register_classes()?, job.models.class_projections()?);
    let mut part_classes = vec![FixedBitSet::with_capacity(classes.len()); classes.len()];
    for part in classes.ids() {
        projections.all_wholes_of(part).ones().for_each(|whole| part_classes[whole].insert(part.index()));
    }
    let read = |def| {
        let empty = FixedBitSet::with_capacity(classes.len());
        let mut search = Search {
            classes,
            part_classes: &part_classes,
            explored: empty.clone(),
            covered: empty,
            found: Vec::new(),
        };
        for class in Record::defs(def, "RegisterClasses")? {
            search.explore(classes.require(class, def)?);
        }
        if search.found.is_empty() {
            bail!(def, "the register bank `{def}` lists no register class");
        }
        Ok(Bank { def, name: def.string("Name")?, classes: search.found })
    };
    let banks = collect_all(job.records.defs_of("RegisterBank")?.into_iter().map(read))?;
    if banks.is_empty() && job.release.requires_register_bank() {
        bail!(job.models.target()?.def, "`{t}` has no `RegisterBank`, so there is nothing to write");
    }
    for (bank, class) in itertools::iproduct!(&banks, classes.all()) {
        if bank.name.eq_ignore_ascii_case(&class.name) {
            let message = format!(
                "the bank `{}` has the name of a register class, so MIR cannot tell them apart",
                bank.name
            );
            output
                .diagnostics
                .push(bank.def.warning(message).note(class.def.map(Record::span), "the class is here"));
        }
    }

    let (out, modes) = (&mut output.main, job.models.hw_modes()?);
    out.banner("Register banks", job.records.input_name());
    out.section("GET_REGBANK_DECLARATIONS", |out| {
        let joined = format!("llvm::{t}");
        let namespaces: &[&str] = if job.release.joins_bank_namespaces() { &[&joined] } else { &["llvm", t] };
        namespaces.iter().for_each(|name| wln!(out, "namespace {name} {{"));
        wln!(out, "enum : unsigned {{\n  InvalidRegBankID = ~0u,");
        banks.iter().enumerate().for_each(|(id, bank)| wln!(out, "  {}ID = {id},", bank.def));
        wln!(out, "  NumRegisterBanks,\n}};");
        namespaces.iter().rev().for_each(|name| wln!(out, "}} // namespace {name}"));
    });
    out.section("GET_TARGET_REGBANK_CLASS", |out| {
        wln!(
            out,
            "private:
  static const RegisterBank *RegBanks[];
  static const unsigned Sizes[];

public:
  const RegisterBank &getRegBankFromRegClass(const TargetRegisterClass &RC, LLT Ty) const override;

protected:
  {t}GenRegisterBankInfo(unsigned HwMode = 0);"
        );
    });
    out.section("GET_TARGET_REGBANK_IMPL", |out| {
        out.namespace("llvm", |out| {
            out.namespace(t, |out| objects(t, &banks, classes, out));
            constructor(t, &banks, classes, modes, out);
            bank_of_class(t, &banks, classes, out);
        });
    });
    Ok(())
}

fn objects(t: &str, banks: &[Bank], classes: &RegisterClasses, out: &mut CppWriter) {
    for bank in banks {
        let mut words = vec![Vec::new(); classes.len().div_ceil(32)];
        bank.classes.iter().for_each(|&class| words[class.index() / 32].push(class));
        wln!(out, "const uint32_t {}CoverageData[] = {{", bank.def);
        for (at, word) in words.iter().enumerate() {
            word.iter().for_each(|&class| {
                put!(out, "    (1u << (", classes[class].qualified(), "RegClassID - ", at * 32, ")) |\n")
            });
            wln!(out, "    0, // Classes {} to {}.", at * 32, at * 32 + 31);
        }
        wln!(out, "}};");
    }
    for Bank { def, name, .. } in banks {
        wln!(
            out,
            "constexpr RegisterBank {def}({t}::{def}ID, {}, {def}CoverageData, {});",
            Literal(name),
            classes.len()
        );
    }
}

fn constructor(t: &str, banks: &[Bank], classes: &RegisterClasses, modes: &HwModes, out: &mut CppWriter) {
    wln!(out, "const RegisterBank *{t}GenRegisterBankInfo::RegBanks[] = {{");
    banks.iter().for_each(|bank| wln!(out, "    &{t}::{},", bank.def));
    wln!(
        out,
        "}};\n\n// Each bank's largest spill size.\nconst unsigned {t}GenRegisterBankInfo::Sizes[] = {{"
    );
    for (mode, bank) in itertools::iproduct!(modes.ids(), banks) {
        let largest =
            bank.classes.iter().map(|&class| classes[class].size(mode).spill_size).max().unwrap_or(0);
        wln!(out, "    {largest}, // {} in {}", bank.def, cpp_writer::Comment(modes.name(mode)));
    }
    wln!(
        out,
        r#"}};

{t}GenRegisterBankInfo::{t}GenRegisterBankInfo(unsigned HwMode)
    : RegisterBankInfo(RegBanks, {t}::NumRegisterBanks, Sizes, HwMode) {{
#ifndef NDEBUG
  for (auto RB : enumerate(RegBanks))
    assert(RB.value()->getID() == RB.index() && "the banks are out of order");
#endif
}}
"#
    );
}

fn bank_of_class(t: &str, banks: &[Bank], classes: &RegisterClasses, out: &mut CppWriter) {
    let mut holders: Vec<Vec<Record>> = Vec::new();
    for bank in banks {
        for class in &bank.classes {
            holders.resize(holders.len().max(class.index() + 1), Vec::new());
            holders[class.index()].push(bank.def);
        }
    }
    // Wide enough to leave all ones free for "no bank", and a divisor of 32.
    let bits = (banks.len().max(1).ilog2() as usize + 1).next_power_of_two();
    let (per_word, mask, count) = (32 / bits, (1u64 << bits) - 1, holders.len());
    let has_gaps = holders.iter().any(|banks| banks.len() != 1);

    wln!(
        out,
        "const RegisterBank &{t}GenRegisterBankInfo::getRegBankFromRegClass(\
         const TargetRegisterClass &RC, LLT) const {{"
    );
    if has_gaps {
        wln!(out, "  // For a class that is in no bank, or in several.");
        wln!(out, "  constexpr uint32_t InvalidRegBankID = uint32_t({t}::InvalidRegBankID) & {mask};");
    }
    wln!(out, "  static const uint32_t RegClass2RegBank[{}] = {{", count.div_ceil(per_word));
    for (at, banks) in holders.iter().enumerate() {
        match banks[..] {
            [bank] => w!(out, "    (uint32_t({t}::{bank}ID)"),
            _ => w!(out, "    (uint32_t(InvalidRegBankID)"),
        }
        let separator = if at + 1 == count || (at + 1) % per_word == 0 { "," } else { " |" };
        wln!(
            out,
            " << {}){separator} // {}",
            at % per_word * bits,
            cpp_writer::Comment(&classes.all()[at].name)
        );
    }
    wln!(
        out,
        r#"  }};
  const unsigned RegClassID = RC.getID();
  if (LLVM_LIKELY(RegClassID < {count})) {{
    unsigned RegBankID = (RegClass2RegBank[RegClassID / {per_word}] >> ((RegClassID % {per_word}) * {bits})) & {mask};
    {}return getRegBank(RegBankID);
  }}
  llvm_unreachable(("register class " + llvm::Twine(RegClassID) + " is not in exactly one bank").str().c_str());
}}"#,
        if has_gaps { "if (RegBankID != InvalidRegBankID)\n      " } else { "" }
    );
}
