//! Groups rules under the checks that they share, and turns runs of groups into switches.

use std::collections::BTreeMap;

use gen_api::Same;
use itertools::Itertools;
use llvm_model::instructions::{Instruction, Instructions};
use llvm_release::Release;
use rustc_hash::FxHashMap;
use td_source::{Diagnostic, Result};

use super::checks::{Check, Test};
use super::llt::Llt;
use super::order;
use super::rule::Rule;

pub(super) enum Shape<'a, 'r> {
    /// A position in the table's rules.
    Rule(usize),
    Group(Vec<Check<'a, 'r>>, Vec<Node<'a, 'r>>),
    /// With one of the checks that it replaces. The cases ascend.
    Switch(Check<'a, 'r>, Vec<(usize, Node<'a, 'r>)>),
}

pub(super) struct Node<'a, 'r> {
    pub shape: Shape<'a, 'r>,
    /// In bytes, once it is measured.
    pub size: usize,
}

impl Node<'_, '_> {
    fn first_rule(&self) -> usize {
        match &self.shape {
            Shape::Rule(index) => *index,
            Shape::Group(_, members) => members[0].first_rule(),
            Shape::Switch(_, cases) => cases[0].1.first_rule(),
        }
    }
}

impl<'a, 'r> From<Shape<'a, 'r>> for Node<'a, 'r> {
    fn from(shape: Shape<'a, 'r>) -> Self {
        Node { shape, size: 0 }
    }
}

#[doc(alias = "MatchTable")]
pub struct Table<'a, 'r> {
    pub(super) rules: Vec<Rule<'a, 'r>>,
    pub(super) nodes: Vec<Node<'a, 'r>>,
    pub(super) release: Release,
    root_opcodes: Vec<&'a Instruction<'r>>,
    /// In ascending order.
    pub types: Vec<Llt>,
    type_numbers: FxHashMap<Llt, usize>,
    corrections: Vec<Diagnostic>,
}

/// The executor reads a type's number as a signed byte.
const MAX_TYPES: usize = 128;

/// Whether llvm-tblgen takes two different checks for one.
fn look_alike(a: &Check, b: &Check) -> bool {
    a.operand == b.operand
        && match (a.test, b.test) {
            (Test::LeafPredicate(_), Test::LeafPredicate(_)) => true,
            (Test::SameAs { operand, name, .. }, Test::SameAs { operand: other, name: its_name, .. }) => {
                (operand, name) == (other, its_name)
            }
            _ => false,
        }
}

impl<'a, 'r> Table<'a, 'r> {
    pub fn new(
        rules: Vec<Rule<'a, 'r>>,
        mut types: Vec<Llt>,
        instructions: &Instructions,
        release: Release,
        optimizes: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        types.sort_unstable_by_key(|ty| ty.sort_key(release));
        types.dedup();
        if types.len() > MAX_TYPES
            && let Some(rule) = rules.last()
        {
            let (span, count) = (rule.header.span, types.len());
            diagnostics.push(Diagnostic::correction("match-table-limit", span));
            let message = format!("the rules mention {count} types, but a match table holds {MAX_TYPES}");
            return Err(Diagnostic::error(span, message).into());
        }
        let mut order = order::by_priority(&rules, instructions, release);
        let root_opcodes = order.iter().map(|&index| rules[index].opcode).unique_by(|it| it.opcode).collect();
        if optimizes {
            order::gather_by_opcode(&rules, &mut order);
        }
        let type_numbers = types.iter().copied().zip(0..).collect();
        let mut nodes = order.into_iter().map(|index| Shape::Rule(index).into()).collect();
        let mut table = Table {
            rules,
            nodes: Vec::new(),
            release,
            root_opcodes,
            types,
            type_numbers,
            corrections: Vec::new(),
        };
        if optimizes {
            let groups = table.group(nodes, true);
            nodes = table.switch(groups);
        }
        table.nodes = nodes;
        diagnostics.append(&mut table.corrections);
        Ok(table)
    }

    pub fn rules(&self) -> &[Rule<'a, 'r>] {
        &self.rules
    }

    /// Of the rules' roots, in the order of the rules' priority.
    pub fn root_opcodes(&self) -> &[&'a Instruction<'r>] {
        &self.root_opcodes
    }

    /// A group's first check, or what `of_rule` takes from a rule.
    #[inline]
    fn check_of<'n>(
        &'n self,
        node: &'n Node<'a, 'r>,
        of_rule: impl Fn(&'n Rule<'a, 'r>) -> Option<&'n Check<'a, 'r>>,
    ) -> Option<&'n Check<'a, 'r>> {
        match &node.shape {
            Shape::Rule(index) => of_rule(&self.rules[*index]),
            Shape::Group(checks, _) => checks.first(),
            Shape::Switch(..) => None,
        }
    }

    fn give_up_first_check(&mut self, node: &mut Node) {
        match &mut node.shape {
            Shape::Rule(index) => self.rules[*index].give_up_first_check(),
            Shape::Group(checks, _) => _ = checks.remove(0),
            Shape::Switch(..) => {}
        }
    }

    /// The next check of the nodes, if they can share it.
    fn common_check<'n>(&self, nodes: impl IntoIterator<Item = &'n Node<'a, 'r>>) -> Option<Check<'a, 'r>>
    where
        'a: 'n,
    {
        let mut checks = nodes.into_iter().map(|node| self.check_of(node, Rule::shareable_check));
        let first = checks.next()??;
        checks.all(|check| check == Some(first)).then_some(*first)
    }

    /// Each run of nodes that start with the same check becomes a group, which takes over all that they share.
    fn group(&mut self, nodes: Vec<Node<'a, 'r>>, nests: bool) -> Vec<Node<'a, 'r>> {
        let (mut result, mut nodes) = (Vec::new(), nodes.into_iter());
        while let Some(first) = nodes.next() {
            let later = nodes.as_slice();
            let alike = later.iter().take_while(|node| self.common_check([&first, node]).is_some()).count();
            if let Some(next) = later.get(alike) {
                self.note_unshared(&first, std::slice::from_ref(next));
            }
            if alike == 0 {
                result.push(first);
                continue;
            }
            let mut members: Vec<Node> = std::iter::once(first).chain(nodes.by_ref().take(alike)).collect();
            let mut shared = Vec::new();
            while let Some(check) = self.common_check(&members) {
                shared.push(check);
                members.iter_mut().for_each(|member| self.give_up_first_check(member));
            }
            self.note_unshared(&members[0], &members[1..]);
            result.push(Shape::Group(shared, if nests { self.regroup(members) } else { members }).into());
        }
        result
    }

    /// The nodes do not share their next check. Names the correction if they would in llvm-tblgen's table.
    fn note_unshared(&mut self, node: &Node<'a, 'r>, others: &[Node<'a, 'r>]) {
        let Some(first) = self.check_of(node, Rule::leading_check) else { return };
        let mut checks = others.iter().map(|other| self.check_of(other, Rule::leading_check));
        let name = if checks.clone().all(|check| check == Some(first)) {
            "check-before-record"
        } else if checks.all(|check| check.is_some_and(|check| look_alike(first, check))) {
            "unlike-checks-shared"
        } else {
            return;
        };
        self.corrections.push(Diagnostic::correction(name, self.rules[node.first_rule()].header.span));
    }

    fn type_number(&self, ty: Llt) -> Option<usize> {
        self.type_numbers.get(&ty).copied()
    }

    /// Nodes for different types of result cannot both match, so they may be sorted by that type.
    fn regroup(&mut self, mut members: Vec<Node<'a, 'r>>) -> Vec<Node<'a, 'r>> {
        let result_type = |node: &Node<'a, 'r>| match self.check_of(node, Rule::first_check)? {
            Check { operand: 0, test: Test::Type(ty), .. } => self.type_number(*ty),
            _ => None,
        };
        members
            .split_mut(|node| result_type(node).is_none())
            .for_each(|run| run.sort_by_cached_key(result_type));
        let groups = self.group(members, self.release.nests_rule_groups());
        self.switch(groups)
    }

    /// A node's first check and its case number, if a switch can make that check.
    fn case(&self, node: &Node<'a, 'r>) -> Option<(Check<'a, 'r>, usize)> {
        let check = *self.check_of(node, Rule::first_check)?;
        match check.test {
            Test::Opcode(Same(instruction)) => Some((check, instruction.opcode.index())),
            Test::Type(ty) | Test::Shape(ty) => Some((check, self.type_number(ty)?)),
            _ => None,
        }
    }

    /// Each run of nodes that ask the same question and want different answers becomes a switch.
    fn switch(&mut self, nodes: Vec<Node<'a, 'r>>) -> Vec<Node<'a, 'r>> {
        let (mut result, mut nodes) = (Vec::new(), nodes.into_iter().peekable());
        while let Some(node) = nodes.next() {
            let Some((check, value)) = self.case(&node) else {
                result.push(node);
                continue;
            };
            let mut cases = BTreeMap::from([(value, vec![node])]);
            while let Some((other, value)) = nodes.peek().and_then(|next| self.case(next))
                && (other.operand, other.test.rank()) == (check.operand, check.test.rank())
                && (self.release.nests_rule_groups() || !cases.contains_key(&value))
            {
                cases.entry(value).or_default().extend(nodes.next());
            }
            if cases.len() == 1 {
                result.extend(cases.into_values().flatten());
                continue;
            }
            let cases = cases.into_iter().map(|(value, mut members)| {
                members.iter_mut().for_each(|member| self.give_up_first_check(member));
                (value, Shape::Group(Vec::new(), self.group(members, true)).into())
            });
            result.push(Shape::Switch(check, cases.collect()).into());
        }
        result
    }
}
