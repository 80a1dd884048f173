//! Each request, on a file that does not stand alone.

use expect_test::expect;
use serde_json::{Value, json};

use super::*;

fn with_ops() -> (Folder, Client, Buffer) {
    let folder = toy();
    let mut client = start(&folder, "--no-check");
    let ops = client.open_file(&folder.path("toy/Ops.td"));
    (folder, client, ops)
}

#[test]
fn definitions_and_references_follow_defm_and_paste() {
    let (folder, mut client, ops) = with_ops();
    let [uses, root] = ["toy/Uses.td", "toy/Toy.td"].map(|name| client.open_file(&folder.path(name)));
    let questions = [
        ("definition", &ops, "NEG : O‸p"),
        ("definition", &ops, "let ‸isSlow"),
        ("definition", &ops, "{base‸, 1}"),
        ("definition", &ops, "SHL#‸n"),
        ("definition", &uses, "ADD‸_r"),
        ("definition", &uses, "‸SHL2"),
        ("definition", &uses, "\"AD‸D\" #"),
        ("definition", &uses, ".Te‸xt"),
        ("definition", &root, "Ba‸se.td"),
        ("references", &ops, "def N‸EG"),
        ("references", &ops, "defm A‸DD"),
        ("references", &ops, "def _‸r"),
        ("references", &ops, "def S‸HL"),
        ("references", &ops, "multiclass P‸air"),
    ];
    let answers = questions
        .map(|(method, buffer, at)| format!("{at}: {}\n", locations(&client.ask_at(method, buffer, at))));
    expect![[]].assert_eq(&answers.concat());
    assert_eq!(client.ask_at("definition", &ops, "// Ne‸gates"), Value::Null);
    assert_eq!(list(&client.ask_at("documentHighlight", &ops, "bits<3> b‸ase")).len(), 3);
    let links = client.ask("documentLink", &root, json!({}));
    assert_eq!(
        (list(&links).len(), range(&links[1]["range"]), string(&links[1]["target"])),
        (3, "2:8-16".into(), &*ops.uri)
    );
}

#[test]
fn hover_shows_values_with_their_origins_and_the_encoding() {
    let (_folder, mut client, ops) = with_ops();
    let places = ["def N‸EG", "NEG : O‸p", "defm A‸DD", "let is‸Slow", "{b‸ase, 0}", ": P‸air", "def S‸HL"];
    expect![[]].assert_eq(&places.map(|place| client.hover(&ops, place)).join("====\n"));
}

#[test]
fn completion_offers_what_can_stand_there() {
    let (_folder, mut client, mut ops) = with_ops();
    let texts = [
        "def X : ‸",
        "defm X : ‸",
        "def X : Op<1, \"x\"> { let ‸",
        "def X : Op<1, \"x\"> { let Fixed = ‸; }",
        "def X : Op<1, \"x\", ‸>;",
        "let is‸ in def X : Op<1, \"x\">;",
        "class New<int width> : Reg<1> { int Own; }\ndef X : New<1> { let ‸ }",
        "multiclass M<int count> { defvar copy = 1; foreach cell = [1] in def : Reg<!add(c‸",
        "class C<Reg r> { int x = r.‸",
        "defvar x = NEG.‸",
        "defvar x = ADD_‸",
        "defvar x = !listc‸",
        "def X { li‸",
        "mul‸",
        "include \"‸",
        "include \"lib/B‸\"",
        "// def X : ‸",
        "def ‸",
    ];
    let first_few = |text| {
        format!(
            "{text:?}: {}\n",
            Vec::from_iter(client.completions(&mut ops, text).into_iter().take(6)).join(" ")
        )
    };
    expect![[]].assert_eq(&texts.map(first_few).concat());
}

#[test]
fn signatures_and_hints_name_the_arguments() {
    let (_folder, mut client, mut ops) = with_ops();
    let texts = [
        "def X : Op<{1, 0‸",
        "def X : Op<1, ‸>;",
        "def X : Op<fixed = ‸",
        "defm X : Pair<!add(1, 2, ‸",
        "defm X : Pair<!add(1, 2), ‸",
    ];
    let signatures = texts.map(|text| {
        let help = client.ask_while_typing("signatureHelp", &mut ops, text);
        let (signature, active) =
            (&help["signatures"][0], help["activeParameter"].as_u64().unwrap() as usize);
        format!("{} at {}\n", signature["label"], signature["parameters"][active]["label"])
    });
    expect![[]].assert_eq(&signatures.concat());
    let range = json!({ "start": ops.position(0), "end": ops.position(ops.text.find("foreach").unwrap()) });
    let hints = client.ask("inlayHint", &ops, json!({ "range": range }));
    let insertion = |hint: &Value| json!({ "range": { "start": hint["position"], "end": hint["position"] }, "newText": hint["label"] });
    expect![[]].assert_eq(&ops.edited(&list(&hints).iter().map(insertion).collect()));
}

#[test]
fn symbols_and_the_hierarchy() {
    fn outline(symbols: &Value, depth: usize) -> String {
        let row = |it: &Value| {
            format!("{:depth$}{} {} {}\n", "", string(&it["name"]), it["kind"], range(&it["range"]))
                + &outline(&it["children"], depth + 2)
        };
        list(symbols).iter().map(row).collect()
    }
    let names =
        |items: &Value| Vec::from_iter(list(items).iter().map(|item| string(&item["name"]))).join(" ");
    let (_folder, mut client, ops) = with_ops();
    expect![[]].assert_eq(&outline(&client.ask("documentSymbol", &ops, json!({})), 0));
    let found = client.request("workspace/symbol", json!({ "query": "add" }))["result"].take();
    assert_eq!(
        (names(&found), range(&found[1]["location"]["range"])),
        ("ADD ADD_i ADD_r".into(), "10:5-8".into())
    );
    let [class, def] =
        ["NEG : O‸p", "def N‸EG"].map(|at| client.ask_at("prepareTypeHierarchy", &ops, at)[0].take());
    let mut relatives = |way: &str, item| {
        names(&client.request(&format!("typeHierarchy/{way}"), json!({ "item": item }))["result"])
    };
    assert_eq!(
        [relatives("subtypes", class), relatives("supertypes", def)],
        ["ADD_i ADD_r NEG SHL1 SHL2", "Op"]
    );
}

#[test]
fn semantic_tokens_folds_and_formatting_are_right_for_wide_characters_and_crlf() {
    let folder = toy();
    let mut client = start(&folder, "--no-check");
    let text =
        "\u{FEFF}/* é\r\n😀 */\r\nlet isSlow = 1 in {\r\n/* 😀 */ def  NEG : Op<1,\"😀\", R1>;\r\n}\r\n";
    let ops = client.open(uri(&folder.path("toy/Ops.td")), text.into());
    let legend = Client::start(&mut folder.command("lsp")).request("initialize", json!({}));
    let types = &legend["result"]["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    let data: Vec<usize> =
        serde_json::from_value(client.ask("semanticTokens/full", &ops, json!({}))["data"].take()).unwrap();
    let (mut line, mut column, mut tokens) = (0, 0, Vec::new());
    for token in data.chunks(5) {
        (line, column) = (line + token[0], if token[0] == 0 { column + token[1] } else { token[1] });
        let [start, end] =
            [column, column + token[2]].map(|at| ops.offset(&json!({ "line": line, "character": at })));
        tokens.push(format!("{}={}{}", &text[start..end], string(&types[token[3]]), "*".repeat(token[4])));
    }
    expect![[]].assert_eq(&(tokens.join("\n") + "\n"));
    assert_eq!(locations(&client.ask_at("definition", &ops, "\"😀\", R‸1")), "Base.td:3:4-6");
    let folds =
        json!([{ "startLine": 0, "endLine": 1, "kind": "comment" }, { "startLine": 2, "endLine": 3 }]);
    assert_eq!(client.ask("foldingRange", &ops, json!({})), folds);
    let formatted = text.replace("/* 😀 */ def  NEG : Op<1,", "  /* 😀 */ def NEG : Op<1, ");
    assert_eq!(ops.edited(&client.ask("formatting", &ops, json!({}))), formatted);
    let first_lines = json!({ "start": ops.position(0), "end": ops.position(text.find("/* 😀").unwrap()) });
    assert_eq!(client.ask("rangeFormatting", &ops, json!({ "range": first_lines })), json!([]));
}
