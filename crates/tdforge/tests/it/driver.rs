//! The command line, output files and batches.

use std::process::Stdio;

use expect_test::expect;

use crate::run::{Folder, Run};

const PARTS: &str = "class Part;\ndef P10 : Part;\ndef P9 : Part;\n#ifdef MORE\ndef P1 : Part;\n#endif\n";

#[test]
fn flags_take_every_spelling() {
    let folder = Folder::with("include \"parts.td\"");
    folder.write("my dir/parts.td", PARTS);
    folder.write("arguments", "-I 'my dir'\r\n-DMORE\r\n");
    for arguments in [
        "-print-enums -class=Part '-Imy dir' -DMORE test.td -o out",
        "test.td --print-enums --class Part -I 'my dir' -D MORE -o=out -omit-comments=false -stats",
        "-print-enums -class=Part @arguments --o out --write-if-changed=0 -- test.td",
    ] {
        folder.write("out", "");
        folder.run(arguments).output();
        assert_eq!(folder.read("out"), "P1, P9, P10, \n", "{arguments}");
    }
}

#[test]
fn an_argument_that_names_no_response_file_stands_for_itself() {
    let folder = Folder::new();
    folder.write("@main.td", "include \"parts.td\"");
    folder.write("@scope/parts.td", PARTS);
    folder.run("-print-enums -class=Part -I @scope @main.td -o @out").output();
    assert_eq!(folder.read("@out"), "P9, P10, \n");
    assert!(folder.run("@flags @main.td").errors().contains("`flags`: there is no such response file"));
}

#[test]
fn a_response_file_is_quoted_as_in_a_shell() {
    let folder = Folder::with(PARTS);
    for (quoted, name) in
        [(r#""a \"b\"""#, r#"a "b""#), (r"'it'\''s'", "it's"), (r"c\ d", "c d"), (r"'e\f'", r"e\f")]
    {
        folder.write("flags", format!("test.td # the input\n-o {quoted}"));
        if cfg!(unix) {
            folder.run("@flags").output();
            assert!(folder.path(name).exists(), "{name}");
        }
    }
    folder.write("flags", "test.td -o 'open");
    assert!(folder.run("@flags").errors().contains("a quote in `flags` is not closed"));
}

#[test]
fn a_number_may_have_a_radix() {
    let folder = Folder::with(PARTS);
    let release = |number: &str| folder.run(&format!("-gen-attrs --llvm={number} test.td")).errors();
    for number in ["0x11", "0X11", "0b10001", "0o21", "021"] {
        assert_eq!(release(number), release("17"));
    }
    for number in ["0x", "08", "+1", "0x+1", "-1", "0x100000000"] {
        assert!(release(number).contains("takes a number"), "{number}");
    }
}

#[test]
fn standard_input_is_the_default() {
    let folder = Folder::with(PARTS);
    let input = std::fs::File::open(folder.path("test.td")).unwrap();
    let run: Run = folder.command("-print-enums -class=Part").stdin(input).output().unwrap().into();
    assert_eq!(run.output(), "P9, P10, \n");
}

#[test]
fn a_faulty_command_line_is_explained() {
    let folder = Folder::with(PARTS);
    let lines = [
        "-gen-regster-info",
        "-asmwriternum=x",
        "-o",
        "a.td b.td",
        "bach jobs",
        "-dump-json -print-sets",
        "-d deps test.td",
        "-DA=1 test.td",
        "-print-enums -class=Prat test.td",
        "test.td -o missing/out",
    ];
    expect![[r#"
        tdforge: error: there is no flag `-gen-regster-info`; did you mean `-gen-register-info`?
        tdforge: error: `-asmwriternum` takes a number, not `x`
        tdforge: error: `-o` needs a value
        tdforge: error: a call has one input, not `a.td` and `b.td`
        tdforge: error: a call has one input, not `bach` and `jobs`; did you mean `batch`?
        tdforge: error: a call has one action, not `-dump-json` and `-print-sets`; see `tdforge batch`
        tdforge: error: `-d` needs `-o`, to name the file that depends on the inputs
        tdforge: error: `-DA=1` does not name a macro: macros have no values
        tdforge: error: there is no class `Prat`; did you mean `Part`?
        tdforge: error: cannot write `missing/out`: its folder does not exist
    "#]]
    .assert_eq(&lines.map(|line| folder.run(line).errors()).concat());
}

#[test]
fn help_and_version_succeed() {
    assert!(Folder::new().run("--help").output().contains("-gen-register-info"));
    assert!(Folder::new().run("-version").output().starts_with("tdforge "));
}

#[test]
fn a_depfile_lists_every_input_escaped() {
    let folder = Folder::with("include \"a#$.td\"\ninclude \"a#$.td\"");
    folder.write("my dir/a#$.td", "");
    folder.run("test.td '-Imy dir' -o 'the out' -d deps").output();
    assert_eq!(folder.read("deps").replace("dir\\a", "dir/a"), "the\\ out: my\\ dir/a\\#$$.td test.td\n");
}

#[test]
fn an_output_is_left_alone_when_nothing_changes_or_the_run_fails() {
    let folder = Folder::with(PARTS);
    folder.run("test.td -o out").output();
    let (before, long_ago) =
        (folder.read("out"), std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30));
    std::fs::File::options().append(true).open(folder.path("out")).unwrap().set_modified(long_ago).unwrap();
    folder.run("test.td -o out --write-if-changed").output();
    folder.run("test.td -DMORE -o out -d missing/deps").errors();
    folder.run("test.td -print-sets -o out").errors();
    assert_eq!(
        (folder.read("out"), folder.path("out").metadata().unwrap().modified().unwrap()),
        (before, long_ago)
    );
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn links_devices_and_permissions_are_respected() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    let folder = Folder::with(PARTS);
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    symlink("real", folder.path("link")).unwrap();
    folder.run("test.td -o link").output();
    assert!(folder.path("link").is_symlink() && folder.read("real").contains("def P9"));
    assert_eq!(mode("real"), mode("test.td"));
    std::fs::set_permissions(folder.path("real"), PermissionsExt::from_mode(0o640)).unwrap();
    folder.run("test.td -DMORE -o link").output();
    assert_eq!(mode("real"), 0o640);
    folder.run("test.td -o /dev/null").output();
    assert!(std::fs::metadata("/dev/null").unwrap().file_type().is_char_device());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    assert!(
        Folder::with(PARTS)
            .run("test.td -o /dev/full")
            .errors()
            .contains("cannot write `/dev/full`: No space")
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with("foreach n = 0...20000 in def R#n;");
    let mut child = folder.command("test.td").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, &*run.stderr), (0, ""));
}

#[test]
fn a_batch_evaluates_once_and_goes_on_after_a_failure() {
    let folder = Folder::with(format!("{PARTS}dump \"evaluated\";"));
    let jobs = "# comment\n-print-enums -class=Part test.td -o 'a b'\n\n-print-sets test.td -o sets\n-bogus test.td\n\
                -print-enums -class=Part test.td -DMORE -o more\nmissing.td -o none\ntest.td -o all\n";
    folder.write("jobs", jobs);
    for threads in [1, 4] {
        let errors = folder.run(&format!("batch jobs -j {threads}")).errors();
        assert_eq!(errors.matches("note: evaluated").count(), 2, "{errors}");
        assert!(
            errors.contains("jobs:5:1: error: there is no flag `-bogus`")
                && errors.contains("cannot read `missing.td`")
        );
        assert_eq!([folder.read("a b"), folder.read("more")], ["P9, P10, \n", "P1, P9, P10, \n"]);
        assert!(folder.path("all").exists() && !folder.path("sets").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn job_slots_are_borrowed_and_returned() {
    let folder = Folder::with(PARTS);
    // The call blocks on this pipe while it holds its slots.
    assert!(std::process::Command::new("mkfifo").arg(folder.path("out")).status().unwrap().success());
    let client = jobserver::Client::new(2).unwrap();
    let mut command = folder.command("test.td -o out");
    client.configure_make(command.env("TDFORGE_THREADS", "8"));
    let mut child = command.spawn().unwrap();
    let pause = |_: &u32| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        client.available().unwrap() == 0
    };
    let all_taken = (0..6000).find(pause).is_some();
    assert!(folder.read("out").contains("def P9") && child.wait().unwrap().success());
    assert_eq!((all_taken, client.available().unwrap()), (true, 2));
}

#[test]
fn include_paths_share_an_evaluation_only_if_they_lead_to_the_same_files() {
    let folder = Folder::with("include \"part.td\"\ndump \"evaluated\";\n");
    folder.write("one/part.td", "def One;\n");
    folder.write("two/part.td", "def Two;\n");
    let lines = ["-I one -o a", "-I none -I one -I two -o b -d b.d", "-I two -I one -o c"];
    folder.write("jobs", lines.map(|line| format!("test.td {line}\n")).concat());
    let run = folder.run("batch jobs");
    assert_eq!((run.status, run.stderr.matches("note: evaluated").count()), (0, 2), "{}", run.stderr);
    assert!(folder.read("a").contains("One") && folder.read("c").contains("Two"));
    assert_eq!((folder.read("b"), folder.read("b.d")), (folder.read("a"), "b: one/part.td test.td\n".into()));
}
