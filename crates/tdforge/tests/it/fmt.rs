//! The command line of `fmt`. Its rules are tested in `td_fmt`.

use std::io::Write;
use std::process::{Command, Stdio};

use expect_test::expect;

use crate::run::{Folder, Run};

const UNTIDY: &str = "def  A;\ndef B;\nclass C{\nint x=1;\n}\n\n\n";
const TIDY: &str = "def A;\ndef B;\nclass C {\n  int x = 1;\n}\n";

fn piped(arguments: &str, input: &str) -> Run {
    let folder = Folder::new();
    let mut command = folder.command(arguments);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn check_prints_a_diff_and_changes_nothing() {
    let folder = Folder::with(UNTIDY);
    let run = folder.run("fmt --check test.td");
    expect![[r#"
        --- test.td
        +++ test.td
        @@ -1,1 +1,1 @@
        -def  A;
        +def A;
        @@ -3,2 +3,2 @@
        -class C{
        -int x=1;
        +class C {
        +  int x = 1;
        @@ -6,2 +5,0 @@
        -
        -
    "#]]
    .assert_eq(&run.stdout);
    assert_eq!((run.status, &*folder.read("test.td")), (1, UNTIDY));
    assert_eq!((&*folder.run("fmt test.td").output(), &*folder.read("test.td")), ("", TIDY));
    assert_eq!(folder.run("fmt --check test.td").output(), "");
}

#[test]
fn a_file_with_a_syntax_error_stays_and_the_others_are_formatted() {
    let (folder, broken) = (Folder::with(UNTIDY), "def  A;\ndef B : ;\n");
    folder.write("broken.td", broken);
    folder.write("wide.td", b"\xFF\xFEd\0");
    expect![[r#"
        broken.td:2:9: error: expected a name, found `;`
          |
        2 | def B : ;
          |         ^
        wide.td:1:1: error: this file is saved as UTF-16; save it as UTF-8
          |
        1 |
          | ^
    "#]]
    .assert_eq(&folder.run("fmt broken.td wide.td test.td").errors());
    assert_eq!([folder.read("broken.td"), folder.read("test.td")], [broken, TIDY]);
    let run = piped("fmt -", broken);
    assert!(run.status == 1 && run.stdout == broken && run.stderr.starts_with("<stdin>:2:9: error: "));
}

#[test]
fn the_mark_line_ends_and_stray_bytes_stay() {
    let folder = Folder::with(b"\xEF\xBB\xBF def  A; // caf\xE9\r\ndef B {\nint x;\r}");
    folder.run("fmt test.td").output();
    let expected = b"\xEF\xBB\xBFdef A; // caf\xE9\r\ndef B {\n  int x;\r}\r";
    assert_eq!(std::fs::read(folder.path("test.td")).unwrap(), expected);
}

#[test]
fn lines_limit_the_changes() {
    assert_eq!(piped("fmt -", UNTIDY).output(), TIDY);
    assert_eq!(
        piped("fmt --lines 4:4 --lines 1:1 -", UNTIDY).output(),
        "def A;\ndef B;\nclass C{\n  int x = 1;\n}\n\n\n"
    );
    for wrong in ["0:1", "3:2", "7"] {
        assert!(
            Folder::with(UNTIDY)
                .run(&format!("fmt --lines {wrong} test.td"))
                .errors()
                .contains("as in `10:25`")
        );
    }
}

#[cfg(unix)]
#[test]
fn since_formats_what_differs_from_a_revision() {
    if !crate::run::has_program("git") {
        return;
    }
    let folder = Folder::with("def  Old;\ndef  Changed;\ndef  Last;\n");
    for arguments in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"] {
        assert!(
            Command::new("git")
                .args(arguments.split(' '))
                .current_dir(folder.path(""))
                .status()
                .unwrap()
                .success()
        );
    }
    folder.write("test.td", "def  New;\r\ndef  Old;\r\ndef  Changed2;\r\ndef  Last;\r\n");
    folder.write("new.td", UNTIDY);
    folder.run("fmt --since HEAD test.td new.td").output();
    let expected = ["def New;\r\ndef  Old;\r\ndef Changed2;\r\ndef  Last;\r\n", TIDY];
    assert_eq!([folder.read("test.td"), folder.read("new.td")], expected);
    assert!(folder.run("fmt --since absent test.td").errors().contains("has no revision `absent`"));
}
