//! Groups rules under the checks that they share, turns runs of groups into switches, and writes the result.

use cpp_writer::{CppWriter, put};
use gen_api::Same;
use llvm_model::instructions::Instructions;
use td_source::{Diagnostic, Result};

use super::bytes::{Bytes, Names, named};
use super::checks::{Check, Test};
use super::features::FeatureSet;
use super::llt::Llt;
use super::order;
use super::rule::Rule;

enum Shape<'a, 'r> {
    /// A position in the table's rules.
    Rule(usize),
    Group(Vec<Check<'a, 'r>>, Vec<Node<'a, 'r>>),
    /// With one of the checks that it replaces. The cases ascend.
    Switch(Check<'a, 'r>, Vec<(usize, Node<'a, 'r>)>),
}

struct Node<'a, 'r> {
    shape: Shape<'a, 'r>,
    /// In bytes, once it is measured.
    size: usize,
}

impl<'a, 'r> From<Shape<'a, 'r>> for Node<'a, 'r> {
    fn from(shape: Shape<'a, 'r>) -> Self {
        Node { shape, size: 0 }
    }
}

#[doc(alias = "MatchTable")]
pub struct Table<'a, 'r> {
    rules: Vec<Rule<'a, 'r>>,
    nodes: Vec<Node<'a, 'r>>,
    /// In ascending order.
    pub types: Vec<Llt>,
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
        optimizes: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        types.sort_unstable();
        types.dedup();
        if types.len() > MAX_TYPES
            && let Some(rule) = rules.last()
        {
            let (span, count) = (rule.header.span, types.len());
            diagnostics.push(Diagnostic::correction("match-table-limit", span));
            let message = format!("the rules mention {count} types, but a match table holds {MAX_TYPES}");
            return Err(Diagnostic::error(span, message).into());
        }
        let mut order = order::by_priority(&rules, instructions);
        let mut table = Table { rules, nodes: Vec::new(), types, corrections: Vec::new() };
        table.nodes = if optimizes {
            order::gather_by_opcode(&table.rules, &mut order);
            let groups = table.group(&order, true);
            table.switch(groups)
        } else {
            order.into_iter().map(|index| Shape::Rule(index).into()).collect()
        };
        diagnostics.append(&mut table.corrections);
        Ok(table)
    }

    pub fn rules(&self) -> &[Rule<'a, 'r>] {
        &self.rules
    }

    /// Each run of rules that start with the same check becomes a group, which takes over all that they share.
    fn group(&mut self, mut order: &[usize], nests: bool) -> Vec<Node<'a, 'r>> {
        let mut nodes = Vec::new();
        while let Some((&first, later)) = order.split_first() {
            let check = self.rules[first].shareable_check();
            let alike = later
                .iter()
                .take_while(|&&index| check.is_some() && self.rules[index].shareable_check() == check);
            let run;
            (run, order) = order.split_at(1 + alike.count());
            if let Some(&next) = order.first() {
                self.note_unshared(&[first, next]);
            }
            if run.len() == 1 {
                nodes.push(Shape::Rule(first).into());
                continue;
            }
            let mut shared = Vec::new();
            while let Some(&check) = self.rules[first].shareable_check()
                && run.iter().all(|&index| self.rules[index].shareable_check() == Some(&check))
            {
                shared.push(check);
                run.iter().for_each(|&index| self.rules[index].give_up_first_check());
            }
            self.note_unshared(run);
            let members = if nests {
                self.regroup(run)
            } else {
                run.iter().map(|&index| Shape::Rule(index).into()).collect()
            };
            nodes.push(Shape::Group(shared, members).into());
        }
        nodes
    }

    /// The rules do not share their next check. Names the correction if they would in llvm-tblgen's table.
    fn note_unshared(&mut self, rules: &[usize]) {
        let mut checks = rules.iter().map(|&index| self.rules[index].leading_check());
        let Some(Some(first)) = checks.next() else { return };
        let span = self.rules[rules[0]].header.span;
        if checks.clone().all(|check| check == Some(first)) {
            self.corrections.push(Diagnostic::correction("check-before-record", span));
        } else if checks.all(|check| check.is_some_and(|check| look_alike(first, check))) {
            self.corrections.push(Diagnostic::correction("unlike-checks-shared", span));
        }
    }

    /// Rules for different types cannot both match, so they may be sorted by type.
    fn regroup(&mut self, members: &[usize]) -> Vec<Node<'a, 'r>> {
        let mut typed: Vec<_> =
            members.iter().map(|&index| (self.rules[index].leading_result_type(), index)).collect();
        typed.split_mut(|entry| entry.0.is_none()).for_each(|run| run.sort_by_key(|entry| entry.0));
        let groups = self.group(&typed.into_iter().map(|entry| entry.1).collect::<Vec<_>>(), false);
        self.switch(groups)
    }

    /// A node's first check and its case number, if a switch can make that check.
    fn case(&self, node: &Node<'a, 'r>) -> Option<(Check<'a, 'r>, usize)> {
        let check = *match &node.shape {
            Shape::Rule(index) => self.rules[*index].first_check(),
            Shape::Group(checks, _) => checks.first(),
            Shape::Switch(..) => None,
        }?;
        match check.test {
            Test::Opcode(Same(instruction)) => Some((check, instruction.opcode.index())),
            Test::Type(ty) => Some((check, self.types.binary_search(&ty).ok()?)),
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
            let mut cases = vec![(value, node)];
            while let Some((other, value)) = nodes.peek().and_then(|next| self.case(next))
                && (other.operand, other.test.rank()) == (check.operand, check.test.rank())
                && let Err(at) = cases.binary_search_by_key(&value, |case| case.0)
                && let Some(next) = nodes.next()
            {
                cases.insert(at, (value, next));
            }
            if cases.len() == 1 {
                result.extend(cases.pop().map(|case| case.1));
                continue;
            }
            for (_, case) in &mut cases {
                match &mut case.shape {
                    Shape::Rule(index) => self.rules[*index].give_up_first_check(),
                    Shape::Group(checks, _) => _ = checks.remove(0),
                    Shape::Switch(..) => {}
                }
            }
            result.push(Shape::Switch(check, cases).into());
        }
        result
    }

    /// Writes the initialiser, and returns its size in bytes. Each rule's text is freed as it is written.
    pub fn write(mut self, names: Names, features: &[FeatureSet], out: &mut CppWriter) -> usize {
        let nowhere = &mut CppWriter::new();
        let mut measurer = Writer {
            bytes: Bytes::<false> { names, out: nowhere, size: 0 },
            rules: &mut self.rules,
            features,
        };
        self.nodes.iter_mut().for_each(|node| measurer.node(node));
        out.reserve(measurer.bytes.size * 16);
        let mut writer =
            Writer { bytes: Bytes::<true> { names, out, size: 0 }, rules: &mut self.rules, features };
        self.nodes.iter_mut().for_each(|node| writer.node(node));
        writer.bytes.op("GIM_Reject").size
    }
}

/// It runs twice: first to measure each node, and then to write, when the targets of jumps are known.
struct Writer<'w, 'a, 'r, const WRITES: bool> {
    bytes: Bytes<'w, 'w, 'w, WRITES>,
    rules: &'w mut [Rule<'a, 'r>],
    features: &'w [FeatureSet<'w>],
}

impl<'a, 'r, const WRITES: bool> Writer<'_, 'a, 'r, WRITES> {
    /// Starts a block that goes on at `end` if one of its checks fails.
    fn attempt(&mut self, end: usize) {
        if WRITES {
            put!(self.bytes.out, "\n    /*", self.bytes.size, "*/ GIM_Try,");
        }
        self.bytes.size += 1;
        self.bytes.int::<4>(end as i64);
    }

    fn node(&mut self, node: &mut Node<'a, 'r>) {
        let start = self.bytes.size;
        let end = start + node.size;
        match &mut node.shape {
            Shape::Rule(index) => self.rule(*index, end),
            Shape::Group(checks, members) if checks.is_empty() => {
                members.iter_mut().for_each(|member| self.node(member))
            }
            Shape::Group(checks, members) => {
                self.attempt(end);
                checks.iter().for_each(|check| self.bytes.check(check));
                members.iter_mut().for_each(|member| self.node(member));
                self.bytes.op("GIM_Reject");
            }
            Shape::Switch(check, cases) => self.switch(check, cases, end),
        }
        node.size = self.bytes.size - start;
    }

    fn rule(&mut self, index: usize, end: usize) {
        self.attempt(end);
        let (rule, bytes) = (&mut self.rules[index], &mut self.bytes);
        if WRITES {
            put!(bytes.out, " // Rule ", rule.header.number);
        }
        if let Some(set) = rule.header.features {
            named!(bytes.op("GIM_CheckFeatures"), 2; self.features[set as usize].name);
        }
        if rule.header.is_optional {
            named!(bytes.op("GIM_CheckSimplePredicate"), 2; "GICXXPred_Simple_IsRule", rule.header.number, "Enabled");
        }
        rule.for_each_check(|check| bytes.check(check));
        bytes.size += rule.rest_size;
        if WRITES {
            bytes.out.push_str(&std::mem::take(&mut rule.rest));
        }
    }

    fn switch(&mut self, check: &Check, cases: &mut [(usize, Node<'a, 'r>)], end: usize) {
        let bytes = &mut self.bytes;
        match check.test {
            Test::Type(_) => bytes.op("GIM_SwitchType").matched(check.instruction).operand(check.operand),
            _ => bytes.op("GIM_SwitchOpcode").matched(check.instruction),
        };
        let values = cases[0].0..cases[cases.len() - 1].0 + 1;
        bytes.int::<2>(values.start as i64).int::<2>(values.end as i64).int::<4>(end as i64);
        let (mut target, mut next_value) = (bytes.size + 4 * values.len(), values.start);
        for (value, node) in cases.iter() {
            (next_value..*value).for_each(|_| _ = bytes.int::<4>(0));
            if WRITES {
                put!(bytes.out, "\n      /*case ", value, "*/");
            }
            bytes.int::<4>(target as i64);
            (target, next_value) = (target + node.size + 1, value + 1);
        }
        for (_, node) in cases {
            self.node(node);
            self.bytes.op("GIM_Reject");
        }
    }
}
