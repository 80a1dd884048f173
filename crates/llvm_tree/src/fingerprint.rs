//! Hashes of C++ that comments, white space and line ends do not change.
//!
//! Forks commit these in their acceptances, so a change to them needs a new version of that file.

use std::ops::Range;

use td_source::text;
use xxhash_rust::xxh3::xxh3_64;

use crate::cpp::constants::enum_body;
use crate::cpp::outline::{Form, Item, outline};
use crate::cpp::tokens::{Kind, Token, directive_length, spells, tokenize};
use crate::data::{DataFile, MEMORY_ENUM, USED_MEMORY_FUNCTIONS, x86};

/// The functions of `ModRef.h` that are not compared.
pub(crate) fn unused_memory_functions<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = Item<'a>> + use<'a> {
    outline(tokens)
        .into_iter()
        .filter(|item| item.form == Form::Function && !USED_MEMORY_FUNCTIONS.contains(&item.name))
}

/// The parts of a header that tdforge reads, or that llvm-tblgen does not use.
fn free_parts(file: DataFile, tokens: &[Token]) -> Vec<Range<usize>> {
    match file {
        DataFile::MemoryLocations => unused_memory_functions(tokens)
            .map(|item| item.tokens)
            .chain(enum_body(tokens, &MEMORY_ENUM))
            .collect(),
        DataFile::X86FoldFlags => enum_body(tokens, &x86::FLAGS_ENUM).into_iter().collect(),
        DataFile::X86Contexts => {
            let starts =
                (0..tokens.len()).filter(|&at| spells(&tokens[at..], &["#", "define", x86::CONTEXTS_MACRO]));
            starts.map(|at| at..at + directive_length(&tokens[at..])).collect()
        }
        _ => Vec::new(),
    }
}

fn hash(bytes: Vec<u8>, data: Option<DataFile>) -> u64 {
    let Ok(text) = text::of_listing(bytes) else { return 0 };
    let tokens = tokenize("", &text);
    let free = data.map(|file| free_parts(file, &tokens)).unwrap_or_default();
    let mut code = Vec::with_capacity(text.len());
    for (at, token) in tokens.iter().enumerate().filter(|(at, _)| !free.iter().any(|part| part.contains(at)))
    {
        let starts_parameters =
            at >= 3 && tokens[at - 3].kind == Kind::Directive && tokens[at - 2].text == "define";
        if starts_parameters && token.is_joined && token.text == "(" {
            code.push(1);
        }
        // Formatters write two closing angle brackets either way.
        code.extend(if token.text == ">>" { ">\0>" } else { token.text }.bytes());
        code.push(0);
    }
    xxh3_64(&code)
}

/// Of all the file's code.
pub fn whole(bytes: Vec<u8>) -> u64 {
    hash(bytes, None)
}

/// Of the code that must be stock for tdforge's tables to be the tree's.
pub fn compared(path: &str, bytes: Vec<u8>) -> u64 {
    hash(bytes, DataFile::at(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_counts() {
        let same = |a: &str, b: &str| whole(a.into()) == whole(b.into());
        assert!(same(
            "#define F(x) x\nA<B<C>> a = R\"(\n)\";",
            "\u{FEFF}# define F( x ) \\\r\n x // y\r\nA<B<C> >a=R\"(\r\n)\" ;\r\n"
        ));
        for (a, b) in [
            ("\"a b\"", "\"a  b\""),
            ("\"// a\"", "\"// b\""),
            ("R\"(\n// a\n)\"", "R\"(\n// b\n)\""),
            ("a + +b", "a++b"),
            ("int a", "inta"),
            ("#define F(x)", "#define F (x)"),
            ("#define A\nb", "#define A b\n"),
            ("// a\nb", "// a\\\nb"),
        ] {
            assert!(!same(a, b), "{a}");
        }
    }

    /// Stored acceptances hold such values.
    #[test]
    fn it_stays_what_it_was() {
        assert_eq!(whole("#define F(x) x >> 1\nint a = 'b';".into()), 0xfff73b6c06cdb74f);
    }

    #[test]
    fn data_and_unused_functions_are_free() {
        let header = "enum class IRMemLocation { A }; class E { int Bits = 2; public: static E none() { return 0; } };";
        let of = |text: &str| compared(DataFile::MemoryLocations.path(), text.into());
        assert_eq!(
            of(header),
            of(&header.replace("A }", "A, B }").replace("static", "E ours() { f(); } static"))
        );
        assert_ne!(of(header), of(&header.replace('2', "3")));
        assert_ne!(of(header), of(&header.replace('0', "1")));
    }
}
