//! Framing, the server's life, and the command line of `tblgen-lsp-server`.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use super::*;

#[test]
fn malformed_messages_get_errors_and_the_server_goes_on() {
    let folder = toy();
    let mut client = Client::start(folder.command("lsp --no-check").stderr(Stdio::null()));
    assert_eq!(client.request("textDocument/hover", json!({}))["error"]["code"], -32002);
    let mut client = client.initialized();
    let ops = client.open_file(&folder.path("toy/Ops.td"));
    for (text, code) in [("{\"id\": ", -32700), ("[1]", -32600), ("{\"id\": 70, \"method\": 1}", -32600)] {
        client.send(text);
        assert_eq!(client.wait_for(|it| it["error"].is_object())["error"]["code"], code, "{text}");
    }
    client
        .write(b"no header \xFF\r\n\r\nContent-Length: many\r\n\r\nContent-Length: 99999999999999\r\n\r\n{}");
    client.notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": ops.uri }, "contentChanges": [{}] }),
    );
    client.notify("textDocument/didOpen", json!(7));
    let document = json!({ "uri": ops.uri });
    let requests = [
        ("no/such", json!({}), -32601),
        ("textDocument/hover", json!({ "textDocument": document }), -32602),
        ("textDocument/hover", json!({ "textDocument": document, "position": { "line": -1 } }), -32602),
        ("textDocument/hover", json!({ "textDocument": { "uri": "file:///not/open.td" } }), -32602),
    ];
    for (method, params, code) in requests {
        assert_eq!(client.request(method, params)["error"]["code"], code);
    }
    assert!(client.hover(&ops, "def N‸EG").contains("def NEG : Op"));
    assert!(client.request("shutdown", json!(null))["result"].is_null());
    assert_eq!(client.request("workspace/symbol", json!({}))["error"]["code"], -32600);
    client.notify("exit", json!(null));
    assert_eq!(client.server.wait().unwrap().code(), Some(0));
}

/// No request fails with a fault, wherever the cursor is in whatever is typed so far.
#[test]
fn every_prefix_of_a_text_gets_answers() {
    let folder = Folder::new();
    let mut client = start(&folder, "--no-check");
    let whole = format!(
        "}} else > \"é\n{BASE}{OPS}{USES}#ifdef A\ndefset list<Op> S = {{ if 1 then def ; else {{ defvar x = (R0 $a); }} }}"
    );
    let mut buffer = client.open("untitled:new".into(), String::new());
    let methods = "completion signatureHelp hover definition references prepareRename prepareTypeHierarchy inlayHint \
        documentSymbol foldingRange semanticTokens/full formatting documentLink";
    for (end, _) in whole.char_indices().step_by(3) {
        let old = buffer.text.clone();
        client.edit(&mut buffer, &old, &whole[..end]);
        for method in methods.split_whitespace() {
            let params = json!({ "textDocument": { "uri": buffer.uri }, "position": buffer.position(end) });
            let response = client.request(&format!("textDocument/{method}"), params);
            assert_ne!(response["error"]["code"], -32603, "{method} after {}", buffer.text);
        }
        client.unread.clear();
    }
}

#[cfg(unix)]
#[test]
fn it_stands_in_for_tblgen_lsp_server() {
    let folder = Folder::new();
    folder.write("far/away/Base.td", "class Base;");
    folder.write("other/Listed.td", "class Listed;");
    folder.write("work/A.td", "include \"Base.td\"\ndef A : Base;");
    folder.write("work/B.td", "include \"Listed.td\"\ndef B : Listed;");
    let [file, folders] = ["work/B.td", "other"].map(|name| folder.path(name).display().to_string());
    folder
        .write("listing.yml", format!("--- !FileInfo:\n  filepath: \"{file}\"\n  includes: \"{folders}\"\n"));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_tdforge"), folder.path("tblgen-lsp-server")).unwrap();
    let flags =
        "--tablegen-compilation-database=listing.yml -tablegen-extra-dir=far/away -log=error --pretty";
    let mut by_name = Command::new(folder.path("tblgen-lsp-server"));
    by_name.args(flags.split(' ').rev()).current_dir(folder.path(""));
    for mut command in [folder.command(flags), by_name] {
        let mut client = Client::start(&mut command).initialized();
        for name in ["work/A.td", "work/B.td"] {
            let buffer = client.open_file(&folder.path(name));
            assert_eq!(messages(&client.diagnostics(&buffer)), "");
        }
    }
}

#[test]
fn a_script_without_headers_gets_every_answer_before_the_end() {
    let script = r#"{"id":0,"method":"initialize","params":{}}
        // -----
        // A comment.
        {"method":"textDocument/didOpen",
         "params":{"textDocument":{"uri":"test:///a.td","version":1,"text":"def A : B;"}}}
        // -----
        {"id":1,"method":"shutdown"}
        // -----
        {"method":"exit"}"#;
    let folder = Folder::new();
    let mut command = folder.command("lsp --lit-test");
    let mut server =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    server.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = crate::run::Run::from(server.wait_with_output().unwrap()).output();
    assert!(output.find("there is no class `B`").unwrap() < output.find("\"id\": 1").unwrap(), "{output}");
}

#[cfg(unix)]
#[test]
fn answers_name_files_through_the_link_that_the_client_uses() {
    let folder = toy();
    std::os::unix::fs::symlink(folder.path("toy"), folder.path("link")).unwrap();
    let mut client = start(&folder, "--no-check");
    let ops = client.open_file(&folder.path("link/Ops.td"));
    assert_eq!(
        client.ask_at("definition", &ops, "NEG : O‸p")[0]["uri"],
        uri(&folder.path("link/lib/Base.td"))
    );
}
