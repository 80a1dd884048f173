//! A constant in a combine rule takes the form that its place in the instruction needs.

use llvm_model::Models;
use td_source::{Diagnostic, Result, bail};

use super::lowering::Lowering;
use super::mir::{Operand, Operation, Operator, Type};
use super::types::operand_kinds;
use crate::table::{Action, InstructionId, Llt, OperandId, Renderer, Test};

/// What an instruction holds in one of its operands.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Register,
    Immediate,
    /// The value of a `G_CONSTANT`.
    Integer,
    /// The value of a `G_FCONSTANT`.
    Float,
    /// The instruction does not say.
    Unknown,
}

impl Place {
    /// One for each of the operation's operands.
    pub fn list(operation: &Operation, models: &Models) -> Result<Vec<Place>> {
        let mut places = vec![Place::Register; operation.operands.len()];
        if let Operator::Instruction { intrinsic: Some(def), .. } = operation.operator {
            let intrinsics = models.intrinsics()?;
            let Some(id) = intrinsics.id_of(def) else { return Ok(places) };
            let details = intrinsics.details(id)?;
            for (parameter, place) in places[operation.outputs().len()..].iter_mut().enumerate() {
                if details.parameter_is_immediate(parameter) {
                    *place = Place::Immediate;
                }
            }
            return Ok(places);
        }
        for (position, (place, kind)) in places.iter_mut().zip(operand_kinds(operation)).enumerate() {
            *place = match (operation.def.name(), position) {
                ("G_CONSTANT", 1) => Place::Integer,
                ("G_FCONSTANT", 1) => Place::Float,
                _ if kind == "OPERAND_IMMEDIATE" || kind.starts_with("OPERAND_GENERIC_IMM") => {
                    Place::Immediate
                }
                _ if kind == "OPERAND_REGISTER" || kind.starts_with("OPERAND_GENERIC_") => Place::Register,
                _ => Place::Unknown,
            };
        }
        Ok(places)
    }
}

impl<'a, 'r> Lowering<'_, 'a, 'r> {
    pub fn constant_test(&mut self, value: i64, place: Place) -> Result<Test<'a, 'r>> {
        Ok(match place {
            Place::Register | Place::Unknown => Test::Constant(value),
            Place::Integer => Test::Literal(value),
            Place::Immediate => {
                self.note_constant_form();
                Test::Literal(value)
            }
            Place::Float => {
                return Err(self.float_error(format!("test the value {value} of a `G_FCONSTANT`")));
            }
        })
    }

    /// The operand on which to test the type that is written for `operand`. Only a register has one.
    pub fn typed_operand(
        &mut self,
        operand: OperandId,
        of: InstructionId,
        place: Place,
    ) -> Option<OperandId> {
        if matches!(place, Place::Register | Place::Unknown) {
            return Some(operand);
        }
        self.note_constant_form();
        let draft = &self.shared.draft;
        (place != Place::Immediate).then(|| draft.original(draft.operands_of(of)[0]))
    }

    /// Whether it is a `G_CONSTANT` that the table cannot fill in, as that takes a fixed scalar type.
    pub fn needs_built_constant(&self, operation: &Operation<'a, 'r>) -> Result<bool> {
        Ok(match (operation.def.name(), &operation.operands[..]) {
            ("G_CONSTANT", &[_, Operand { name: None, ty: Some(ty), .. }]) => match ty {
                Type::Value(def) => matches!(self.low_level(def)?, Llt::Vector { .. }),
                _ => true,
            },
            _ => false,
        })
    }

    /// A constant in an `apply` pattern.
    pub fn constant(&mut self, value: i64, ty: Option<Type<'r>>, place: Place) -> Result<Renderer<'a, 'r>> {
        let rule = self.rule.def;
        if place == Place::Float {
            return Err(self.float_error(format!("give a `G_FCONSTANT` the value {value}")));
        }
        let Some(ty) = ty else {
            if place == Place::Integer {
                bail!(rule, "the value of a new `G_CONSTANT` needs a type, as in `(i32 {value})`");
            } else if place == Place::Register {
                self.note_constant_form();
                bail!(
                    rule,
                    "the constant {value} goes into a register, so it needs a type, as in `(i32 {value})`"
                );
            }
            return Ok(Renderer::Immediate(value));
        };
        let types = self.shared.job.models.value_types()?;
        // Only for zero are the integer's bits those of the float.
        if let Type::Value(def) = ty
            && value != 0
            && types[types.of(def)?].is_float
        {
            return Err(self.float_error(format!("build `({def} {value})`")));
        }
        Ok(match place {
            Place::Immediate => {
                self.note_constant_form();
                Renderer::Immediate(value)
            }
            Place::Integer => Renderer::TypedConstant(self.type_ref(ty)?, value),
            _ => {
                let ty = self.type_ref(ty)?;
                let (first, draft) = (self.shared.draft.first_action(), &mut self.shared.draft);
                let (_, register) = draft.add_temporary(first, ty);
                draft.insert(first, Action::BuildConstant(register, value));
                Renderer::Temporary(register)
            }
        })
    }

    fn note_constant_form(&mut self) {
        self.warnings.push(Diagnostic::correction("constant-form", self.rule.def.span()));
    }

    #[cold]
    fn float_error(&mut self, task: String) -> td_source::Error {
        let rule = self.rule.def;
        self.warnings.push(Diagnostic::correction("float-constant", rule.span()));
        let message = format!("a match table has no floating-point constants, so `{rule}` cannot {task}");
        rule.error(message).note(None, "do that in the rule's C++").into()
    }
}
