//! Handles to values.

use std::fmt;

use td_source::Symbol;

use crate::store::{Op, Printer, Tag, ValueId};
use crate::{Bits, Record, Records, Type};

/// Any value. It displays as `-print-records` shows it.
#[derive(Clone, Copy)]
#[doc(alias = "Init")]
pub struct Value<'r> {
    pub(crate) records: &'r Records,
    pub(crate) id: ValueId,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind<'r> {
    Unset,
    Bit(bool),
    Int(i64),
    /// A `string` or `code`.
    Str(&'r str),
    Bits(Bits<'r>),
    List(List<'r>),
    Dag(Dag<'r>),
    Def(Record<'r>),
    /// A reference to a field that has no value.
    Var(&'r str),
    /// Any other expression that did not resolve.
    Unresolved,
}

impl<'r> Value<'r> {
    #[inline]
    pub fn id(self) -> ValueId {
        self.id
    }

    pub fn records(self) -> &'r Records {
        self.records
    }

    #[inline]
    pub fn kind(self) -> Kind<'r> {
        let Value { records, id } = self;
        let store = &records.store;
        match id.tag() {
            Tag::Constant => id.as_bit().map_or(Kind::Unset, Kind::Bit),
            Tag::String | Tag::Code => store.text(id).map_or(Kind::Unresolved, Kind::Str),
            Tag::Def => self.as_def().map_or(Kind::Unresolved, Kind::Def),
            Tag::Var => id
                .as_var()
                .map_or(Kind::Unresolved, |var| Kind::Var(store.symbols.get(store.nodes.var(var).name))),
            Tag::Int => self.as_int().map_or(Kind::Unresolved, Kind::Int),
            Tag::Closed | Tag::Open => {
                let node = store.nodes.node(id);
                match node.op {
                    Op::Bits => Kind::Bits(Bits { records, id }),
                    Op::List => Kind::List(List { records, id }),
                    Op::Dag => Kind::Dag(Dag { records, id }),
                    _ => self.as_int().map_or(Kind::Unresolved, Kind::Int),
                }
            }
        }
    }

    /// `None` for `?`.
    pub fn ty(self) -> Option<Type<'r>> {
        self.records.store.type_of(self.id).map(|id| Type { records: self.records, id })
    }

    #[inline]
    pub fn is_unset(self) -> bool {
        self.id == ValueId::UNSET
    }

    /// Whether it is a string written as `[{ ... }]`.
    pub fn is_code(self) -> bool {
        self.id.tag() == Tag::Code
    }

    /// Whether no reference or operator is left in it. `?` counts as concrete.
    pub fn is_concrete(self) -> bool {
        self.id.is_concrete()
    }

    #[inline]
    pub fn as_bit(self) -> Option<bool> {
        self.id.as_bit()
    }

    /// An `int` only.
    #[inline]
    pub fn as_int(self) -> Option<i64> {
        self.records.store.nodes.as_int(self.id)
    }

    /// An `int`, a bit, or bits that are all known.
    #[inline]
    pub fn to_int(self) -> Option<i64> {
        self.records.store.nodes.to_int(self.id)
    }

    /// A `string` or `code`. See [`td_source::text`] for bytes that are not UTF-8.
    #[inline]
    pub fn as_str(self) -> Option<&'r str> {
        self.records.store.text(self.id)
    }

    #[inline]
    pub fn as_def(self) -> Option<Record<'r>> {
        self.id.as_def().map(|id| self.records.record(id))
    }

    #[inline]
    pub fn as_bits(self) -> Option<Bits<'r>> {
        let Value { records, id } = self;
        records.store.nodes.words_if(id, Op::Bits).map(|_| Bits { records, id })
    }

    #[inline]
    pub fn as_list(self) -> Option<List<'r>> {
        let Value { records, id } = self;
        records.store.nodes.words_if(id, Op::List).map(|_| List { records, id })
    }

    #[inline]
    pub fn as_dag(self) -> Option<Dag<'r>> {
        let Value { records, id } = self;
        records.store.nodes.words_if(id, Op::Dag).map(|_| Dag { records, id })
    }

    /// The display form, cut short if it is long: for messages.
    pub fn brief(self) -> String {
        self.records.store.brief(self.id)
    }

    /// The display form, but a string without its quotes.
    pub fn unquoted(self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }

    /// Appends the display form.
    pub fn write_to(self, out: &mut String) {
        Printer::new(&self.records.store, out).value(self.id);
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        self.write_to(&mut text);
        f.pad(&text)
    }
}

/// Implements `to_value` and `Display` for a handle to one kind of value.
macro_rules! value_handle {
    ($handle:ident) => {
        impl<'r> $handle<'r> {
            #[inline]
            pub fn to_value(self) -> crate::Value<'r> {
                self.records.value(self.id)
            }

            #[inline]
            fn words(self) -> &'r [ValueId] {
                self.records.store.nodes.node(self.id).words
            }
        }

        impl std::fmt::Display for $handle<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.to_value(), f)
            }
        }
    };
}
pub(crate) use value_handle;

#[derive(Clone, Copy)]
pub struct List<'r> {
    records: &'r Records,
    pub(crate) id: ValueId,
}

value_handle!(List);

impl<'r> List<'r> {
    #[inline]
    pub fn len(self) -> usize {
        self.words().len()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.words().is_empty()
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<Value<'r>> {
        self.words().get(index).map(|&id| self.records.value(id))
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value<'r>> + ExactSizeIterator + Clone {
        self.words().iter().map(move |&id| self.records.value(id))
    }
}

/// `(operator:$name argument:$name, ...)`.
#[derive(Clone, Copy)]
pub struct Dag<'r> {
    records: &'r Records,
    pub(crate) id: ValueId,
}

value_handle!(Dag);

impl<'r> Dag<'r> {
    /// The number of arguments.
    #[inline]
    pub fn len(self) -> usize {
        self.words().len() / 2 - 1
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn operator(self) -> Value<'r> {
        self.records.value(self.words()[self.len()])
    }

    /// The operator, if it is a def.
    #[inline]
    pub fn operator_def(self) -> Option<Record<'r>> {
        self.operator().as_def()
    }

    /// The operator's `$name`.
    #[inline]
    pub fn name(self) -> Option<&'r str> {
        self.records.store.text(*self.words().last()?)
    }

    #[inline]
    pub fn arg(self, index: usize) -> Option<Value<'r>> {
        self.words()[..self.len()].get(index).map(|&id| self.records.value(id))
    }

    /// An argument's `$name`, without the `$`.
    #[inline]
    pub fn arg_name(self, index: usize) -> Option<&'r str> {
        let len = self.len();
        self.records.store.text(*self.words()[len + 1..][..len].get(index)?)
    }

    #[inline]
    pub fn args(self) -> impl DoubleEndedIterator<Item = Value<'r>> + ExactSizeIterator + Clone {
        self.words()[..self.len()].iter().map(move |&id| self.records.value(id))
    }

    /// The operator's `$name` as a symbol; [`Symbol::EMPTY`] if it has none.
    #[inline]
    pub fn name_symbol(self) -> Symbol {
        self.words().last().and_then(|name| name.as_symbol()).unwrap_or(Symbol::EMPTY)
    }

    /// Each argument with its `$name` as a symbol; [`Symbol::EMPTY`] for one that has none.
    #[inline]
    pub fn symbol_args(self) -> impl ExactSizeIterator<Item = (Value<'r>, Symbol)> + Clone {
        let (records, words) = (self.records, self.words());
        let (args, names) = words.split_at(words.len() / 2);
        let pairs = args[..args.len() - 1].iter().zip(names);
        pairs.map(move |(&arg, name)| (records.value(arg), name.as_symbol().unwrap_or(Symbol::EMPTY)))
    }

    /// Each argument with its `$name`.
    #[inline]
    pub fn named_args(
        self,
    ) -> impl DoubleEndedIterator<Item = (Value<'r>, Option<&'r str>)> + ExactSizeIterator + Clone {
        let len = self.len();
        self.args().zip(self.words()[len + 1..][..len].iter().map(move |&name| self.records.store.text(name)))
    }
}
