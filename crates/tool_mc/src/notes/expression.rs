//! Integer expressions, which can be run forwards to decode and backwards to encode.

use serde::Deserialize;

/// What a register operand counts as when it holds no register.
pub const NONE: i64 = -1;

/// Keeps the recursion shallow.
const LONGEST: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    /// A part of the operand, or the bits that are being decoded.
    Part(usize),
    /// The bits that encode a part of the operand.
    Field(usize),
    /// A slot of the instruction, by flat number.
    Operand(usize),
    IsRegister,
    Aliases,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    BitOr,
    BitXor,
    BitAnd,
    Left,
    Right,
    Plus,
    Minus,
    Times,
    Over,
    Remainder,
    /// Extends the sign of so many low bits.
    Signed,
}

use Operator::*;

/// With how tightly each binds. A symbol stands before those that start it.
const OPERATORS: [(&str, Operator, u8); 18] = [
    ("||", Or, 1),
    ("&&", And, 2),
    ("<<", Left, 7),
    (">>", Right, 7),
    ("==", Equal, 3),
    ("!=", Unequal, 3),
    ("<=", AtMost, 3),
    (">=", AtLeast, 3),
    ("<", Less, 3),
    (">", Greater, 3),
    ("|", BitOr, 4),
    ("^", BitXor, 5),
    ("&", BitAnd, 6),
    ("+", Plus, 8),
    ("-", Minus, 8),
    ("*", Times, 9),
    ("/", Over, 9),
    ("%", Remainder, 9),
];

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Expression {
    Number(i64),
    /// These two are gone once it is [bound](Self::bind).
    Name(String),
    Feature(String),
    Variable(Variable),
    Binary(Operator, Box<[Expression; 2]>),
    /// A condition, and the values for when it holds and when it does not.
    Choice(Box<[Expression; 3]>),
}

pub type Values<'a> = &'a dyn Fn(Variable) -> Option<i64>;

pub fn low_ones(count: i64) -> i64 {
    u32::try_from(count).ok().and_then(|count| 1i64.checked_shl(count)).map_or(-1, |bit| bit.wrapping_sub(1))
}

impl Operator {
    fn apply(self, a: i64, b: i64) -> Option<i64> {
        let distance = || u32::try_from(b).ok();
        Some(match self {
            Or => (a != 0 || b != 0).into(),
            And => (a != 0 && b != 0).into(),
            Equal => (a == b).into(),
            Unequal => (a != b).into(),
            Less => (a < b).into(),
            AtMost => (a <= b).into(),
            Greater => (a > b).into(),
            AtLeast => (a >= b).into(),
            BitOr => a | b,
            BitXor => a ^ b,
            BitAnd => a & b,
            Left => a.checked_shl(distance()?)?,
            Right => a.checked_shr(distance()?)?,
            Plus => a.wrapping_add(b),
            Minus => a.wrapping_sub(b),
            Times => a.wrapping_mul(b),
            Over => a.checked_div(b)?,
            Remainder => a.checked_rem(b)?,
            Signed => {
                let spare = 64u32.checked_sub(distance()?)?;
                a.checked_shl(spare)? >> spare
            }
        })
    }

    /// A value for the unknown operand, given the other one.
    fn undo(self, result: i64, known: i64, unknown_is_left: bool) -> Option<i64> {
        match (self, unknown_is_left) {
            (Plus, _) => Minus.apply(result, known),
            (Minus, true) => Plus.apply(result, known),
            (Minus, false) => Minus.apply(known, result),
            (Times, _) => Over.apply(result, known),
            (BitXor, _) => Some(result ^ known),
            (BitOr, _) => Some(result & !known),
            (BitAnd, _) => Some(result & known),
            (Left, true) => Right.apply(result, known),
            (Right, true) => Left.apply(result, known),
            (Signed, true) => Some(result & low_ones(known)),
            _ => None,
        }
    }
}

impl Expression {
    /// The bits that are being decoded.
    pub const BITS: Expression = Expression::Variable(Variable::Part(0));

    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    fn parts(&self) -> &[Expression] {
        match self {
            Self::Binary(_, parts) => &parts[..],
            Self::Choice(parts) => &parts[..],
            _ => &[],
        }
    }

    /// The numbers, names and variables in it.
    pub fn leaves(&self) -> Vec<&Expression> {
        match self.parts() {
            [] => vec![self],
            parts => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// `None` if a name has no meaning.
    pub fn bind(&self, meaning: &dyn Fn(&str) -> Option<Self>, has: &dyn Fn(&str) -> bool) -> Option<Self> {
        let part = |index: usize| self.parts()[index].bind(meaning, has);
        let bound = match self {
            Self::Name(name) => meaning(name)?,
            Self::Feature(name) => Self::Number(has(name).into()),
            Self::Binary(operator, _) => Self::binary(*operator, part(0)?, part(1)?),
            Self::Choice(_) => Self::Choice(Box::new([part(0)?, part(1)?, part(2)?])),
            Self::Number(_) | Self::Variable(_) => self.clone(),
        };
        Some(bound.evaluate(&|_| None).map_or(bound, Self::Number))
    }

    /// `None` if it needs an unknown value, divides by zero or shifts too far.
    #[inline]
    pub fn evaluate(&self, values: Values) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Variable(variable) => values(*variable),
            _ => self.evaluate_parts(values),
        }
    }

    fn evaluate_parts(&self, values: Values) -> Option<i64> {
        match self {
            Self::Number(_) | Self::Variable(_) | Self::Name(_) | Self::Feature(_) => None,
            Self::Binary(operator, parts) => match (operator, parts[0].evaluate(values)?) {
                (And, 0) => Some(0),
                (Or, left) if left != 0 => Some(1),
                (_, left) => operator.apply(left, parts[1].evaluate(values)?),
            },
            Self::Choice(parts) => {
                parts[if parts[0].evaluate(values)? != 0 { 1 } else { 2 }].evaluate(values)
            }
        }
    }

    #[inline]
    pub fn holds(&self, values: Values) -> bool {
        self.evaluate(values).is_some_and(|value| value != 0)
    }

    /// A value for the one unknown variable that may give `result`. Bits get lost on the way, so the caller must check.
    pub fn solve(&self, result: i64, values: Values) -> Option<(Variable, i64)> {
        match self {
            Self::Variable(variable) => Some((*variable, result)),
            Self::Binary(operator, parts) => match (parts[0].evaluate(values), parts[1].evaluate(values)) {
                (None, Some(right)) => parts[0].solve(operator.undo(result, right, true)?, values),
                (Some(left), None) => parts[1].solve(operator.undo(result, left, false)?, values),
                _ => None,
            },
            _ => None,
        }
    }

    /// The variables that a condition such as `a == 1 && b == 2` leaves no choice for.
    pub fn pinned(&self) -> Vec<(Variable, i64)> {
        match (self, self.parts()) {
            (Self::Binary(And, _), parts) => parts.iter().flat_map(Self::pinned).collect(),
            (Self::Binary(Equal, _), &[Self::Variable(variable), Self::Number(number)]) => {
                vec![(variable, number)]
            }
            _ => Vec::new(),
        }
    }
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > LONGEST {
            return Err(format!("an expression has at most {LONGEST} bytes"));
        }
        let mut parser = Parser { rest: text.trim() };
        let parsed =
            parser.choice().and_then(|all| parser.rest.is_empty().then_some(all).ok_or("an operator"));
        parsed.map_err(|expected| match parser.rest {
            "" => format!("expected {expected} at the end of `{text}`"),
            rest => format!("expected {expected} before `{rest}` in `{text}`"),
        })
    }
}

/// The error is what was expected.
type Parsed = Result<Expression, &'static str>;

struct Parser<'a> {
    /// It never starts with a blank.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn skip(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        word
    }

    /// `quoted` is a symbol in backticks.
    fn before(&mut self, quoted: &'static str) -> Parsed {
        let expression = self.choice()?;
        self.skip(quoted.trim_matches('`')).then_some(expression).ok_or(quoted)
    }

    fn choice(&mut self) -> Parsed {
        let first = self.binary(0)?;
        if !self.skip("?") {
            return Ok(first);
        }
        Ok(Expression::Choice(Box::new([first, self.before("`:`")?, self.choice()?])))
    }

    fn binary(&mut self, above: u8) -> Parsed {
        let mut left = self.unary()?;
        while let Some(&(symbol, operator, strength)) =
            OPERATORS.iter().find(|its| self.rest.starts_with(its.0)).filter(|its| its.2 > above)
        {
            self.skip(symbol);
            left = Expression::binary(operator, left, self.binary(strength)?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        for (symbol, operator, left) in [("-", Minus, 0), ("!", Equal, 0), ("~", BitXor, -1)] {
            if self.skip(symbol) {
                return Ok(Expression::binary(operator, Expression::Number(left), self.unary()?));
            }
        }
        if self.skip("(") {
            return self.before("`)`");
        }
        let start = self.rest;
        let word = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        let expected = match word {
            "none" => return Ok(Expression::Number(NONE)),
            "true" | "false" => return Ok(Expression::Number((word == "true").into())),
            "has" | "signed" | "bits" if self.skip("(") => return self.call(word),
            _ if self.rest.starts_with('(') => "`has`, `signed` or `bits`",
            _ if word.starts_with(|c: char| !c.is_ascii_digit()) => return Ok(Expression::Name(word.into())),
            _ => match crate::hex::number(word) {
                Some(number) => return Ok(Expression::Number(number as i64)),
                None => "a number or a name",
            },
        };
        self.rest = start;
        Err(expected)
    }

    fn call(&mut self, function: &str) -> Parsed {
        use Expression::Number;
        if function == "has" {
            let name = self.take_while(|c| c != ')').trim();
            return self.skip(")").then(|| Expression::Feature(name.into())).ok_or("`)`");
        }
        let value = self.before("`,`")?;
        if function == "signed" {
            return Ok(Expression::binary(Signed, value, self.before("`)`")?));
        }
        match (self.before("`,`")?, self.before("`)`")?) {
            (Number(high), Number(low)) if (0..=high).contains(&low) && high < 64 => {
                let shifted = Expression::binary(Right, value, Number(low));
                Ok(Expression::binary(BitAnd, shifted, Number(low_ones(high - low + 1))))
            }
            _ => Err("`bits(VALUE, HIGH, LOW)` with bit numbers from 63 down to 0"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Expression {
        let parsed = Expression::try_from(text.to_owned()).unwrap();
        parsed.bind(&|name| (name == "x").then_some(Expression::BITS), &|feature| feature == "a-b").unwrap()
    }

    #[test]
    fn operators_bind_as_in_rust() {
        let cases =
            [("1 + 2 * 3 << 1", 14), ("x & 1 == 0", 1), ("has(a-b) ? -x : 0", -6), ("!has(c) && ~x < 0", 1)];
        for (text, value) in cases {
            assert_eq!(parse(text).evaluate(&|_| Some(6)), Some(value), "{text}");
        }
        assert_eq!(parse("1 / (x - 6)").evaluate(&|_| Some(6)), None);
    }

    #[test]
    fn solving_undoes_evaluating() {
        for text in
            ["signed(x << 1, 9)", "signed(x, 8) * 4 + 4", "300 - x", "bits(x, 7, 0) ^ 5", "(x | -256) * 8"]
        {
            let expression = parse(text);
            for bits in 0..256 {
                let value = expression.evaluate(&|_| Some(bits)).unwrap();
                assert_eq!(expression.solve(value, &|_| None), Some((Variable::Part(0), bits)), "{text}");
            }
        }
    }
}
