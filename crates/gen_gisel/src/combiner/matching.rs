//! Describes to the table what one form of a combine rule matches.

use gen_api::Same;
use itertools::Itertools;
use td_records::Record;
use td_source::{Diagnostic, Result, bail};

use super::code::{Expansions, reads_only_root};
use super::constants::Place;
use super::lowering::{Frame, Lowering, Shared, unreachable_pattern};
use super::mir::{Body, Fragment, Operand, Operation, Operator, Pattern, Type};
use crate::table::{Bound, InstructionId, OperandId, Test, name_key};

impl<'l, 'a, 'r> Lowering<'l, 'a, 'r> {
    /// Matches one pattern. `id` is its instruction, if an operand or the root has led to it.
    pub fn pattern(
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
            code = format!("// In a rule{}\n{code}", cpp_writer::Comment(&self.describe_form()));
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
        let places = Place::list(operation, self.shared.job.models)?;
        for (position, (written, place)) in operation.operands.iter().zip(places).enumerate() {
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
}
