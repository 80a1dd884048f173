//! Writes a table's groups, switches and rules.

use cpp_writer::{CppWriter, put};

use super::bytes::{Bytes, Names, named};
use super::checks::{Check, Test};
use super::features::FeatureSet;
use super::rule::Rule;
use super::tree::{Node, Shape, Table};

impl Table<'_, '_> {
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
    fn attempt(&mut self, opcode: &str, end: usize) {
        if WRITES {
            put!(self.bytes.out, "\n/*", self.bytes.size, "*/ ", opcode, ',');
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
                self.attempt("GIM_Try", end);
                checks.iter().for_each(|check| self.bytes.check(check));
                members.iter_mut().for_each(|member| self.node(member));
                self.bytes.op("GIM_Reject");
            }
            Shape::Switch(check, cases) => self.switch(check, cases, end),
        }
        node.size = self.bytes.size - start;
    }

    fn rule(&mut self, index: usize, end: usize) {
        let features = self.rules[index].header.features.map(|set| &self.features[set as usize].name);
        let in_try = features.filter(|_| self.bytes.names.release.tests_features_in_try());
        self.attempt(if in_try.is_some() { "GIM_Try_CheckFeatures" } else { "GIM_Try" }, end);
        let (rule, bytes) = (&mut self.rules[index], &mut self.bytes);
        if let Some(name) = in_try {
            named!(bytes, 2; name);
        }
        if WRITES {
            put!(bytes.out, " // Rule ", rule.header.number);
        }
        if let Some(name) = features.filter(|_| in_try.is_none()) {
            named!(bytes.op("GIM_CheckFeatures"), 2; name);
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
            Test::Shape(_) => {
                bytes.op("GIM_SwitchTypeShape").matched(check.instruction).operand(check.operand)
            }
            _ => bytes.op("GIM_SwitchOpcode").matched(check.instruction),
        };
        let values = cases[0].0..cases[cases.len() - 1].0 + 1;
        bytes.int::<2>(values.start as i64).int::<2>(values.end as i64).int::<4>(end as i64);
        let (mut target, mut next_value) = (bytes.size + 4 * values.len(), values.start);
        for (value, node) in cases.iter() {
            (next_value..*value).for_each(|_| _ = bytes.int::<4>(0));
            if WRITES {
                put!(bytes.out, "\n  /*case ", value, "*/");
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
