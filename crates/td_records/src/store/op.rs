//! The kinds of node.

/// How many bits of a node's header hold its kind.
pub(super) const OP_BITS: u32 = 7;

macro_rules! ops {
    ($($(#[$meta:meta])* $name:ident $spelling:literal,)+) => {
        /// What a node is. Unless a variant says otherwise, its words are its operands in source order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Op {
            $($(#[$meta])* $name,)+
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name),+];

            pub(super) const BY_NUMBER: [Op; 1 << OP_BITS] = {
                let mut table = [Op::BigInt; 1 << OP_BITS];
                $(table[Op::$name as usize] = Op::$name;)+
                table
            };

            /// The operator's name after the `!`.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Op::$name => $spelling,)+
                }
            }
        }
    };
}

ops! {
    /// The low and the high half, raw.
    BigInt "",
    /// Three raw words a [`Run`](super::Run), least significant first.
    Bits "",
    List "",
    /// The arguments, the operator, the arguments' names, the operator's name. No name is `?`.
    Dag "",
    /// A value and the index of one of its bits.
    BitOf "",
    /// A record and the name of a field.
    Field "",
    /// A class id, then a key and a value for each argument. A key is twice the position, plus one if named.
    Instance "",
    /// The number in a name `anonymous_N` that may still change.
    AnonymousName "",
    /// The number of an error that is held back until the value is used.
    Fault "",
    Element "",
    Slice "",
    /// `first...last` in a slice.
    Between "",
    Add "add", And "and", Cast "cast", Con "con",
    /// Each condition, then its value.
    Cond "cond",
    MakeDag "dag", Div "div", Empty "empty", Eq "eq",
    /// A name, then a type id.
    Exists "exists",
    /// The variable's name, the list and the body.
    Filter "filter",
    Find "find",
    /// The start, the list, the two variables' names and the body.
    Foldl "foldl",
    /// The variable's name, the list or dag, and the body.
    Foreach "foreach",
    Ge "ge", GetDagArg "getdagarg", GetDagName "getdagname", GetDagOp "getdagop", GetDagOpName "getdagopname",
    Gt "gt", Head "head", If "if", Initialized "initialized", Instances "instances", Interleave "interleave",
    /// A value, then a type id.
    IsA "isa",
    Le "le", ListConcat "listconcat", ListFlatten "listflatten", ListRemove "listremove", ListSplat "listsplat",
    LogTwo "logtwo", Lt "lt", Match "match", Mul "mul", Ne "ne", Not "not", Or "or", Range "range", Repr "repr",
    SetDagArg "setdagarg", SetDagName "setdagname", SetDagOp "setdagop", SetDagOpName "setdagopname",
    Shl "shl", Size "size",
    /// The variable's name, the list and the key.
    Sort "sort",
    /// No node: it becomes a `Cond`.
    Switch "switch",
    Sra "sra", Srl "srl", StrConcat "strconcat", Sub "sub", Subst "subst",
    Substr "substr", Tail "tail", ToLower "tolower", ToUpper "toupper", Xor "xor",
}
