//! Describes to the table what a combine rule does once it has matched.

use itertools::Itertools;
use llvm_model::instructions::{Flag, Instruction};
use rustc_hash::FxHashMap;
use td_source::{Diagnostic, Result, bail};

use super::code::Expansions;
use super::constants::Place;
use super::lowering::{Lowering, unreachable_pattern};
use super::mir::{Flags, Operand, Operation, Operator, Pattern, Type};
use super::rule::MatchData;
use crate::table::{Action, Ending, FlagChanges, OperandId, Renderer, TypeRef};

/// How far the `apply` patterns have got.
struct Progress<'r> {
    is_seen: Vec<bool>,
    /// The new registers, by name.
    temporaries: FxHashMap<&'r str, u16>,
}

impl<'a, 'r> Lowering<'_, 'a, 'r> {
    /// One piece of C++ that tests `conditions` and then applies the rule, so that they can share match data.
    pub fn custom_action(&mut self, conditions: &[&str], expansions: &mut Expansions) -> Result<Ending> {
        let mut code = String::new();
        for MatchData { name, ty } in &self.rule.data {
            expansions.declare(name, || format!("GIMatchData_{name}"));
            code += &format!("    {ty} GIMatchData_{name};\n");
        }
        let mut expand = |code: &str| expansions.expand(code, self.rule.def, self.warnings);
        for condition in conditions {
            code += &format!(
                "    if (![&]() {{\n      {}\n    }}()) {{\n      return false;\n    }}\n",
                expand(condition)?
            );
        }
        for step in self.rule.applied.list.iter().filter_map(Pattern::code) {
            code += &format!("    {}\n", expand(step)?);
        }
        Ok(Ending::Custom(self.shared.actions.insert_full(code).0 as u32))
    }

    pub fn apply(&mut self) -> Result<Ending> {
        let rule = self.rule;
        let mut progress =
            Progress { is_seen: vec![false; rule.applied.list.len()], temporaries: FxHashMap::default() };
        rule.replacements.iter().try_for_each(|&position| self.apply_pattern(position, &mut progress))?;
        for (position, operation) in rule.applied.operations().enumerate() {
            if operation.is_instruction() && !progress.is_seen[position] {
                return Err(unreachable_pattern(operation, rule.def).into());
            }
            self.apply_pattern(position, &mut progress)?;
        }
        Ok(Ending::EraseRoot(None))
    }

    /// Applies the patterns that define its inputs, and then the pattern.
    fn apply_pattern(&mut self, position: usize, progress: &mut Progress<'r>) -> Result<()> {
        let rule = self.rule;
        let is_new = !std::mem::replace(&mut progress.is_seen[position], true);
        let Some(operation) = rule.applied.list[position].operation().filter(|_| is_new) else {
            return Ok(());
        };
        for operand in operation.operands.iter().filter(|operand| !operand.is_def) {
            let Some(name) = operand.name else { continue };
            if operand.value.is_some() {
                bail!(
                    rule.def,
                    "a constant in an `apply` pattern cannot have a name, but `{}` has `{operand}`",
                    operation.def
                );
            }
            match rule.applied.defining(name) {
                Some(defining) => self.apply_pattern(defining, progress)?,
                None if rule.matched.mentions(name) => {}
                None => bail!(
                    rule.def,
                    "`{}` reads `${name}`, which is neither matched nor defined",
                    operation.def
                ),
            }
        }
        match (&operation.operator, &operation.operands[..]) {
            (&Operator::Instruction { instruction, .. }, _) => self.build(operation, instruction, progress),
            (
                Operator::ReplaceRegister,
                &[Operand { name: Some(old), .. }, Operand { name: Some(new), .. }],
            ) => {
                let old = self.matched(old)?;
                let action = match progress.temporaries.get(new) {
                    Some(&new) => Action::ReplaceByTemporary { old, new },
                    None => Action::Replace { old, new: self.matched(new)? },
                };
                self.shared.draft.insert(None, action);
                Ok(())
            }
            // Every rule erases its root.
            _ => Ok(()),
        }
    }

    fn matched(&self, name: &str) -> Result<OperandId> {
        let message = || {
            format!(
                "`${name}` has no value here: it is no operand of a matched instruction, nor defined earlier"
            )
        };
        self.operands.get(name).copied().ok_or_else(|| self.rule.def.error(message()).into())
    }

    fn build(
        &mut self,
        operation: &Operation<'a, 'r>,
        instruction: &'a Instruction<'r>,
        progress: &mut Progress<'r>,
    ) -> Result<()> {
        let models = self.shared.job.models;
        let is_copy = self.needs_built_constant(operation)?;
        let instruction = match models.instructions()?.named("COPY").filter(|_| is_copy) {
            Some(copy) => {
                self.warnings.push(Diagnostic::correction("constant-of-recorded-type", self.rule.def.span()));
                copy
            }
            None => instruction,
        };
        let (action, _) = self.shared.draft.add_build(None, instruction);
        let mut renderers = Vec::new();
        for (operand, place) in operation.operands.iter().zip(Place::list(operation, models)?) {
            renderers.push(match (operand.name, operand.value) {
                (Some(name), _) if operand.is_def => self.output(name, operand.ty, progress)?,
                (Some(name), _) => match progress.temporaries.get(name) {
                    Some(&register) => Renderer::Temporary(register),
                    None => Renderer::Copy(self.matched(name)?),
                },
                (None, value) => {
                    let place = if is_copy { Place::Register } else { place };
                    self.constant(value.unwrap_or_default(), operand.ty, place)?
                }
            });
        }
        if let Operator::Instruction { intrinsic: Some(intrinsic), .. } = operation.operator {
            renderers.insert(operation.outputs().len(), Renderer::Intrinsic(intrinsic.id()));
        }
        let flags = operation.flags.as_ref().map(|flags| Box::new(self.flag_changes(flags)));
        let draft = &mut self.shared.draft;
        renderers.into_iter().for_each(|renderer| draft.render(action, renderer));
        let build = draft.build_mut(action);
        (build.flags, build.accesses_memory) =
            (flags, instruction.is(Flag::MayLoad) || instruction.is(Flag::MayStore));
        Ok(())
    }

    fn flag_changes(&self, flags: &Flags) -> FlagChanges {
        let sources =
            flags.copied.iter().filter_map(|&name| self.instructions.iter().find(|entry| entry.0 == name));
        FlagChanges {
            copied_from: sources.map(|entry| entry.1).collect(),
            set: flags.set.iter().join(" | "),
            cleared: flags.cleared.iter().join(" | "),
        }
    }

    fn output(
        &mut self,
        name: &'r str,
        ty: Option<Type<'r>>,
        progress: &mut Progress<'r>,
    ) -> Result<Renderer<'a, 'r>> {
        let rule = self.rule;
        if rule.matched.defining(name) == Some(rule.root) {
            return Ok(Renderer::Copy(self.matched(name)?));
        } else if rule.matched.mentions(name) {
            bail!(
                rule.def,
                "an `apply` pattern can define a new register or an output of the root, \
                 but `${name}` is matched elsewhere"
            );
        }
        let Some(ty) = ty else {
            bail!(
                rule.def,
                "the new register `${name}` needs a type, as in `i32:${name}` or `GITypeOf<\"$x\">:${name}`"
            );
        };
        let ty = self.type_ref(ty)?;
        let (_, register) = self.shared.draft.add_temporary(self.shared.draft.first_action(), ty);
        progress.temporaries.insert(name, register);
        Ok(Renderer::TemporaryDef { register, is_dead: false })
    }

    pub fn type_ref(&mut self, ty: Type<'r>) -> Result<TypeRef> {
        let operand = match ty {
            Type::Value(def) => return self.low_level(def).map(TypeRef::Known),
            Type::Of(name) => {
                Some(self.matched(name)?).filter(|&operand| !self.shared.draft[operand].is_pack)
            }
            Type::Pack { .. } => None,
        };
        let Some(operand) = operand else {
            bail!(self.rule.def, "`{ty}` speaks of several operands, which need not have one type")
        };
        Ok(self.shared.draft.type_of(operand))
    }
}
