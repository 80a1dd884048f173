//! The values of fields.

use std::borrow::Cow;
use std::fmt;

use td_records::Kind;
use td_records::store::ValueId;
use td_source::text::lossy;

use crate::public::{BitString, Record, Records};

/// The value of a field. Bytes of a string that are not UTF-8 become U+FFFD.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// `?`.
    Unset,
    /// A `bit`.
    Bit(bool),
    /// An `int`.
    Int(i64),
    /// A `string` or `code`.
    String(Cow<'a, str>),
    /// A `bits`.
    Bits(Bits<'a>),
    /// A `list`.
    List(List<'a>),
    /// A `dag`.
    Dag(Dag<'a>),
    /// A def.
    Record(Record<'a>),
    /// What did not resolve, such as a reference to a field that has no value.
    Expression(Expression<'a>),
}

impl<'a> Value<'a> {
    pub(crate) fn of(value: td_records::Value<'a>) -> Self {
        match value.kind() {
            Kind::Unset => Value::Unset,
            Kind::Bit(bit) => Value::Bit(bit),
            Kind::Int(number) => Value::Int(number),
            Kind::Str(text) => Value::String(lossy(text)),
            Kind::Bits(bits) => Value::Bits(Bits(bits)),
            Kind::List(list) => Value::List(List(list)),
            Kind::Dag(dag) => Value::Dag(Dag(dag)),
            Kind::Def(def) => Value::Record(Record(def)),
            Kind::Var(_) | Kind::Unresolved => Value::Expression(Expression(value)),
        }
    }
}

/// One bit of a [`Bits`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bit<'a> {
    /// 0 or 1.
    Known(bool),
    /// `?`.
    Unset,
    /// A bit of a field that has no value there, such as an operand.
    Field {
        /// The field's.
        name: &'a str,
        /// 0 for the least significant bit, and for a field of type `bit`.
        index: usize,
    },
    /// A bit of something else that did not resolve.
    Expression(Expression<'a>),
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident($inner:ident) = $value:expr;)+) => {$(
        $(#[$doc])*
        /// It displays as `-print-records` shows it.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'a>(pub(crate) td_records::$inner<'a>);

        impl fmt::Display for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                let text = driver::threads::with_deep_stack(|| $value(self.0).to_string());
                f.pad(&lossy(&text.map_err(|_| fmt::Error)?))
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )+};
}

handles! {
    /// A `bits`.
    Bits(Bits) = td_records::Bits::to_value;
    /// A `list`.
    List(List) = td_records::List::to_value;
    /// A `dag`: `(operator:$name argument:$name, ...)`.
    Dag(Dag) = td_records::Dag::to_value;
    /// A value that did not resolve.
    Expression(Value) = std::convert::identity;
}

impl<'a> Bits<'a> {
    /// How many bits it has.
    pub fn width(self) -> usize {
        self.0.len()
    }

    /// The least significant first.
    pub fn iter(self) -> impl Iterator<Item = Bit<'a>> {
        self.0.iter().map(|bit| match bit {
            td_records::Bit::Known(bit) => Bit::Known(bit),
            td_records::Bit::Unset => Bit::Unset,
            td_records::Bit::Field { name, index } => Bit::Field { name, index },
            td_records::Bit::Unresolved(value) => Bit::Expression(Expression(value)),
        })
    }

    /// The number, if every bit is known.
    pub fn known(self) -> Option<BitString> {
        self.iter().map(|bit| if let Bit::Known(bit) = bit { Some(bit) } else { None }).collect()
    }
}

impl<'a> List<'a> {
    /// Its items.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value<'a>> + ExactSizeIterator {
        self.0.iter().map(Value::of)
    }
}

impl<'a> Dag<'a> {
    /// Mostly a [`Value::Record`].
    pub fn operator(self) -> Value<'a> {
        Value::of(self.0.operator())
    }

    /// The operator's name, without the `$`.
    pub fn name(self) -> Option<Cow<'a, str>> {
        self.0.name().map(lossy)
    }

    /// Each argument with its name, without the `$`.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = (Value<'a>, Option<Cow<'a, str>>)> {
        self.0.named_args().map(|(value, name)| (Value::of(value), name.map(lossy)))
    }
}

/// For a holder that cannot borrow.
pub fn dag_number(dag: Dag) -> ValueId {
    dag.0.to_value().id()
}

/// The dag with a [`dag_number`].
pub fn dag_at(records: Records<'_>, number: ValueId) -> Dag<'_> {
    Dag(records.inner().value(number).as_dag().expect("it is the number of a dag"))
}
