//! Past a certain count, an index takes the place of a search. The answers must stay the same.

use crate::run::{Folder, run};

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn template_arguments() {
    let (declared, used) =
        (joined(70, ", ", |n| format!("int a{n} = {n}")), joined(70, ", ", |n| format!("a{n}")));
    let description = format!(
        "class C<{declared}> {{ list<int> l = [{used}]; }} def A : C<a69 = -1, a32 = -2, a31 = -3>;
         multiclass M<{declared}> {{ def B {{ list<int> l = [{used}]; }} }} defm \"\" : M<a68 = -4>;"
    );
    let output = run("", &description).output();
    for part in ["30, -3, -2, 33", "67, 68, -1]", "67, -4, 69]"] {
        assert!(output.contains(part), "{part}");
    }
    assert!(
        run("", &format!("class C<{declared}, int a50>;")).errors().contains("`a50` is already a template")
    );
}

#[test]
fn classes_whose_defs_are_asked_for() {
    let classes = joined(100, "\n", |n| {
        format!(
            "class Row{n}; class Left{n} : Row{n}; class Right{n} : Row{n};
             def R{n}_10 : Left{n}; def R{n}_9 : Row{n}; def R{n}_2 : Left{n}, Right{n};
             def Enum{n} : GenericEnum {{ let FilterClass = \"Row{n}\"; }}"
        )
    });
    let output = crate::wren::with("-gen-searchable-tables", &classes).output();
    for n in 0..100 {
        assert!(output.contains(&format!("{{\n  R{n}_10 = 0,\n  R{n}_2 = 1,\n  R{n}_9 = 2,\n}}")), "{n}");
    }
}

#[test]
fn defs_on_one_line() {
    let line = joined(400, " ", |n| format!("/* é */ def D{n} : Base;"));
    let answer = Folder::with(format!("class Base; // é\n{line}")).run("xref --json Base test.td").output();
    let answer: serde_json::Value = serde_json::from_str(&answer).unwrap();
    let uses = &answer["entities"][0]["uses"].as_array().unwrap()[1..];
    assert_eq!(uses.len(), 400);
    for (n, (place, (offset, _))) in uses.iter().zip(line.match_indices("Base")).enumerate() {
        let source = place["source"].as_str().unwrap();
        assert_eq!(place["column"], line[..offset].chars().count() + 1);
        assert!(
            source.contains(&format!("def D{n} : Base;")) && source.contains("...") && source.len() < 140
        );
    }
}
