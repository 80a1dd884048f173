//! Random edits: `diff` must report each one that changes a generated table in more than numbering.

use std::path::Path;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use td_syntax::{Kind, PieceKind};

use super::{check_out, copy};
use crate::run::Folder;

const ACTIONS: &str = "register-info instr-info subtarget asm-matcher asm-writer emitter disassembler dag-isel \
    callingconv searchable-tables";

/// One number, string or name is replaced, or one line is removed, doubled, or swapped with the next.
fn edited(text: &str, pick: &mut impl FnMut(usize) -> usize) -> Option<String> {
    let pieces = td_syntax::pieces(text);
    let is_token = |piece: &&td_syntax::Piece| matches!(piece.kind, PieceKind::Token(_));
    let tokens: Vec<_> = pieces.iter().filter(is_token).collect();
    let at = pick(tokens.len().max(1));
    let (token, mut text) = (tokens.get(at)?, text.to_owned());
    let word = &text[token.range()];
    let other = match token.kind {
        PieceKind::Token(Kind::Number) => format!("{}", word.parse::<i64>().unwrap_or(0) ^ 1),
        PieceKind::Token(Kind::Binary) => {
            format!("{}{}", &word[..word.len() - 1], u8::from(word.ends_with('0')))
        }
        PieceKind::Token(Kind::Text) => word.replacen('"', "\"x", 1),
        _ if word == "def" || word == "defm" || word == "let" => {
            let line = text[..token.start as usize].matches('\n').count();
            let mut lines: Vec<&str> = text.lines().chain([""]).collect();
            match pick(4) {
                0 => drop(lines.remove(line)),
                1 => lines.insert(line, lines[line]),
                _ => lines.swap(line, line + 1),
            }
            return Some(lines.join("\n"));
        }
        _ => {
            let alike: Vec<_> = tokens
                .iter()
                .skip(at.saturating_sub(40))
                .take(80)
                .filter(|it| it.kind == token.kind)
                .collect();
            Some(text[alike[pick(alike.len())].range()].to_owned()).filter(|other| other != word)?
        }
    };
    text.replace_range(token.range(), &other);
    Some(text)
}

/// The words of each table, without comments. `None` if there is an error.
fn tables(folder: &Folder, actions: &[&str], call: &str) -> Option<Vec<Vec<String>>> {
    let jobs: String =
        actions.iter().map(|action| format!("-gen-{action} {call} -o out/{action}.inc\n")).collect();
    folder.write("out/jobs", jobs);
    if folder.run("batch out/jobs -j 1").status != 0 {
        return None;
    }
    let mut names: Vec<_> = folder.path("out").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    names.retain(|path| !path.ends_with("jobs"));
    names.sort();
    let words = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let code: String =
            text.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, code)| code)).collect();
        let lines = code.lines().map(|line| line.split("//").next().unwrap());
        let words = lines
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
            .filter(|it| !it.is_empty());
        words.map(|word| word.split("anonymous_").next().unwrap().to_owned()).collect()
    };
    Some(names.iter().map(words).collect())
}

/// Returns how many edits changed a table, and how many did not.
fn try_edits(folder: &Folder, root: &str, flags: &str, count: usize) -> [usize; 2] {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut pick = |limit: usize| random.next_u64() as usize % limit;
    let home = Path::new(root).parent().unwrap();
    let files = folder
        .path("old")
        .join(home)
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<String> = files.filter(|name| name.ends_with(".td")).collect();
    files.sort();
    let call = |side: &str| format!("{side}/{root} {}", flags.replace("SIDE", side));
    let applies = |action: &&str| folder.run(&format!("-gen-{action} {}", call("old"))).status == 0;
    let actions: Vec<&str> = ACTIONS.split_whitespace().filter(applies).collect();
    assert!(actions.len() >= 9, "{actions:?}");
    let (before, mut counts) = (tables(folder, &actions, &call("old")).unwrap(), [0; 2]);
    while counts[0] + counts[1] < count {
        let path = format!("new/{}/{}", home.display(), files[pick(files.len())]);
        let original = folder.read(&path);
        let Some(text) = edited(&original, &mut pick) else { continue };
        folder.write(&path, &text);
        let run = folder.run(&format!("diff old new {root}"));
        if let Some(after) = (run.status != 2).then(|| tables(folder, &actions, &call("new"))).flatten() {
            let (is_same, line) = (after == before, original.lines().zip(text.lines()).find(|(a, b)| a != b));
            let is_move = sorted(original.lines()) == sorted(text.lines());
            let is_renumbered = || before.iter().zip(&after).all(|(a, b)| names(a) == names(b));
            assert!(run.status == 1 || is_same || is_move && is_renumbered(), "{path}: {line:?}");
            assert!(run.stdout.lines().count() <= 50, "{}", run.stdout);
            counts[usize::from(is_same)] += 1;
        }
        folder.write(&path, original);
    }
    counts
}

fn sorted<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words
}

/// What is left of a table without its order and its numbers.
fn names(words: &[String]) -> Vec<&str> {
    let mut names = sorted(words.iter().map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())));
    names.dedup();
    names
}

#[test]
fn every_edit_of_wren_that_changes_a_table_is_reported() {
    let folder = Folder::new();
    ["old", "new"].into_iter().for_each(|side| check_out(&folder, side, &[]));
    assert!(try_edits(&folder, "wren/Wren.td", "-I SIDE", 40)[0] > 15);
}

/// `LLVM_SOURCE=path/to/llvm-project/llvm cargo test --release --test it diff::seeded -- --ignored --nocapture`
#[cfg(unix)]
#[test]
#[ignore = "needs LLVM's descriptions"]
fn every_edit_of_a_real_target_that_changes_a_table_is_reported() {
    let llvm = Path::new(&std::env::var_os("LLVM_SOURCE").expect("set LLVM_SOURCE")).to_owned();
    for (target, count) in [("Sparc", 60), ("Lanai", 40), ("BPF", 40), ("LoongArch", 30), ("AVR", 30)] {
        let (folder, home) = (Folder::new(), format!("llvm/lib/Target/{target}"));
        for side in ["old", "new"] {
            copy(&llvm.join("lib/Target").join(target), &folder.path(side).join(&home));
            std::os::unix::fs::symlink(llvm.join("include"), folder.path(side).join("llvm/include")).unwrap();
        }
        let flags = format!("-I SIDE/{home} -I SIDE/llvm/include");
        let [changing, idle] = try_edits(&folder, &format!("{home}/{target}.td"), &flags, count);
        println!("{target}: {changing} edits changed a table, and {idle} did not");
        assert!(changing > count / 3);
    }
}
