//! Boolean formulas over variables of which some imply others, and whether one can hold.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_source::id_type;

id_type! {
    /// Equal formulas have equal ids.
    pub Formula
}

impl Formula {
    pub const TRUE: Formula = Formula(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    /// A subtarget feature, by its number.
    Feature(usize),
    /// A C++ expression, by its number, is true.
    Code(usize),
    /// Such an expression is this much or more.
    AtLeast(usize, i128),
}

#[derive(PartialEq, Eq, Hash)]
enum Node {
    Is(Variable),
    Not(Formula),
    All(Vec<Formula>),
}

/// A question that needs more guesses is left open.
const MAX_GUESSES: u32 = 20_000;

pub struct Solver {
    /// For each feature, those that it implies, sorted.
    implied: Vec<Vec<usize>>,
    nodes: IndexSet<Node, FxBuildHasher>,
    answers: FxHashMap<Formula, Option<bool>>,
}

impl Solver {
    pub fn new(implied: Vec<Vec<usize>>) -> Self {
        Solver { implied, nodes: [Node::All(Vec::new())].into_iter().collect(), answers: Default::default() }
    }

    fn intern(&mut self, node: Node) -> Formula {
        Formula::new(self.nodes.insert_full(node).0)
    }

    pub fn variable(&mut self, variable: Variable) -> Formula {
        self.intern(Node::Is(variable))
    }

    pub fn not(&mut self, formula: Formula) -> Formula {
        match self.nodes[formula.index()] {
            Node::Not(inner) => inner,
            _ => self.intern(Node::Not(formula)),
        }
    }

    pub fn all(&mut self, mut parts: Vec<Formula>) -> Formula {
        parts.retain(|&part| part != Formula::TRUE);
        parts.sort_unstable();
        parts.dedup();
        if let [only] = parts[..] { only } else { self.intern(Node::All(parts)) }
    }

    pub fn any(&mut self, parts: Vec<Formula>) -> Formula {
        let negated = parts.into_iter().map(|part| self.not(part)).collect();
        let none = self.all(negated);
        self.not(none)
    }

    pub fn variables(&self, formula: Formula) -> Vec<Variable> {
        match &self.nodes[formula.index()] {
            &Node::Is(variable) => vec![variable],
            &Node::Not(inner) => self.variables(inner),
            Node::All(parts) => parts.iter().flat_map(|&part| self.variables(part)).collect(),
        }
    }

    /// Its value, or else a variable that may decide it.
    pub fn value(
        &self,
        formula: Formula,
        known: &dyn Fn(Variable) -> Option<bool>,
    ) -> Result<bool, Variable> {
        match &self.nodes[formula.index()] {
            &Node::Is(variable) => known(variable).ok_or(variable),
            &Node::Not(inner) => self.value(inner, known).map(|value| !value),
            Node::All(parts) => {
                let mut outcome = Ok(true);
                for &part in parts {
                    match self.value(part, known) {
                        Ok(false) => return Ok(false),
                        other => outcome = outcome.and(other),
                    }
                }
                outcome
            }
        }
    }

    /// It is transitive, so guesses that agree in pairs agree as a whole.
    fn entails(&self, a: Variable, b: Variable) -> bool {
        match (a, b) {
            (Variable::Feature(a), Variable::Feature(b)) => self.implied[a].binary_search(&b).is_ok(),
            (Variable::AtLeast(a, more), Variable::AtLeast(b, less)) => a == b && more >= less,
            _ => a == b,
        }
    }

    /// `None` if that is too hard to tell.
    pub fn can_hold(&mut self, formula: Formula) -> Option<bool> {
        if let Some(&answer) = self.answers.get(&formula) {
            return answer;
        }
        let answer = self.search(formula, &mut Vec::new(), &mut { MAX_GUESSES });
        *self.answers.entry(formula).or_insert(answer)
    }

    fn search(
        &self,
        formula: Formula,
        guesses: &mut Vec<(Variable, bool)>,
        budget: &mut u32,
    ) -> Option<bool> {
        let known = |wanted| {
            let decides = |&&(guessed, value): &&(Variable, bool)| match value {
                true => self.entails(guessed, wanted),
                false => self.entails(wanted, guessed),
            };
            guesses.iter().find(decides).map(|guess| guess.1)
        };
        let open = match self.value(formula, &known) {
            Ok(value) => return Some(value),
            Err(open) => open,
        };
        for value in [true, false] {
            *budget = budget.checked_sub(1)?;
            guesses.push((open, value));
            if self.search(formula, guesses, budget)? {
                return Some(true);
            }
            guesses.pop();
        }
        Some(false)
    }
}
