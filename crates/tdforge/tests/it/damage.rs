//! Damages the example processor at random and runs every target action: each must succeed or give located errors.
//! `PROPTEST_CASES=5000` searches further.

use std::fs::{File, read_dir, read_to_string};
use std::ops::Range;
use std::process::Stdio;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::run::{Folder, examples};

const ACTIONS: &str = "register-info emitter searchable-tables asm-matcher asm-writer disassembler \
    compress-inst-emitter pseudo-lowering x86-instr-mapping x86-fold-tables x86-mnemonic-tables dag-isel fast-isel \
    instr-info instr-docs subtarget sd-node-info callingconv register-bank dfa-packetizer macro-fusion-pred exegesis \
    global-isel global-isel-combiner";

const NUMBERS: [&str; 8] = ["?", "0", "1", "-1", "3", "65", "65536", "0x7fffffffffffffff"];

/// Each file's name and text, without comments.
fn description() -> Vec<(String, String)> {
    let mut files = vec![("extras.td".to_owned(), include_str!("extras.td").to_owned())];
    for entry in read_dir(examples().join("wren")).unwrap().map(Result::unwrap) {
        files.push((format!("wren/{}", entry.file_name().display()), read_to_string(entry.path()).unwrap()));
    }
    files.sort();
    for (_, text) in &mut files {
        *text =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    }
    files
}

/// The strings, numbers and `$names`, and the names that are listed in a dag, a list or template arguments.
fn values(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    while let Some(start) = text[at..].find(|c| is_word(c) || c == '"').map(|offset| at + offset) {
        at = match text[start..].strip_prefix('"') {
            Some(rest) => start + rest.find('"').unwrap() + 2,
            None => start + text[start..].find(|c| !is_word(c)).unwrap(),
        };
        let is_name = text[start..].starts_with(char::is_alphabetic);
        let is_listed = text[..start].ends_with('(') || text[at..].starts_with([',', ')', ']', ':']);
        if (!is_name || is_listed) && !text[..start].ends_with("include ") {
            found.push(start..at);
        }
    }
    found
}

#[derive(Clone, Debug)]
enum Damage {
    /// By another value of its sort, or by an odd one.
    Replace(Index),
    Unset,
    /// Up to the next comma or closing bracket.
    Delete,
    Double,
    DeleteLine,
}

fn damaged(text: &str, place: Index, damage: Damage) -> String {
    let values = values(text);
    let Range { start, end } = place.get(&values).clone();
    let item_end = start + text[start..].find([',', ')', ']', '>', ';']).unwrap_or(0);
    let sort = |range: &Range<usize>| match text.as_bytes()[range.start] {
        b'A'..=b'Z' => b'A',
        b'a'..=b'z' => b'a',
        other => other,
    };
    let (range, new) = match damage {
        Damage::Replace(other) if sort(&(start..end)).is_ascii_digit() => {
            (start..end, other.get(&NUMBERS).to_string())
        }
        Damage::Replace(other) => {
            let alike = values.iter().filter(|range| sort(range) == sort(&(start..end)));
            (start..end, other.get(&alike.map(|range| &text[range.clone()]).collect::<Vec<_>>()).to_string())
        }
        Damage::Unset => (start..end, if text[start..].starts_with('"') { "\"\"" } else { "?" }.into()),
        Damage::Delete => (start..item_end + usize::from(text[item_end..].starts_with(',')), String::new()),
        Damage::Double => (start..start, format!("{}, ", &text[start..item_end])),
        Damage::DeleteLine => {
            let line_end = text[start..].find('\n').map_or(text.len(), |offset| start + offset);
            (text[..start].rfind('\n').unwrap_or(0)..line_end, String::new())
        }
    };
    [&text[..range.start], &new, &text[range.end..]].concat()
}

/// The exit status and the messages.
fn run_all(files: &[(String, String)]) -> (Option<i32>, String) {
    let folder = Folder::new();
    files.iter().for_each(|(name, text)| folder.write(name, text));
    let include = shlex::try_quote(examples().to_str().unwrap()).unwrap().into_owned();
    let job = |action| format!("-gen-{action} -combiners=ExtraCombiner -I . -I {include} extras.td\n");
    folder.write("jobs", ACTIONS.split(' ').map(job).collect::<String>());

    let messages = File::create(folder.path("messages")).unwrap();
    let mut child = folder.command("batch -j1 jobs").stdout(Stdio::null()).stderr(messages).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(2));
    }
    // Only a hang is still running, and it ends without a status.
    child.kill().unwrap();
    (child.wait().unwrap().code(), folder.read("messages"))
}

#[test]
fn the_undamaged_description_is_sound() {
    let (status, messages) = run_all(&description());
    assert_eq!(status, Some(0), "{messages}");
}

fn any_damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        6 => any::<Index>().prop_map(Damage::Replace),
        1 => Just(Damage::Unset),
        2 => Just(Damage::Delete),
        1 => Just(Damage::Double),
        1 => Just(Damage::DeleteLine),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(22),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_gives_success_or_located_errors(file: Index, place: Index, damage in any_damage()) {
        let mut files = description();
        let by_size: Vec<usize> =
            (0..files.len()).flat_map(|at| values(&files[at].1).into_iter().map(move |_| at)).collect();
        let at = *file.get(&by_size);
        files[at].1 = damaged(&files[at].1, place, damage);

        let (status, messages) = run_all(&files);
        let errors: Vec<&str> = messages.lines().filter_map(|line| Some(line.split_once("error: ")?.0)).collect();
        let is_sound =
            status == Some(i32::from(!errors.is_empty())) && errors.iter().all(|place| place.contains(".td:"));
        prop_assert!(is_sound, "status {status:?}\n{messages}\nwith this {}:\n{}", files[at].0, files[at].1);
    }
}
