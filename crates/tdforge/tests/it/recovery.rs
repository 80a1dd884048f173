//! Several mistakes in one run, with one error for each.

use expect_test::expect;

use crate::run::run;

/// The first line of each error, with an empty line after each description's.
fn errors<'a>(descriptions: impl IntoIterator<Item = &'a str>) -> String {
    let of_one = |description| {
        let all = run("-null-backend", description).errors();
        all.lines()
            .filter(|line| line.contains(": error: "))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    descriptions.into_iter().map(|description| of_one(description) + "\n").collect()
}

#[test]
fn separate_mistakes_get_an_error_each() {
    expect![[]].assert_eq(&errors([
        "class C { int x = 0; }\nlet x = 1 in {\ndef A : Absent;\ndef B : C { let y = 1; }\ndef D : C<;\n\
            def E : C { let x = nothing; }\n}\ndef F : C { let x = \"s\"; }",
        "class C { int x; int y; }\ndef A : C {\n let x = ;\n let y = “1”;\n let z = 1;\n}",
        "class C { int x; int y; }\ndef A : C {\n let x = \"s\";\n let y = [1];\n}",
        "def A\ndef B {\n int x = 1\n string y = \"a\\q\";\n}\ndef D { int z = A.w; }",
        "multiclass M {\n def a : Absent;\n def b { int x = \"s\"; }\n}\ndefm X : M;\ndefm Y : Other;",
        "#endif\ndef A { int x = ; }",
    ]));
}

#[test]
fn what_follows_from_a_mistake_is_not_reported() {
    let uses = "\nclass D : C<1> { let x = 2; int y = x; }\ndef A : D { let x = 3; }\ndef B { C c = A; int z = A.x; }";
    let classes = [
        "class C<int n { int x = n; }",
        "class C<int n> : Absent;",
        "class C<integer n> { int x = n; }",
        "class C<int n> { integer x = n; }",
        "class C<int n> { int x = !add(n,; }",
        "class C<int n> { int x = n;",
        "class C<int n>\n  int x = n;\n  let x = 1;\n}",
        "include \"absent.td\"",
    ]
    .map(|class| format!("{class}{uses}"));
    let names = "\ndef User { Op a = Add_r; Op b = !cast<Op>(\"Add\" # \"_r\"); }";
    let makers = [
        "multiclass M { def _r : Op; }\ndefm Add : M<1>;",
        "multiclass M { def _r : Op<; }\ndefm Add : M;",
        "multiclass M<int> { def _r : Op; }\ndefm Add : M;",
        "multiclass M : Absent;\ndefm Add : M;",
        "foreach s = [\"r\" in {\n def Add_#s : Op;\n}",
        "foreach s = absent in def Add_#s : Op;",
        "let x = in {\n def Add_r : Op;\n}",
        "let absent = 1 in {\n def Add_r : Op;\n def Sub_r : Op;\n}",
    ]
    .map(|maker| format!("class Op {{ int x; }}\n{maker}{names}"));
    expect![[]].assert_eq(&errors(classes.iter().chain(&makers).map(String::as_str)));
}

#[test]
fn a_bad_def_leaves_the_rest_of_its_block() {
    let description =
        "class C { int x; }\nlet x = 1 in {\ndef A : C<;\ndef B : C { let y = 2; }\ndef D : C;\n}";
    let answer = run("query --class C --fields x --format csv", description);
    assert_eq!((answer.status, answer.stdout.lines().skip(1).collect::<Vec<_>>()), (1, vec!["B,1", "D,1"]));
}

#[test]
fn a_flood_of_syntax_errors_ends_at_the_limit() {
    let errors = run("-null-backend", &"def : ;\n".repeat(5000)).errors();
    assert!(
        errors.contains("stopping here, after too many errors") && errors.lines().count() < 500,
        "{errors}"
    );
}
