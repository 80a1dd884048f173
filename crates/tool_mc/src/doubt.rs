//! Why an answer may differ from that of LLVM's own tools.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt<'r> {
    NoNotes,
    /// The operand, and the C++ function without which its value is only its bits.
    Raw(&'r str, &'r str),
    /// A C++ function whose effect is taken from its operand's type.
    Inferred(&'r str),
    /// An operand whose bits are not those of exactly one register of its class.
    Register(&'r str),
    /// A register class whose decoder is taken to go by `HWEncoding`.
    Class(&'r str),
    /// An operand that no field encodes.
    NoBits(&'r str),
    /// A C++ function that the notes do not cover.
    Function(&'r str),
    /// An instruction that the printer treats on its own.
    PrintedByHand(&'r str),
    /// An alias that may be printed instead.
    Condition(&'r str),
    /// An alias's own operand type, whose parser may change or refuse the value.
    Parsed(&'r str),
    /// The namespace of a table that the notes do not list.
    Table(&'r str),
    /// Another instruction that may be the answer.
    Rival(&'r str),
}

impl fmt::Display for Doubt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Doubt::NoNotes => f.write_str("the target has no notes"),
            Doubt::Raw(operand, function) => {
                write!(f, "`${operand}` is raw bits, since no note covers `{function}`")
            }
            Doubt::Inferred(function) => {
                write!(f, "no note covers `{function}`, so its operand's type stands in")
            }
            Doubt::Register(operand) => {
                write!(f, "the bits of `${operand}` do not pick one register of its class")
            }
            Doubt::Class(class) => write!(f, "no note covers the class `{class}`"),
            Doubt::NoBits(operand) => write!(f, "no field encodes `${operand}`"),
            Doubt::Function(function) => write!(f, "no note covers `{function}`"),
            Doubt::PrintedByHand(opcode) => write!(f, "the printer's C++ may write `{opcode}` another way"),
            Doubt::Condition(alias) => {
                write!(f, "C++ decides whether the alias \"{}\" is printed", alias.replace('\t', " "))
            }
            Doubt::Parsed(operand_type) => {
                write!(f, "the parser's C++ may change or refuse a `{operand_type}`")
            }
            Doubt::Table(namespace) => write!(f, "the notes do not list the decoder table \"{namespace}\""),
            Doubt::Rival(opcode) => write!(f, "the target's C++ may choose `{opcode}` instead"),
        }
    }
}

/// Each once.
#[derive(Clone, Default)]
pub struct Doubts<'r>(pub Vec<Doubt<'r>>);

impl<'r> Extend<Doubt<'r>> for Doubts<'r> {
    fn extend<I: IntoIterator<Item = Doubt<'r>>>(&mut self, doubts: I) {
        doubts.into_iter().for_each(|doubt| self.add(doubt));
    }
}

impl<'r> Doubts<'r> {
    /// For a target without notes. It goes without saying that they cover no register.
    pub fn lack_notes(&mut self) {
        self.0.retain(|doubt| !matches!(doubt, Doubt::Class(_) | Doubt::Function("printOperand")));
        self.0.insert(0, Doubt::NoNotes);
    }

    pub fn add(&mut self, doubt: Doubt<'r>) {
        if !self.0.contains(&doubt) {
            self.0.push(doubt);
        }
    }
}
