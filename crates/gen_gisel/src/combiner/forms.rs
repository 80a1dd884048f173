//! Makes a rule of the table from each form of a combine rule.

use cpp_writer::CppWriter;
use gen_api::Same;
use itertools::Itertools;
use llvm_model::instructions::Instruction;
use rustc_hash::FxHashMap;
use td_source::{Diagnostic, Result, bail};

use super::code::Expansions;
use super::lowering::{Frame, Lowering, Shared};
use super::mir::{Body, Operation, Operator, Pattern, Patterns};
use super::rule::CombineRule;
use crate::table::{Ending, Features, Header, Names, Rule, Test};

impl<'l, 'a, 'r> Lowering<'l, 'a, 'r> {
    /// Adds a rule to `out` for each form, and for each opcode of a `wip_match_opcode`.
    pub fn run(
        rule: &'l CombineRule<'a, 'r>,
        number: u32,
        features: &mut Features<'r>,
        shared: &'l mut Shared<'a, 'r>,
        out: &mut Vec<Rule<'a, 'r>>,
        warnings: &'l mut Vec<Diagnostic>,
    ) -> Result<()> {
        let def = rule.def;
        let features = features
            .declare(&def.get_set("Predicates").map_or(Ok(Vec::new()), |_| def.defs("Predicates"))?, "")?;
        let opcodes = match &rule.matched.list[rule.root].body {
            Body::Code(_) => bail!(def, "the root of `{def}` is C++, but it must be an instruction"),
            Body::AnyOpcode(opcodes) => opcodes.iter().copied().map(Some).collect(),
            Body::Operation(_) => vec![None],
        };
        let mut lowering = Lowering {
            rule,
            shared,
            warnings,
            form: &[],
            operands: FxHashMap::default(),
            instructions: Vec::new(),
            intrinsic_count: 0,
            conflict: None,
        };
        let (mut first_meanings, mut first_conflict, earlier_rules) =
            (Expansions::default(), None, out.len());
        for (form, opcode) in rule.forms.iter().cartesian_product(opcodes) {
            let mut frame = Frame {
                patterns: &rule.matched,
                is_seen: vec![false; rule.matched.list.len()],
                expansions: Expansions::default(),
                call: None,
            };
            lowering.form = form;
            let ending = lowering.form(&mut frame, opcode)?;
            lowering.note_corrections(&frame.expansions, &mut first_meanings);
            if let Some(conflict) = lowering.conflict.take() {
                first_conflict.get_or_insert(conflict);
                continue;
            }
            let Shared { draft, texts, job, .. } = &*lowering.shared;
            if !draft.fits() {
                bail!(def, "`{def}` is too large for the match table");
            }
            let header = Header { span: def.span(), number, score: 0, features, is_optional: true, ending };
            let description = format!("{def}{}", lowering.describe_form());
            out.push(draft.finish(
                header,
                &description,
                true,
                Names { records: job.records, release: job.release, texts },
                &mut CppWriter::new(),
            ));
        }
        lowering.warnings.dedup();
        first_conflict.filter(|_| out.len() == earlier_rules).map_or(Ok(()), |conflict| Err(conflict.into()))
    }

    /// Names what llvm-tblgen gets wrong in the finished form. It keeps each name's meaning from an earlier form.
    fn note_corrections(&mut self, meanings: &Expansions, first_meanings: &mut Expansions) {
        let (draft, span) = (&self.shared.draft, self.rule.def.span());
        for (name, code) in meanings.iter() {
            first_meanings.declare(name, || code.clone());
            if first_meanings.get(name) != Some(code) && self.code_reads(name) {
                self.warnings.push(Diagnostic::correction("name-per-alternative", span));
            }
        }
        if draft.tests_first_of_several_outputs() {
            self.warnings.push(Diagnostic::correction("first-output-tests", span));
        }
        if draft.instruction_ids().any(|id| draft.types_optional_operand(id)) {
            self.warnings.push(Diagnostic::correction("check-before-record", span));
        }
        if self.intrinsic_count > 1 {
            self.warnings.push(Diagnostic::correction("two-intrinsics", span));
        }
    }

    /// Whether any C++ of this form uses one of the rule's names, if only as a fragment's parameter.
    fn code_reads(&self, name: &str) -> bool {
        let reads = |patterns: &Patterns, name: &str| {
            patterns.list.iter().filter_map(Pattern::code).any(|code| code.contains(&format!("${{{name}}}")))
        };
        let in_fragment = |(pattern, &choice): (&Pattern, &usize)| {
            let Some(Operation { operator: Operator::Fragment(fragment), operands, .. }) =
                pattern.operation()
            else {
                return false;
            };
            let mut arguments = fragment.parameters.iter().zip(operands);
            arguments.any(|(it, argument)| {
                argument.name == Some(name) && reads(&fragment.alternatives[choice], it.name)
            })
        };
        reads(&self.rule.matched, name)
            || reads(&self.rule.applied, name)
            || self.rule.matched.list.iter().zip(self.form).any(in_fragment)
    }

    pub fn describe_form(&self) -> String {
        let patterns = self.rule.matched.list.iter().zip(self.form);
        let uses = patterns.filter(|(pattern, _)| {
            pattern.operation().is_some_and(|it| matches!(it.operator, Operator::Fragment(_)))
        });
        uses.map(|(pattern, choice)| format!(", alternative {} of {}", choice + 1, pattern.name)).collect()
    }

    fn form(&mut self, frame: &mut Frame<'l, 'a, 'r>, opcode: Option<&'a Instruction<'r>>) -> Result<Ending> {
        let rule = self.rule;
        self.shared.draft.clear();
        self.operands.clear();
        self.instructions.clear();
        self.intrinsic_count = 0;
        let root = self.shared.draft.add_instruction(true);
        frame.expansions.declare(&rule.matched.list[rule.root].name, || "State.MIs[0]".into());
        match opcode {
            Some(opcode) => self.shared.draft.test_instruction(root, Test::Opcode(Same(opcode))),
            None => self.pattern(frame, rule.root, Some(root))?,
        }
        frame.is_seen[rule.root] = true;

        let mut conditions = Vec::new();
        for (position, pattern) in rule.matched.list.iter().enumerate() {
            match pattern.code() {
                _ if frame.is_seen[position] => {}
                Some(code) if rule.is_custom() => conditions.push(code),
                _ => self.pattern(frame, position, None)?,
            }
        }
        if rule.is_custom() { self.custom_action(&conditions, &mut frame.expansions) } else { self.apply() }
    }
}
