//! Searching a value for variables that nothing inside it binds.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use td_records::store::{Nodes, Op, ValueId, uses};
use td_source::Symbol;

use crate::build::bound_names;

struct Search<'a> {
    nodes: &'a Nodes,
    /// `None` for any variable.
    wanted: Option<Symbol>,
    bound: SmallVec<[ValueId; 8]>,
    visits: usize,
    /// Shared parts would make a large value take exponential time.
    seen: FxHashSet<(ValueId, SmallVec<[ValueId; 8]>)>,
}

impl Search<'_> {
    #[inline]
    fn finds(&mut self, value: ValueId) -> bool {
        match value.as_var().map(|var| self.nodes.var(var).name) {
            Some(name) => {
                self.wanted.is_none_or(|wanted| wanted == name)
                    && !self.bound.contains(&ValueId::string(name))
            }
            None => self.nodes.uses(value) & uses::FREE != 0 && self.finds_in_node(value),
        }
    }

    fn finds_in_node(&mut self, value: ValueId) -> bool {
        const SMALL: usize = 200;
        self.visits += 1;
        if self.visits > SMALL && !self.seen.insert((value, self.bound.clone())) {
            return false;
        }
        let node = self.nodes.node(value);
        match node.op {
            Op::AnonymousName => self.wanted.is_none(),
            Op::Foreach | Op::Filter | Op::Sort | Op::Foldl => {
                node.words[..node.words.len() - 1].iter().any(|&word| self.finds(word))
                    || self.finds_in_body(node.op, node.words)
            }
            _ => {
                let mut found = false;
                node.for_each_child(|child| found = found || self.finds(child));
                found
            }
        }
    }

    fn finds_in_body(&mut self, op: Op, words: &[ValueId]) -> bool {
        let outer = self.bound.len();
        bound_names(op, words).iter().for_each(|&name| self.bound.push(name));
        let found = self.finds(words[words.len() - 1]);
        self.bound.truncate(outer);
        found
    }
}

fn search(nodes: &Nodes, wanted: Option<Symbol>) -> Search<'_> {
    Search { nodes, wanted, bound: SmallVec::new(), visits: 0, seen: FxHashSet::default() }
}

pub fn mentions(nodes: &Nodes, value: ValueId, variable: Symbol) -> bool {
    search(nodes, Some(variable)).finds(value)
}

/// Whether the body of a `!foreach` or the like has a variable from outside.
pub(crate) fn is_free_in_body(nodes: &Nodes, op: Op, words: &[ValueId]) -> bool {
    let summary = nodes.uses(words[words.len() - 1]);
    summary & (uses::FIELD | uses::TEMPLATES) != 0
        || summary & uses::FREE != 0 && search(nodes, None).finds_in_body(op, words)
}
