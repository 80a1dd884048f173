//! Tokens.

use td_source::{Span, Symbol};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// A number, or the symbol of a name or string. For an error, see [`hides_text`](Self::hides_text).
    pub value: u64,
}

impl Token {
    pub fn symbol(self) -> Symbol {
        Symbol(self.value as u32)
    }

    /// Whether it is an error that has left text unread.
    pub fn hides_text(self) -> bool {
        self.kind == Kind::Error && self.value != 0
    }
}

/// The token that `byte` is on its own, whatever follows.
#[inline]
pub fn punctuation(byte: u8) -> Option<Kind> {
    const TABLE: [Option<Kind>; 256] = {
        let mut table = [None; 256];
        table[b':' as usize] = Some(Kind::Colon);
        table[b';' as usize] = Some(Kind::Semicolon);
        table[b',' as usize] = Some(Kind::Comma);
        table[b'=' as usize] = Some(Kind::Equals);
        table[b'?' as usize] = Some(Kind::Question);
        table[b'<' as usize] = Some(Kind::Less);
        table[b'>' as usize] = Some(Kind::Greater);
        table[b'(' as usize] = Some(Kind::OpenParen);
        table[b')' as usize] = Some(Kind::CloseParen);
        table[b']' as usize] = Some(Kind::CloseBracket);
        table[b'{' as usize] = Some(Kind::OpenBrace);
        table[b'}' as usize] = Some(Kind::CloseBrace);
        table
    };
    TABLE[usize::from(byte)]
}

macro_rules! kinds {
    (keywords { $($keyword:ident $word:literal)+ } others { $($other:ident $description:literal)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($keyword,)+
            $($other,)+
        }

        pub const KEYWORDS: &[(Kind, &str)] = &[$((Kind::$keyword, $word)),+];

        #[inline]
        pub fn keyword(word: &[u8]) -> Option<Kind> {
            if !word[0].is_ascii_lowercase() {
                return None;
            }
            $(if word == $word.as_bytes() {
                return Some(Kind::$keyword);
            })+
            None
        }

        impl Kind {
            /// How a message names it.
            pub fn describe(self) -> &'static str {
                match self {
                    $(Kind::$keyword => concat!("the keyword `", $word, "`"),)+
                    $(Kind::$other => $description,)+
                }
            }
        }
    };
}

kinds! {
    keywords {
        Assert "assert" Bit "bit" Bits "bits" Class "class" Code "code" Dag "dag" Def "def" Defm "defm"
        Defset "defset" Deftype "deftype" Defvar "defvar" Dump "dump" Else "else" False "false" Field "field"
        Foreach "foreach" If "if" In "in" Include "include" Int "int" Let "let" List "list"
        Multiclass "multiclass" String "string" Then "then" True "true"
    }
    others {
        Name "a name" DagName "a `$name`" Operator "an operator" Number "a number" Negative "a number"
        Binary "a number" Text "a string" CodeText "a code block" Colon "`:`" Semicolon "`;`" Comma "`,`" Dot "`.`"
        Ellipsis "`...`" Equals "`=`" Question "`?`" Paste "`#`" Minus "`-`" Less "`<`" Greater "`>`"
        OpenParen "`(`" CloseParen "`)`" OpenBracket "`[`" CloseBracket "`]`" OpenBrace "`{`" CloseBrace "`}`"
        End "the end of the input" Error "a mistake"
    }
}

impl Kind {
    pub fn is_keyword(self) -> bool {
        (self as usize) < KEYWORDS.len()
    }

    pub fn starts_statement(self) -> bool {
        self.starts_only_statement() || matches!(self, Kind::Let | Kind::Defvar | Kind::Assert | Kind::Dump)
    }

    /// Of a kind that the body of a class or def cannot have.
    pub fn starts_only_statement(self) -> bool {
        use Kind::{Class, Def, Defm, Defset, Deftype, Foreach, If, Multiclass};
        matches!(self, Class | Def | Defm | Defset | Deftype | Foreach | If | Multiclass)
    }

    /// `field`, or a type other than a class.
    pub fn starts_declaration(self) -> bool {
        use Kind::{Bit, Bits, Code, Dag, Field, Int, List, String};
        matches!(self, Bit | Bits | Code | Dag | Field | Int | List | String)
    }
}
