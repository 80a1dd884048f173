//! Real files, for a test and a benchmark.

use std::path::{Path, PathBuf};

use td_syntax::PieceKind;

/// Every `.td` file of the checkout that has the folder `LLVM_SOURCE`, with its text.
pub fn descriptions() -> impl Iterator<Item = (PathBuf, String)> {
    let llvm = Path::new(&std::env::var_os("LLVM_SOURCE").expect("set LLVM_SOURCE")).canonicalize().unwrap();
    let (mut folders, mut files) = (vec![llvm.with_file_name("")], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().unwrap().map(Result::unwrap) {
            if entry.file_type().unwrap().is_dir() {
                folders.push(entry.path());
            } else if entry.path().extension().is_some_and(|it| it == "td") {
                files.push(entry.path());
            }
        }
    }
    files.sort();
    files
        .into_iter()
        .filter_map(|path| Some((path.clone(), td_source::text::of_file(std::fs::read(path).ok()?).ok()?)))
}

/// The lines inside code blocks and comments keep theirs, which is part of the token.
pub fn without_indentation(text: &str) -> String {
    let (mut stripped, mut starts_line) = (String::new(), true);
    for piece in td_syntax::pieces(text) {
        stripped += if starts_line && piece.kind == PieceKind::Space { "" } else { &text[piece.range()] };
        starts_line = piece.kind == PieceKind::LineEnd;
    }
    stripped
}
