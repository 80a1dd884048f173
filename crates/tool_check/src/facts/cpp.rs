//! The `&&`, `||` and `!` of a C++ condition. Whatever else it holds is an atom, known only by its text.

#[derive(Debug, PartialEq)]
pub enum Condition {
    /// Without white space.
    Atom(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// Deeper nesting is left inside an atom.
const MAX_DEPTH: usize = 32;

impl Condition {
    pub fn parse(code: &str) -> Self {
        Self::of(&code.split_whitespace().collect::<String>(), MAX_DEPTH)
    }

    fn of(code: &str, depth: usize) -> Self {
        let binds_looser = |operator| split(code, operator).len() > 1;
        if depth == 0 || code.contains([';', '"', '\'']) || binds_looser("?") {
            return Self::Atom(code.into());
        }
        for (operator, join) in [("||", Self::Any as fn(_) -> _), ("&&", Self::All)] {
            if let parts @ [_, _, ..] = &split(code, operator)[..] {
                return join(parts.iter().map(|part| Self::of(part, depth - 1)).collect());
            }
        }
        match (code.strip_prefix('!'), inside_parentheses(code)) {
            (_, Some(inner)) => Self::of(inner, depth - 1),
            (Some(rest), _) if is_one_operand(rest) => Self::Not(Box::new(Self::of(rest, depth - 1))),
            _ => Self::Atom(code.into()),
        }
    }
}

/// The offsets of the bytes that no parenthesis encloses.
fn outside(code: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    code.bytes().enumerate().filter_map(move |(at, byte)| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        (depth == 0 && byte != b')').then_some(at)
    })
}

fn split<'a>(code: &'a str, operator: &str) -> Vec<&'a str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in outside(code) {
        if at >= start && code.as_bytes()[at..].starts_with(operator.as_bytes()) {
            parts.push(&code[start..at]);
            start = at + operator.len();
        }
    }
    parts.push(&code[start..]);
    parts
}

fn inside_parentheses(code: &str) -> Option<&str> {
    let inner = code.strip_prefix('(')?.strip_suffix(')')?;
    let mut depths = inner.bytes().scan(0, |depth, byte| {
        *depth += i32::from(byte == b'(') - i32::from(byte == b')');
        Some(*depth)
    });
    depths.all(|depth| depth >= 0).then_some(inner)
}

/// Whether a `!` before it negates all of it.
fn is_one_operand(code: &str) -> bool {
    let top: String = outside(code).map(|at| char::from(code.as_bytes()[at])).collect();
    let top = top.trim_start_matches('!').replace("->", ".");
    let is_template = top.ends_with('>') && code.ends_with(')');
    top.chars().all(|c| c.is_ascii_alphanumeric() || "_.:".contains(c) || is_template && "<,>".contains(c))
}

/// For `left OP number`: the left side, the operator and the number.
pub fn comparison(atom: &str) -> Option<(&str, &'static str, i128)> {
    let at = atom.rfind(['<', '>', '='])? + 1;
    let (head, number) = (&atom[..at], number(&atom[at..])?);
    let operator = ["<=", ">=", "==", "!=", "<", ">"].into_iter().find(|it| head.ends_with(it))?;
    let left = &head[..at - operator.len()];
    is_one_operand(left).then_some((left, operator, number))
}

fn number(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let digits = digits.trim_end_matches(['u', 'U', 'l', 'L']);
    let value = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if digits.len() > 1 && digits.starts_with('0') => return None,
        None => digits.parse().ok()?,
    };
    Some(sign * i128::from(value))
}

#[cfg(test)]
mod tests {
    use super::Condition::{All, Any, Atom, Not};
    use super::*;

    #[test]
    fn operators_bind_as_in_cpp() {
        let atom = |text: &str| Atom(text.into());
        assert_eq!(
            Condition::parse("(S->a()) && !(S->b() || f(x && y)) || c"),
            Any(vec![
                All(vec![atom("S->a()"), Not(Box::new(Any(vec![atom("S->b()"), atom("f(x&&y)")])))]),
                atom("c")
            ])
        );
        assert_eq!(Condition::parse("!a == b"), atom("!a==b"));
        assert_eq!(Condition::parse("a && b ? c : d"), atom("a&&b?c:d"));
        assert_eq!(Condition::parse("(a) + (b)"), atom("(a)+(b)"));
    }

    #[test]
    fn only_a_plain_operand_is_compared() {
        assert_eq!(comparison("S->version()>=70"), Some(("S->version()", ">=", 70)));
        assert_eq!(comparison("Imm<-0x10"), Some(("Imm", "<", -16)));
        assert_eq!(comparison("Imm<<2"), None);
        assert_eq!(comparison("Imm&3==0"), None);
    }
}
