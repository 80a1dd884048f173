//! SelectionDAG nodes and their type profiles.

use itertools::Itertools;
use td_records::Record;
use td_source::{Diagnostic, Result, Severity, Span, bail, collect_all};

use crate::causes::words::{occurrences, statement};
use crate::hw_modes::HwModes;
use crate::value_types::{ValueTypeByHwMode, ValueTypes};
use crate::{Models, NodeProperties};

/// In the order of LLVM's `SDTC` enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ConstraintKind {
    Is,
    Pointer,
    Integer,
    Float,
    Vector,
    SameAs,
    /// The operand is a value type, smaller than the other operand's.
    NamesSmallerType,
    SmallerThan,
    ElementOf,
    SubVectorOf,
    ElementsAre,
    SameCountAs,
    SameSizeAs,
}

/// Each kind with its class and the field that holds its other operand.
const KINDS: [(ConstraintKind, &str, Option<&str>); 13] = [
    (ConstraintKind::Is, "SDTCisVT", None),
    (ConstraintKind::Pointer, "SDTCisPtrTy", None),
    (ConstraintKind::Integer, "SDTCisInt", None),
    (ConstraintKind::Float, "SDTCisFP", None),
    (ConstraintKind::Vector, "SDTCisVec", None),
    (ConstraintKind::SameAs, "SDTCisSameAs", Some("OtherOperandNum")),
    (ConstraintKind::NamesSmallerType, "SDTCisVTSmallerThanOp", Some("OtherOperandNum")),
    (ConstraintKind::SmallerThan, "SDTCisOpSmallerThanOp", Some("BigOperandNum")),
    (ConstraintKind::ElementOf, "SDTCisEltOfVec", Some("OtherOpNum")),
    (ConstraintKind::SubVectorOf, "SDTCisSubVecOfVec", Some("OtherOpNum")),
    (ConstraintKind::ElementsAre, "SDTCVecEltisVT", None),
    (ConstraintKind::SameCountAs, "SDTCisSameNumEltsAs", Some("OtherOperandNum")),
    (ConstraintKind::SameSizeAs, "SDTCisSameSizeAs", Some("OtherOperandNum")),
];

impl ConstraintKind {
    /// The name of its class, which is also that of its C++ enumerator.
    pub fn class_name(self) -> &'static str {
        KINDS[self as usize].1
    }
}

/// Operand numbers count the results first. It orders as LLVM's tables do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeConstraint {
    pub operand: u32,
    pub kind: ConstraintKind,
    /// 0 if the kind has no other operand.
    pub other: u32,
    /// For `Is` and `ElementsAre`.
    pub ty: Option<ValueTypeByHwMode>,
}

impl TypeConstraint {
    fn read<'r>(def: Record<'r>, types: &ValueTypes<'r>, modes: &HwModes<'r>) -> Result<Self> {
        let Some(&(kind, _, other_field)) = KINDS.iter().find(|(_, class, _)| def.is_a(class)) else {
            bail!(def, "`{def}` is not a kind of type constraint that this release of LLVM knows");
        };
        let number = |field: &str| -> Result<u32> {
            let out_of_range =
                |_| def.error(format!("`{field}` of a type constraint is out of range")).into();
            u32::try_from(def.int(field)?).map_err(out_of_range)
        };
        let has_type = matches!(kind, ConstraintKind::Is | ConstraintKind::ElementsAre);
        let ty = if has_type { Some(types.by_mode(def.def("VT")?, modes)?) } else { None };
        for its in ty.iter().flat_map(|ty| ty.entries()).map(|&(_, id)| &types[id]) {
            let is_number = !its.is_vector && (its.is_integer || its.is_float);
            if kind == ConstraintKind::ElementsAre && !is_number {
                bail!(def, "a vector's elements are integers or floats, so they cannot be `{}`", its.name);
            } else if its.name == "isVoid" {
                bail!(def, "no operand or result can have the type `isVoid`");
            }
        }
        Ok(TypeConstraint {
            operand: number("OperandNum")?,
            kind,
            other: other_field.map_or(Ok(0), number)?,
            ty,
        })
    }
}

#[derive(Clone)]
#[doc(alias = "SDNodeInfo")]
pub struct SdNode<'r> {
    pub def: Record<'r>,
    /// Its C++ enumerator: `ISD::ADD`.
    pub opcode: &'r str,
    /// Its C++ class: `SDNode`, or a subclass.
    pub class: &'r str,
    pub profile: Record<'r>,
    pub result_count: usize,
    /// `None` if it varies.
    pub operand_count: Option<usize>,
    pub properties: NodeProperties,
    pub is_strict_float: bool,
    pub target_flags: u32,
    pub constraints: Vec<TypeConstraint>,
}

impl<'r> SdNode<'r> {
    /// Every def of class `SDNode`, in name order.
    pub(crate) fn read_all(models: &Models<'r>) -> Result<Vec<Self>> {
        let (types, modes) = (models.value_types()?, models.hw_modes()?);
        collect_all(models.records().defs_of("SDNode")?.into_iter().map(|def| Self::read(def, types, modes)))
    }

    pub(crate) fn read(def: Record<'r>, types: &ValueTypes<'r>, modes: &HwModes<'r>) -> Result<Self> {
        let profile = def.def("TypeProfile")?;
        let Ok(result_count) = u16::try_from(profile.int("NumResults")?) else {
            bail!(def, "the number of results in the type profile of `{def}` is out of range");
        };
        let constraints =
            profile.defs("Constraints")?.into_iter().map(|it| TypeConstraint::read(it, types, modes));
        Ok(SdNode {
            def,
            opcode: def.string("Opcode")?,
            class: def.string("SDClass")?,
            profile,
            result_count: result_count.into(),
            operand_count: usize::try_from(profile.int("NumOperands")?).ok(),
            properties: NodeProperties::read(def)?,
            is_strict_float: def.bit("IsStrictFP")?,
            target_flags: def.int("TSFlags")? as u32,
            constraints: constraints.collect::<Result<_>>()?,
        })
    }

    /// Something to say, if the constraint at `position` names an operand that the node never has.
    pub fn stray_constraint(&self, position: usize, severity: Severity) -> Option<Diagnostic> {
        let (TypeConstraint { operand, other, .. }, name) = (&self.constraints[position], self.def);
        let (number, results, operands) =
            (*operand.max(other) as usize, self.result_count, self.operand_count?);
        if number < results + operands {
            return None;
        }
        let counted =
            |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (span, constraint) = self.written_constraint(position);
        let message = format!(
            "`{constraint}` names operand {number}, but the profile has only {} and {}, numbered together from 0",
            counted(results, "result"),
            counted(operands, "operand")
        );
        Some(
            self.profile
                .diagnostic_at(severity, span, message)
                .note(name.span(), format!("`{name}` has this profile")),
        )
    }

    /// Where one of its constraints stands, and how it is spelt. The constraint's own def will not do: that is
    /// where the description first used those numbers.
    #[cold]
    pub(crate) fn written_constraint(&self, position: usize) -> (Span, String) {
        let TypeConstraint { operand, kind, other, .. } = self.constraints[position];
        let (class, start) = (kind.class_name(), self.profile.span());
        let text = statement(start, self.def.records().sources());
        let alike =
            |constraints: &[TypeConstraint]| constraints.iter().filter(|its| its.kind == kind).count();
        let places: Vec<usize> = occurrences(text, class).collect();
        if places.len() == alike(&self.constraints)
            && let at = places[alike(&self.constraints[..position])]
            && let Some(end) = text[at..].find('>').map(|length| at + length + 1)
        {
            let span = Span { start: start.start + at as u32, end: start.start + end as u32 };
            return (span, text[at..end].split_whitespace().join(" "));
        }
        let rest = match kind {
            ConstraintKind::Is | ConstraintKind::ElementsAre => ", ...".into(),
            _ => KINDS[kind as usize].2.map_or(String::new(), |_| format!(", {other}")),
        };
        (start, format!("{class}<{operand}{rest}>"))
    }
}
