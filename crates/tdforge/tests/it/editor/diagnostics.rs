//! What is published, where, and when.

use expect_test::expect;
use serde_json::json;

use super::*;
use crate::run::examples;

#[test]
fn mistakes_in_unsaved_text_show_and_leave_the_rest_answering() {
    let folder = toy();
    let mut client = start(&folder, "--no-check");
    let mut ops = client.open_file(&folder.path("toy/Ops.td"));
    assert_eq!(messages(&client.diagnostics(&ops)), "");
    client.edit(&mut ops, "let isSlow = 1;", "/* 😀 */ let isSlwo = 1;\r\n  let Text = ;");
    client.edit(&mut ops, "Pair<1, \"add\">", "Pair<1, add>");
    expect![[r#"
        9:13-14 expected a value, found `;`
        8:15-21 `NEG` has no field `isSlwo`; did you mean `isSlow`?
        11:19-22 `add` is not defined here
    "#]]
    .assert_eq(&messages(&client.diagnostics(&ops)));
    assert_eq!(locations(&client.ask_at("definition", &ops, "SHL#n : O‸p")), "Base.td:6:6-8");
    assert!(client.hover(&ops, "def N‸EG").contains("Text = \"neg\""));

    let here = ops.position(ops.text.find("isSlwo").unwrap());
    let fixes =
        client.ask("codeAction", &ops, json!({ "range": { "start": here, "end": here }, "context": {} }));
    assert_eq!(ops.edited(&fixes[0]["edit"]["changes"][&ops.uri]), ops.text.replace("isSlwo", "isSlow"));
    let broken = ops.text.clone();
    client.edit(&mut ops, &broken, OPS);
    assert_eq!(messages(&client.diagnostics(&ops)), "");
    assert_eq!(folder.read("toy/Ops.td"), OPS);
}

#[test]
fn an_error_shows_in_its_own_file_and_where_an_open_one_leads_to_it() {
    let folder = toy();
    folder.write("toy/lib/Base.td", format!("{BASE}multiclass Share<int n> {{ def _s : Reg<!div(8, n)>; }}"));
    let mut client = start(&folder, "--no-check");
    let [root, mut ops] = ["toy/Toy.td", "toy/Ops.td"].map(|name| client.open_file(&folder.path(name)));
    assert_eq!(messages(&client.diagnostics(&root)), "");
    client.edit(&mut ops, "def NEG", "defm None : Share<0>;\ndef NOT");
    let uses = client.wait_for(|it| it["params"]["uri"] == *uri(&folder.path("toy/Uses.td")));
    let all =
        [client.diagnostics(&ops), client.diagnostics(&root), list(&uses["params"]["diagnostics"]).to_vec()];
    expect![[r#"
        7:12-17 Base.td:15: `!div(8, 0)` divides by zero
        --
        3:0-17 Uses.td:2: `NEG` is not defined here
        --
        2:18-21 `NEG` is not defined here
    "#]]
    .assert_eq(&all.map(|diagnostics| messages(&diagnostics)).join("--\n"));
    // Closing without saving brings the saved text back.
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": ops.uri } }));
    client.wait_for(|it| {
        it["params"]["uri"] == uses["params"]["uri"] && it["params"]["diagnostics"] == json!([])
    });
}

#[test]
fn a_change_on_disk_and_a_new_include_are_noticed() {
    let folder = toy();
    let mut client = start(&folder, "--no-check");
    let mut ops = client.open_file(&folder.path("toy/Ops.td"));
    client.diagnostics(&ops);
    folder.write("toy/lib/Base.td", format!("\n{BASE}"));
    assert_eq!(locations(&client.ask_at("definition", &ops, "NEG : O‸p")), "Base.td:7:6-8");
    let new = client.open(uri(&folder.path("toy/New é.td")), "def R2 : Reg<2>;".into());
    assert_eq!(messages(&client.diagnostics(&new)), "1:9-12 there is no class `Reg`\n");
    client.edit(&mut ops, "// Negates.", "include \"New é.td\"");
    assert_eq!(messages(&client.diagnostics(&new)), "");
}

/// Whatever is edited, and in whichever order, the answers are those of a server that starts on that text.
#[test]
fn going_on_from_a_checkpoint_changes_no_answer() {
    let folder = toy();
    folder.write("toy/lib/Base.td", format!("{BASE}{}", "// Enough text for a checkpoint.\n".repeat(3000)));
    let (names, mut client) =
        (["toy/Toy.td", "toy/lib/Base.td", "toy/Ops.td", "toy/Uses.td"], start(&folder, "--no-check"));
    let mut buffers = names.map(|name| client.open_file(&folder.path(name)));
    let edits = [
        (3, "SHL2", "SHL3"),
        (2, "[1, 2]", "[1, 2, 3]"),
        (2, "Pair<1,", "Pair<1"),
        (3, "NEG,", "NEG, ADD_x, R7,"),
        (3, "R7", "R1"),
        (1, "def R1 :", "def R2 :"),
        (2, "Pair<1", "Pair<1,"),
        (0, "include \"Ops", "// A comment.\ninclude \"absent.td\"\ndef R1 : Reg<1>;\ninclude \"Ops"),
        (3, "ADD_x", "ADD_y"),
        (0, "// A comment.\n", ""),
        (0, "include \"absent.td\"\n", ""),
        (0, "def R1", "\ndef R1"),
        (3, "ADD_y", "ADD_i"),
    ];
    let answers = |client: &mut Client, buffers: &[Buffer; 4]| {
        let references = client.ask_at("references", &buffers[2], "def N‸EG");
        let mut published = std::collections::BTreeMap::new();
        for message in client.unread.iter().filter(|it| it["method"] == "textDocument/publishDiagnostics") {
            published.insert(message["params"]["uri"].to_string(), message["params"]["diagnostics"].clone());
        }
        (references, published)
    };
    for (file, old, new) in edits {
        client.edit(&mut buffers[file], old, new);
        let mut fresh = start(&folder, "--no-check");
        buffers.iter().for_each(|buffer| _ = fresh.open(buffer.uri.clone(), buffer.text.clone()));
        assert_eq!(answers(&mut client, &buffers), answers(&mut fresh, &buffers), "after `{new}`");
    }
}

#[test]
fn the_generators_errors_and_the_findings_come_second() {
    let folder = Folder::new();
    let mut client = start(&folder, "");
    let mut file = client.open_file(&examples().join("wren/Instructions.td"));
    client.edit(&mut file, "  def MULW", "  let Predicates = [HasMul] in def MULW");
    let findings = client.checked(&file);
    assert_eq!(
        (findings.len(), &findings[0]["code"], &findings[0]["severity"]),
        (1, &json!("discarded-requires"), &json!(2))
    );
    client.edit(&mut file, "\"lui $rd, $imm\"> {", "\"lui $rd, $imm\"> { let Constraints = \"$rd = $rx\";");
    expect![[r#"
        25:4-7 `Constraints` of `LUI` uses `$rx`, which is not one of its operands; did you mean `rd`?
        note: its operands are `$rd`, `$imm`
        33:35-39 `MULW` does not require `HasWide`
        note: it is used whether or not that holds
    "#]]
    .assert_eq(&messages(&client.checked(&file)));
    // The error is at the def, whose name is not what is misspelt.
    let here = file.position(file.text.find("LUI").unwrap());
    assert_eq!(
        client.ask("codeAction", &file, json!({ "range": { "start": here, "end": here } })),
        json!([])
    );
}

#[test]
fn in_a_large_description_the_edited_file_does_not_wait_and_an_edit_cancels_the_rest() {
    let folder = toy();
    let fields: String = (0..200).map(|number| format!("int Field{number} = 0;")).collect();
    let many = format!(
        "class Wide {{ {fields} }}\nforeach i = 0...30000 in def : Wide;\ndef Last {{ Op op = NEG; }}"
    );
    folder.write("toy/Uses.td", many);
    let mut client = start(&folder, "--no-check");
    let mut ops = client.open_file(&folder.path("toy/Ops.td"));
    client.diagnostics(&ops);
    // One message comes when evaluation has passed the file, and one at its end.
    client.edit(&mut ops, "def NEG : Op<0b1111", "def NOT : Op<none");
    assert_eq!(messages(&client.diagnostics(&ops)), "7:13-17 `none` is not defined here\n");
    assert!(client.unread.iter().all(|it| it["method"] != "textDocument/publishDiagnostics"));
    assert_eq!(client.diagnostics(&ops).len(), 1);
    client.wait_for(|it| it["params"]["uri"] == *uri(&folder.path("toy/Uses.td")));

    const EDITS: usize = 200;
    (0..EDITS).for_each(|_| client.edit(&mut ops, "// Negates", "// Negates."));
    client.diagnostics(&ops);
    assert!(client.unread.len() < EDITS / 2, "each edit was evaluated");
}
