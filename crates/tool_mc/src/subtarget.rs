//! The features and hardware modes that a processor and a list of features put in force.

use itertools::Itertools;
use llvm_model::Models;
use llvm_model::hw_modes::{HwModeId, HwModes};
use llvm_model::predicates::{FeatureTest, assembler_tests};
use rustc_hash::{FxHashMap, FxHashSet};
use td_records::{Record, Records};
use td_source::{Diagnostic, Result};

use crate::notes::Notes;

pub struct Subtarget<'r> {
    by_name: FxHashMap<&'r str, Record<'r>>,
    on: FxHashSet<Record<'r>>,
    /// Without the default one.
    modes: Vec<HwModeId>,
}

fn named<'r>(records: &'r Records, class: &str) -> Result<FxHashMap<&'r str, Record<'r>>> {
    records.defs_of_optional(class).into_iter().map(|def| Ok((def.string("Name")?, def))).collect()
}

fn unknown<'r>(kind: &str, name: &str, known: &FxHashMap<&'r str, Record<'r>>) -> Diagnostic {
    let warning = Diagnostic::warning(None, format!("the target has no {kind} `{name}`, so that is ignored"));
    warning.suggest(name, known.keys().copied().sorted())
}

impl<'r> Subtarget<'r> {
    /// Each of `features` is `+name` or `-name`. Without a `cpu` it is "generic", if there is such a processor.
    pub fn new(
        models: &Models<'r>,
        notes: &Notes,
        cpu: Option<&str>,
        features: &[String],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let records = models.records();
        let by_name = named(records, "SubtargetFeature")?;
        let mut subtarget = Subtarget { by_name, on: FxHashSet::default(), modes: Vec::new() };
        let (processors, aliases) = (named(records, "Processor")?, named(records, "ProcessorAlias")?);
        let name = cpu.unwrap_or("generic");
        match processors.get(aliases.get(name).map_or(Ok(name), |alias| alias.string("Alias"))?) {
            Some(processor) => {
                let tuning = processor.defs("TuneFeatures").unwrap_or_default();
                subtarget.enable([processor.defs("Features")?, tuning].concat())?;
            }
            None => warnings.extend(cpu.map(|name| unknown("processor", name, &processors))),
        }
        for flag in features.iter().map(|flag| flag.trim()).filter(|flag| !flag.is_empty()) {
            let name = flag.strip_prefix(['+', '-']).unwrap_or(flag);
            let known = &subtarget.by_name;
            match known.get(name).or_else(|| known.get(name.to_lowercase().as_str())).copied() {
                Some(feature) if flag.starts_with('-') => subtarget.disable(feature)?,
                Some(feature) => subtarget.enable(vec![feature])?,
                None => warnings.push(unknown("feature", name, known)),
            }
        }
        for (name, condition) in notes.implied() {
            if condition
                .bind(&|_| None, &|feature| subtarget.has(feature))
                .is_some_and(|its| its.holds(&|_| None))
            {
                subtarget.enable(subtarget.by_name.get(name).copied().into_iter().collect())?;
            }
        }
        let modes = models.hw_modes()?;
        for mode in modes.ids().skip(1) {
            let predicates = modes.predicates(mode)?;
            let tests = assembler_tests(&predicates)?;
            if tests.is_empty() == predicates.is_empty() && subtarget.passes(&tests) {
                subtarget.modes.push(mode);
            }
        }
        Ok(subtarget)
    }

    /// With all that they imply.
    fn enable(&mut self, mut pending: Vec<Record<'r>>) -> Result<()> {
        while let Some(feature) = pending.pop() {
            if self.on.insert(feature) {
                pending.extend(feature.defs("Implies")?);
            }
        }
        Ok(())
    }

    /// With all that imply it.
    fn disable(&mut self, feature: Record<'r>) -> Result<()> {
        let mut pending = vec![feature];
        while let Some(feature) = pending.pop() {
            if self.on.remove(&feature) {
                for &other in &self.on {
                    pending.extend(other.defs("Implies")?.contains(&feature).then_some(other));
                }
            }
        }
        Ok(())
    }

    pub fn is_on(&self, feature: Record<'r>) -> bool {
        self.on.contains(&feature)
    }

    /// By the name that `--features` takes.
    pub fn has(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|&feature| self.is_on(feature))
    }

    pub fn passes(&self, tests: &[FeatureTest<'r>]) -> bool {
        tests.iter().all(|test| test.holds(&|feature| self.is_on(feature)))
    }

    pub fn is_in(&self, mode: HwModeId) -> bool {
        self.modes.contains(&mode)
    }

    /// What a def of class `HwModeSelect` stands for. Any other def stands for itself.
    pub fn choose(&self, modes: &HwModes<'r>, def: Record<'r>) -> Option<Record<'r>> {
        let choices = modes.choices(def);
        let chosen = choices.iter().find(|its| self.is_in(its.0));
        let chosen = chosen.or_else(|| choices.iter().find(|its| its.0 == HwModeId::DEFAULT));
        if choices.is_empty() { Some(def) } else { chosen.map(|its| its.1) }
    }

    /// The flags that would make the tests pass, such as "+a and (+b or -c)".
    pub fn missing(&self, tests: &[FeatureTest<'r>]) -> String {
        self.describe_all(tests, true, true, false)
    }

    fn describe_all(&self, parts: &[FeatureTest<'r>], all: bool, wanted: bool, nested: bool) -> String {
        let failing =
            parts.iter().filter(|part| part.holds(&|feature| self.is_on(feature)) != wanted).collect_vec();
        let several = failing.len() > 1;
        let mut texts = failing.iter().map(|part| self.describe(part, wanted, nested || several)).unique();
        let text = texts.join(if all == wanted { " and " } else { " or " });
        if nested && several { format!("({text})") } else { text }
    }

    fn describe(&self, test: &FeatureTest<'r>, wanted: bool, nested: bool) -> String {
        match test {
            FeatureTest::Has(feature) => {
                format!(
                    "{}{}",
                    if wanted { '+' } else { '-' },
                    feature.string("Name").unwrap_or(feature.name())
                )
            }
            FeatureTest::Not(inner) => self.describe(inner, !wanted, nested),
            FeatureTest::AllOf(parts) => self.describe_all(parts, true, wanted, nested),
            FeatureTest::AnyOf(parts) => self.describe_all(parts, false, wanted, nested),
        }
    }
}
