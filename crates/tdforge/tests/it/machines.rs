//! Machines with limits: on memory, threads, file sizes and permissions, and calls that are interrupted.
#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::Duration;

use crate::run::{Folder, Run, examples};

const TDFORGE: &str = env!("CARGO_BIN_EXE_tdforge");
/// A user who has no other process.
const STRANGER: u32 = 54_321;

/// A bash script in the folder, with tdforge as `$T`.
fn shell(folder: &Folder, script: &str) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", script]).current_dir(folder.path("")).env("T", TDFORGE).env("EXAMPLES", examples());
    for name in ["TDFORGE_CACHE", "TDFORGE_LLVM", "TDFORGE_THREADS", "CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"]
    {
        command.env_remove(name);
    }
    command
}

fn sh(folder: &Folder, script: &str) -> Run {
    shell(folder, script).output().unwrap().into()
}

fn is_root(folder: &Folder) -> bool {
    folder.path("test.td").metadata().unwrap().uid() == 0
}

/// No permission and no limit on threads holds for root, so root becomes a stranger.
fn sh_without_privilege(folder: &Folder, script: &str) -> Run {
    let mut command = shell(folder, script);
    if is_root(folder) {
        // The build folder may be closed to strangers.
        sh(folder, r#"test -e tdforge || ln "$T" tdforge || cp "$T" tdforge"#).output();
        chown(folder.path(""), Some(STRANGER), None).unwrap();
        command.uid(STRANGER).gid(STRANGER).env("T", folder.path("tdforge"));
    }
    command.output().unwrap().into()
}

fn temporary_files(folder: &Folder) -> usize {
    let names = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with(".tdforge-")).count()
}

#[track_caller]
fn wait_for(condition: impl Fn() -> bool) {
    assert!((0..12_000).any(|_| condition() || (std::thread::sleep(Duration::from_millis(5)), false).1));
}

/// Wren, and a batch that has eight descriptions of it with three calls each.
fn wren() -> Folder {
    let folder = Folder::with("include \"wren/Wren.td\"");
    sh(&folder, r#"cp -R "$EXAMPLES"/* . && chmod -R a+rX ."#).output();
    let calls = |number| {
        ["dag-isel", "global-isel", "instr-info"].map(|it| format!("-gen-{it} -DN{number} test.td\n"))
    };
    folder.write("jobs", (0..8).flat_map(calls).collect::<String>());
    folder
}

const WORK: [&str; 3] = ["--version", "-gen-dag-isel test.td", "batch jobs -j8"];

#[test]
fn a_limit_on_address_space_changes_no_output() {
    let folder = wren();
    for work in WORK {
        let expected = folder.run(work).output();
        // Just over 1 GB, the allocator's usual reservation would fit and leave no room for a stack.
        for limit in ["-v 262144", "-v 1100000", "-v 4194304", "-d 262144"] {
            let output = sh(&folder, &format!("ulimit {limit}; TDFORGE_THREADS=64 $T {work}")).output();
            assert!(output == expected, "{limit} {work}");
        }
    }
}

#[test]
fn much_text_sets_no_address_space_aside() {
    let folder = Folder::with(format!("// {}\ndef A;", "long ".repeat(100_000)));
    let kilobytes = (td_eval::STACK_BYTES >> 10) + 90_000;
    assert!(sh(&folder, &format!("ulimit -v {kilobytes}; $T test.td")).output().contains("def A"));
}

#[test]
fn the_deepest_descriptions_need_no_large_stack() {
    let chain = |count: usize, link: fn(usize) -> String| (1..count).map(link).collect::<String>();
    let fields = chain(24_000, |n| format!("int f{n} = ?;"))
        + "int f24000 = 0;"
        + &chain(24_000, |n| format!("let f{n} = !add(f{}, 1);", n + 1));
    let dags =
        "def op; defvar d0 = (op);".to_owned() + &chain(7_990, |n| format!("defvar d{n} = (op d{});", n - 1));
    let loops = chain(500, |n| format!("multiclass M{n}<int n> {{ if n then defm \"\" : M{}<n>; }}", n - 1));
    let cases = [
        (format!("def A {{ {fields} }}"), "f1 = 23999"),
        (
            "class R<int n> { int v = !if(n, !add(R<!sub(n, 1)>.v, 1), 0); } def A : R<1990>;".into(),
            "v = 1990",
        ),
        (format!("{dags} def A {{ dag d = d7989; int n = !size(!repr(d)); }}"), "n = 39949"),
        (format!("multiclass M0<int n> {{ def X; }} {loops} defm A : M499<1>;"), "def AX"),
        (format!("def A {{ int v = {}0{}; }}", "!add(1, ".repeat(990), ")".repeat(990)), "v = 990"),
    ];
    for (description, expected) in cases {
        let output = sh(&Folder::with(description), "ulimit -s 256 -v 1000000; $T test.td").output();
        assert!(output.contains(expected), "{expected}");
    }
}

#[test]
fn running_out_of_memory_is_an_error() {
    let doubling: String = (1..22).map(|n| format!("defvar s{n} = !strconcat(s{0}, s{0});", n - 1)).collect();
    let folder = Folder::with(format!(
        "defvar s0 = \"0123456789abcdef\"; {doubling} foreach n = 0...9 in def R#n {{ string s = s21 # n; }}"
    ));
    folder.write("out", "kept");
    let errors = sh(&folder, "ulimit -v 262144; $T test.td -o out").errors();
    assert_eq!(errors, "tdforge: error: out of memory: `ulimit -v` or `ulimit -d` allows 256 MB\n");
    assert_eq!(folder.read("out"), "kept");
    // This leaves no room for the stack.
    let errors = sh(&folder, "ulimit -d 12288; $T test.td --diagnostic-format=json").errors();
    let error: serde_json::Value = serde_json::from_str(&errors).unwrap();
    assert!(error["message"].as_str().unwrap().starts_with("out of memory"));
}

#[test]
fn threads_that_cannot_start_change_no_output() {
    let folder = wren();
    for work in WORK {
        let expected = folder.run(work).output();
        for most in [1, 2, 4, 11] {
            let script = format!("ulimit -u {most}; TDFORGE_THREADS=8 exec $T {work}");
            assert!(sh_without_privilege(&folder, &script).output() == expected, "{most} {work}");
        }
    }
}

/// A call that has a temporary file, and waits for a reader of the pipe `deps`.
fn stalled(folder: &Folder, setup: &str, configure: impl FnOnce(&mut Command)) -> Child {
    let script = format!("{setup} mkfifo deps; TDFORGE_THREADS=8 exec $T test.td -o out -d deps");
    let mut command = shell(folder, &script);
    configure(&mut command);
    let child = command.spawn().unwrap();
    wait_for(|| temporary_files(folder) == 1);
    child
}

#[test]
fn a_jobserver_out_of_reach_means_one_thread() {
    let flags =
        [("-j4 --jobserver-auth=97,98", 1), ("--jobserver-auth=fifo:gone", 1), ("--jobserver-auth=-2,-2", 1)];
    for (flags, threads) in flags.into_iter().chain([("-k", 9)]) {
        let folder = Folder::with("def A;");
        let mut child = stalled(&folder, "", |command| _ = command.env("MAKEFLAGS", flags));
        let running = fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count();
        assert!(folder.read("deps").starts_with("out:") && child.wait().unwrap().success());
        assert_eq!(running, threads, "{flags}");
    }
}

#[test]
fn an_interrupted_call_leaves_nothing_and_returns_its_job_slots() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let (folder, client) = (Folder::with("def A;"), jobserver::Client::new(3).unwrap());
        folder.write("out", "kept");
        let mut child = stalled(&folder, "", |command| {
            client.configure_make(command);
            // SAFETY: `signal` is safe after a fork. Tests in the background inherit an ignored SIGINT.
            unsafe { command.pre_exec(move || Ok(_ = libc::signal(signal, libc::SIG_DFL))) };
        });
        assert_eq!(client.available().unwrap(), 0);
        sh(&folder, &format!("kill -{signal} {}", child.id())).output();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(
            (client.available().unwrap(), temporary_files(&folder), &*folder.read("out")),
            (3, 0, "kept")
        );
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let folder = Folder::with("def A;");
    let mut child = stalled(&folder, "trap '' HUP;", |_| {});
    sh(&folder, &format!("kill -HUP {} && timeout 20 cat deps", child.id())).output();
    assert!(child.wait().unwrap().success() && folder.read("out").contains("def A"));
}

const MANY: &str = "foreach n = 0...2000 in def R#n;";

#[test]
fn a_limit_on_file_size_fails_only_the_write() {
    let folder = Folder::with(MANY);
    let cached = sh(&folder, "ulimit -f 1; TDFORGE_CACHE=cache $T test.td").output();
    assert!(cached == folder.run("test.td").output());
    folder.write("out", "kept");
    let modified = || folder.path("out").metadata().unwrap().modified().unwrap();
    let before = modified();
    // With a second name, the file is written where it is.
    for setup in ["", "ln out other;"] {
        let errors = sh(&folder, &format!("{setup} ulimit -f 1; $T test.td -o out")).errors();
        assert!(errors.contains("cannot write `out`: File too large"), "{errors}");
        assert_eq!((&*folder.read("out"), modified(), temporary_files(&folder)), ("kept", before, 0));
    }
}

#[test]
fn a_writable_output_in_a_read_only_folder_is_written() {
    let folder = Folder::with("def A;");
    let run = |script| sh_without_privilege(&folder, script);
    run("mkdir closed; seq 9999 >closed/out; cp closed/out old; chmod a-w closed").output();
    let refused = run("$T test.td -o closed/out -d closed/new");
    let after_refusal = folder.read("closed/out");
    let written = run("$T test.td -o closed/out");
    run("chmod u+w closed").output();
    assert!(refused.errors().contains("cannot write `closed/new`") && after_refusal == folder.read("old"));
    assert_eq!((written.output(), folder.read("closed/out")), ("".into(), folder.run("test.td").output()));
}

#[test]
fn another_users_output_in_a_shared_folder_keeps_its_owner() {
    let folder = Folder::with("def A;");
    folder.write("shared/out", "");
    fs::set_permissions(folder.path("shared"), Permissions::from_mode(0o1777)).unwrap();
    fs::set_permissions(folder.path("shared/out"), Permissions::from_mode(0o666)).unwrap();
    let owner = || folder.path("shared/out").metadata().unwrap().uid();
    let before = owner();
    sh_without_privilege(&folder, "$T test.td -o shared/out -d deps").output();
    assert!(folder.read("shared/out").contains("def A") && owner() == before);
    assert_eq!(fs::read_dir(folder.path("shared")).unwrap().count(), 1);
}

#[test]
fn a_read_only_output_is_refused_unless_it_would_not_change() {
    let folder = Folder::with("def A;");
    let run = |script| sh_without_privilege(&folder, script);
    run("$T test.td -o out && chmod a-w out && $T test.td -o out --write-if-changed").output();
    assert!(run("$T test.td -dump-json -o out").errors().contains("cannot write `out`: Permission denied"));
    assert!(folder.read("out").contains("def A"));
}

#[test]
fn every_name_of_an_output_gets_the_new_content_or_keeps_the_old() {
    let folder = Folder::with("def A;");
    folder.write("out", "old ".repeat(99));
    fs::hard_link(folder.path("out"), folder.path("other")).unwrap();
    // The long name is refused only by the last rename.
    folder.run(&format!("test.td -o out -d {}", "n".repeat(300))).errors();
    assert_eq!(folder.read("other"), "old ".repeat(99));
    folder.run("test.td -o out").output();
    assert_eq!(folder.read("other"), folder.run("test.td").output());
}

#[test]
fn a_closed_stream_is_an_error_if_it_is_used() {
    let folder = Folder::with("def A;");
    for script in ["$T test.td >&-", "$T test.td 1<test.td", "$T --version <&- >&-"] {
        assert!(
            sh(&folder, script).errors().contains("cannot write to standard output: Bad file"),
            "{script}"
        );
    }
    assert!(sh(&folder, "$T <&-").errors().contains("cannot read `-`: Bad file"));
    sh(&folder, "$T test.td -o out <&- >&- 2>&-").output();
    assert_eq!(folder.read("out"), folder.run("test.td").output());
}

#[test]
fn a_closed_include_folder_is_passed_over_but_a_closed_file_is_not() {
    let folder = Folder::with("include \"part.td\"");
    let set_up = "mkdir closed open && echo 'def Closed;' >closed/part.td && echo 'def Open;' >open/part.td";
    let call = "$T -I closed -I open test.td";
    let script = format!("{set_up} && chmod 0 closed && {call}; chmod 700 closed");
    assert!(sh_without_privilege(&folder, &script).output().contains("def Open"));
    let errors = sh_without_privilege(&folder, &format!("chmod 0 closed/part.td && {call}")).errors();
    assert!(errors.contains("Permission denied"), "{errors}");
}
