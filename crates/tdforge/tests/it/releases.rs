//! Finding the release, and the language of each.

use expect_test::expect;
use serde_json::{Value, json};

use crate::run::{Folder, Run, run};
use crate::standalone::fails;

const NEW_FORM: &str = "def P { int V = !switch(1, 1: 2, 3); }";
const LLVM_HEADER: &str = "// Part of the LLVM Project\n";

fn is_23(run: Run) -> bool {
    assert!(run.status == 0 || run.stderr.contains("it needs LLVM 23"), "{}", run.stderr);
    run.status == 0
}

#[test]
fn each_source_of_the_release_outranks_the_next() {
    let folder = Folder::with(format!("include \"llvm/TableGen/SearchableTable.td\"\n{NEW_FORM}"));
    let call = "-Itree/llvm/include -Ibuild/include test.td -o out -d deps";
    let cached = |more: &str, variable: &str| {
        let mut command = folder.command(&format!("{call} {more}"));
        is_23(command.env("TDFORGE_CACHE", "cache").env("TDFORGE_LLVM", variable).output().unwrap().into())
    };
    let table = "tree/llvm/include/llvm/TableGen/SearchableTable.td";
    folder.write(table, "// Not LLVM's, though it says DisallowSparseTable.");
    assert!(!cached("", ""));
    folder.write(table, format!("{LLVM_HEADER}class Table {{ bit DisallowSparseTable; }}"));
    assert!(cached("", ""));

    let module = "tree/cmake/Modules/LLVMVersion.cmake";
    let set = |major| {
        format!(
            "# LLVM_VERSION_MAJOR 9\r\nif(NOT DEFINED LLVM_VERSION_MAJOR)\r\n set(LLVM_VERSION_MAJOR {major})"
        )
    };
    folder.write(module, set(22));
    assert!(!cached("", ""));
    folder.write(module, set(23));
    assert!(cached("", "") && folder.read("deps").replace('\\', "/").contains(module));
    let mut from_inside = folder.command("-I../include ../../../test.td");
    folder.write("tree/llvm/lib/empty", "");
    folder.write(table, "");
    assert!(is_23(from_inside.current_dir(folder.path("tree/llvm/lib")).output().unwrap().into()));

    let header = "build/include/llvm/Config/llvm-config.h";
    folder.write(header, "#define LLVM_VERSION_MAJOR 22\n");
    assert!(!cached("", "") && cached("", "23") && !cached("--llvm=22", "23") && cached("--llvm 23", "22"));
    folder.write(header, "#define LLVM_VERSION_MAJOR 23\n");
    assert!(
        cached("", "")
            && folder.read("deps").contains("llvm-config.h")
            && !folder.read("deps").contains(".cmake")
    );
    folder.write(header, "");
    assert!(folder.run(call).errors().contains("does not set `LLVM_VERSION_MAJOR`"));
}

#[test]
fn only_listings_and_questions_work_on_a_release_that_is_not_served() {
    let folder = Folder::with(NEW_FORM);
    folder.write("llvm/Config/llvm-config.h", "#define LLVM_VERSION_MAJOR 24\n");
    expect![[r#"
        tdforge: error: `llvm/Config/llvm-config.h` shows LLVM 24, but tdforge writes the tables of LLVM 22 and 23
        tdforge: note: use that release's llvm-tblgen, or pass `--llvm=23` if its formats are 23's
    "#]].assert_eq(&folder.run("-gen-searchable-tables test.td").errors());
    for command in ["-dump-json", "-gen-ctags", "why P.V", "query"] {
        folder.run(&format!("{command} test.td")).output();
    }
    assert!(
        folder
            .run("-gen-attrs --llvm=21 test.td")
            .errors()
            .starts_with("tdforge: error: `--llvm=21` shows LLVM 21")
    );

    let old = Folder::with("include \"llvm/IR/Intrinsics.td\"");
    old.write("llvm/IR/Intrinsics.td", LLVM_HEADER);
    assert!(old.run("-gen-intrinsic-impl test.td").errors().contains("shows LLVM 21 or older"));
    assert!(old.run("--version").output().contains("22.1.8 and 23.1.4"));
}

#[test]
fn a_form_of_another_release_is_explained() {
    let (braces, angles) = ("let B{0} = 1 in def A : C;", "let B<0> = 1 in def Z : C;");
    let class = "class C { bits<2> B = 0; list<int> L = []; }";
    let sort = "defvar sorted = !sort(n, [1], n);";
    for form in
        [NEW_FORM, sort, braces, "def D : C { let append L = [1]; }", "let prepend L = [1] in def E : C;"]
    {
        let description = format!("{class}\n{form}");
        assert!(!is_23(run("", &description)) && is_23(run("--llvm=23", &description)));
        Folder::with(format!("{description}\n{angles}")).run("query test.td").output();
    }
    fails(run("--llvm=23", &format!("{class}\n{angles}")), 2, "are written in `{ }`");
}

#[test]
fn the_new_forms_compute_their_values() {
    let description = r#"
        def op; class N<string text, int rank> { string Text = text; int Rank = rank; }
        def B : N<"b", 1>; def A : N<"a", 1>; def Z : N<"Z", -1>;
        class Base<list<N> all, int size> {
          list<string> ByRank = !foreach(n, !sort(m, all, m.Rank), n.Text);
          list<string> ByText = !foreach(n, !sort(m, all, m.Text), n.Text);
          string Name = !switch(size, 1: "byte", 2: "half", "other");
          int Safe = !switch(size, 2: 0, !div(8, !sub(size, 2)));
          list<int> List = [size]; string Unset; dag Dag = (op 1); int append = 0;
        }
        class Middle<int n> : Base<[B, A, Z], n> { let append List = [!add(n, 1)]; let append Unset = "x"; }
        let prepend Unset = "w" in def P : Middle<2> { let prepend List = [0]; let append Dag = (op 2); let append = 5; }"#;
    let records: Value = serde_json::from_str(&run("--llvm=23 -dump-json", description).output()).unwrap();
    let fields =
        ["ByRank", "ByText", "Name", "Safe", "List", "Unset", "append"].map(|name| &records["P"][name]);
    assert_eq!(json!(fields), json!([["Z", "b", "a"], ["Z", "a", "b"], "half", 0, [0, 2, 3], "wx", 5]));
    assert_eq!(records["P"]["Dag"]["printable"], "(op 1, 2)");
}

#[test]
fn mistakes_in_the_new_forms_are_named() {
    for (body, message) in [
        ("int V = !switch(1, 2);", "needs a case before its default"),
        ("int V = !switch(1, 2: 3);", "another case or the default"),
        ("int V = !switch(1, 2: 3, 4, 5);", "`)` after the default"),
        ("int V = !switch(1, \"a\": 3, 4);", "must go with a value of type `int`"),
        ("list<dag> V = !sort(d, [(? 1)], d);", "needs a number or a string"),
        ("int V = 1; let append V = 2;", "needs a list, a string or a dag"),
        ("list<int> V = []; let prepend V = \"a\";", "has type `list<int>`"),
        ("string V = \"\"; let append V = ?;", "has no type"),
        ("bits<2> V; let append V{0} = 1;", "not some of its bits"),
    ] {
        fails(run("--llvm=23", &format!("def P {{ {body} }}")), 1, message);
    }
}

#[test]
fn an_appended_value_shows_where_each_part_came_from() {
    let folder = Folder::with(
        "class Base { list<int> L = [9]; }\nclass Reset : Base { let L = [1]; }\n\
         class More<int n> : Reset { let append L = [n]; }\nlet prepend L = [0] in def P : More<2>;",
    );
    expect![[r#"
        list<int> P.L = [0, 1, 2]

        test.td:1:24: declaration in class Base (overridden)
            | class Base { list<int> L = [9]; }
            gives [9]
        test.td:2:26: let in class Reset (part of the value)
            | class Reset : Base { let L = [1]; }
            gives [1]
        test.td:3:40: let append in class More (part of the value)
            | class More<int n> : Reset { let append L = [n]; }
            with More:n = 2  (from test.td:4:37)
            adds [2]
            gives [1, 2]
        test.td:4:13: let prepend (part of the value)
            | let prepend L = [0] in def P : More<2>;
            adds [0]
            gives [0, 1, 2]
    "#]]
    .assert_eq(&folder.run("why P.L test.td").output());
    assert_eq!(folder.run("xref Base.L test.td").output().matches("override").count(), 3);
    folder.run("browse test.td -o site").output();
    let panels = folder.read("site/data/entities0.js");
    assert!(
        panels.contains(r#"append","",["[n]"],[0,3]"#) && panels.contains(r#"start","",["[1]"],[0,2]"#),
        "{panels}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_search_does_not_use_up_an_included_pipe() {
    use std::io::Write;
    let folder = Folder::with("include \"/dev/stdin\"");
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"def Piped;").unwrap();
    drop(writer);
    assert!(
        Run::from(folder.command("test.td").stdin(reader).output().unwrap()).output().contains("def Piped")
    );
}
