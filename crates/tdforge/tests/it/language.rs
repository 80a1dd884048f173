//! The language: values, messages, odd files and limits.

use expect_test::expect;

use crate::run::{Folder, run};

/// The defs of a description, without the classes.
fn defs(description: &str) -> String {
    run("", description).output().split_once("Defs -----------------\n").unwrap().1.to_owned()
}

/// The first line that each description's errors get.
fn first_errors<'a>(descriptions: impl IntoIterator<Item = &'a str>) -> String {
    let first_line =
        |description| run("-null-backend", description).errors().lines().next().unwrap().to_owned() + "\n";
    descriptions.into_iter().map(first_line).collect()
}

#[test]
fn multiclasses_loops_and_lets_compose() {
    let description = r#"
        class Op<bits<2> code_, string text = "op" # code_> { bits<4> Word; bits<2> Rd; string Text = text;
          bit Slow = 0;
          let Word{3...2} = code_; let Word{1-0} = Rd; }
        multiclass Pair<int base> { foreach i = 0...1 in if !ne(i, base) then def _#i : Op<i>;
          else def NAME#x : Op<3, text = NAME>; }
        let Slow = true in defm Add : Pair<1>;"#;
    expect![[r#"
        def Add_0 {	// Op
          bits<4> Word = { 0, 0, Rd{1}, Rd{0} };
          bits<2> Rd = { ?, ? };
          string Text = "op0";
          bit Slow = 1;
        }
        def Addx {	// Op
          bits<4> Word = { 1, 1, Rd{1}, Rd{0} };
          bits<2> Rd = { ?, ? };
          string Text = "Add";
          bit Slow = 1;
        }
    "#]]
    .assert_eq(&defs(description));
}

#[test]
fn a_class_used_as_a_value_makes_one_record_for_each_argument_list() {
    let description = "class Twice<int n> { int V = !mul(n, 2); }
        class User<int n> { int A = Twice<n>.V; int B = !cond(!eq(n, 1) : 0, true : Twice<!add(n, 1)>.V); }
        def One : User<1>; def Two : User<2>;";
    expect![[r#"
        def One {	// User
          int A = 2;
          int B = 0;
        }
        def Two {	// User
          int A = 4;
          int B = 6;
        }
        def anonymous_0 {	// Twice
          int V = 2;
        }
        def anonymous_1 {	// Twice
          int V = 4;
        }
        def anonymous_2 {	// Twice
          int V = 6;
        }
    "#]]
    .assert_eq(&defs(description));
}

#[test]
fn operators_compute_their_values() {
    let description = r#"def op; def A {
        list<int> Odd = !filter(n, !range(1, 8), !and(n, 1));
        string Joined = !interleave(!foreach(n, Odd[3...2, 0], !toupper("r" # n)), ", ");
        int Sum = !foldl(0, !listremove(Odd, [3]), total, n, !add(total, n));
        dag Named = !setdagname(!con((op 1), !dag(op, ["x"], ["b"])), 0, "a");
        list<int> Found = [!find("abcabc", "c", 3), !size(!subst("b", "--", "abcb")), !match("r10", "^r[0-9]+$")];
        bit Known = !exists<Missing>("op");
    }"#;
    expect![[r#"
        def A {
          list<int> Odd = [1, 3, 5, 7];
          string Joined = "R7, R5, R1";
          int Sum = 13;
          dag Named = (op 1:$a, "x":$b);
          list<int> Found = [5, 6, 1];
          bit Known = 0;
        }
        def op {
        }
    "#]]
    .assert_eq(&defs(&format!("class Missing; {description}")));
}

#[test]
fn an_error_in_an_arm_that_is_not_taken_is_held_back() {
    let class = "class Positive<int n> { assert !gt(n, 0), \"not positive\"; int V = !div(12, n); }
        class Share<int n> { int V = !cond(!eq(n, 0) : 0, true : Positive<n>.V); }\n";
    assert!(defs(&format!("{class}def Idle : Share<0>;")).contains("def Idle {\t// Share\n  int V = 0;"));
    assert!(
        run("", &format!("{class}def Bad : Share<-1>;")).errors().contains("assertion failed: not positive")
    );
}

#[test]
fn sets_expand() {
    let description = r#"class Set<dag d> { dag Elements = d; } def add; def sub; def rotl; def sequence;
      def interleave;
        foreach n = 0-4 in def R#n;
        def Low : Set<(sequence "R%u", 0, 3)>;
        def Mixed : Set<(interleave (rotl (sub Low, R1), 1), (add R4))>;"#;
    assert_eq!(run("-print-sets", description).output(), "Low = [ R0 R1 R2 R3 ]\nMixed = [ R2 R4 R3 R0 ]\n");
    let errors = run(
        "-print-sets",
        "class Set { dag Elements; } def add; def Loop : Set { let Elements = (add Loop); }",
    );
    assert!(errors.errors().contains("the set `Loop` contains itself"));
}

#[test]
fn an_error_shows_the_chain_of_defms_and_includes() {
    let folder = Folder::with("include \"inner.td\"\ndefm Low : Outer<0>;\n");
    let inner = "class Share<int n> { int V = !div(8, n); }\nmulticlass Inner<int n> { def _x : Share<n>; }\n\
                 multiclass Outer<int n> { defm _y : Inner<n>; }\n";
    folder.write("inner.td", inner);
    expect![[r#"
        inner.td:2:31: error: `!div(8, 0)` divides by zero
          |
        2 | multiclass Inner<int n> { def _x : Share<n>; }
          |                               ^^
        inner.td:1:26: note: in the value of `V` of `Low_y_x`
          |
        1 | class Share<int n> { int V = !div(8, n); }
          |                          ^
        inner.td:3:37: note: in this expansion of multiclass `Inner`
          |
        3 | multiclass Outer<int n> { defm _y : Inner<n>; }
          |                                     ^^^^^
        test.td:2:12: note: in this expansion of multiclass `Outer`
          |
        2 | defm Low : Outer<0>;
          |            ^^^^^
        test.td:1:1: note: included from here
    "#]]
    .assert_eq(&folder.run("test.td").errors());
}

#[test]
fn mistakes_are_named() {
    expect![[r#"
        test.td:2:12: error: there is no class `Gadgett`; did you mean `Gadget`?
        test.td:1:32: error: `Widht` is not defined here; did you mean `Width`?
        test.td:1:45: error: `C` has no template argument `sise`; did you mean `size`?
        test.td:1:43: error: `C` needs a value for `size`
        test.td:1:17: error: there is no operator `!ad`; did you mean `!add`?
        test.td:1:5: error: `B` of `A` cannot be worked out: 16 does not fit in 4 bits
        test.td:1:5: error: `C` of `A` cannot be worked out: it needs `B`, which is not set
        test.td:1:5: error: `B` of `A` cannot be worked out: the index 2 is outside `[1, 2]`, whose size is 2
        test.td:1:29: error: `!cast` finds no def named `Frist`; did you mean `First`?
        test.td:1:16: error: the field `B` has type `string`, but `1` has type `int`
        test.td:1:12: error: there is already a def named `A`
        test.td:1:36: error: write `let` before this to set a field, or a type and a name to declare one
        test.td:1:9: error: no `;` goes after a closing `}`
        test.td:1:1: error: expected a statement such as `def`, `class` or `let`, found `clas`; did you mean `class`?
        test.td:1:20: error: this is a curly quote; write strings with the straight quote `"`
        test.td:1:4: error: this is a no-break space; replace it with an ordinary space
        test.td:1:1: error: this conditional has no `#endif` in its file
    "#]].assert_eq(&first_errors([
        "class Gadget;\ndef Dial : Gadgett;",
        "def A { int Width = 1; int B = Widht; }",
        "class C<int size> { int S = size; } def : C<sise = 1>;",
        "class C<int size> { int S = size; } def : C;",
        "def A { int B = !ad(1, 2); }",
        "def A { bits<4> B = 16; }",
        "def A { int B; int C = !add(B, 1); }",
        "def A { int B = [1, 2][2]; }",
        "class C; def First : C; def A { C B = !cast<C>(\"Frist\"); }",
        "def A { string B = 1; }",
        "def A; def A;",
        "class C { int B = 1; } def A : C { B = 2; }",
        "def A {};",
        "clas A;",
        "def A { string B = \u{201C}x\u{201D}; }",
        "def\u{A0}A;",
        "#ifdef A\ndef B;",
    ]));
}

#[test]
fn json_diagnostics_say_the_same() {
    let errors = run("--diagnostic-format=json", "def A;\ndef A; // \"quoted\"").errors();
    expect![[r#"
        {"labels":[],"location":{"column":5,"excerpt":"def A; // \"quoted\"","file":"test.td","length":1,"line":2},"message":"there is already a def named `A`","notes":[{"location":{"column":5,"excerpt":"def A;","file":"test.td","length":1,"line":1},"message":"the first is defined here"}],"severity":"error"}
    "#]].assert_eq(&errors);
}

#[test]
fn an_unused_template_argument_gets_a_warning() {
    let description = "class C<int used, int spare> { int V = used; }";
    assert!(
        run("", description)
            .stderr
            .starts_with("test.td:1:23: warning: the template argument `spare` is never")
    );
    assert_eq!(run("-no-warn-on-unused-template-args", description).stderr, "");
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_records() {
    let plain = "// note\n#ifdef X\ndef A;\n#else\ndef B { int V = 1; }\n#endif\n";
    let variants = [
        format!("\u{FEFF}{plain}"),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace(" {", "\x0C{"),
    ];
    for variant in variants.iter().map(String::as_str).chain([plain.trim_end()]) {
        assert_eq!(defs(variant), "def B {\n  int V = 1;\n}\n", "{variant:?}");
    }
    let utf16: Vec<u8> = format!("\u{FEFF}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(
        Folder::with(utf16)
            .run("test.td")
            .errors()
            .starts_with("test.td:1:1: error: this file is saved as UTF-16")
    );
}

#[test]
fn latin1_bytes_reach_the_output_unchanged() {
    let folder = Folder::with(b"// \xF6\ndef A { string S = \"caf\xE9\"; int N = !size(S); }");
    folder.run("test.td -o out").output();
    let output = std::fs::read(folder.path("out")).unwrap();
    assert!(output.ends_with(b"def A {\n  string S = \"caf\xE9\";\n  int N = 4;\n}\n"));
}

#[test]
fn each_limit_gives_a_located_error() {
    let doubling =
        |start: &str, step: &str| format!("def op; defvar v = !foldl({start}, !range(60), a, i, {step});");
    let chain = |count: usize, line: &dyn Fn(usize) -> String| (1..count).map(line).collect::<String>();
    let descriptions = [
        format!("defvar v = {}1{};", "[".repeat(2000), "]".repeat(2000)),
        "if 1 then ".repeat(2000) + "def;",
        "include \"test.td\"".into(),
        "class R<int n> { int V = R<!add(n, 1)>.V; } def : R<0>;".into(),
        "defvar v = !listsplat(0, 5000000);".into(),
        "def { bits<70000> B; }".into(),
        "foreach i = 0...5000000 in def;".into(),
        doubling("\"ab\"", "a # a"),
        doubling("(op)", "(op a, a)"),
        "def op; defvar v = !foldl((op), !range(9000), a, i, (op a));".into(),
        "class C0;\n".to_owned() + &chain(2100, &|n| format!("class C{n} : C{};\n", n - 1)),
        format!(
            "def {{\n{}{}}}",
            chain(40000, &|n| format!("int F{n};")),
            chain(39999, &|n| format!("let F{n} = !not(F{});", n + 1))
        ),
    ];
    expect![[r#"
        test.td:1:1011: error: this is nested more than 1000 deep
        test.td:1:9994: error: this is nested more than 1000 deep
        test.td:1:1: error: `test.td` includes itself without end; guard it with `#ifndef`
        test.td:1:26: error: `R` is applied to itself more than 2000 deep
        test.td:1:12: error: `!listsplat` would have 5000000 elements; the limit is 4194304
        test.td:1:7: error: the width of `bits` must be from 0 to 65536, not 70000
        test.td:1:13: error: this range passes the limit of 4194304 numbers
        test.td:1:20: error: `!strconcat` would pass the limit of 67108864 bytes in a string
        test.td:1:20: error: evaluation stops here, past the limit of 33554432 elements in one value
        test.td:1:20: error: evaluation stops here, past the limit of 8000 levels in one value
        test.td:2002:15: error: this passes the limit of 2000 ancestors
        test.td:1:1: error: evaluation stops here, past the limit of 50000 values that wait for one another
    "#]]
    .assert_eq(&first_errors(descriptions.iter().map(String::as_str)));
}

#[test]
fn the_first_mistake_is_reported_however_far_apart_they_are() {
    for count in [0, 3000] {
        let between: String = (0..count).map(|n| format!("def D{n}; ")).collect();
        let descriptions = [
            format!("def A : Missing;\n{between}\ndef B : ;"),
            format!("def A;\n{between}\ndef B : ;\ndef C : Missing;"),
            format!("def A : Missing;\n{between}\ninclude \"absent.td\""),
        ];
        expect![[r#"
            test.td:1:9: error: there is no class `Missing`
            test.td:3:9: error: expected a name, found `;`
            test.td:1:9: error: there is no class `Missing`
        "#]]
        .assert_eq(&first_errors(descriptions.iter().map(String::as_str)));
    }
}

#[test]
fn a_class_used_as_a_value_waits_for_a_variable_in_a_loop_body() {
    let description = "class Sum<list<int> items> { int V = !foldl(0, items, a, b, !add(a, b)); }
        class Scaled<list<int> base> { int By = 2; int V = Sum<!foreach(x, base, !mul(x, By))>.V; }
        def Triple : Scaled<[1, 2]> { let By = 3; }";
    expect![[r#"
        def Triple {	// Scaled
          int By = 3;
          int V = 9;
        }
        def anonymous_0 {	// Sum
          int V = 9;
        }
    "#]]
    .assert_eq(&defs(description));
}

#[test]
fn a_cond_that_cannot_decide_stays_in_a_def() {
    let description = "class Pick<bit b> { int V = !cond(b: 1, true: 2); list<int> L = [V]; }
        def A : Pick<?>; def B { int V = A.V; }";
    expect![[r#"
        def A {	// Pick
          int V = !cond(?: 1, 1: 2);
          list<int> L = [!cond(?: 1, 1: 2)];
        }
        def B {
          int V = !cond(?: 1, 1: 2);
        }
    "#]]
    .assert_eq(&defs(description));
    let read = "def CC : CallingConv<[CCAssignToStack<!cond(?: 1, true: 2), 4>]>;";
    let errors = crate::wren::with("-gen-callingconv", read).errors();
    assert!(errors.contains("must be an integer, but it is `!cond(?: 1, 1: 2)`"), "{errors}");
    expect![[r#"
        test.td:1:5: error: `V` of `A` cannot be worked out: it needs `b`, which is not set
    "#]]
    .assert_eq(&first_errors(["def A { bit b; int V = !cond(b: 1, true: 2); }"]));
}

#[test]
fn forms_with_one_meaning_that_llvm_tblgen_refuses() {
    let description = "class Defaulted<bit c, int l = !if(c, 2, ?)> { int L = l; }
        def A : Defaulted<1> { int Indexed = [[1], [2], [3]][2][0]; }
        def B { bit IsNamed = !initialized(!getdagopname((A 1))); }";
    expect![[r#"
        def A {	// Defaulted
          int L = 2;
          int Indexed = 3;
        }
        def B {
          bit IsNamed = 0;
        }
    "#]]
    .assert_eq(&defs(description));
}
