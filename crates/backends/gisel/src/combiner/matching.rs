//! Describes each form of a combine rule to the table, and what it matches.

use backend::Job;
use backend::Same;
use cpp::CppWriter;
use indexmap::IndexSet;
use itertools::Itertools;
use records::Record;
use rustc_hash::FxHashMap;
use source::{Diagnostic, Result, bail};
use target::instructions::Instruction;

use super::code::{Expansions, reads_only_root};
use super::constants::Place;
use super::fragment::Fragment;
use super::mir::{Body, Operand, Operation, Operator, Pattern, Patterns, Type};
use super::rule::CombineRule;
use crate::table::{
    Bound, Draft, Ending, Features, Header, InstructionId, Llt, Names, OperandId, Rule, Test, name_key,
};

/// What all the combiners of one file have in common.
pub struct Shared<'a, 'r> {
    pub job: Job<'a, 'r>,
    pub draft: Draft<'a, 'r>,
    pub texts: IndexSet<String>,
    pub predicates: IndexSet<String>,
    pub actions: IndexSet<String>,
}

impl<'a, 'r> Shared<'a, 'r> {
    pub fn new(job: &Job<'a, 'r>) -> Self {
        Shared {
            job: *job,
            draft: Draft::default(),
            texts: IndexSet::new(),
            predicates: IndexSet::new(),
            actions: IndexSet::new(),
        }
    }
}

/// A list of patterns that is being matched: the rule's own, or an alternative of a fragment.
struct Frame<'f, 'a, 'r> {
    patterns: &'f Patterns<'a, 'r>,
    is_seen: Vec<bool>,
    expansions: Expansions,
    /// For a fragment: its use, and the name of that.
    call: Option<(&'f Fragment<'a, 'r>, &'f Operation<'a, 'r>, &'f str)>,
}

pub struct Lowering<'l, 'a, 'r> {
    pub rule: &'l CombineRule<'a, 'r>,
    pub shared: &'l mut Shared<'a, 'r>,
    pub warnings: &'l mut Vec<Diagnostic>,
    form: &'l [usize],
    pub operands: FxHashMap<String, OperandId>,
    pub instructions: Vec<(&'l str, InstructionId)>,
    intrinsic_count: usize,
    /// Why this form can never match.
    conflict: Option<Diagnostic>,
}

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
                Names { records: job.records, texts },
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

    fn describe_form(&self) -> String {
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

    /// Matches one pattern. `id` is its instruction, if an operand or the root has led to it.
    fn pattern(
        &mut self,
        frame: &mut Frame<'l, 'a, 'r>,
        position: usize,
        id: Option<InstructionId>,
    ) -> Result<()> {
        let Pattern { name, body } = &frame.patterns.list[position];
        let owner = frame.call.map_or(self.rule.def, |call| call.0.def);
        let operation = match body {
            Body::Code(code) => return self.code_predicate(code, &frame.expansions),
            Body::AnyOpcode(_) => {
                bail!(owner, "`wip_match_opcode` must be the root of `{owner}`, and its only instruction")
            }
            Body::Operation(operation) => operation,
        };
        if std::mem::replace(&mut frame.is_seen[position], true) {
            bail!(
                owner,
                "`{owner}` reaches its `{}` through more than one operand, which a match table cannot express",
                operation.def
            );
        }
        self.instructions.extend(id.filter(|_| frame.call.is_none()).map(|id| (name.as_str(), id)));
        match (&operation.operator, id) {
            (Operator::Fragment(fragment), _) if id.is_some() || fragment.output_count == 0 => {
                self.fragment(frame, (fragment, operation, name), self.form[position], id)
            }
            (&Operator::Instruction { instruction, intrinsic }, Some(id)) => {
                frame.expansions.declare(name, || format!("State.MIs[{}]", u64::from(id)));
                self.shared.draft.test_instruction(id, Test::Opcode(Same(instruction)));
                self.instruction(frame, operation, intrinsic, id)
            }
            _ => Err(unreachable_pattern(operation, owner).into()),
        }
    }

    fn code_predicate(&mut self, code: &str, expansions: &Expansions) -> Result<()> {
        let mut code = expansions.expand(code, self.rule.def, self.warnings)?;
        if self.shared.job.options.gicombiner_debug_cxxpreds {
            code = format!("// In a rule{}\n{code}", cpp::Comment(&self.describe_form()));
        }
        let reads_only_root = reads_only_root(&code);
        let number = self.shared.predicates.insert_full(code).0 as u32;
        self.shared
            .draft
            .test_instruction(InstructionId::ROOT, Test::CombinerCode { number, reads_only_root });
        Ok(())
    }

    fn fragment(
        &mut self,
        outer: &mut Frame<'l, 'a, 'r>,
        call: (&'l Fragment<'a, 'r>, &'l Operation<'a, 'r>, &'l str),
        choice: usize,
        id: Option<InstructionId>,
    ) -> Result<()> {
        let (rule, (fragment @ Fragment { def, .. }, operation, _)) = (self.rule.def, call);
        if id.is_some() && fragment.root().is_none() {
            bail!(rule, "`{def}` has no `root` output, so it cannot be the root of `{rule}`");
        }
        let Some(patterns) = fragment.alternatives.get(choice) else {
            bail!(rule, "`{def}` has no alternatives, so `{rule}` can never match")
        };
        let mut frame = Frame {
            patterns,
            is_seen: vec![false; patterns.list.len()],
            expansions: Expansions::default(),
            call: Some(call),
        };
        let arguments =
            || fragment.parameters.iter().map(|parameter| parameter.name).zip(&operation.operands);
        for (parameter, argument) in arguments() {
            let bound = argument.name.and_then(|name| outer.expansions.get(name).cloned());
            match bound.or(argument.value.map(|value| value.to_string())) {
                Some(code) => frame.expansions.declare(parameter, || code),
                None if fragment.alternatives.iter().all(|patterns| patterns.mentions(parameter)) => {}
                None => {
                    let message = format!(
                        "`{argument}` is not bound before `{def}`, and not every alternative binds its `${parameter}`"
                    );
                    return Err(rule
                        .error(message)
                        .note(def.span(), format!("`{def}` is defined here"))
                        .into());
                }
            }
        }
        let root = fragment.root().and_then(|position| patterns.defining(fragment.parameters[position].name));
        root.map(|position| self.pattern(&mut frame, position, id)).transpose()?;
        for position in 0..patterns.list.len() {
            if !frame.is_seen[position] {
                self.pattern(&mut frame, position, None)?;
            }
        }
        for (parameter, argument) in arguments() {
            if let Some((name, code)) = argument.name.zip(frame.expansions.get(parameter)) {
                outer.expansions.declare(name, || code.clone());
            }
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        frame: &mut Frame<'l, 'a, 'r>,
        operation: &Operation<'a, 'r>,
        intrinsic: Option<Record>,
        id: InstructionId,
    ) -> Result<()> {
        let Shared { draft, texts, .. } = &mut *self.shared;
        if let Some(intrinsic) = intrinsic {
            let operand = draft.add_operand(id, operation.outputs().len(), false);
            draft.test(operand, Test::Intrinsic(intrinsic.id()));
            self.intrinsic_count += 1;
        } else if operation.outputs().len() > 1 {
            draft.note_several_outputs(id);
        }
        for (are_set, flags) in
            operation.flags.iter().flat_map(|flags| [(true, &flags.set), (false, &flags.cleared)])
        {
            if !flags.is_empty() {
                let text = texts.insert_full(flags.iter().sorted().join(" | ")).0 as u32;
                draft.test_instruction(id, Test::Flags { are_set, text });
            }
        }
        for (position, written) in operation.operands.iter().enumerate() {
            let place = Place::of(operation, position, self.shared.job.models)?;
            let index = position + usize::from(intrinsic.is_some() && !written.is_def);
            let operand = self.operand(frame, written, (id, index), place)?;
            let defining = written
                .name
                .filter(|_| !written.is_def && !written.is_pack())
                .and_then(|name| frame.patterns.defining(name));
            let Some(defining) = defining else { continue };
            if written.value.is_some() {
                bail!(self.rule.def, "`{written}` is a constant, so no other instruction can define it");
            }
            self.check_fragment_output(&frame.patterns.list[defining], written)?;
            let Some(nested) = self.shared.draft.add_defining(operand, true, true) else {
                bail!(
                    self.rule.def,
                    "a matched instruction defines `{written}`, so the patterns can read it only once"
                );
            };
            self.pattern(frame, defining, Some(nested))?;
        }
        Ok(())
    }

    /// An operand leads to the instruction that defines it, and a fragment is entered by its root.
    fn check_fragment_output(&mut self, defining: &Pattern, read: &Operand) -> Result<()> {
        if let Some(Operation { operator: Operator::Fragment(fragment), operands, def, .. }) =
            defining.operation()
            && fragment.root().is_some_and(|root| operands[root].name != read.name)
        {
            let rule = self.rule.def;
            self.warnings.push(Diagnostic::correction("fragment-side-output", rule.span()));
            bail!(
                rule,
                "`{rule}` reaches `{def}` through `{read}`, but only its `root` output can lead to it"
            );
        }
        Ok(())
    }

    /// In a fragment, a parameter stands for its argument, and any other name is private to that use.
    fn resolve(frame: &Frame<'l, 'a, 'r>, written: &Operand<'r>) -> (Operand<'r>, Option<String>) {
        let (Some((fragment, call, call_name)), Some(name)) = (frame.call, written.name) else {
            return (*written, written.name.map(str::to_owned));
        };
        let Some(position) = fragment.parameters.iter().position(|parameter| parameter.name == name) else {
            return (*written, Some(format!("{call_name}.{name}")));
        };
        let argument = call.operands[position];
        (argument, argument.name.map(str::to_owned))
    }

    fn operand(
        &mut self,
        frame: &mut Frame<'l, 'a, 'r>,
        written: &Operand<'r>,
        (id, index): (InstructionId, usize),
        place: Place,
    ) -> Result<OperandId> {
        let (resolved, name) = Self::resolve(frame, written);
        let operand = self.shared.draft.add_operand(id, index, resolved.is_pack());
        let mut first = operand;
        if let Some((name, local_name)) = name.zip(written.name) {
            let (key, number) = (name_key(&name), u64::from(id));
            first = *self.operands.entry(name).or_insert(operand);
            if first != operand && resolved.is_pack() {
                bail!(
                    self.rule.def,
                    "`{written}` stands for several operands, so it can be matched only once"
                );
            } else if first != operand {
                self.shared.draft.test_same(operand, first, key, true);
            }
            frame.expansions.declare(local_name, || match resolved.is_pack() {
                true => format!("getRemainingOperands(*State.MIs[{number}], {index})"),
                false => format!("State.MIs[{number}]->getOperand({index})"),
            });
        }
        let (span, owner) = (self.rule.def.span(), frame.call.map_or(self.rule.def, |call| call.0.def));
        if written.value.is_some() && written.value != resolved.value {
            self.warnings.push(Diagnostic::correction("fragment-operand-tests", span));
            if resolved.value.is_some() {
                self.never_matches(owner, &resolved, written);
            }
        }
        if let Some(value) = resolved.value.or(written.value) {
            if first != operand {
                self.warnings.push(Diagnostic::correction("repeated-operand-tests", span));
                self.shared.draft.allow_own_tests(operand);
            }
            let test = self.constant_test(value, place)?;
            self.shared.draft.test(operand, test);
        }
        if let Some(Type::Pack { min, max }) = resolved.ty {
            for (bound, count) in [(Bound::AtLeast, min), (Bound::AtMost, max)] {
                if count > 0 {
                    self.shared.draft.test_instruction(id, Test::OperandCount(bound, index as u32 + count));
                }
            }
        }
        for (ty, is_of_fragment) in
            [(resolved.ty, false), (written.ty.filter(|&ty| Some(ty) != resolved.ty), true)]
        {
            let Some(Type::Value(def)) = ty else { continue };
            let ty = self.low_level(def)?;
            let Some(typed) = self.typed_operand(first, id, place) else { continue };
            match self.shared.draft.tested_type(typed) {
                Some(known) if known == ty => continue,
                Some(_) => self.never_matches(owner, &resolved, written),
                None => _ = self.shared.draft.test(typed, Test::Type(ty)),
            }
            if is_of_fragment {
                self.warnings.push(Diagnostic::correction("fragment-operand-tests", span));
            }
        }
        Ok(operand)
    }

    #[cold]
    fn never_matches(&mut self, owner: Record, given: &Operand, wanted: &Operand) {
        let rule = self.rule.def;
        let message =
            format!("`{rule}` can never match: `{owner}` needs `{wanted}`, which `{given}` cannot be");
        let conflict = rule.error(message).note(owner.span(), format!("`{owner}` is defined here"));
        self.conflict.get_or_insert(conflict);
    }

    pub fn low_level(&self, def: Record<'r>) -> Result<Llt> {
        let types = self.shared.job.models.value_types()?;
        let message =
            || format!("`{def}` is not an integer, float or vector type, so an operand cannot have it");
        Llt::of(types, types.of(def)?).ok_or_else(|| self.rule.def.error(message()).into())
    }
}

pub fn unreachable_pattern(operation: &Operation, owner: Record) -> Diagnostic {
    let operands = operation.operands.iter().join(", ");
    owner.error(format!(
        "nothing leads from the root of `{owner}` to `({} {operands})`: no pattern reads its outputs",
        operation.def
    ))
}
