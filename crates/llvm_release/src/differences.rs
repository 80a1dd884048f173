//! Each difference between releases: a line of explanation, a name, and the release that brought it.

use crate::Release;

macro_rules! differences {
    ($($(#[$explanation:meta])+ $name:ident since $first:ident;)*) => {
        impl Release {
            $(
                $(#[$explanation])+
                #[inline]
                pub fn $name(self) -> bool {
                    self >= Release::$first
                }
            )*
        }
    };
}

// The language.
differences! {
    /// `!sort` and `!switch` exist.
    has_sort_and_switch since Llvm23;
    /// `let append` and `let prepend` exist.
    has_let_append since Llvm23;
    /// A top-level `let` names bits as `{3...0}`, not as `<3...0>`.
    writes_let_ranges_in_braces since Llvm23;
    /// An `int` for a parent multiclass's `bit` becomes a `bit`, which decides which anonymous records are shared.
    converts_parent_arguments since Llvm23;
    /// A `!cond` or `!foldl` of type `bit` is printed among bits without `{0}`.
    prints_bit_operators_bare since Llvm23;
}

// Registers, instructions and calling conventions.
differences! {}

// Subtargets and scheduling.
differences! {}

// Machine code.
differences! {}

// Selection patterns and SelectionDAG.
differences! {}

// GlobalISel.
differences! {}

// Intrinsics and the rest of IR.
differences! {}

// Searchable tables, options and directives.
differences! {}
