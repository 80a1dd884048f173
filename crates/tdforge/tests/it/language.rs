use expect_test::expect;

use crate::run::{Folder, run};

#[test]
fn a_misspelt_class_gets_a_suggestion() {
    expect![[r#""#]].assert_eq(&run("", "class Gadget;\ndef Dial : Gadgett;\n").errors());
}

#[test]
fn latin1_bytes_reach_the_output_unchanged() {
    let folder = Folder::with(b"// \xF6\ndef A { string S = \"caf\xE9\"; int N = !size(S); }");
    folder.run("test.td -o out").output();
    let output = std::fs::read(folder.path("out")).unwrap();
    assert!(output.ends_with(b"def A {\n  string S = \"caf\xE9\";\n  int N = 4;\n}\n"));
}
