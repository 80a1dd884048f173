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
    expect![[r#"
        NEG : O‸p: Base.td:6:6-8
        let ‸isSlow: Base.td:11:6-12
        {base‸, 1}: Ops.td:1:24-28
        SHL#‸n: Ops.td:11:8-9
        ADD‸_r: Ops.td:10:5-8 Ops.td:2:6-8
        ‸SHL2: Ops.td:12:6-11
        "AD‸D" #: Ops.td:10:5-8 Ops.td:3:6-8
        .Te‸xt: Base.td:9:9-13
        Ba‸se.td: Base.td:1:0-0
        def N‸EG: Ops.td:7:4-7 Uses.td:2:18-21 Uses.td:2:36-52
        defm A‸DD: Ops.td:10:5-8 Uses.td:2:23-28 Uses.td:3:17-40
        def _‸r: Ops.td:2:6-8 Uses.td:2:23-28
        def S‸HL: Ops.td:12:6-11 Uses.td:2:30-34
        multiclass P‸air: Ops.td:1:11-15 Ops.td:10:11-15
    "#]]
    .assert_eq(&answers.concat());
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
    expect![[r#"
        ```tablegen
        // Ops.td:7
        def NEG : Op
        ```

        ```text
        Negates.
        ```

        ```text
        Inst
         7    4 3         0
        +------+-----------+
        | 1111 | rd{3...0} |
        +------+-----------+
            7...4  1111       Op, Base.td:12
            3...0  rd{3...0}  Op, Base.td:13
        ```

        ```tablegen
        Inst = { 1111, rd{3...0} }  // Op, Base.td:13
        rd = ?  // Op, Base.td:8
        Text = "neg"  // Op, Base.td:9
        Fixed = R1  // Op, Base.td:10
        isSlow = 1  // Ops.td:8
        ```
        ====
        ```tablegen
        // class, Base.td:6
        class Op<bits<4> opcode, string text, Reg fixed = R0>
        ```

        ```text
        An operation on one register.
        ```
        ====
        ```tablegen
        // defm, Ops.td:10
        defm ADD : Pair<1, "add">
        ```

        It makes 2 records.

        ```tablegen
        ADD_i
        ADD_r
        ```
        ====
        ```tablegen
        // field of class Op, Base.td:11
        bit isSlow = 0
        ```

        ```text
        Takes two cycles.
        ```

        ```tablegen
        NEG.isSlow = 1  // Ops.td:8
        ```
        ====
        ```tablegen
        // template argument of multiclass Pair, Ops.td:1
        bits<3> base
        ```
        ====
        ```tablegen
        // multiclass, Ops.td:1
        multiclass Pair<bits<3> base, string text>
        ```
        ====
        ```tablegen
        // def, Ops.td:12
        def SHL#n : Op<n, "shl">
        ```

        It makes 2 records.

        ```tablegen
        SHL1
        SHL2
        ```
    "#]]
    .assert_eq(&places.map(|place| client.hover(&ops, place)).join("====\n"));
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
    expect![[r#"
        "def X : ‸": Op Reg
        "defm X : ‸": Pair
        "def X : Op<1, \"x\"> { let ‸": Fixed Inst Text isSlow rd
        "def X : Op<1, \"x\"> { let Fixed = ‸; }": R0 R1 ADD_i ADD_r Fixed Inst
        "def X : Op<1, \"x\", ‸>;": R0 R1 fixed ADD_i ADD_r NEG
        "let is‸ in def X : Op<1, \"x\">;": isSlow Inst
        "class New<int width> : Reg<1> { int Own; }\ndef X : New<1> { let ‸ }": Number Own
        "multiclass M<int count> { defvar copy = 1; foreach cell = [1] in def : Reg<!add(c‸": cell copy count
        "class C<Reg r> { int x = r.‸": Number
        "defvar x = NEG.‸": Fixed Inst Text isSlow rd
        "defvar x = ADD_‸": ADD_i ADD_r
        "defvar x = !listc‸": !listconcat
        "def X { li‸": list
        "mul‸": multiclass
        "include \"‸": Ops.td Toy.td Uses.td lib/
        "include \"lib/B‸\"": Base.td
        "// def X : ‸": 
        "def ‸": 
    "#]]
    .assert_eq(&texts.map(first_few).concat());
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
    expect![[r#"
        "Op<bits<4> opcode, string text, Reg fixed = R0>" at "bits<4> opcode"
        "Op<bits<4> opcode, string text, Reg fixed = R0>" at "string text"
        "Op<bits<4> opcode, string text, Reg fixed = R0>" at "Reg fixed = R0"
        "!add(a, b, ...)" at "b"
        "Pair<bits<3> base, string text>" at "string text"
    "#]]
    .assert_eq(&signatures.concat());
    let range = json!({ "start": ops.position(0), "end": ops.position(ops.text.find("foreach").unwrap()) });
    let hints = client.ask("inlayHint", &ops, json!({ "range": range }));
    let insertion = |hint: &Value| json!({ "range": { "start": hint["position"], "end": hint["position"] }, "newText": hint["label"] });
    expect![[r#"
        multiclass Pair<bits<3> base, string text> {
          def _r : Op<opcode:{base, 0}, text>;
          def _i : Op<opcode:{base, 1}, text:text # "i">;
        }

        // Negates.
        def NEG : Op<opcode:0b1111, text:"neg", fixed:R1> {
          let isSlow = 1;
        }
        defm ADD : Pair<base:1, text:"add">;
        foreach n = [1, 2] in
          def SHL#n : Op<n, "shl">;
    "#]]
    .assert_eq(&ops.edited(&list(&hints).iter().map(insertion).collect()));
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
    expect![[r#"
        Pair 11 1:0-4:1
          _r 23 2:2-31
          _i 23 3:2-37
        NEG 23 7:0-9:1
        ADD 23 10:0-26
        SHL#n 23 12:2-27
    "#]]
    .assert_eq(&outline(&client.ask("documentSymbol", &ops, json!({})), 0));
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
    expect![[r#"
        /* é=comment
        😀 */=comment
        let=keyword
        isSlow=property
        1=number
        in=keyword
        /* 😀 */=comment
        def=keyword
        NEG=enumMember*
        Op=class
        1=number
        "😀"=string
        R1=enumMember
    "#]]
    .assert_eq(&(tokens.join("\n") + "\n"));
    assert_eq!(locations(&client.ask_at("definition", &ops, "\"😀\", R‸1")), "Base.td:3:4-6");
    let folds =
        json!([{ "startLine": 0, "endLine": 1, "kind": "comment" }, { "startLine": 2, "endLine": 3 }]);
    assert_eq!(client.ask("foldingRange", &ops, json!({})), folds);
    let formatted = text.replace("/* 😀 */ def  NEG : Op<1,", "  /* 😀 */ def NEG : Op<1, ");
    assert_eq!(ops.edited(&client.ask("formatting", &ops, json!({}))), formatted);
    let first_lines = json!({ "start": ops.position(0), "end": ops.position(text.find("/* 😀").unwrap()) });
    assert_eq!(client.ask("rangeFormatting", &ops, json!({ "range": first_lines })), json!([]));
}
