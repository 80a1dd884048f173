//! The tables that the matcher searches: mnemonics, feature sets, forms, and operands with custom parsers.

use cpp_writer::{Comment, CppWriter, StringPool, put, unsigned_type_for, wln};
use itertools::Itertools;
use llvm_model::matcher::Settings;
use llvm_release::Release;

use super::Plan;
use super::conversions::Conversions;

pub struct Tables<'p, 'a, 'r> {
    plan: &'p Plan<'a, 'r>,
    /// Each mnemonic after its length.
    pool: StringPool,
    /// By mnemonic: its offset in the pool, and how a row starts.
    mnemonics: Vec<(usize, String)>,
    /// By feature set.
    feature_names: Vec<String>,
    /// By shape: each class with a custom parser, and the positions where it may stand.
    parsed: Vec<Vec<(usize, u32)>>,
}

impl<'p, 'a, 'r> Tables<'p, 'a, 'r> {
    pub(super) fn new(plan: &'p Plan<'a, 'r>, settings: &Settings) -> Self {
        let mut pool = StringPool::unterminated();
        let mut mnemonics = vec![(0, String::new()); plan.forms.mnemonics.len()];
        for index in plan.forms.list.iter().map(|form| form.mnemonic).dedup() {
            let mnemonic = &plan.forms.mnemonics[index];
            let bytes = td_source::text::to_bytes(mnemonic);
            let offset = pool.add_bytes(&[&[bytes.len() as u8], &*bytes].concat());
            mnemonics[index] = (offset, format!("  {{ {offset} /* {} */, ", Comment(mnemonic)));
        }
        let feature_names = (plan.forms.feature_sets.iter())
            .map(|set| {
                if set.is_empty() { "AMFBS_None".into() } else { format!("AMFBS_{}", set.iter().format("_")) }
            })
            .collect();
        let parsed =
            plan.operand_classes.iter().map(|classes| custom_parsed(plan, classes, settings)).collect();
        Tables { plan, pool, mnemonics, feature_names, parsed }
    }

    pub fn most_operands(&self) -> usize {
        self.plan.operand_classes.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub fn has_custom_parsers(&self) -> bool {
        self.parsed.iter().any(|classes| !classes.is_empty())
    }

    pub fn mnemonic_type(&self) -> &'static str {
        unsigned_type_for(self.mnemonics.iter().map(|its| its.0).max().unwrap_or(0))
    }

    pub fn features_type(&self) -> &'static str {
        unsigned_type_for(self.plan.forms.feature_sets.iter().filter(|set| !set.is_empty()).count())
    }

    pub fn mask_type(&self) -> &'static str {
        unsigned_type_for(self.parsed.iter().flatten().map(|its| its.1 as usize).max().unwrap_or(0))
    }

    /// A generous guess at the tables' length in bytes. Reserving it saves copying the output as it grows.
    pub fn estimated_size(&self) -> usize {
        let size =
            |shape: usize| 200 + 64 * self.plan.operand_classes[shape].len() + 160 * self.parsed[shape].len();
        self.plan.forms.list.iter().map(|form| size(form.shape)).sum()
    }

    pub fn write_mnemonics_and_features(&self, out: &mut CppWriter, release: Release) {
        wln!(out, "// Each mnemonic follows its length.\nstatic const char MnemonicTable[] =");
        self.pool.write_literals(out, release);
        wln!(out, ";\n");

        let sets =
            self.plan.forms.feature_sets.iter().zip(&self.feature_names).filter(|(set, _)| !set.is_empty());
        let sets =
            sets.sorted_by_cached_key(|(set, _)| (set.len(), set.iter().map(|its| its.name()).collect_vec()));
        wln!(out, "// Indexes into FeatureBitsets.\nenum : {} {{\n  AMFBS_None,", self.features_type());
        sets.clone().for_each(|(_, name)| put!(out, "  ", name, ",\n"));
        wln!(out, "}};\n\nstatic constexpr FeatureBitset FeatureBitsets[] = {{\n  {{}},");
        for (set, _) in sets {
            out.push_str("  {");
            out.join(set, ", ", |out, predicate| put!(out, "Feature_", predicate.name(), "Bit"));
            out.push_str("},\n");
        }
        wln!(out, "}};\n");
    }

    pub(super) fn write_forms(&self, out: &mut CppWriter, conversions: &Conversions, settings: &Settings) {
        let (classes, instructions) = (&self.plan.classes.all, self.plan.instructions);
        for (index, syntax) in settings.syntaxes.iter().enumerate() {
            wln!(out, "static const MatchEntry MatchTable{index}[] = {{");
            for (at, form) in
                self.plan.forms.list.iter().enumerate().filter(|(_, form)| form.variant == syntax.number)
            {
                put!(
                    out,
                    self.mnemonics[form.mnemonic].1,
                    instructions.namespace,
                    "::",
                    instructions[form.opcode].name,
                    ", "
                );
                put!(out, conversions.row_name(at), ", ", self.feature_names[form.features], ", { ");
                out.join(&self.plan.operand_classes[form.shape], ", ", |out, &class| {
                    put!(out, "MCK_", classes[class].name)
                });
                out.push_str(" } },\n");
            }
            wln!(out, "}};\n");
        }
    }

    pub fn write_custom_parsed(&self, out: &mut CppWriter) {
        let forms = &self.plan.forms.list;
        let count: usize = forms.iter().map(|form| self.parsed[form.shape].len()).sum();
        wln!(out, "static const OperandMatchEntry OperandMatchTable[{count}] = {{");
        for form in forms {
            let (start, features) = (&self.mnemonics[form.mnemonic].1, &self.feature_names[form.features]);
            for &(class, mask) in &self.parsed[form.shape] {
                put!(out, start, mask, ", MCK_", self.plan.classes.all[class].name, ", ", features, " },\n");
            }
        }
        wln!(out, "}};\n");
    }
}

/// An operand moves one place to the left for each optional one before it that is left out.
fn custom_parsed(plan: &Plan, operands: &[usize], settings: &Settings) -> Vec<(usize, u32)> {
    let (mut masks, mut earliest) = (Vec::<(usize, u32)>::new(), 0);
    for (position, &id) in operands.iter().enumerate() {
        let class = &plan.classes.all[id];
        if settings.parses_all_operands || !class.parser_method.is_empty() {
            let below = |end: usize| ((1u64 << end.min(32)) - 1) as u32;
            let mask = below(position + 1) & !below(earliest);
            match masks.binary_search_by_key(&id, |its| its.0) {
                Ok(at) => masks[at].1 |= mask,
                Err(at) => masks.insert(at, (id, mask)),
            }
        }
        earliest += usize::from(class.default_method.is_none());
    }
    masks
}
