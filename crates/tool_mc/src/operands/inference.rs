//! What an operand type's own record says about its numbers.

use itertools::Itertools;
use llvm_model::decoder::own_method;
use td_records::Record;

use crate::notes::expression::{Expression, Operator, low_ones};
use crate::setting::Setting;

/// The numbers of `bits` bits, moved up by `shift`.
#[derive(Clone, Copy, PartialEq)]
pub struct NumberRange {
    signed: bool,
    bits: i64,
    shift: i64,
    /// Whether the type has no other condition.
    pub is_whole: bool,
}

const TESTS: [(&str, bool); 4] =
    [("isInt<", true), ("isUInt<", false), ("isShiftedInt<", true), ("isShiftedUInt<", false)];

impl NumberRange {
    /// From the one test such as `isShiftedInt<12, 1>` in the type's conditions.
    pub fn of(operand_type: Record) -> Option<Self> {
        let fields = ["ImmediateCode", "MCOperandPredicate", "PredicateCode"];
        fields.into_iter().find_map(|field| Self::in_code(operand_type.get(field)?.as_str()?))
    }

    fn in_code(code: &str) -> Option<Self> {
        let code: String = code.split_whitespace().collect();
        let calls =
            TESTS.iter().flat_map(|&(test, signed)| code.match_indices(test).map(move |at| (at, signed)));
        let ((at, test), signed) = calls.exactly_one().ok()?;
        let (arguments, rest) = code[at + test.len()..].split_once('>')?;
        let (bits, shift) = arguments.split_once(',').unwrap_or((arguments, "0"));
        let (bits, shift) = (i64::from(bits.parse::<u8>().ok()?), i64::from(shift.parse::<u8>().ok()?));
        let tests_value = ["(Imm)", "(MCOp.getImm())", "(N->get"].iter().any(|start| rest.starts_with(start));
        // With an alternative, numbers outside the range may pass too.
        let is_needed = !code.contains("||") && !code.contains('?') && !code[..at].ends_with('!');
        let is_whole = &code[..at] == "return" && rest == "(Imm);";
        (tests_value && is_needed && bits > 0 && bits + shift <= 64).then_some(NumberRange {
            signed,
            bits,
            shift,
            is_whole,
        })
    }

    /// From a name such as `simm16`, for a field of that width.
    pub fn by_name(operand_type: Record, width: i64) -> Option<Self> {
        let class = operand_type.def("ParserMatchClass").and_then(|class| class.string("Name")).unwrap_or("");
        let ends = [format!("simm{width}"), format!("s{width}imm")];
        let is_signed = |name: &str| ends.iter().any(|end| name.to_ascii_lowercase().ends_with(end));
        let range = NumberRange { signed: true, bits: width, shift: 0, is_whole: false };
        (width > 0 && (is_signed(operand_type.name()) || is_signed(class))).then_some(range)
    }

    fn contains(self, number: i64) -> bool {
        let spare = 64 - self.bits - self.shift;
        let cut = if self.signed { number << spare >> spare } else { number & low_ones(64 - spare) };
        cut == number && number & low_ones(self.shift) == 0
    }

    pub fn fills(self, width: i64) -> bool {
        self.bits + self.shift == width
    }

    /// The value of a field of `width` bits, which holds the number either whole or without its zeros.
    pub fn value(self, width: i64) -> Option<Expression> {
        let shift = self.bits + self.shift - width;
        let value = match self.signed {
            true => Expression::binary(Operator::Signed, Expression::BITS, Expression::Number(width)),
            false => Expression::BITS,
        };
        (shift == 0 || shift == self.shift)
            .then(|| Expression::binary(Operator::Left, value, Expression::Number(shift)))
    }
}

/// What a type's conditions and the note on its decoder say about its numbers.
pub struct Numbers {
    range: Option<NumberRange>,
    /// The value of some bits, and whether they are valid.
    decoder: Option<(Expression, Expression)>,
}

impl Numbers {
    pub fn of(setting: &Setting, operand_type: Record) -> Self {
        let decoder = || {
            let (notes, arguments) =
                setting.notes.hook(|layer| &layer.decoders, own_method(operand_type)?)?;
            let (note, meaning) = (notes.first()?, |name: &str| (name == "x").then_some(Expression::BITS));
            let value =
                setting.bind(note.value.as_ref().unwrap_or(&Expression::BITS), &arguments, meaning)?;
            Some((value, setting.bind_condition(&note.valid, &arguments, meaning)?))
        };
        Numbers { range: NumberRange::of(operand_type), decoder: decoder() }
    }

    /// `None` if only C++ can tell.
    pub fn admit(&self, number: i64) -> Option<bool> {
        let is_invalid = |(value, valid): &(Expression, Expression)| {
            value.solve(number, &|_| None).is_some_and(|(_, bits)| !valid.holds(&|_| Some(bits)))
        };
        if self.range.is_some_and(|range| !range.contains(number))
            || self.decoder.as_ref().is_some_and(is_invalid)
        {
            return Some(false);
        }
        self.range.filter(|range| range.is_whole).map(|_| true)
    }
}
