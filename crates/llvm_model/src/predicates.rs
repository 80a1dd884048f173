//! Defs of class `Predicate`, and the bit sets that generated code keeps them in.

use std::cell::OnceCell;

use cpp_writer::{CppWriter, unsigned_type_for, w, wln};
use itertools::iproduct;
use rustc_hash::FxHashSet;
use td_records::{Record, Records, Value};
use td_source::{Diagnostic, Result};

use crate::Models;

const CONDITION: &str = "AssemblerCondDag";

/// An `AssemblerCondDag`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FeatureTest<'r> {
    Has(Record<'r>),
    Not(Box<FeatureTest<'r>>),
    AnyOf(Vec<FeatureTest<'r>>),
    AllOf(Vec<FeatureTest<'r>>),
}

/// See [`FeatureTest::clauses`].
pub type Clause<'r> = Vec<(bool, Record<'r>)>;

impl<'r> FeatureTest<'r> {
    pub fn of(predicate: Record<'r>) -> Result<Self> {
        Self::parse(predicate.dag(CONDITION)?.to_value()).map_err(|part| {
            let expected = "a subtarget feature, `(not x)`, `(any_of x, ...)` or `(all_of x, ...)`";
            Self::error(predicate, &format!("has `{}` where {expected} belongs", part.brief())).into()
        })
    }

    pub fn error(predicate: Record, problem: &str) -> Diagnostic {
        predicate.field_error(CONDITION, format!("the assembler condition of `{predicate}` {problem}"))
    }

    fn parse(value: Value<'r>) -> Result<Self, Value<'r>> {
        if let Some(feature) = value.as_def().filter(|def| def.is_a("SubtargetFeature")) {
            return Ok(Self::Has(feature));
        }
        let dag = value.as_dag().filter(|dag| !dag.is_empty()).ok_or(value)?;
        let mut parts = dag.args().map(Self::parse).collect::<Result<Vec<_>, _>>()?;
        match dag.operator_def().map(Record::name) {
            Some("any_of") => Ok(Self::AnyOf(parts)),
            Some("all_of") => Ok(Self::AllOf(parts)),
            Some("not") if parts.len() == 1 => Ok(Self::Not(Box::new(parts.remove(0)))),
            _ => Err(value),
        }
    }

    pub fn holds(&self, has: &impl Fn(Record<'r>) -> bool) -> bool {
        match self {
            Self::Has(feature) => has(*feature),
            Self::Not(inner) => !inner.holds(has),
            Self::AnyOf(parts) => parts.iter().any(|part| part.holds(has)),
            Self::AllOf(parts) => parts.iter().all(|part| part.holds(has)),
        }
    }

    /// For a feature or its negation: whether it is negated, and the feature.
    pub fn as_literal(&self) -> Option<(bool, Record<'r>)> {
        match self {
            Self::Has(feature) => Some((false, *feature)),
            Self::Not(inner) => inner.as_literal().map(|(negated, feature)| (!negated, feature)),
            _ => None,
        }
    }

    /// The same test as clauses that must all hold, each by one of its features: whether that is negated, and the
    /// feature. `None` if that takes more than `limit` features.
    pub fn clauses(&self, limit: usize) -> Option<Vec<Clause<'r>>> {
        self.clauses_of(false, limit)
    }

    fn clauses_of(&self, negated: bool, limit: usize) -> Option<Vec<Clause<'r>>> {
        let (parts, needs_all) = match self {
            Self::Has(feature) => return Some(vec![vec![(negated, *feature)]]),
            Self::Not(inner) => return inner.clauses_of(!negated, limit),
            Self::AllOf(parts) => (parts, !negated),
            Self::AnyOf(parts) => (parts, negated),
        };
        let mut clauses = if needs_all { Vec::new() } else { vec![Vec::new()] };
        for part in parts {
            let more = part.clauses_of(negated, limit)?;
            if needs_all {
                clauses.extend(more);
            } else {
                clauses = iproduct!(&clauses, &more).map(|(a, b)| [&a[..], b].concat()).collect();
            }
            if clauses.iter().map(Vec::len).sum::<usize>() > limit {
                return None;
            }
        }
        Some(clauses)
    }

    /// Writes it as a test of a `FeatureBitset` named `FB`. `nested` puts `&&` and `||` in parentheses.
    pub fn write(&self, out: &mut CppWriter, target: &str, nested: bool) {
        match self {
            Self::Has(feature) => w!(out, "FB[{target}::{feature}]"),
            Self::Not(inner) => {
                out.push('!');
                inner.write(out, target, true);
            }
            Self::AnyOf(parts) | Self::AllOf(parts) => {
                let (open, close) = if nested && parts.len() > 1 { ("(", ")") } else { ("", "") };
                let operator = if matches!(self, Self::AnyOf(_)) { " || " } else { " && " };
                out.push_str(open);
                out.join(parts, operator, |out, part| part.write(out, target, nested || parts.len() > 1));
                out.push_str(close);
            }
        }
    }
}

/// Those of `predicates` that the assembler and disassembler test.
pub fn for_assembler<'r>(predicates: &[Record<'r>]) -> Result<Vec<Record<'r>>> {
    let mut kept = Vec::new();
    for &predicate in predicates {
        if predicate.bit("AssemblerMatcherPredicate")? {
            kept.push(predicate);
        }
    }
    Ok(kept)
}

/// The predicates of all instructions and aliases.
fn required_in_assembly(records: &Records) -> FxHashSet<Record<'_>> {
    let users = ["Instruction", "InstAlias", "MnemonicAlias"].map(|class| records.defs_of_optional(class));
    users.iter().flatten().flat_map(|user| user.defs("Predicates").unwrap_or_default()).collect()
}

/// The conditions of those of `predicates` that the assembler and disassembler test.
pub fn assembler_tests<'r>(predicates: &[Record<'r>]) -> Result<Vec<FeatureTest<'r>>> {
    for_assembler(predicates)?.into_iter().map(FeatureTest::of).collect()
}

/// `tests` joined by `&&`, in terms of `FB`.
pub fn conjunction(target: &str, tests: &[FeatureTest]) -> String {
    let mut out = CppWriter::new();
    out.join(tests, " && ", |out, test| test.write(out, target, tests.len() > 1));
    out.into_string()
}

/// The [`conjunction`] of the [`assembler_tests`]. `None` if there are none.
pub fn assembler_condition(target: &str, predicates: &[Record]) -> Result<Option<String>> {
    let tests = assembler_tests(predicates)?;
    Ok((!tests.is_empty()).then(|| conjunction(target, &tests)))
}

/// The `CondString`s of `predicates`, each in parentheses, joined by `&&`. Empty if none has one.
pub fn code_condition(predicates: &[Record]) -> Result<String> {
    let conditions =
        predicates.iter().map(|predicate| predicate.string("CondString")).collect::<Result<Vec<_>>>()?;
    let mut out = CppWriter::new();
    out.join(conditions.iter().filter(|code| !code.is_empty()), " && ", |out, code| w!(out, "({code})"));
    Ok(out.into_string())
}

/// Predicates with their bit numbers, which C++ knows as `Feature_<name>Bit`.
#[derive(Clone, Default)]
#[doc(alias = "SubtargetFeatureInfo")]
pub struct FeatureBits<'r> {
    /// In the order of creation.
    entries: Vec<(Record<'r>, usize)>,
}

/// The hardware modes that get bits after the predicates: each one's C++ condition and number, in writing order.
pub type ModeBits<'a> = &'a [(String, usize)];

impl<'r> FeatureBits<'r> {
    /// The predicates with an assembler condition, numbered in name order. One without a `CondString` counts only
    /// if something requires it.
    pub(crate) fn for_assembler(models: &Models<'r>) -> Result<Self> {
        let (mut bits, required) = (Self::default(), OnceCell::new());
        for predicate in for_assembler(&models.records().defs_of("Predicate")?)? {
            if predicate.string("CondString")?.is_empty() {
                if !required.get_or_init(|| required_in_assembly(models.records())).contains(&predicate) {
                    continue;
                }
                models.warn(Diagnostic::correction("assembler-only-predicate", predicate.span()));
            }
            bits.entries.push((predicate, bits.entries.len()));
        }
        bits.entries.sort_by_key(|(predicate, _)| predicate.serial());
        Ok(bits)
    }

    /// The predicate's bit; a new one gets the next.
    pub fn declare(&mut self, predicate: Record<'r>) -> usize {
        let at = self.search(predicate).unwrap_or_else(|at| {
            self.entries.insert(at, (predicate, self.entries.len()));
            at
        });
        self.entries[at].1
    }

    pub fn bit(&self, predicate: Record) -> Option<usize> {
        self.search(predicate).ok().map(|at| self.entries[at].1)
    }

    fn search(&self, predicate: Record) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&predicate.serial(), |(known, _)| known.serial())
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// In the order of creation.
    pub fn predicates(&self) -> impl Iterator<Item = Record<'r>> + Clone {
        self.entries.iter().map(|&(predicate, _)| predicate)
    }

    /// `enum SubtargetFeatureBits`.
    pub fn write_enum(&self, out: &mut CppWriter, modes: ModeBits) {
        wln!(out, "// One bit for each predicate that matching depends on.");
        wln!(out, "enum SubtargetFeatureBits : {} {{", unsigned_type_for(self.len() + modes.len()));
        for (predicate, bit) in &self.entries {
            wln!(out, "  Feature_{predicate}Bit = {bit},");
        }
        for (_, mode) in modes {
            wln!(out, "  Feature_HwMode{mode}Bit = {},", self.len() + mode);
        }
        wln!(out, "}};\n");
    }

    /// `SubtargetFeatureNames`, indexed by bit.
    pub fn write_names(&self, out: &mut CppWriter) {
        let mut by_bit = self.entries.clone();
        by_bit.sort_by_key(|&(_, bit)| bit);
        wln!(out, "static const char *SubtargetFeatureNames[] = {{");
        for (predicate, _) in by_bit {
            wln!(out, "  \"Feature_{predicate}\",");
        }
        wln!(out, "  nullptr\n}};\n");
    }

    /// A function that computes the bits from a `FeatureBitset`. `class` is its whole class name, or empty.
    pub fn write_from_features(
        &self,
        out: &mut CppWriter,
        target: &str,
        class: &str,
        name: &str,
    ) -> Result<()> {
        match class {
            "" => wln!(out, "FeatureBitset {name}(const FeatureBitset &FB) {{"),
            _ => wln!(out, "FeatureBitset {class}::\n{name}(const FeatureBitset &FB) const {{"),
        }
        wln!(out, "  FeatureBitset Features;");
        for predicate in self.predicates() {
            out.push_str("  if (");
            FeatureTest::of(predicate)?.write(out, target, false);
            wln!(out, ")\n    Features.set(Feature_{predicate}Bit);");
        }
        wln!(out, "  return Features;\n}}\n");
        Ok(())
    }
}

/// A `const` member function that computes the bits of `predicates` from their `CondString`s. `signature` is
/// `Class::name(parameters)`.
pub fn write_from_subtarget<'r>(
    out: &mut CppWriter,
    signature: &str,
    predicates: impl IntoIterator<Item = Record<'r>>,
    modes: ModeBits,
) -> Result<()> {
    wln!(out, "PredicateBitset {signature} const {{\n  PredicateBitset Features{{}};");
    for predicate in predicates {
        wln!(out, "  if ({})\n    Features.set(Feature_{predicate}Bit);", predicate.string("CondString")?);
    }
    for (condition, mode) in modes {
        wln!(out, "  if ({condition})\n    Features.set(Feature_HwMode{mode}Bit);");
    }
    wln!(out, "  return Features;\n}}\n");
    Ok(())
}
