//! The cache: its folder, and the rules that hold for outputs and records alike.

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
    let was_cached = run.stderr.contains("from the cache");
    (run.output(), was_cached)
}

#[track_caller]
fn expect(folder: &Folder, more: &str, output: &str, was_cached: bool) {
    assert_eq!(
        outcome(command(folder, more).output().unwrap().into()),
        (format!("{output}, \n"), was_cached)
    );
}

pub fn entries(folder: &Folder, kind: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder.path("cache")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|its| its == kind)).collect()
}

fn forget_outputs(folder: &Folder) {
    entries(folder, "outputs").into_iter().for_each(|path| fs::remove_file(path).unwrap());
}

#[test]
fn a_hit_gives_the_same_output_warnings_and_depfile() {
    let folder = project();
    let results = ["evaluating", "loading the outputs", "loading the records"].map(|phase| {
        if phase.contains("records") {
            forget_outputs(&folder);
        }
        let run = Run::from(command(&folder, "-o out -d deps").output().unwrap());
        assert!(run.stderr.contains(phase), "{}", run.stderr);
        let messages: Vec<String> =
            run.stderr.lines().filter(|line| !line.contains(" took ")).map(Into::into).collect();
        assert!(messages[0].contains("parts.td:1:16: warning: "));
        (messages, folder.read("out"), folder.read("deps"))
    });
    assert_eq!([&results[0]; 2], [&results[1], &results[2]]);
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
    for (kind, other) in [("records", "outputs"), ("outputs", "records")] {
        let folder = project();
        let only = |kind| {
            entries(&folder, other).into_iter().for_each(|path| fs::remove_file(path).unwrap());
            entries(&folder, kind).remove(0)
        };
        expect(&folder, "-DMORE", "Extra, First", false);
        let foreign = fs::read(only(kind)).unwrap();
        fs::remove_dir_all(folder.path("cache")).unwrap();
        expect(&folder, "", "First", false);
        let good = fs::read(only(kind)).unwrap();
        let flipped = |word: &[u8]| {
            let mut bytes = good.clone();
            bytes[good.windows(word.len()).position(|found| found == word).unwrap()] = b'W';
            bytes
        };
        for bad in
            [Vec::new(), good[..good.len() / 2].to_vec(), flipped(b"First"), flipped(b"parts"), foreign]
        {
            fs::write(only(kind), bad).unwrap();
            expect(&folder, "", "First", false);
            only(kind);
            expect(&folder, "", "First", true);
        }
    }
}

#[test]
fn flags_and_the_files_that_they_name_decide_a_hit() {
    let folder = Folder::with("class A; class B; def X : A; def Y : B;");
    let run = |arguments: &str| {
        outcome(folder.command(arguments).env("TDFORGE_CACHE", "cache").output().unwrap().into())
    };
    assert_eq!(run("-print-enums -class=A test.td").0, "X, \n");
    assert_eq!(run("-print-enums -class=B test.td").0, "Y, \n");
    assert!(run("-print-records test.td").0.contains("def X"));

    // A file of covered rules gives a warning for each rule that it lacks.
    let examples = crate::run::examples();
    let select = format!(
        "-gen-global-isel -I '{0}' '{0}/wren/Wren.td' -gisel-coverage-file=covered",
        examples.display()
    );
    let warnings =
        || Run::from(folder.command(&select).env("TDFORGE_CACHE", "cache").output().unwrap()).stderr;
    let without = warnings();
    folder.write("covered", "");
    assert_ne!(warnings(), without);
    assert_eq!(warnings(), folder.run(&select).stderr);
}

#[test]
fn another_checkout_hits_unless_a_path_reaches_the_output() {
    let folder = Folder::new();
    for checkout in ["one", "two"] {
        folder.write(&format!("{checkout}/test.td"), "include \"parts.td\"");
        folder.write(&format!("{checkout}/parts.td"), "class Part<int spare>; def First : Part<0>;");
    }
    for (action, is_shared) in
        [("-print-records", true), ("-gen-ctags", false), ("-print-detailed-records", false)]
    {
        for checkout in ["one", "two"] {
            let arguments = format!("{action} -I{checkout} {checkout}/test.td -o out -d deps");
            let results = |run: Run| (run.stderr, folder.read("out"), folder.read("deps"));
            let cached = |more| {
                let mut command = folder.command(&format!("{arguments} {more}"));
                Run::from(command.env("TDFORGE_CACHE", "cache").output().unwrap())
            };
            assert_eq!(
                cached("-time-phases").stderr.contains("outputs from"),
                is_shared && checkout == "two"
            );
            assert_eq!(results(cached("")), results(folder.run(&arguments)));
        }
    }
}

#[test]
fn a_batch_and_single_calls_share_outputs_and_are_counted() {
    let folder = project();
    let calls = ["-print-records", "-print-enums -class=Part"].map(|it| format!("{it} -Ilate test.td\n"));
    folder.write("jobs", calls.concat());
    let cached =
        |arguments| Run::from(folder.command(arguments).env("TDFORGE_CACHE", "cache").output().unwrap());
    let plain = folder.run("batch jobs");
    cached(&calls[0]).output();
    for _ in 0..2 {
        let run = cached("batch jobs");
        assert_eq!((&run.stdout, &run.stderr), (&plain.stdout, &plain.stderr));
    }
    cached(&calls[1]).output();
    let counts = "hits:    4 of 6 calls (66%)\nmisses:  2, of which 1 found their records\n";
    assert!(cached("cache").output().ends_with(counts));
}

#[test]
fn a_cmake_build_folder_has_a_cache_unless_the_variable_says_otherwise() {
    let folder = project();
    folder.write("build/CMakeCache.txt", "");
    folder.write("build/lib/other", "");
    let hits = |output: &str, variable: Option<&str>| {
        let mut command = folder.command(&format!("-time-phases -Ilate test.td -o {output}"));
        command.envs(variable.map(|value| ("TDFORGE_CACHE", value)));
        [(); 2].map(|()| outcome(command.output().unwrap().into()).1)
    };
    assert_eq!(hits("build/lib/out", Some("")), [false, false]);
    assert_eq!(hits("build/lib/out", Some("cache")), [false, true]);
    assert_eq!(hits("build/../out", None), [false, false]);
    assert_eq!(fs::read_dir(folder.path("build")).unwrap().count(), 2);
    assert_eq!(hits("build/lib/out", None), [false, true]);
    assert!(folder.run("cache build/lib").output().contains("hits:    1 of 2"));
    assert!(folder.run("cache").output().starts_with("The cache is off."));
}

/// Only root can act as two users.
#[cfg(unix)]
#[test]
fn two_users_share_a_folder() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    for mode in [0o777, 0o1777] {
        let folder = project();
        if folder.path("").metadata().unwrap().uid() != 0 {
            return eprintln!("skipped: it needs root");
        }
        folder.write("build/CMakeCache.txt", "");
        fs::create_dir(folder.path("cache")).unwrap();
        for (name, mode) in [("", 0o755), ("cache", mode), ("build", 0o777)] {
            fs::set_permissions(folder.path(name), fs::Permissions::from_mode(mode)).unwrap();
        }
        assert!(
            Command::new("cp")
                .arg(env!("CARGO_BIN_EXE_tdforge"))
                .arg(folder.path(""))
                .status()
                .unwrap()
                .success()
        );
        let as_user = |user, arguments: &str, variable: Option<&str>| {
            let mut command = Command::new(folder.path("tdforge"));
            command.args(arguments.split(' ')).current_dir(folder.path("")).uid(user).gid(user).env_clear();
            Run::from(command.envs(variable.map(|value| ("TDFORGE_CACHE", value))).output().unwrap())
        };
        let call = "-print-enums -class=Part -time-phases -Ilate test.td";
        for (edit, user) in [1001, 1001, 1001, 1001, 1002, 1002].into_iter().enumerate() {
            folder.write("late/parts.td", format!("class Part; def P{edit} : Part;"));
            for (user, was_cached) in [(user, false), (1001, true), (1002, true)] {
                assert_eq!(outcome(as_user(user, call, Some("cache"))), (format!("P{edit}, \n"), was_cached));
            }
        }
        assert!(as_user(1002, "cache", Some("cache")).output().contains("12 of 18 calls"));
        assert_eq!(as_user(1002, "cache --clear", Some("cache")).status, i32::from(mode != 0o777));
        assert_eq!(entries(&folder, "outputs").is_empty(), mode == 0o777);

        as_user(1001, &format!("{call} -o build/out"), None).output();
        assert!(!folder.path("build/tdforge-cache").exists());
    }
}

#[test]
fn an_unwritable_folder_costs_only_time() {
    let folder = project();
    folder.write("cache", "a file, not a folder");
    expect(&folder, "", "First", false);
    expect(&folder, "", "First", false);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_costs_only_time() {
    let folder = project();
    let ordinary = command(&folder, "");
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "ulimit -f 0; exec \"$@\"", "sh"])
        .arg(ordinary.get_program())
        .args(ordinary.get_args());
    limited.current_dir(folder.path("")).env("TDFORGE_CACHE", "cache");
    assert_eq!(outcome(limited.output().unwrap().into()), ("First, \n".into(), false));
    assert!(["records", "outputs", "partial"].iter().all(|kind| entries(&folder, kind).is_empty()));
}

#[test]
fn a_lock_that_cannot_be_opened_costs_only_time() {
    let folder = project();
    expect(&folder, "", "First", false);
    let path = entries(&folder, "records").remove(0);
    fs::remove_file(&path).and_then(|()| fs::create_dir(path.with_extension("lock"))).unwrap();
    for was_cached in [false, true] {
        forget_outputs(&folder);
        expect(&folder, "", "First", was_cached);
    }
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
    let lock = entries(&folder, "lock").remove(0);

    let mut waiter = command(&folder, "--llvm=22").spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    // Clearing must leave a lock that is held.
    assert!(folder.command("cache --clear").env("TDFORGE_CACHE", "cache").output().unwrap().status.success());
    assert!(waiter.try_wait().unwrap().is_none() && lock.exists());
    fs::write(lock.with_extension("partial"), "half an entry").unwrap();
    writer.kill().and_then(|()| writer.wait()).unwrap();
    assert_eq!(outcome(waiter.wait_with_output().unwrap().into()), ("First, \n".into(), false));
    expect(&folder, "--llvm=22", "First", true);
}

#[test]
fn the_folder_keeps_to_its_limit_and_can_be_cleared() {
    let folder = project();
    expect(&folder, "", "First", false);
    folder.write("cache/notes.txt", "not the cache's");
    let limit = entries(&folder, "records")[0].metadata().unwrap().len() * 3 / 2;
    assert!(
        command(&folder, "-DMORE")
            .env("TDFORGE_CACHE_SIZE", limit.to_string())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(entries(&folder, "records").len(), 1);
    expect(&folder, "-DMORE", "Extra, First", true);

    let show = |arguments| {
        Run::from(folder.command(arguments).env("TDFORGE_CACHE", "cache").output().unwrap()).output()
    };
    assert!(show("cache").contains(&format!("entries: {}\n", 1 + entries(&folder, "outputs").len())));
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
