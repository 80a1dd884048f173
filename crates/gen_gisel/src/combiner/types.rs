//! The types of a rule's operands: those that are written, and those that follow from the instructions.

use cpp_writer::{CppWriter, wln};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Result, bail};

use super::mir::{Operation, Patterns, Type};

/// Gives every use of a name the type that any use of it has.
pub fn propagate<'r>(lists: &mut [&mut Patterns<'_, 'r>], owner: Record<'r>) -> Result<()> {
    let mut types = FxHashMap::default();
    for operand in lists.iter().flat_map(|list| list.operations()).flat_map(|operation| &operation.operands) {
        if let Some((name, ty)) = operand.name.zip(operand.ty)
            && let Some(other) = types.insert(name, ty).filter(|&other| other != ty)
        {
            bail!(owner, "`${name}` has the type `{other}` in one place and `{ty}` in another");
        }
    }
    for operand in
        lists.iter_mut().flat_map(|list| list.operations_mut()).flat_map(|operation| &mut operation.operands)
    {
        operand.ty = operand.name.and_then(|name| types.get(name).copied()).or(operand.ty);
    }
    Ok(())
}

/// Each operand's `OperandType`. Generic instructions give the same one to operands that must have the same type.
pub fn operand_kinds<'r>(operation: &Operation<'_, 'r>) -> Vec<&'r str> {
    let Some(instruction) = operation.plain_instruction() else { return Vec::new() };
    let variadic =
        instruction.def.get_set("variadicOpsType").and_then(|ty| ty.as_def()?.string("OperandType").ok());
    let padded = |declared: &[llvm_model::instructions::Operand<'r>], count: usize| {
        declared
            .iter()
            .map(|operand| operand.type_name)
            .pad_using(count, |_| variadic.unwrap_or_default())
            .collect_vec()
    };
    let outputs = operation.outputs().len();
    [
        padded(instruction.operands.outputs(), outputs),
        padded(instruction.operands.inputs(), operation.operands.len() - outputs),
    ]
    .concat()
}

/// Sets of names that must have one type, each in the order in which its names were joined.
#[derive(Default)]
struct Classes<'r>(Vec<Vec<&'r str>>);

impl<'r> Classes<'r> {
    fn position(&mut self, name: &'r str) -> usize {
        self.0.iter().position(|class| class.contains(&name)).unwrap_or_else(|| {
            self.0.push(vec![name]);
            self.0.len() - 1
        })
    }

    fn add(&mut self, operation: &Operation<'_, 'r>) {
        let kinds = operand_kinds(operation);
        let is_type_variable =
            |kind: &&&str| kind.strip_prefix("OPERAND_GENERIC_").is_some_and(|index| index.len() == 1);
        for kind in kinds.iter().filter(is_type_variable).unique() {
            let mut names =
                operation.operands.iter().zip(&kinds).filter(|it| it.1 == kind).filter_map(|it| it.0.name);
            let Some(first) = names.next().map(|name| self.position(name)) else { continue };
            for name in names {
                let other = self.position(name);
                let joined = if other == first { Vec::new() } else { std::mem::take(&mut self.0[other]) };
                self.0[first].extend(joined);
            }
        }
    }

    /// The type of a matched operand in the class of `name`: best one that a matched instruction defines.
    fn type_of(&self, name: &str, matched: &Patterns) -> Option<Type<'r>> {
        let class = self.0.iter().find(|class| class.contains(&name))?;
        let defined = class.iter().find(|member| matched.defining(member).is_some());
        defined
            .or_else(|| class.iter().find(|member| matched.mentions(member)))
            .map(|&member| Type::Of(member))
    }
}

/// Checks the written types, and infers those of the constants and new registers in `applied`.
pub fn infer<'a, 'r>(
    matched: &mut Patterns<'a, 'r>,
    applied: &mut Patterns<'a, 'r>,
    rule: Record<'r>,
    mut trace: Option<&mut CppWriter>,
) -> Result<()> {
    for operand in applied.operations().flat_map(|operation| &operation.operands) {
        if let Some(ty @ Type::Of(name)) = operand.ty
            && !matched.mentions(name)
        {
            bail!(rule, "`{ty}` names an operand that `{rule}` does not match");
        }
    }
    propagate(&mut [matched, applied], rule)?;
    let mut matched_operands = matched.operations().flat_map(|operation| &operation.operands);
    if let Some(operand) = matched_operands.find(|operand| matches!(operand.ty, Some(Type::Of(_)))) {
        bail!(rule, "`GITypeOf` is for `apply` patterns only, but `{rule}` matches `{operand}`");
    }

    let mut classes = Classes::default();
    matched.operations().chain(applied.operations()).for_each(|operation| classes.add(operation));
    if let Some(trace) = &mut trace {
        let sets = classes
            .0
            .iter()
            .filter(|class| !class.is_empty())
            .map(|class| format!("{{{}}}", class.join(", ")));
        wln!(trace, "{rule}: operands of one type: {}", sets.format(" "));
    }
    for operation in applied.operations_mut() {
        let kinds = operand_kinds(operation);
        for position in 0..operation.operands.len() {
            let operand = operation.operands[position];
            let inferred = match operand.name {
                _ if operand.ty.is_some() || !operand.is_def && operand.value.is_none() => None,
                Some(name) => classes.type_of(name, matched).filter(|_| !matched.mentions(name)),
                None => (operation.operands.iter().zip(&kinds))
                    .filter(|&(_, kind)| Some(kind) == kinds.get(position))
                    .find_map(|(other, _)| classes.type_of(other.name?, matched)),
            };
            operation.operands[position].ty = inferred.or(operand.ty);
            if let Some((trace, ty)) = trace.as_mut().zip(inferred) {
                wln!(trace, "  {operand} of {} is {ty}", operation.def);
            }
        }
    }
    propagate(&mut [applied], rule)
}
