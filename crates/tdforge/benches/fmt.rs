//! How many lines `fmt` changes beside clang-format, and how well it indents files that have lost their indentation.
//! It needs `git`, which counts the lines.
//!
//! `LLVM_SOURCE=/path/to/llvm-project/llvm CLANG_FORMAT=/path/to/clang-format cargo bench --bench fmt`

#[path = "../../td_fmt/tests/checkout/mod.rs"]
mod checkout;

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use td_syntax::PieceKind;

fn formatted(text: &str) -> Option<String> {
    td_fmt::edits(text, None).ok().map(|edits| td_fmt::apply(text, &edits))
}

struct Counts {
    lines: usize,
    /// The lines that are not blank.
    filled: usize,
    /// Those that do not get their indentation back.
    misplaced: usize,
    is_generated: bool,
}

/// How many lines of `original` have another indentation in `other`, which has the same tokens.
fn misplaced_lines(original: &str, other: &str) -> usize {
    fn indentations(text: &str) -> Vec<Option<&str>> {
        let (mut all, mut before) = (Vec::new(), Some(""));
        for piece in td_syntax::pieces(text) {
            match piece.kind {
                PieceKind::LineEnd => before = Some(""),
                PieceKind::Space => before = before.map(|_| &text[piece.range()]),
                _ => all.push(before.take()),
            }
        }
        all
    }
    let pairs = indentations(original).into_iter().zip(indentations(other));
    pairs.filter(|(original, other)| original.is_some() && original != other).count()
}

/// For each file by its number, how many of the original's lines the version in the folder `other` lacks.
fn changed_lines(work: &Path, other: &str, files: usize) -> io::Result<Vec<usize>> {
    let mut git = Command::new("git");
    let output = git
        .args(["diff", "--no-index", "--no-renames", "--numstat", "original", other])
        .current_dir(work)
        .output()?;
    let mut counts = vec![0; files];
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let numbers: Vec<usize> = line.split(['\t', '/', '.']).filter_map(|word| word.parse().ok()).collect();
        if let [_, removed, file] = numbers[..] {
            counts[file] = removed;
        }
    }
    Ok(counts)
}

fn measure() -> io::Result<()> {
    let (Some(_), Some(peer)) = (env::var_os("LLVM_SOURCE"), env::var_os("CLANG_FORMAT")) else {
        println!("skipped: set LLVM_SOURCE and CLANG_FORMAT");
        return Ok(());
    };
    let (work, folders) = (tempfile::tempdir()?, ["original", "ours", "restored", "theirs"]);
    folders.iter().try_for_each(|folder| fs::create_dir(work.path().join(folder)))?;
    let mut files = Vec::new();
    for (_, text) in checkout::descriptions() {
        let (Some(ours), Some(restored)) =
            (formatted(&text), formatted(&checkout::without_indentation(&text)))
        else {
            continue;
        };
        let path = |folder: &str| work.path().join(format!("{folder}/{}.td", files.len()));
        for (folder, text) in folders.iter().zip([&text, &ours, &restored, &text]) {
            fs::write(path(folder), td_source::text::to_bytes(text))?;
        }
        // A file that it fails on counts as unchanged.
        Command::new(&peer).args(["--style=LLVM", "-i"]).arg(path("theirs")).output()?;
        let filled = text.lines().filter(|line| !line.trim().is_empty()).count();
        let (is_generated, lines) = (text.contains("generated file, do not edit"), text.lines().count());
        files.push(Counts { lines, filled, misplaced: misplaced_lines(&text, &restored), is_generated });
    }
    let [ours, restored, theirs] =
        ["ours", "restored", "theirs"].map(|it| changed_lines(work.path(), it, files.len()));
    let (ours, restored, theirs) = (ours?, restored?, theirs?);
    for (title, with_generated) in [("all files", true), ("without generated files", false)] {
        let chosen = || (0..files.len()).filter(|&file| with_generated || !files[file].is_generated);
        let sum = |count: &dyn Fn(usize) -> usize| chosen().map(count).sum::<usize>() as f64;
        let (lines, [own, lost, peers]) =
            (sum(&|file| files[file].lines), [&ours, &restored, &theirs].map(|it| sum(&|file| it[file])));
        println!(
            "{title}: {} files, {lines} lines; tdforge changes {:.1}%, clang-format {:.1}% ({:.1}x); \
                {} files under a third; without indentation, {:.1}% of the lines that are not blank come back \
                as they were, and {:.1}% with the same indentation",
            chosen().count(),
            100.0 * own / lines,
            100.0 * peers / lines,
            peers / own,
            chosen().filter(|&file| ours[file] == 0 || 3 * ours[file] < theirs[file]).count(),
            100.0 - 100.0 * lost / sum(&|file| files[file].filled),
            100.0 - 100.0 * sum(&|file| files[file].misplaced) / sum(&|file| files[file].filled),
        );
    }
    Ok(())
}

fn main() -> io::Result<()> {
    driver::threads::with_deep_stack(measure).map_err(|_| io::Error::other("the formatter has failed"))?
}
