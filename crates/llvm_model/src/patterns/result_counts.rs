//! Counts each fragment's results, and finds the fragments that use themselves.

use td_records::{Record, Value};
use td_source::{Result, bail};

use super::MAX_DEPTH;
use super::forest::FragmentId;
use super::roles::Sources;
use super::vocabulary::{Role, Vocabulary};

pub(super) struct ResultCounter<'a, 'r> {
    sources: &'a Sources<'a, 'r>,
    vocabulary: &'a Vocabulary<'r>,
    counts: Vec<Option<usize>>,
    /// The fragments being visited, outermost first.
    path: Vec<FragmentId>,
    /// The dags that are known to lead to no cycle.
    seen: rustc_hash::FxHashMap<Value<'r>, usize>,
}

impl<'a, 'r> ResultCounter<'a, 'r> {
    pub fn new(sources: &'a Sources<'a, 'r>, vocabulary: &'a Vocabulary<'r>) -> Self {
        let counts = vec![None; vocabulary.fragments.len()];
        ResultCounter { sources, vocabulary, counts, path: Vec::new(), seen: Default::default() }
    }

    /// A fragment that fails counts as done, so a cycle is reported once.
    pub fn count(&mut self, id: FragmentId, depth: usize) -> Result<usize> {
        if let Some(count) = self.counts[id.index()] {
            return Ok(count);
        }
        let def = self.vocabulary.fragment(id).def;
        if let Some(start) = self.path.iter().position(|&visiting| visiting == id) {
            let others = self.path[start + 1..].iter().map(|&other| self.vocabulary.fragment(other).def);
            let error = def.error(format!("the fragment `{def}` refers to itself, so it has no end"));
            return Err(others
                .fold(error, |error, other| error.note(other.span(), format!("by way of `{other}`")))
                .into());
        }
        let alternatives = def.list("Fragments")?;
        self.path.push(id);
        let count =
            alternatives.iter().try_fold(0, |most, tree| Ok(most.max(self.visit(def, tree, depth + 1)?)));
        self.path.pop();
        self.counts[id.index()] = Some(*count.as_ref().unwrap_or(&1));
        count
    }

    fn visit(&mut self, owner: Record<'r>, value: Value<'r>, depth: usize) -> Result<usize> {
        if depth > MAX_DEPTH {
            bail!(owner, "fragments and their operands nest more than {MAX_DEPTH} deep at `{owner}`");
        }
        let Some(dag) = value.as_dag() else {
            return self.operator(value, depth).map(|count| count.unwrap_or(1));
        };
        if let Some(&count) = self.seen.get(&value) {
            return Ok(count);
        }
        let mut of_operand = 1;
        for operand in dag.args() {
            of_operand = self.visit(owner, operand, depth + 1)?;
        }
        let count = self.operator(dag.operator(), depth)?.unwrap_or(of_operand);
        self.seen.insert(value, count);
        Ok(count)
    }

    /// `None` for a cast or a leaf.
    fn operator(&mut self, value: Value<'r>, depth: usize) -> Result<Option<usize>> {
        let Some(def) = value.as_def() else { return Ok(None) };
        Ok(match self.sources.role(self.vocabulary, def)? {
            Role::Fragment(id) => Some(self.count(*id, depth)?),
            Role::Node(info) => Some(info.node.result_count),
            Role::Intrinsic(info) => Some(info.results.len()),
            Role::Instruction(shape) => Some(shape.type_count),
            Role::Transform => Some(1),
            Role::Leaf(leaf) => leaf.complex.as_ref().map(|_| 1),
            Role::Set | Role::Disabled | Role::Nothing => None,
        })
    }
}
