//! Defs of class `InstAlias`: other ways to write an instruction. The matcher and the printer both read this.

use td_records::{Record, Value};
use td_source::{Diagnostic, Result};

use crate::Models;
use crate::instructions::{Instructions, OpcodeId, Operand, Operands};
use crate::registers::{DeclaredClasses, RegisterByHwMode, class_contains};

const FIELD: &str = "ResultInst";

#[derive(Clone, Copy, Debug)]
pub enum AliasValue<'r> {
    /// An operand of the alias's own.
    Named {
        name: &'r str,
        def: Record<'r>,
    },
    Immediate(i64),
    /// `None` for `zero_reg`.
    Register(Option<Record<'r>>),
}

/// What the alias gives for an operand of the instruction, or for one slot of it.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'r> {
    pub operand: usize,
    pub slot: Option<usize>,
    pub value: AliasValue<'r>,
}

#[doc(alias = "CodeGenInstAlias")]
pub struct Alias<'r> {
    pub def: Record<'r>,
    pub asm_string: &'r str,
    pub opcode: OpcodeId,
    /// In operand order, without the operands that [`is_implied`] holds for.
    pub arguments: Vec<Argument<'r>>,
}

impl Alias<'_> {
    /// `problem` continues a sentence whose subject is the alias.
    pub fn error(&self, problem: &str) -> Diagnostic {
        self.def.error(format!("the alias \"{}\" {problem}", self.asm_string.escape_debug()))
    }

    /// The error for a `$name` in the assembly string that the result does not have.
    pub fn unknown_operand(&self, name: &str) -> Diagnostic {
        let names = self.arguments.iter().filter_map(|argument| match argument.value {
            AliasValue::Named { name, .. } => Some(name),
            _ => None,
        });
        let known: Vec<_> = names.clone().map(|name| format!("`${name}`")).collect();
        let known = if known.is_empty() { "no operand".into() } else { known.join(", ") };
        let problem = format!("uses `${name}`, which its result lacks");
        self.error(&problem).suggest(name, names).note(None, format!("the result names {known}"))
    }
}

/// In name order. A faulty alias is an error only for the backends that use it.
pub type Aliases<'r> = Vec<(Record<'r>, Result<Alias<'r>>)>;

/// Whether an alias leaves this operand out, because it repeats an output of the same type.
pub fn is_implied<'r>(operands: &Operands<'r>, operand: &Operand<'r>) -> bool {
    operand.wholly_tied_to().is_some_and(|flat| operands[operands.locate(flat).operand].def == operand.def)
}

/// The `RegisterClass` or `RegClassByHwMode` behind an operand type, if it stands for a register.
pub fn register_class_of(operand_type: Record<'_>) -> Result<Option<Record<'_>>> {
    if operand_type.is_a("RegisterOperand") {
        return operand_type.def("RegClass").map(Some);
    }
    Ok(operand_type.is_a("RegisterClassLike").then_some(operand_type))
}

/// Whether `def` names one register, which may depend on the hardware mode.
pub fn is_register(def: Record, models: &Models) -> bool {
    def.is_a("Register") || RegisterByHwMode::is(def, models)
}

/// Checks the registers and register classes that a dag gives for an instruction's operands.
#[derive(Clone, Copy)]
pub struct RegisterChecker<'a, 'r> {
    models: &'a Models<'r>,
    classes: &'a DeclaredClasses<'r>,
}

impl<'a, 'r> RegisterChecker<'a, 'r> {
    pub fn new(models: &'a Models<'r>) -> Result<Self> {
        Ok(RegisterChecker { models, classes: models.declared_classes()? })
    }

    pub fn is_register(&self, def: Record) -> bool {
        is_register(def, self.models)
    }

    /// Errors are placed at `user`.
    pub fn require_member(&self, register: Record<'r>, class: Record<'r>, user: Record<'r>) -> Result<()> {
        let message = if self.classes.get(class).is_none()
            && !self.models.release().has_registers_by_hw_mode()
        {
            format!(
                "`{register}` cannot be given for a `{class}`, whose registers depend on the hardware mode"
            )
        } else if class_contains(class, register, user, self.models)? {
            return Ok(());
        } else {
            format!("the register `{register}` is not in `{class}`, the class of that operand")
        };
        Err(user.error(message).note(class.span(), format!("`{class}` is defined here")).into())
    }

    /// Whether both are plain classes, and any register of `sub` will do for `class`.
    pub fn includes(&self, class: Record<'r>, sub: Record<'r>) -> bool {
        self.classes.get(class).zip(self.classes.get(sub)).is_some_and(|(class, sub)| class.includes(sub))
    }
}

pub(crate) fn read_all<'r>(models: &Models<'r>) -> Result<Aliases<'r>> {
    let defs = models.records().defs_of_optional("InstAlias");
    if defs.is_empty() {
        return Ok(Vec::new());
    }
    let (instructions, checker) = (models.instructions()?, RegisterChecker::new(models)?);
    Ok(defs.into_iter().map(|def| (def, Reader { def, checker }.read(instructions))).collect())
}

struct Reader<'a, 'r> {
    def: Record<'r>,
    checker: RegisterChecker<'a, 'r>,
}

impl<'r> Reader<'_, 'r> {
    fn error(&self, problem: String) -> Diagnostic {
        let text = self.def.get("AsmString").and_then(Value::as_str).unwrap_or("");
        self.def.field_error(FIELD, format!("the alias \"{}\" {problem}", text.escape_debug()))
    }

    fn read(&self, instructions: &Instructions<'r>) -> Result<Alias<'r>> {
        let (instruction, result) = (instructions.operator_of(self.def, FIELD)?, self.def.dag(FIELD)?);
        let operands = &instruction.operands;
        let wanted = operands.iter().enumerate().filter(|(_, operand)| !is_implied(operands, operand));
        if wanted.clone().count() != result.len() {
            let list: Vec<_> = wanted.map(|(_, its)| format!("{}:${}", its.def, its.name)).collect();
            let (name, given, count) = (instruction.name, result.len(), list.len());
            let error = self.error(format!("gives `{name}` {given} of its operands, but it takes {count}"));
            return Err(error
                .note(instruction.def.span(), format!("`{name}` takes ({})", list.join(", ")))
                .into());
        }
        let mut arguments = Vec::with_capacity(result.len());
        for ((index, operand), given) in wanted.zip(result.named_args()) {
            let mut add = |slot, value| arguments.push(Argument { operand: index, slot, value });
            match given.0.as_dag() {
                _ if !operand.is_compound() => add(None, self.single(operand.def, given)?),
                None => add(None, self.named_operand(operand.def, given)?),
                Some(parts)
                    if parts.operator_def() == Some(operand.def) && parts.len() == operand.slots.len() =>
                {
                    for (at, (slot, part)) in operand.slots.iter().zip(parts.named_args()).enumerate() {
                        add(Some(at), self.single(slot.def, part)?);
                    }
                }
                Some(parts) => {
                    let (def, count) = (operand.def, operand.slots.len());
                    return Err(self
                        .error(format!("gives `{parts}` where `({def} ...)` with {count} parts belongs"))
                        .into());
                }
            }
        }
        let typed = result.named_args().filter_map(|(value, name)| name.zip(value.as_def()));
        for (at, (name, def)) in typed.clone().enumerate() {
            if let Some((_, other)) =
                typed.clone().take(at).find(|earlier| earlier.0 == name && earlier.1 != def)
            {
                return Err(self.error(format!("gives `${name}` two types, `{other}` and `{def}`")).into());
            }
        }
        Ok(Alias {
            def: self.def,
            asm_string: self.def.string("AsmString")?,
            opcode: instruction.opcode,
            arguments,
        })
    }

    fn mismatch<T>(&self, wanted: Record, given: Value) -> Result<T> {
        Err(self.error(format!("gives `{}` for an operand of type `{wanted}`", given.brief())).into())
    }

    fn named(&self, def: Record<'r>, name: Option<&'r str>) -> Result<AliasValue<'r>> {
        let name =
            name.ok_or_else(|| self.error(format!("has a `{def}` without a name; write `{def}:$name`")))?;
        Ok(AliasValue::Named { name, def })
    }

    fn named_operand(
        &self,
        wanted: Record,
        (value, name): (Value<'r>, Option<&'r str>),
    ) -> Result<AliasValue<'r>> {
        match value.as_def() {
            Some(def) if def.is_a("Operand") => self.named(def, name),
            _ => self.mismatch(wanted, value),
        }
    }

    fn single(
        &self,
        wanted: Record<'r>,
        given @ (value, name): (Value<'r>, Option<&'r str>),
    ) -> Result<AliasValue<'r>> {
        let constant = match (register_class_of(wanted)?, value.as_def()) {
            (Some(_), Some(def)) if def.name() == "zero_reg" => AliasValue::Register(None),
            (Some(class), Some(def)) if self.checker.is_register(def) => {
                self.checker.require_member(def, class, self.def)?;
                AliasValue::Register(Some(def))
            }
            (Some(class), Some(def)) => {
                return match register_class_of(def)? {
                    Some(own) if own.is_a("RegisterClass") && !self.checker.includes(class, own) => Err(self
                        .error(format!("gives `{own}` for a `{class}`, but it is not a subclass of that"))
                        .into()),
                    Some(_) => self.named(def, name),
                    None => self.mismatch(wanted, value),
                };
            }
            (None, _) if wanted.is_a("Operand") => match value.to_int() {
                Some(number) => AliasValue::Immediate(number),
                None => return self.named_operand(wanted, given),
            },
            _ => return self.mismatch(wanted, value),
        };
        match name {
            Some(name) => {
                Err(self.error(format!("names the constant `{value}`; drop the `:${name}`")).into())
            }
            None => Ok(constant),
        }
    }
}
