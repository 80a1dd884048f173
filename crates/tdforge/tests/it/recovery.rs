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
    expect![[r#"
        test.td:5:11: error: expected a value, found `;`
        test.td:3:9: error: there is no class `Absent`
        test.td:4:17: error: `B` has no field `y`
        test.td:6:21: error: `nothing` is not defined here
        test.td:8:17: error: the field `x` has type `int`, but `"s"` has type `string`

        test.td:3:10: error: expected a value, found `;`
        test.td:4:10: error: this is a curly quote; write strings with the straight quote `"`
        test.td:5:6: error: `A` has no field `z`

        test.td:3:6: error: the field `x` has type `int`, but `"s"` has type `string`
        test.td:4:10: error: expected a value of type `int`, found a list

        test.td:2:1: error: expected `;` or a body in `{ }`, found the keyword `def`
        test.td:4:2: error: expected `;`, found the keyword `string`
        test.td:4:15: error: a backslash in a string must start one of `\\`, `\"`, `\'`, `\n` and `\t`
        test.td:6:19: error: `A` has no field `w`

        test.td:2:10: error: there is no class `Absent`
        test.td:3:14: error: the field `x` has type `int`, but `"s"` has type `string`
        test.td:6:10: error: there is no multiclass `Other`

        test.td:1:1: error: this `#endif` has no `#ifdef` or `#ifndef` in its file
        test.td:2:17: error: expected a value, found `;`

    "#]]
    .assert_eq(&errors([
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
        "multiclass M { def _r : Op<absent>; }\nlet x = 1 in defm Add : M;",
        "def Add_r : Op { let x{1 - }} = 0;\n let x{0} = 1;\n}",
        "multiclass M : Absent;\ndefm Add : M;",
        "foreach s = [\"r\" in {\n def Add_#s : Op;\n}",
        "foreach s = absent in def Add_#s : Op;",
        "let x = in {\n def Add_r : Op;\n}",
        "let absent = 1 in {\n def Add_r : Op;\n def Sub_r : Op;\n}",
    ]
    .map(|maker| format!("class Op {{ int x; }}\n{maker}{names}"));
    expect![[r#"
        test.td:1:15: error: expected `,` or `>`, found `{`

        test.td:1:18: error: there is no class `Absent`

        test.td:1:9: error: there is no class `integer`

        test.td:1:18: error: there is no class `integer`

        test.td:1:33: error: expected a value, found `;`

        test.td:2:1: error: expected `}`, found the keyword `class`

        test.td:2:3: error: expected `;` or a body in `{ }`, found the keyword `int`

        test.td:1:1: error: cannot find `absent.td` in the working folder or on the include path (`-I`)

        test.td:3:14: error: `M` takes 0 template arguments, not 1

        test.td:2:28: error: expected a value, found `;`

        test.td:2:17: error: expected a name, found `>`

        test.td:2:28: error: `Op` takes 0 template arguments, not 1

        test.td:2:28: error: expected a value, found `}`

        test.td:2:16: error: there is no multiclass `Absent`

        test.td:2:18: error: expected `,` or `]`, found the keyword `in`

        test.td:2:13: error: `absent` is not defined here

        test.td:2:9: error: expected a value, found the keyword `in`

        test.td:2:5: error: `Add_r` has no field `absent`

    "#]]
    .assert_eq(&errors(classes.iter().chain(&makers).map(String::as_str)));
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
