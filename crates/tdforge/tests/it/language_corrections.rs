//! Values that llvm-tblgen gets wrong.

use serde_json::{Value, json};

use crate::run::{examples, run};
use crate::standalone::fails;

/// Checks the field `V` of the def `P`, and the corrections that the call lists.
#[track_caller]
fn gives(description: &str, wanted: Value, corrections: &[&str]) {
    let run = run("-dump-json -list-corrections", description);
    let listed =
        run.stderr.lines().filter_map(|line| line.strip_prefix("test.td:")?.split_once(": correction: "));
    let mut names: Vec<&str> = listed.map(|(_, name)| name).collect();
    names.dedup();
    assert_eq!(names, corrections, "{description}\n{}", run.stderr);
    let records: Value = serde_json::from_str(&run.output()).unwrap();
    assert_eq!(records["P"]["V"], wanted, "{description}");
}

#[test]
fn a_code_block_ends_at_the_first_closer() {
    gives("def P { code V = [{ {a;}}]; } def Q { code V = [{b}]; }", json!(" {a;}"), &["code-block-end"]);
    gives("def P { code V = [{{{}}}]; }", json!("{{}}"), &[]);
    gives("def P { code V = [{}}]; }", json!("}"), &["code-block-end"]);
}

#[test]
fn operators_wait_for_the_values_of_variables() {
    let subst = ["subst-of-variables"];
    let text = "class C<string a, string b, string c> { string V = !subst(a, b, c); }";
    gives(&format!("{text} def P : C<\"e\", \"o\", \"peck\">;"), json!("pock"), &subst);
    let leaves = "class R; def op : R; def A : R; def B : R;
        class C<R from, R to, dag d> { string V = !repr(!foreach(x, d, !subst(from, to, x))); }";
    gives(&format!("{leaves} def P : C<A, B, (op A, op)>;"), json!("(op B, op)"), &subst);
    gives(&format!("{leaves} def P : C<A, B, (op 1, A, \"s\", ?)>;"), json!("(op 1, B, \"s\", ?)"), &subst);

    let remove = "class C<int a, int b> { list<int> V = !listremove([a, 2, 3], [b]); } def P : C<3, 3>;";
    gives(remove, json!([2]), &["listremove-of-unknown-element"]);
    let argument = "class R; class S : R { int N = 7; } def op; def A : S;
        class C<R r> { int V = !getdagarg<S>((op r), 0).N; } def P : C<A>;";
    gives(argument, json!(7), &["getdagarg-of-unknown-record"]);
}

#[test]
fn a_defvar_hides_an_argument_inside_loop_operators_too() {
    for (body, wanted) in [
        ("list<int> V = !foreach(i, [1], !add(i, n));", json!([11])),
        ("list<int> V = !filter(i, [1, 10], !eq(i, n));", json!([10])),
        ("int V = !foldl(0, [1, 2], sum, i, !add(sum, n));", json!(20)),
    ] {
        let description = format!("class C<int n> {{ defvar n = !add(n, 9); {body} }} def P : C<1>;");
        gives(&description, wanted, &["defvar-in-loop-operator"]);
    }
}

#[test]
fn a_parent_multiclass_converts_its_arguments() {
    let (base, name) =
        ("multiclass B<bits<3> b> { def NAME { int V = b; } }", ["parent-multiclass-argument"]);
    gives(&format!("{base} multiclass M : B<-2>; defm P : M;"), json!(6), &name);
    gives(&format!("{base} multiclass M<int n> : B<n>; defm P : M<-1>;"), json!(7), &name);
    gives(&format!("{base} multiclass M<int n> : B<n>; defm P : M<5>;"), json!(5), &[]);
    let list =
        "multiclass B<list<bits<2>> l> { def NAME { int V = l[0]; } } multiclass M : B<[-1]>; defm P : M;";
    gives(list, json!(3), &name);
    fails(run("", &format!("{base}\nmulticlass M : B<9>; defm P : M;")), 1, "9 does not fit in 3 bits");
    fails(run("", &format!("{base}\nmulticlass M : B<\"9\">;")), 2, "has type `bits<3>`");
}

#[test]
fn bits_past_the_64th_keep_their_place() {
    let wide = |field: &str| format!("def P {{ bits<80> W = 0; let W{{70}} = 1; bits<80> N = 64; {field} }}");
    let compared = "list<bit> V = [!eq(W, N), !eq(W, W), !gt(W, N), !lt(-1, W), !not(W), !if(W, 1, 0)];";
    gives(&wide(compared), json!([0, 1, 1, 1, 0, 1]), &["bits-past-64"]);
    gives(&wide("int V = N;"), json!(64), &[]);
    for field in ["int V = W;", "int V = !add(W, 1);", "string V = \"w\" # W;"] {
        fails(run("", &wide(field)), 1, "a bit past the 64th is set");
    }
}

#[test]
fn an_arm_keeps_its_bits_or_is_refused() {
    let name = ["cond-arm-type"];
    gives("def P { bits<2> V = !cond(true: {0, ?}, true: 1); }", json!([null, 0]), &name);
    let class = "class C<bit c, bits<2> b> { bits<2> V = !cond(c: b, true: 1); }";
    gives(&format!("{class} def P : C<1, {{?, 0}}>;"), json!([0, null]), &name);
    gives(&format!("{class} def P : C<0, {{?, 0}}>;"), json!([1, 0]), &[]);
    let operand = "class C<bit c> { bits<1> R; bits<1> V = !cond(c: R, true: 1); } def P : C<1>;";
    gives(operand, json!([{"index": 0, "kind": "varbit", "printable": "R{0}", "var": "R"}]), &name);
    let overflow = "class C<bit c> { bits<2> V = !if(c, 7, {0, 1}); } def P : C<1>;";
    fails(run("", overflow), 1, "7 does not fit in 2 bits");
}

#[test]
fn no_def_is_dropped_for_its_name() {
    fails(run("", "multiclass M { def _a;\ndef _a; } defm : M;"), 2, "already a def named `anonymous_0_a`");
    fails(run("-dump-json", "def A;\ndef \"!instanceof\";"), 2, "already has the key `!instanceof`");
}

#[test]
fn every_use_of_a_regular_expression_takes_posix() {
    fails(run("", "def P { bit V = !match(\"a\", \"a|\"); }"), 1, "an alternative is empty");
    fails(run("", "class C; defvar all = !instances<C>(\"a*?\");"), 1, "cannot follow another repetition");
    for expression in ["AD(D|)", "ADD|", "ADD)|(SUB", "[A-C-E]DD"] {
        let addition =
            format!("let SchedModel = DuetModel in def : InstRW<[], (instregex \"{expression}\")>;");
        fails(crate::wren::with("-gen-subtarget", &addition), 2, "is not a regular expression");
    }
}

#[test]
fn every_correction_is_explained() {
    let root = examples().join("..");
    let explained = std::fs::read_to_string(root.join("docs/differences.md")).unwrap();
    let (mut folders, mut names) = (vec![root.join("crates")], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() && !path.ends_with("tests") && !path.ends_with("node_modules") {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = std::fs::read_to_string(path).unwrap();
                let name =
                    |rest: &str| Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0.to_owned());
                names.extend(text.split("correction(").skip(1).filter_map(name));
            }
        }
    }
    assert!(names.iter().any(|name| name == "code-block-end"));
    let pinned = std::fs::read_to_string(root.join(".ci/corrected-cases.tsv")).unwrap();
    let pinned = pinned.lines().skip(1).flat_map(|row| row.rsplit('\t').next().unwrap().split([',', ' ']));
    names.extend(pinned.filter(|name| !name.is_empty()).map(str::to_owned));
    names.retain(|name| !explained.contains(&format!("| `{name}` |")));
    assert_eq!(names, [""; 0]);
}
