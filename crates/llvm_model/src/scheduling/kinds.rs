//! The kinds of write and read that operands are given: defs of `SchedWrite` and `SchedRead`.

use std::borrow::Cow;
use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use td_records::{Record, Records, Value, compare_numeric};
use td_source::{Diagnostic, Result, bail, id_type};

use super::{ModelId, Processors};
use crate::bounded::int_within;

id_type! {
    /// The declared writes come first, from 1 and in name order; for them this is the `WriteResourceID`.
    pub KindId
}

/// Sequences and aliases can refer to themselves, and repeats multiply.
const MAX_STEPS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Alias<'r> {
    pub def: Record<'r>,
    /// `None` if it holds in every model.
    pub model: Option<ModelId>,
    pub replacement: KindId,
}

#[derive(Clone, Default)]
#[doc(alias = "CodeGenSchedRW")]
pub struct Kind<'r> {
    pub name: Cow<'r, str>,
    /// `None` for a sequence that variants put together.
    pub def: Option<Record<'r>>,
    pub is_read: bool,
    pub has_variants: bool,
    /// The steps, and how often they are repeated.
    pub sequence: Option<(Vec<KindId>, i64)>,
    pub aliases: Vec<Alias<'r>>,
}

/// Only kinds that something uses.
#[derive(Clone)]
pub struct Kinds<'r> {
    all: Vec<Kind<'r>>,
    by_def: FxHashMap<Record<'r>, KindId>,
    by_steps: FxHashMap<Vec<KindId>, KindId>,
}

/// The kinds of an instruction's results and inputs.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Operands {
    pub writes: Vec<KindId>,
    pub reads: Vec<KindId>,
}

impl<'r> Kinds<'r> {
    /// `lists` are the values of the fields that name kinds.
    pub(super) fn read(
        records: &'r Records,
        lists: impl Iterator<Item = Value<'r>>,
        processors: &Processors<'r>,
    ) -> Result<Self> {
        let aliases = records.defs_of_optional("SchedAlias");
        let lists: FxHashSet<Value> = lists.collect();
        let mut pending: Vec<Record> = lists
            .into_iter()
            .filter_map(Value::as_list)
            .flat_map(|list| list.iter())
            .filter_map(Value::as_def)
            .collect();
        for alias in &aliases {
            pending.push(alias.def("AliasRW")?);
        }
        let [write, sequence, variant] =
            ["SchedWrite", "WriteSequence", "SchedVariant"].map(|name| records.class(name));
        let mut used = FxHashSet::default();
        while let Some(def) = pending.pop() {
            if !used.insert(def) {
            } else if def.is(sequence) {
                pending.append(&mut def.defs("Writes")?);
            } else if def.is(variant) {
                for choice in def.defs("Variants")? {
                    pending.append(&mut choice.defs("Selected")?);
                }
            }
        }
        let mut defs: Vec<_> = used.into_iter().map(|def| (!def.is(write), def.name(), def)).collect();
        defs.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| compare_numeric(a.1, b.1)));

        let by_def = defs.iter().enumerate().map(|(at, entry)| (entry.2, KindId::new(at + 1))).collect();
        let mut kinds = Kinds { all: vec![Kind::default()], by_def, by_steps: FxHashMap::default() };
        for (is_read, name, def) in defs {
            let mut kind = Kind {
                name: name.into(),
                def: Some(def),
                is_read,
                has_variants: def.is(variant),
                ..Kind::default()
            };
            if def.is(sequence) {
                let steps: Vec<_> = def.defs("Writes")?.iter().map(|step| kinds.by_def[step]).collect();
                kinds.by_steps.entry(steps.clone()).or_insert(KindId::new(kinds.all.len()));
                kind.sequence = Some((steps, int_within(def, "Repeat", 0..=i64::MAX)?));
            }
            kinds.all.push(kind);
        }
        kinds.attach(&aliases, processors)?;
        Ok(kinds)
    }

    fn attach(&mut self, aliases: &[Record<'r>], processors: &Processors<'r>) -> Result<()> {
        let mut replacements = FxHashSet::default();
        for &def in aliases {
            let (original, replacement) = (def.def("MatchRW")?, def.def("AliasRW")?);
            let id = self.by_def[&replacement];
            if original.is_a("SchedWrite") == self[id].is_read {
                bail!(
                    def,
                    "`{replacement}` cannot stand in for `{original}`: one is a read and the other a write"
                );
            }
            replacements.insert(replacement);
            if replacements.contains(&original) {
                bail!(def, "`{original}` stands in for another kind, so it cannot have an alias itself");
            }
            if let Some(original) = self.id(original) {
                self.all[original.index()].aliases.push(Alias {
                    def,
                    model: processors.optional_model_of(def)?,
                    replacement: id,
                });
            }
        }
        Ok(())
    }

    /// One more than the largest id.
    pub fn id_limit(&self) -> usize {
        self.all.len()
    }

    pub fn id(&self, def: Record<'r>) -> Option<KindId> {
        self.by_def.get(&def).copied()
    }

    /// Sorts a list of kinds, which [`read`](Self::read) was given, into writes and reads.
    pub(super) fn operands(&self, list: Value<'r>) -> Operands {
        let defs = list.as_list().into_iter().flat_map(|list| list.iter()).filter_map(Value::as_def);
        let (reads, writes) = defs.filter_map(|def| self.id(def)).partition(|&id| self[id].is_read);
        Operands { writes, reads }
    }

    /// The kind that is these steps, one after another.
    pub(super) fn sequence_of(&mut self, steps: &[KindId]) -> KindId {
        if let [only] = steps {
            return *only;
        }
        self.by_steps.get(steps).copied().unwrap_or_else(|| {
            let names: Vec<&str> = steps.iter().map(|&step| &*self[step].name).collect();
            let (name, is_read) = (format!("({})", names.join("_")).into(), self[steps[0]].is_read);
            self.all.push(Kind { name, is_read, sequence: Some((steps.to_vec(), 1)), ..Kind::default() });
            *self.by_steps.entry(steps.to_vec()).or_insert(KindId::new(self.all.len() - 1))
        })
    }

    /// Appends the plain steps of a kind. With a model, its aliases apply too.
    pub fn flatten(&self, kind: KindId, model: Option<ModelId>, out: &mut Vec<KindId>) -> Result<()> {
        let mut pending: SmallVec<[KindId; 8]> = smallvec![kind];
        let mut budget = MAX_STEPS;
        while let Some(id) = pending.pop() {
            let applies =
                |alias: &Alias| Ok(model.is_some() && (alias.model.is_none() || alias.model == model));
            let alias = self.only_alias(id, applies)?;
            let (steps, repeats) = match (&alias, &self[id].sequence) {
                (Some(replacement), _) => (std::slice::from_ref(replacement), 1),
                (None, Some((steps, repeats))) => (&steps[..], usize::try_from(*repeats).unwrap_or(0)),
                (None, None) => {
                    out.push(id);
                    continue;
                }
            };
            let count = steps.len().saturating_mul(repeats);
            let Some(left) = budget.checked_sub(count) else {
                let message = format!(
                    "`{}` is defined in terms of itself, or has more than {MAX_STEPS} steps",
                    self[id].name
                );
                return Err(self.error(id, message).into());
            };
            budget = left;
            pending.extend(steps.iter().rev().copied().cycle().take(count));
        }
        Ok(())
    }

    /// What replaces a kind, by the one alias of it that `applies`.
    pub(super) fn only_alias(
        &self,
        id: KindId,
        applies: impl Fn(&Alias<'r>) -> Result<bool>,
    ) -> Result<Option<KindId>> {
        let mut found = None;
        for alias in &self[id].aliases {
            if applies(alias)?
                && let Some(first) = found.replace(alias)
            {
                let error =
                    alias.def.error(format!("`{}` has two aliases in one machine model", self[id].name));
                return Err(error.note(first.def.span(), "the other one is here").into());
            }
        }
        Ok(found.map(|alias| alias.replacement))
    }

    /// An error at a kind's def, or at that of its first step.
    pub fn error(&self, id: KindId, message: String) -> Diagnostic {
        match self[id].def.or_else(|| self[*self[id].sequence.as_ref()?.0.first()?].def) {
            Some(def) => def.error(message),
            None => Diagnostic::error(None, message),
        }
    }
}

impl<'r> Index<KindId> for Kinds<'r> {
    type Output = Kind<'r>;

    #[inline]
    fn index(&self, id: KindId) -> &Kind<'r> {
        &self.all[id.index()]
    }
}
