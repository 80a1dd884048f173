//! No file is lost, and a batch gives the result of its lines in order.

use crate::run::Folder;

const PARTS: &str = "class Part;\ndef P1 : Part;\n";

fn listing(folder: &Folder, name: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path(name)).unwrap();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[cfg(unix)]
#[test]
fn an_output_never_lands_on_an_input_or_another_output() {
    let folder = Folder::with("include \"parts.td\"");
    folder.write("sub/parts.td", PARTS);
    folder.write("flags", "-Isub");
    std::os::unix::fs::symlink("sub/parts.td", folder.path("soft")).unwrap();
    std::os::unix::fs::symlink("y", folder.path("dangling")).unwrap();
    std::fs::hard_link(folder.path("test.td"), folder.path("hard")).unwrap();
    let before = listing(&folder, "");
    for outputs in
        ["-o test.td", "-o sub/../sub/parts.td", "-o soft", "-o hard", "-o y -d ./test.td", "-o flags"]
    {
        let errors = folder.run(&format!("@flags test.td {outputs}")).errors();
        assert!(errors.contains("would replace the input"), "{errors}");
    }
    for outputs in ["-o y -d y", "-o y -d sub/../y", "-o dangling -d y"] {
        assert!(folder.run(&format!("@flags test.td {outputs}")).errors().contains("are one file"));
    }
    let redirected = std::fs::File::open(folder.path("test.td")).unwrap();
    assert!(!folder.command("-Isub -o test.td").stdin(redirected).output().unwrap().status.success());
    let registers =
        format!("-gen-register-info -I '{0}' '{0}/wren/Wren.td'", crate::run::examples().display());
    assert!(folder.run(&format!("{registers} -o R.inc -d REnums.inc")).errors().contains("are one file"));
    assert_eq!(listing(&folder, ""), before);
    assert_eq!([folder.read("test.td"), folder.read("soft")], ["include \"parts.td\"", PARTS]);
}

#[test]
fn a_depfile_that_cannot_be_written_changes_nothing() {
    let folder = Folder::with(PARTS);
    folder.write("old", "kept");
    // The long name is refused only by the last rename.
    for depfile in ["deps/", "deps/.", ".", &"n".repeat(300)] {
        folder.run(&format!("test.td -o old -d {depfile}")).errors();
        folder.run(&format!("test.td -o new -d {depfile}")).errors();
        assert_eq!(
            (folder.read("old"), listing(&folder, "")),
            ("kept".into(), vec!["old".into(), "test.td".into()])
        );
    }
}

#[test]
fn lines_that_write_one_file_do_not_run() {
    let folder = Folder::with(PARTS);
    folder.write("out", "kept");
    let jobs = "test.td -o out\ntest.td -o other\n-dump-json test.td -o new -d ./out\ntest.td -o jobs\n\
                -gen-register-info test.td -o R.inc\ntest.td -o REnums.inc\n";
    folder.write("jobs", jobs);
    let errors = folder.run("batch jobs").errors();
    for message in
        ["jobs:3:1: error: two lines write `./out`", "jobs:4:1: error: this line", "jobs:6:1: error: two"]
    {
        assert!(errors.contains(message), "{errors}");
    }
    assert_eq!([folder.read("out"), folder.read("jobs")], ["kept", jobs]);
    assert_eq!(listing(&folder, ""), ["jobs", "other", "out", "test.td"]);
}

#[test]
fn a_batch_keeps_the_order_of_its_lines() {
    let folder = Folder::with(PARTS);
    folder.write("user.td", "include \"made.td\"");
    folder.write("made.td", "class Part; def Stale : Part;");
    folder.write("slow.td", "class Part; def S : Part; foreach n = 0...9999 in def R#n;");
    // `-print-enums` writes `P1, `, which is no description, so a line that reads it fails.
    let list = "-print-enums -class=Part";
    let jobs = format!(
        "{list} slow.td\n{list} user.td\n{list} test.td\n{list} user.td\n{list} test.td -o made.td\n"
    );
    folder.write("jobs", format!("{jobs}{list} user.td\n{list} test.td\n"));
    let run = folder.run("batch jobs -j4");
    assert_eq!(run.stdout, "S, \nStale, \nP1, \nStale, \nP1, \n");
    assert!(run.status == 1 && run.stderr.starts_with("made.td:1:1: error"), "{}", run.stderr);

    folder.write("user.td", "include \"made.inc\"");
    folder.write("jobs", "-null-backend test.td -o made.inc\nuser.td -o out\n");
    assert!(folder.run("batch jobs").errors().contains("line 1 of the batch writes `made.inc`"));
    folder.write("jobs", "-null-backend test.td -o empty\nempty -o out\n");
    folder.run("batch jobs").output();
}

#[test]
fn a_list_of_arguments_is_read_as_a_source_is() {
    let folder = Folder::with(PARTS);
    let text = "\u{FEFF}# caf\u{E9}\r-print-enums -class=Part test.td\r";
    for command in ["batch list", "@list"] {
        folder.write("list", text);
        assert_eq!(folder.run(command).output(), "P1, \n");
        folder.write("list", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert!(folder.run(command).errors().contains("saved as UTF-16"));
    }
}

#[test]
fn a_site_replaces_only_its_own_files() {
    for name in ["index.html", "style.css", "app.js", "data/names.js"] {
        let folder = Folder::with(PARTS);
        folder.write(&format!("site/{name}"), "mine");
        let errors = folder.run("browse test.td -o site").errors().replace('\\', "/");
        assert!(errors.contains(&format!("`site/{name}` is not part of a tdforge site")), "{errors}");
        assert_eq!(
            (folder.read(&format!("site/{name}")), listing(&folder, "site").len()),
            ("mine".into(), 1)
        );
    }
}

#[test]
fn a_rewritten_site_has_only_todays_sources_under_relative_paths() {
    let (sources, folder) = (Folder::with("include \"lib/secret.td\""), Folder::new());
    sources.write("include/lib/secret.td", "def Secret;");
    let root = sources.path("").display().to_string();
    let browse = format!("browse '{root}test.td' -I '{root}include' -o site");
    folder.run(&browse).output();
    assert!(folder.read("site/data/site.js").contains(r#"["test.td","lib/secret.td"]"#));
    sources.write("test.td", PARTS);
    folder.write("site/data/notes.js", "mine");
    folder.run(&browse).output();
    assert_eq!(
        listing(&folder, "site/data"),
        ["entities0.js", "file0.js", "names.js", "notes.js", "opcodes.js", "site.js", "text.js"]
    );
}

#[test]
fn a_name_stays_inside_its_comment() {
    let additions = r#"
        let SchedModel = SwiftModel in def "Odd*/Units\\" : ProcResGroup<[SwiftMemory]>;
        def "Odd*/Type\\" : Operand<i32> { let MCOperandPredicate = [{ return true; }]; }
        def ODD : Instruction { let Namespace = "Wren"; let AsmString = "other $rd, $i"; let hasNoSchedulingInfo = 1;
          let OutOperandList = (outs GPR:$rd); let InOperandList = (ins !cast<Operand>("Odd*/Type\\"):$i); }
        def : InstAlias<"odd $rd, $i", (ODD GPR:$rd, !cast<Operand>("Odd*/Type\\"):$i)>;"#;
    for action in ["-gen-subtarget", "-gen-asm-writer"] {
        let output = crate::wren::with(action, additions).output();
        let comments: Vec<&str> =
            output.lines().filter_map(|line| Some(line.split_once("// Odd")?.1)).collect();
        assert!(!comments.is_empty(), "{action}");
        assert!(comments.iter().all(|text| !text.contains("*/") && !text.ends_with('\\')), "{comments:?}");
    }
    let instruction = r#"def "ADD\\" : Instruction;"#;
    crate::standalone::fails(crate::wren::with("-gen-emitter", instruction), 2, "it is no C++ identifier");
}
