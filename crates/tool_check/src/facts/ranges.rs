//! The numbers that an immediate's type or predicate allows.

use std::cell::RefCell;
use std::fmt;
use std::sync::LazyLock;

use llvm_model::patterns::NodeRef;
use regex::Regex;
use rustc_hash::FxHashMap;
use td_records::{Record, RecordId};

use super::cpp::{self, Condition};

/// The multiples of `1 << shift` from `least` to `most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    least: i128,
    most: i128,
    shift: u32,
    /// Whether all of them are allowed. If not, some test was not understood.
    pub is_exact: bool,
    lacks_zero: bool,
    /// Whether it is every value of a type, so that its sign is a matter of view.
    is_whole: bool,
}

impl Range {
    const ANY: Range = Range {
        least: i64::MIN as i128,
        most: u64::MAX as i128,
        shift: 0,
        is_exact: true,
        lacks_zero: false,
        is_whole: false,
    };
    const UNKNOWN: Range = Range { is_exact: false, ..Range::ANY };

    pub fn only(value: i64) -> Range {
        Range { least: value.into(), most: value.into(), ..Range::ANY }
    }

    pub fn of_width(is_signed: bool, width: u32, shift: u32) -> Option<Range> {
        let count = 1_i128 << width.checked_add(shift).filter(|&all| width > 0 && all <= 64)?;
        let least = if is_signed { -count / 2 } else { 0 };
        Some(Range { least, most: least + count - (1 << shift), shift, ..Range::ANY })
    }

    fn and(self, other: Range) -> Range {
        Range {
            least: self.least.max(other.least),
            most: self.most.min(other.most),
            shift: self.shift.max(other.shift),
            is_exact: self.is_exact && other.is_exact,
            lacks_zero: self.lacks_zero || other.lacks_zero,
            is_whole: false,
        }
    }

    fn has_zero(self) -> bool {
        !self.lacks_zero && (self.least..=self.most).contains(&0)
    }

    pub fn includes(self, other: Range) -> bool {
        let is_aligned =
            other.shift >= self.shift || other.least == other.most && other.least % (1 << self.shift) == 0;
        self.least <= other.least
            && other.most <= self.most
            && is_aligned
            && (self.has_zero() || !other.has_zero())
    }

    pub fn whole(self) -> Range {
        Range { is_whole: true, ..self }
    }

    /// Whether an operand of this range can be given any of these.
    pub fn holds(self, given: Range) -> bool {
        self.includes(given) || given.is_whole && self.bits() >= given.bits()
    }

    /// How many bits it takes to tell its numbers apart.
    pub fn bits(self) -> u32 {
        let gap = self.lacks_zero && (self.least..=self.most).contains(&0);
        let others = ((self.most - self.least) >> self.shift) - i128::from(gap);
        i128::BITS - others.max(0).leading_zeros()
    }

    /// Whether it is all that some field can hold.
    pub fn fills_its_bits(self) -> bool {
        ((self.most - self.least) >> self.shift) + 1 == 1 << self.bits()
    }

    fn is_bounded(&self) -> bool {
        self.least > Range::ANY.least && self.most < Range::ANY.most
    }

    /// From the body of a function of `Imm`.
    fn of_code(code: &str) -> Option<Range> {
        let test = code.trim().strip_prefix("return")?.strip_suffix(';')?;
        Some(Range::of_condition(&Condition::parse(test))).filter(Range::is_bounded)
    }

    fn of_condition(condition: &Condition) -> Range {
        match condition {
            Condition::Atom(atom) => Range::of_atom(atom).unwrap_or(Range::UNKNOWN),
            Condition::All(parts) => parts.iter().map(Range::of_condition).fold(Range::ANY, Range::and),
            _ => Range::UNKNOWN,
        }
    }

    fn of_atom(atom: &str) -> Option<Range> {
        static WIDTH: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r"^is(?:Shifted)?(U?)Int<([0-9]+)(?:,([0-9]+))?>\((?:Imm|N->get[SZ]ExtValue\(\))\)$";
            Regex::new(pattern).expect("it is valid")
        });
        if let Some(parts) = WIDTH.captures(atom) {
            let shift = parts.get(3).map_or(Ok(0), |shift| shift.as_str().parse()).ok()?;
            return Range::of_width(parts[1].is_empty(), parts[2].parse().ok()?, shift);
        }
        let (unsigned, rest) =
            match ["((uint64_t)Imm)", "((uint32_t)Imm)"].iter().find_map(|it| atom.strip_prefix(it)) {
                Some(rest) => (Range { least: 0, ..Range::ANY }, format!("Imm{rest}")),
                None => (Range::ANY, atom.into()),
            };
        let (left, operator, bound) = cpp::comparison(&rest)?;
        Some(match (left, operator) {
            ("Imm", ">=") if unsigned == Range::ANY => Range { least: bound, ..Range::ANY },
            ("Imm", ">") if unsigned == Range::ANY => Range { least: bound + 1, ..Range::ANY },
            ("Imm", "<=") => Range { most: bound, ..unsigned },
            ("Imm", "<") => Range { most: bound - 1, ..unsigned },
            ("Imm", "==") => Range { least: bound, most: bound, ..Range::ANY },
            ("Imm", "!=") if bound == 0 => Range { lacks_zero: true, ..Range::ANY },
            _ => return None,
        })
    }

    /// From a name such as `simm12` or `u5imm`.
    fn of_name(name: &str) -> Option<Range> {
        let (sign, rest) = name.split_at_checked(1).filter(|(sign, _)| matches!(*sign, "s" | "u"))?;
        let width = rest.strip_prefix("imm").or(rest.strip_suffix("imm"))?;
        Range::of_width(sign == "s", width.parse().ok()?, 0)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_whole {
            return write!(f, "any {}-bit number", self.bits());
        } else if self.least == self.most {
            return write!(f, "{}", self.least);
        }
        write!(f, "{} to {}", self.least, self.most)?;
        if self.shift > 0 {
            write!(f, " in steps of {}", 1_u128 << self.shift)?;
        }
        f.write_str(if self.lacks_zero { " without 0" } else { "" })
    }
}

#[derive(Default)]
pub struct Ranges(RefCell<FxHashMap<RecordId, Option<Range>>>);

fn code_of(def: Record<'_>) -> Option<&str> {
    let mut bodies =
        ["ImmediateCode", "PredicateCode"].into_iter().filter_map(|field| def.get(field)?.as_str());
    bodies.find(|code| !code.is_empty())
}

impl Ranges {
    pub fn of_predicate(&self, def: Record) -> Option<Range> {
        *self.0.borrow_mut().entry(def.id()).or_insert_with(|| Range::of_code(code_of(def)?))
    }

    /// By its predicate if it has one, or else by its name.
    pub fn of_operand(&self, def: Record) -> Option<Range> {
        if code_of(def).is_none() {
            return Range::of_name(def.name());
        }
        // The predicate is about the number before it is transformed.
        let transform =
            def.get("OperandTransform").and_then(|it| it.as_def()?.get("XFormFunction")?.as_str());
        self.of_predicate(def).filter(|_| transform.is_none_or(str::is_empty))
    }

    /// For a constant in a pattern's source.
    pub fn of_node(&self, node: NodeRef) -> Option<Range> {
        let literal = node.signed_int().map(Range::only);
        if literal.is_none() && !matches!(node.sd_node()?.opcode, "ISD::Constant" | "ISD::TargetConstant") {
            return None;
        }
        let tests =
            node.predicates().map(|call| self.of_predicate(call.fragment.def).unwrap_or(Range::UNKNOWN));
        Some(tests.fold(literal.unwrap_or(Range::ANY), Range::and)).filter(Range::is_bounded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_the_usual_tests() {
        let read = |code| Range::of_code(code).map(|range| (range.to_string(), range.bits(), range.is_exact));
        assert_eq!(read(" return isInt<12>(Imm); "), Some(("-2048 to 2047".into(), 12, true)));
        assert_eq!(read("return Imm > 0 && Imm <= 32;"), Some(("1 to 32".into(), 5, true)));
        assert_eq!(
            read("return isShiftedUInt<8, 2>(Imm) && (Imm != 0);"),
            Some(("0 to 1020 in steps of 4 without 0".into(), 8, true))
        );
        assert_eq!(read("return isUInt<4>(Imm) && isOdd(Imm);"), Some(("0 to 15".into(), 4, false)));
        assert_eq!(read("return isUInt<4>(Imm) || Imm == 99;"), None);
        assert_eq!(read("return ((uint64_t)Imm) < 32;"), Some(("0 to 31".into(), 5, true)));
        assert_eq!(read("return isInt<99>(Imm);"), None);
    }
}
