//! What predicates mean, so that rules can ask whether one list of them follows from another.
//!
//! The assembler's side is exact. Of a `CondString` it knows the operators, comparisons with numbers, and the getters
//! that are named after features.

use std::cell::RefCell;

use indexmap::IndexSet;
use llvm_model::predicates::FeatureTest;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use td_records::{Field, Record, Records, Value};

use super::cpp::{self, Condition};
pub use super::solver::Formula;
use super::solver::{Solver, Variable};

/// Who tests the predicates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reader {
    /// By `CondString`.
    Selector,
    /// By `AssemblerCondDag`, as the disassembler does.
    Assembler,
    /// Takes each predicate's two conditions to agree.
    Both,
}

pub struct Logic<'r> {
    features: IndexSet<Record<'r>, FxBuildHasher>,
    /// By name in lower case: the features that make a getter true.
    getters: FxHashMap<String, Vec<usize>>,
    /// Each one's features, with those that they imply.
    processors: Vec<FxHashSet<usize>>,
    /// For each processor, the features that it lists itself.
    named: Vec<Vec<usize>>,
    suited: RefCell<FxHashMap<Formula, bool>>,
    predicates: Field,
    solver: RefCell<Solver>,
    atoms: RefCell<IndexSet<String, FxBuildHasher>>,
    /// For predicates, and lists of them.
    known: RefCell<FxHashMap<(Value<'r>, Reader), Formula>>,
}

impl<'r> Logic<'r> {
    pub fn new(records: &'r Records) -> Self {
        let features: IndexSet<_, _> = records.defs_of_optional("SubtargetFeature").into_iter().collect();
        let closure = |mut pending: Vec<Record<'r>>| {
            let mut reached = FxHashSet::default();
            while let Some(feature) = pending.pop() {
                if features.get_index_of(&feature).is_some_and(|number| reached.insert(number)) {
                    pending.extend(feature.defs("Implies").unwrap_or_default());
                }
            }
            reached
        };
        let implied = features.iter().map(|&feature| itertools::sorted(closure(vec![feature])).collect());
        let listed = |processor: Record<'r>| ["Features", "TuneFeatures"].map(|it| processor.defs(it));
        let processors = records.defs_of_optional("Processor").into_iter();
        let numbers = |it| {
            listed(it).into_iter().flatten().flatten().filter_map(|it| features.get_index_of(&it)).collect()
        };
        let named = processors.clone().map(numbers).collect();
        let processors = processors.map(|it| closure(listed(it).into_iter().flatten().flatten().collect()));
        let mut getters = FxHashMap::<_, Vec<_>>::default();
        for (number, feature) in features.iter().enumerate() {
            let name = match (feature.string("FieldName"), feature.string("Value")) {
                (Ok(member), Ok("true")) => member.to_owned(),
                // A level, such as that of X86's SSE.
                (_, Ok(level)) => format!("has{level}"),
                _ => continue,
            };
            getters.entry(name.to_lowercase()).or_default().push(number);
        }
        Logic {
            solver: Solver::new(implied.collect()).into(),
            processors: processors.collect(),
            named,
            features,
            getters,
            predicates: records.field("Predicates"),
            suited: Default::default(),
            atoms: Default::default(),
            known: Default::default(),
        }
    }

    /// The condition of a record that has `Predicates`.
    pub fn required_by(&self, def: Record<'r>, reader: Reader) -> Formula {
        def.get(self.predicates).map_or(Formula::TRUE, |list| self.of(list, reader))
    }

    pub fn predicates_of(&self, def: Record<'r>) -> impl Iterator<Item = Record<'r>> + Clone + use<'r> {
        let list = def.get(self.predicates).and_then(Value::as_list);
        list.into_iter().flat_map(|list| list.iter()).filter_map(Value::as_def)
    }

    /// The condition of a predicate, or of a list of them.
    pub fn of(&self, value: Value<'r>, reader: Reader) -> Formula {
        if let Some(&known) = self.known.borrow().get(&(value, reader)) {
            return known;
        }
        let formula = match (value.as_list(), value.as_def(), reader) {
            (Some(list), ..) => self.all(list.iter().map(|predicate| self.of(predicate, reader))),
            (_, Some(def), Reader::Selector) => self.of_code(def.string("CondString").unwrap_or_default()),
            (_, Some(def), Reader::Assembler) if def.bit("AssemblerMatcherPredicate") == Ok(true) => {
                FeatureTest::of(def).map_or(Formula::TRUE, |test| self.of_test(&test))
            }
            (_, Some(_), Reader::Both) => {
                self.all([Reader::Selector, Reader::Assembler].map(|it| self.of(value, it)))
            }
            _ => Formula::TRUE,
        };
        *self.known.borrow_mut().entry((value, reader)).or_insert(formula)
    }

    fn of_test(&self, test: &FeatureTest<'r>) -> Formula {
        match test {
            FeatureTest::Has(feature) => {
                self.features.get_index_of(feature).map_or(Formula::TRUE, |it| self.is(Variable::Feature(it)))
            }
            FeatureTest::Not(inner) => self.not(self.of_test(inner)),
            FeatureTest::AllOf(parts) => self.all(parts.iter().map(|part| self.of_test(part))),
            FeatureTest::AnyOf(parts) => self.any(parts.iter().map(|part| self.of_test(part))),
        }
    }

    pub fn of_code(&self, code: &str) -> Formula {
        self.of_condition(&Condition::parse(code))
    }

    fn of_condition(&self, condition: &Condition) -> Formula {
        match condition {
            Condition::Atom(atom) => self.of_atom(atom),
            Condition::Not(inner) => self.not(self.of_condition(inner)),
            Condition::All(parts) => self.all(parts.iter().map(|part| self.of_condition(part))),
            Condition::Any(parts) => self.any(parts.iter().map(|part| self.of_condition(part))),
        }
    }

    fn of_atom(&self, atom: &str) -> Formula {
        let number = |text: &str| self.atoms.borrow_mut().insert_full(text.into()).0;
        if matches!(atom, "" | "true") {
            return Formula::TRUE;
        } else if let Some((left, operator, bound)) = cpp::comparison(atom) {
            let [reaches, passes] = [bound, bound + 1].map(|it| self.is(Variable::AtLeast(number(left), it)));
            let equals = self.all([reaches, self.not(passes)]);
            return match operator {
                ">=" => reaches,
                ">" => passes,
                "<" => self.not(reaches),
                "<=" => self.not(passes),
                "==" => equals,
                _ => self.not(equals),
            };
        }
        let call = atom.strip_suffix("()").and_then(|call| call.split_once("->").or(call.split_once('.')));
        match call.and_then(|(_, getter)| self.getters.get(&getter.to_lowercase())) {
            Some(features) => self.any(features.iter().map(|&feature| self.is(Variable::Feature(feature)))),
            None => self.is(Variable::Code(number(atom))),
        }
    }

    fn is(&self, variable: Variable) -> Formula {
        self.solver.borrow_mut().variable(variable)
    }

    pub fn not(&self, formula: Formula) -> Formula {
        self.solver.borrow_mut().not(formula)
    }

    pub fn all(&self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let parts = parts.into_iter().collect();
        self.solver.borrow_mut().all(parts)
    }

    pub fn any(&self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let parts = parts.into_iter().collect();
        self.solver.borrow_mut().any(parts)
    }

    /// This and the next three are false where the answer is too hard to find.
    pub fn can_hold(&self, formula: Formula) -> bool {
        self.solver.borrow_mut().can_hold(formula) == Some(true)
    }

    pub fn never_holds(&self, formula: Formula) -> bool {
        self.solver.borrow_mut().can_hold(formula) == Some(false)
    }

    pub fn implies(&self, given: Formula, wanted: Formula) -> bool {
        given == wanted || wanted == Formula::TRUE || self.never_holds(self.all([given, self.not(wanted)]))
    }

    pub fn can_lack(&self, given: Formula, wanted: Formula) -> bool {
        given != wanted && wanted != Formula::TRUE && self.can_hold(self.all([given, self.not(wanted)]))
    }

    /// Whether a record can apply where a predicate fails, by every condition that the predicate has.
    pub fn lacks(&self, def: Record<'r>, predicate: Record<'r>) -> bool {
        if self.predicates_of(def).any(|own| own == predicate) {
            return false;
        }
        let given = self.required_by(def, Reader::Both);
        let sides = [Reader::Selector, Reader::Assembler].map(|reader| self.of(predicate.to_value(), reader));
        let mut tested = sides.into_iter().filter(|&side| side != Formula::TRUE).peekable();
        tested.peek().is_some() && tested.all(|side| self.can_lack(given, side))
    }

    /// Whether it depends on features alone.
    pub fn is_of_features(&self, formula: Formula) -> bool {
        self.solver.borrow().variables(formula).iter().all(|it| matches!(it, Variable::Feature(_)))
    }

    pub fn holds_without_features(&self, formula: Formula) -> bool {
        self.solver.borrow().value(formula, &|_| Some(false)) == Ok(true)
    }

    /// A predicate's condition for the assembler, or else for the selector.
    pub fn plainest(&self, predicate: Record<'r>) -> Formula {
        match self.of(predicate.to_value(), Reader::Assembler) {
            Formula::TRUE => self.of(predicate.to_value(), Reader::Selector),
            features => features,
        }
    }

    /// For each processor, its value with just that one's features. `None` where C++ decides.
    fn by_processor(&self, formula: Formula) -> impl Iterator<Item = Option<bool>> {
        self.processors.iter().map(move |features| {
            let has = |variable| {
                if let Variable::Feature(it) = variable { Some(features.contains(&it)) } else { None }
            };
            self.solver.borrow().value(formula, &has).ok()
        })
    }

    pub fn suits_a_processor(&self, formula: Formula) -> bool {
        let search = || self.by_processor(formula).any(|value| value != Some(false));
        *self.suited.borrow_mut().entry(formula).or_insert_with(search)
    }

    /// Whether some processors have the one and some the other, but none has both.
    pub fn processors_keep_apart(&self, a: Formula, b: Formula) -> bool {
        self.suits_a_processor(a) && self.suits_a_processor(b) && !self.suits_a_processor(self.all([a, b]))
    }

    /// Whether the processors that have what is given all get what is wanted, by way of other features.
    pub fn comes_with(&self, given: Formula, wanted: Formula) -> bool {
        let variables = self.solver.borrow().variables(wanted);
        let names_it = |named: &[usize]| named.iter().any(|&it| variables.contains(&Variable::Feature(it)));
        self.by_processor(given)
            .zip(&self.named)
            .all(|(suits, named)| suits == Some(false) || !names_it(named))
            && !self.holds_without_features(wanted)
            && self.processors_imply(given, wanted)
    }

    /// Whether some processors have what is given, and they all have what is wanted.
    pub fn processors_imply(&self, given: Formula, wanted: Formula) -> bool {
        self.suits_a_processor(given) && !self.suits_a_processor(self.all([given, self.not(wanted)]))
    }
}
