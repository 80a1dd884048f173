//! The syntax tree. It lives in an arena, and every part has its span.

use serde::{Deserialize, Serialize};
use td_source::{Span, Symbol};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Type<'t> {
    pub span: Span,
    pub kind: TypeKind<'t>,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeKind<'t> {
    Bit,
    Int,
    String,
    Code,
    Dag,
    Bits(i64),
    List(&'t Type<'t>),
    /// A class or a `deftype`.
    Named(Symbol),
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'t> {
    pub span: Span,
    pub kind: ExprKind<'t>,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'t> {
    Unset,
    Int(i64),
    /// `0b0110`, whose digits give its width.
    Binary {
        value: u64,
        width: u32,
    },
    String(Symbol),
    Code(Symbol),
    Name(Symbol),
    /// `Class<arguments>`.
    Instance(&'t Reference<'t>),
    Bits(&'t [Expr<'t>]),
    List(&'t List<'t>),
    /// The operator, then the arguments.
    Dag(&'t [DagItem<'t>]),
    Operator(&'t Operator<'t>),
    /// `value{7...0}`.
    BitSlice(&'t Slice<'t>),
    /// `value[1]` or `value[1...3]`.
    ListSlice(&'t Slice<'t>),
    Field(&'t (Expr<'t>, Name)),
    /// `left # right`; a trailing `#` has no right side.
    Paste(&'t Expr<'t>, Option<&'t Expr<'t>>),
}

#[derive(Clone, Copy, Debug)]
pub struct List<'t> {
    pub elements: &'t [Expr<'t>],
    /// The `<type>` after the list.
    pub element_type: Option<Type<'t>>,
}

#[derive(Clone, Copy, Debug)]
pub struct DagItem<'t> {
    pub value: Expr<'t>,
    pub name: Option<Symbol>,
}

/// `!name<type>(operands)`. The operands of `!cond` alternate between conditions and values.
#[derive(Clone, Copy, Debug)]
pub struct Operator<'t> {
    pub name: Name,
    pub ty: Option<Type<'t>>,
    pub operands: &'t [Expr<'t>],
}

#[derive(Clone, Copy, Debug)]
pub struct Slice<'t> {
    pub base: Expr<'t>,
    pub ranges: &'t [Range<'t>],
    /// `list[1,]` is a list, while `list[1]` is an element.
    pub has_comma: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Range<'t> {
    pub first: Expr<'t>,
    pub last: Option<Expr<'t>>,
}

/// A class or multiclass with its arguments.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'t> {
    pub name: Name,
    pub arguments: &'t [Argument<'t>],
}

#[derive(Clone, Copy, Debug)]
pub struct Argument<'t> {
    pub name: Option<Name>,
    pub value: Expr<'t>,
}

/// A field or a template argument.
#[derive(Clone, Copy, Debug)]
pub struct Declaration<'t> {
    pub has_field_keyword: bool,
    pub ty: Type<'t>,
    pub name: Name,
    pub value: Option<Expr<'t>>,
}

/// What a `let` does with the value that the field has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LetMode {
    Replace,
    Append,
    Prepend,
}

impl LetMode {
    pub fn spelling(self) -> &'static str {
        match self {
            LetMode::Replace => "",
            LetMode::Append => "append",
            LetMode::Prepend => "prepend",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Let<'t> {
    pub name: Name,
    pub mode: LetMode,
    pub bits: &'t [Range<'t>],
    pub value: Expr<'t>,
}

#[derive(Clone, Copy, Debug)]
pub struct Defvar<'t> {
    pub name: Name,
    pub value: Expr<'t>,
}

/// An `assert`, or a `dump`, which has no condition.
#[derive(Clone, Copy, Debug)]
pub struct Check<'t> {
    pub span: Span,
    pub condition: Option<Expr<'t>>,
    pub message: Expr<'t>,
}

/// A statement or an item of a body that has a syntax error.
#[derive(Clone, Copy, Debug)]
pub struct Broken<'t> {
    /// Every name in it, any of which it may have been meant to define.
    pub names: &'t [Symbol],
    /// Each def that it would have given a computed name has one of these in that name.
    pub stems: &'t [Symbol],
    /// Whether text was passed over unread, such as a file that was not found.
    pub hides_text: bool,
    /// What follows the `in` of a `let`.
    pub body: Option<Block<'t>>,
}

#[derive(Clone, Copy, Debug)]
pub enum BodyItem<'t> {
    Declaration(Declaration<'t>),
    Let(Let<'t>),
    Defvar(Defvar<'t>),
    Check(&'t Check<'t>),
    Broken(&'t Broken<'t>),
}

#[derive(Clone, Copy, Debug)]
pub struct Class<'t> {
    pub name: Name,
    pub parameters: &'t [Declaration<'t>],
    pub parents: &'t [Reference<'t>],
    pub body: &'t [BodyItem<'t>],
}

#[derive(Clone, Copy, Debug)]
pub struct Multiclass<'t> {
    pub name: Name,
    pub parameters: &'t [Declaration<'t>],
    pub parents: &'t [Reference<'t>],
    pub body: &'t [Statement<'t>],
}

/// A `def`, or a `defm`, whose body is empty.
#[derive(Clone, Copy, Debug)]
pub struct Def<'t> {
    /// The name if it starts with an identifier, else the keyword.
    pub place: Span,
    pub name: Option<Expr<'t>>,
    pub parents: &'t [Reference<'t>],
    pub body: &'t [BodyItem<'t>],
}

/// One statement, or several in braces.
#[derive(Clone, Copy, Debug)]
pub struct Block<'t> {
    pub statements: &'t [Statement<'t>],
    pub has_braces: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Foreach<'t> {
    pub variable: Name,
    /// A list, or ranges of integers.
    pub values: &'t [Range<'t>],
    pub has_braces: bool,
    pub body: Block<'t>,
}

#[derive(Clone, Copy, Debug)]
pub struct If<'t> {
    pub condition: Expr<'t>,
    pub then: Block<'t>,
    pub otherwise: Option<Block<'t>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Statement<'t> {
    /// The whole statement.
    pub span: Span,
    pub kind: StatementKind<'t>,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind<'t> {
    Class(&'t Class<'t>),
    Multiclass(&'t Multiclass<'t>),
    Def(&'t Def<'t>),
    Defm(&'t Def<'t>),
    Defvar(&'t Defvar<'t>),
    Defset(&'t (Type<'t>, Name, Block<'t>)),
    Deftype(&'t (Name, Type<'t>)),
    Let(&'t (&'t [Let<'t>], Block<'t>)),
    Foreach(&'t Foreach<'t>),
    If(&'t If<'t>),
    Check(&'t Check<'t>),
    Broken(&'t Broken<'t>),
}
