//! The cache of evaluated descriptions.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::run::{Folder, Run};

fn project() -> Folder {
    let folder = Folder::with("include \"parts.td\"\n#ifdef MORE\ndef Extra : Part<0>;\n#endif\n");
    folder.write("late/parts.td", "class Part<int spare>;\ndef First : Part<0>;\n");
    folder
}

fn command(folder: &Folder, more: &str) -> Command {
    let mut command =
        folder.command(&format!("-print-enums -class=Part -time-phases -Iearly -Ilate test.td {more}"));
    command.env("TDFORGE_CACHE", folder.path("cache")).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The output, and whether it came from the cache.
fn outcome(run: Run) -> (String, bool) {
    let was_cached = run.stderr.contains("loading from the cache");
    (run.output(), was_cached)
}

#[track_caller]
fn expect(folder: &Folder, more: &str, output: &str, was_cached: bool) {
    assert_eq!(
        outcome(command(folder, more).output().unwrap().into()),
        (format!("{output}, \n"), was_cached)
    );
}

fn entries(folder: &Folder) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder.path("cache")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|kind| kind == "records")).collect()
}

#[test]
fn a_hit_gives_the_same_output_warnings_and_depfile() {
    let folder = project();
    let results = [false, true].map(|was_cached| {
        let run = Run::from(command(&folder, "-o out -d deps").output().unwrap());
        assert_eq!(run.stderr.contains("from the cache"), was_cached);
        let messages: Vec<String> =
            run.stderr.lines().filter(|line| !line.contains(" took ")).map(Into::into).collect();
        assert!(messages[0].contains("parts.td:1:16: warning: "));
        (messages, folder.read("out"), folder.read("deps"))
    });
    assert_eq!(results[0], results[1]);
}

#[test]
fn content_defines_and_the_include_search_decide_a_hit() {
    let folder = project();
    expect(&folder, "", "First", false);
    expect(&folder, "-DMORE", "Extra, First", false);
    let (path, text) = (folder.path("late/parts.td"), folder.read("late/parts.td"));
    folder.write("late/parts.td", &text);
    expect(&folder, "", "First", true);

    let stamp = path.metadata().unwrap().modified().unwrap();
    folder.write("late/parts.td", text.replace("First", "Other"));
    fs::File::options().append(true).open(path).unwrap().set_modified(stamp).unwrap();
    expect(&folder, "", "Other", false);

    folder.write("early/parts.td", text.replace("First", "Shadow"));
    expect(&folder, "", "Shadow", false);
    folder.write("test.td", "include \"parts.td\"\ndef Z : Part<0>;");
    expect(&folder, "", "Shadow, Z", false);
}

#[test]
fn a_truncated_damaged_or_foreign_entry_is_recomputed() {
    let folder = project();
    expect(&folder, "-DMORE", "Extra, First", false);
    let foreign = fs::read(&entries(&folder)[0]).unwrap();
    fs::remove_dir_all(folder.path("cache")).unwrap();
    expect(&folder, "", "First", false);
    let path = &entries(&folder)[0];
    let good = fs::read(path).unwrap();
    let mut flipped = good.clone();
    flipped[good.windows(5).position(|bytes| bytes == b"First").unwrap()] = b'W';
    for bad in [Vec::new(), good[..good.len() / 2].to_vec(), flipped, foreign] {
        fs::write(path, bad).unwrap();
        expect(&folder, "", "First", false);
        expect(&folder, "", "First", true);
    }
}

#[test]
fn an_unwritable_folder_costs_only_time() {
    let folder = project();
    folder.write("cache", "a file, not a folder");
    expect(&folder, "", "First", false);
    expect(&folder, "", "First", false);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_folder_costs_only_time() {
    let folder = project();
    expect(&folder, "", "First", false);
    let path = entries(&folder).remove(0);
    fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink("/dev/full", path.with_extension("partial")).unwrap();
    expect(&folder, "", "First", false);
    assert!(entries(&folder).is_empty() && !path.with_extension("partial").is_symlink());
}

#[test]
fn calls_that_start_together_evaluate_once() {
    let folder = project();
    folder.write(
        "early/parts.td",
        "class Part; class Filler; foreach n = 0...20000 in def : Filler; def Slow : Part;",
    );
    let children: Vec<_> = (0..4).map(|_| command(&folder, "").spawn().unwrap()).collect();
    let outcomes: Vec<_> =
        children.into_iter().map(|child| outcome(child.wait_with_output().unwrap().into())).collect();
    assert!(outcomes.iter().all(|(output, _)| output == "Slow, \n"));
    assert_eq!(outcomes.iter().filter(|(_, was_cached)| !was_cached).count(), 1);
}

#[cfg(unix)]
#[test]
fn a_waiting_call_takes_over_from_a_killed_writer() {
    let folder = project();
    // The first call takes the lock, then stays in the middle of reading this pipe.
    fs::create_dir(folder.path("early")).unwrap();
    assert!(Command::new("mkfifo").arg(folder.path("early/parts.td")).status().unwrap().success());
    let mut writer = command(&folder, "--llvm=22").spawn().unwrap();
    let _pipe = fs::File::options().write(true).open(folder.path("early/parts.td")).unwrap();
    fs::remove_file(folder.path("early/parts.td")).unwrap();
    let lock = fs::read_dir(folder.path("cache")).unwrap().next().unwrap().unwrap().path();
    fs::write(lock.with_extension("partial"), "half an entry").unwrap();

    let mut waiter = command(&folder, "--llvm=22").spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(waiter.try_wait().unwrap().is_none());
    writer.kill().and_then(|()| writer.wait()).unwrap();
    assert_eq!(outcome(waiter.wait_with_output().unwrap().into()), ("First, \n".into(), false));
    expect(&folder, "--llvm=22", "First", true);
}

#[test]
fn the_folder_keeps_to_its_limit_and_can_be_cleared() {
    let folder = project();
    expect(&folder, "", "First", false);
    folder.write("cache/notes.txt", "not the cache's");
    let limit = entries(&folder)[0].metadata().unwrap().len() * 3 / 2;
    assert!(
        command(&folder, "-DMORE")
            .env("TDFORGE_CACHE_SIZE", limit.to_string())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(entries(&folder).len(), 1);
    expect(&folder, "-DMORE", "Extra, First", true);

    let show = |arguments| {
        Run::from(folder.command(arguments).env("TDFORGE_CACHE", "cache").output().unwrap()).output()
    };
    assert!(show("cache").contains("entries: 1\n"));
    assert!(show("cache --clear").contains("entries: 0\nsize:    0 B of 2.00 GiB"));
    assert_eq!(fs::read_dir(folder.path("cache")).unwrap().count(), 1);
}

#[test]
fn without_the_variable_only_the_output_is_written() {
    let folder = project();
    let run = folder
        .command("-Ilate test.td -o out")
        .env("HOME", folder.path(""))
        .env("TMPDIR", folder.path(""))
        .output();
    Run::from(run.unwrap()).output();
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
}
