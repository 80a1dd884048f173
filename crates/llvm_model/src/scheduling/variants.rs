//! Kinds that depend on predicates. Each combination of choices becomes a scheduling class of its own.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Result, bail};

use super::classes::class_name;
use super::{KindId, Kinds, ModelId, Operands, SchedClassId, SchedClasses};

/// The generated tables hold a class's number in 16 bits.
const MAX_CLASSES: usize = u16::MAX as usize;
const MAX_NESTING: usize = 100;

pub struct VariantClass {
    pub name: String,
    pub operands: Operands,
    /// Those in which some class turns into this one, ascending.
    pub models: Vec<ModelId>,
}

pub struct Transition<'r> {
    pub model: ModelId,
    /// All must hold.
    pub predicates: Arc<[Record<'r>]>,
    pub to: SchedClassId,
}

/// One thing that a kind can turn into.
struct Choice<'r> {
    /// `None` if an alias simply makes it a sequence.
    predicate: Option<Record<'r>>,
    /// The predicates of all the variants of the kind that this one comes from.
    siblings: Rc<[Record<'r>]>,
    /// The steps of each kind selected.
    selected: Vec<Vec<KindId>>,
    /// Whether each kind selected is for an operand of its own.
    variadic: bool,
}

struct Choices<'r> {
    all: Vec<Choice<'r>>,
    /// Whether they are for every model, in which case one must apply.
    required: bool,
}

/// The choices made so far, and each operand's steps under them.
#[derive(Clone, Default)]
struct Path<'r> {
    tests: Vec<(Record<'r>, Rc<[Record<'r>]>)>,
    /// For writes, then for reads.
    operands: [Vec<Vec<KindId>>; 2],
}

impl<'r> Path<'r> {
    /// Whether an earlier test has already decided against `predicate`, which is one of `offered`.
    fn rules_out(&self, predicate: Record<'r>, offered: &[Choice<'r>]) -> bool {
        let is_rival = |test: &&(Record, Rc<[Record]>)| {
            test.1.contains(&predicate) && offered.iter().any(|choice| choice.predicate == Some(test.0))
        };
        self.tests
            .iter()
            .find(|test| test.0 == predicate || is_rival(test))
            .is_some_and(|test| test.0 != predicate)
    }

    fn take(&mut self, choice: &Choice<'r>, side: usize) {
        self.tests.extend(choice.predicate.map(|predicate| (predicate, choice.siblings.clone())));
        let operands = &mut self.operands[side];
        let so_far = operands.pop().unwrap_or_default();
        if choice.variadic && !choice.selected.is_empty() {
            operands.extend(choice.selected.iter().map(|steps| [&so_far[..], steps].concat()));
        } else {
            operands.push([so_far, choice.selected.concat()].concat());
        }
    }
}

type Outcomes<'r> = Rc<[(Arc<[Record<'r>]>, Operands)]>;

struct Expander<'a, 'r> {
    classes: &'a SchedClasses<'r>,
    kinds: Kinds<'r>,
    choices: FxHashMap<(KindId, ModelId), Rc<Choices<'r>>>,
    /// For some operands, their outcomes in each model that has been asked about.
    outcomes: FxHashMap<Operands, Vec<Option<Outcomes<'r>>>>,
    made: Vec<VariantClass>,
    by_operands: FxHashMap<Operands, usize>,
}

pub(super) fn expand<'r>(
    classes: &SchedClasses<'r>,
) -> Result<(Kinds<'r>, Vec<VariantClass>, Vec<Vec<Transition<'r>>>)> {
    let mut expander = Expander {
        classes,
        kinds: classes.kinds.clone(),
        choices: FxHashMap::default(),
        outcomes: FxHashMap::default(),
        made: Vec::new(),
        by_operands: FxHashMap::default(),
    };
    let real_models: Vec<_> = classes.processors.model_ids().skip(1).collect();
    let mut transitions = Vec::new();
    for class in classes.ids() {
        let (mut found, mut overridden) = (Vec::new(), Vec::new());
        for mapping in classes.itinerary_mappings_of(class) {
            expander.add_transitions(&mapping.operands, &[mapping.model], &[], &mut found)?;
        }
        for each in classes.overrides_of(class) {
            expander.add_transitions(&each.operands, &[each.model], &overridden, &mut found)?;
            overridden.push(each.model);
        }
        if !classes[class].operands.writes.is_empty() {
            expander.add_transitions(&classes[class].operands, &real_models, &overridden, &mut found)?;
        }
        transitions.push(found);
    }
    while let Some(class) = expander.made.get(transitions.len() - classes.all().len()) {
        let (operands, models, mut found) = (class.operands.clone(), class.models.clone(), Vec::new());
        if !operands.writes.is_empty() {
            expander.add_transitions(&operands, &models, &[], &mut found)?;
        }
        transitions.push(found);
    }
    Ok((expander.kinds, expander.made, transitions))
}

impl<'r> Expander<'_, 'r> {
    fn add_transitions(
        &mut self,
        operands: &Operands,
        models: &[ModelId],
        overridden: &[ModelId],
        found: &mut Vec<Transition<'r>>,
    ) -> Result<()> {
        let count = self.classes.processors.models.len();
        let (key, mut known) =
            self.outcomes.remove_entry(operands).unwrap_or_else(|| (operands.clone(), vec![None; count]));
        for &model in models {
            // This runs for overridden models too: the sequences that it makes can name later classes.
            let outcomes = match &mut known[model.index()] {
                Some(outcomes) => outcomes,
                unknown => unknown.insert(self.find_outcomes(operands, model)?),
            };
            if !outcomes.is_empty() && !overridden.contains(&model) {
                for (predicates, operands) in outcomes.iter() {
                    found.push(Transition {
                        model,
                        predicates: predicates.clone(),
                        to: self.class_for(operands, model)?,
                    });
                }
            }
        }
        self.outcomes.insert(key, known);
        Ok(())
    }

    fn class_for(&mut self, operands: &Operands, model: ModelId) -> Result<SchedClassId> {
        let at = self.by_operands.get(operands).copied().unwrap_or_else(|| {
            let name = class_name("", operands, &self.kinds);
            self.made.push(VariantClass { name, operands: operands.clone(), models: Vec::new() });
            *self.by_operands.entry(operands.clone()).or_insert(self.made.len() - 1)
        });
        let models = &mut self.made[at].models;
        if let Err(place) = models.binary_search(&model) {
            models.insert(place, model);
        }
        let number = self.classes.all().len() + at;
        if number > MAX_CLASSES {
            let model = self.classes.processors[model].def;
            bail!(model, "the variants of `{model}` lead to more than {MAX_CLASSES} scheduling classes");
        }
        Ok(SchedClassId::new(number))
    }

    fn find_outcomes(&mut self, operands: &Operands, model: ModelId) -> Result<Outcomes<'r>> {
        let may_vary = |&id: &KindId| {
            let kind = &self.kinds[id];
            kind.has_variants
                || kind.sequence.is_some()
                || kind.aliases.iter().any(|alias| alias.model.is_none_or(|its| its == model))
        };
        if !operands.writes.iter().chain(&operands.reads).any(may_vary) {
            return Ok(Rc::default());
        }
        let flat = |kinds: &[KindId]| kinds.iter().map(|&kind| self.steps(kind)).collect::<Result<Vec<_>>>();
        let mut paths =
            vec![Path { tests: Vec::new(), operands: [flat(&operands.writes)?, flat(&operands.reads)?] }];
        for round in 0.. {
            let (mut next, mut chosen) = (Vec::new(), None);
            for path in paths {
                chosen = self.choose_once(path, model, &mut next)?.or(chosen);
            }
            paths = next;
            let Some(kind) = chosen else { break };
            if round == MAX_NESTING {
                return Err(self.endless(kind));
            }
        }
        let outcome = |mut path: Path<'r>| {
            let mut side = |at: usize| {
                let filled = path.operands[at].iter().filter(|steps| !steps.is_empty());
                filled.map(|steps| self.kinds.sequence_of(steps)).collect()
            };
            let operands = Operands { writes: side(0), reads: side(1) };
            path.tests.dedup_by_key(|test| test.0);
            (path.tests.iter().map(|test| test.0).collect(), operands)
        };
        Ok(paths.into_iter().filter(|path| !path.tests.is_empty()).map(outcome).collect())
    }

    fn endless(&self, kind: KindId) -> td_source::Error {
        let message = format!(
            "the variants of `{}` lead back to it, or combine in too many ways",
            self.kinds[kind].name
        );
        self.kinds.error(kind, message).into()
    }

    fn steps(&self, kind: KindId) -> Result<Vec<KindId>> {
        let mut steps = Vec::new();
        match self.kinds[kind].def {
            Some(_) if self.kinds[kind].is_read => steps.push(kind),
            _ => self.kinds.flatten(kind, None, &mut steps)?,
        }
        Ok(steps)
    }

    /// Replaces each step of `path` by its choices, one level deep. Returns a kind that had some.
    fn choose_once(
        &mut self,
        path: Path<'r>,
        model: ModelId,
        out: &mut Vec<Path<'r>>,
    ) -> Result<Option<KindId>> {
        let (first, mut chosen) = (out.len(), None);
        out.push(Path { tests: path.tests, ..Path::default() });
        for (side, operands) in path.operands.iter().enumerate() {
            for steps in operands {
                out[first..].iter_mut().for_each(|path| path.operands[side].push(Vec::new()));
                for &kind in steps {
                    let choices = self.choices(kind, model)?;
                    for at in first..out.len() {
                        if self.branch(out, at, kind, &choices, side)? {
                            chosen = Some(kind);
                        }
                    }
                }
            }
        }
        Ok(chosen)
    }

    /// `paths[at]` takes the first choice that is open to it, and new copies of it take the others.
    fn branch(
        &self,
        paths: &mut Vec<Path<'r>>,
        at: usize,
        kind: KindId,
        choices: &Choices<'r>,
        side: usize,
    ) -> Result<bool> {
        let is_open = |choice: &&Choice<'r>| {
            choice.predicate.is_none_or(|predicate| !paths[at].rules_out(predicate, &choices.all))
        };
        let open: Vec<_> = choices.all.iter().filter(is_open).collect();
        let Some((first, others)) = open.split_first() else {
            if choices.required {
                let message = format!(
                    "`{}` has no variant that can apply here, and it is not tied to one machine model",
                    self.kinds[kind].name
                );
                return Err(self.kinds.error(kind, message).into());
            }
            paths[at].operands[side].last_mut().into_iter().for_each(|steps| steps.push(kind));
            return Ok(false);
        };
        let steps: usize = paths[at].operands[side].iter().map(Vec::len).sum();
        if paths.len() > MAX_CLASSES || paths[at].tests.len().max(steps) > MAX_NESTING * 10 {
            return Err(self.endless(kind));
        }
        for other in others {
            let mut copy = paths[at].clone();
            copy.take(other, side);
            paths.push(copy);
        }
        paths[at].take(first, side);
        Ok(true)
    }

    fn choices(&mut self, id: KindId, model: ModelId) -> Result<Rc<Choices<'r>>> {
        if let Some(known) = self.choices.get(&(id, model)) {
            return Ok(known.clone());
        }
        let is_generic = |scope: Option<ModelId>| scope.is_none_or(|its| its == ModelId::NONE);
        let mut choices = Choices { all: Vec::new(), required: false };
        let kind = &self.kinds[id];
        if let (true, Some(def)) = (kind.has_variants, kind.def) {
            let scope = self.classes.processors.optional_model_of(def)?;
            if is_generic(scope) || scope == Some(model) {
                choices = Choices { all: self.variants_of(def, kind.is_read)?, required: is_generic(scope) };
            }
        }
        for alias in kind.aliases.iter().filter(|alias| is_generic(alias.model) || alias.model == Some(model))
        {
            if !choices.all.is_empty() {
                let model = &self.classes.processors[model].name;
                bail!(alias.def, "`{}` already has variants or an alias in `{model}`", kind.name);
            }
            let replacement = &self.kinds[alias.replacement];
            if let (true, Some(def)) = (replacement.has_variants, replacement.def) {
                choices.all = self.variants_of(def, kind.is_read)?;
            } else if replacement.sequence.is_some() {
                let selected = vec![self.steps(alias.replacement)?];
                choices.all.push(Choice {
                    predicate: None,
                    siblings: Rc::default(),
                    selected,
                    variadic: false,
                });
            }
            choices.required |= is_generic(alias.model) && !choices.all.is_empty();
        }
        Ok(self.choices.entry((id, model)).or_insert(Rc::new(choices)).clone())
    }

    fn variants_of(&self, def: Record<'r>, is_read: bool) -> Result<Vec<Choice<'r>>> {
        let (variants, variadic) = (def.defs("Variants")?, def.bit("Variadic")?);
        let siblings: Rc<[Record]> =
            variants.iter().map(|variant| variant.def("Predicate")).collect::<Result<_>>()?;
        let steps = |selected: Record<'r>| match self.kinds.id(selected) {
            Some(id) if self.kinds[id].is_read == is_read => self.steps(id),
            _ => bail!(def, "`{def}` cannot turn into `{selected}`: one is a read and the other a write"),
        };
        let choice = |(variant, &predicate): (&Record<'r>, &Record<'r>)| {
            let selected = variant.defs("Selected")?.into_iter().map(steps).collect::<Result<_>>()?;
            Ok(Choice { predicate: Some(predicate), siblings: siblings.clone(), selected, variadic })
        };
        variants.iter().zip(siblings.iter()).map(choice).collect()
    }
}

/// Whether the predicate of a `SchedVar` is `NoSchedPred`, or another like it.
pub fn always_holds(predicate: Record) -> Result<bool> {
    Ok(predicate.is_a("MCSchedPredicate") && predicate.def("Pred")?.is_a("MCTrue"))
}
