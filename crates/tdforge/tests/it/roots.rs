//! Finding the description that a file is part of.

use crate::run::Folder;

const BASE: &str = "class Port { int Number = 0; }\n";

fn checkout() -> Folder {
    let folder = Folder::new();
    folder.write("cmake/Modules/LLVMVersion.cmake", "set(LLVM_VERSION_MAJOR 23)\n");
    folder.write("llvm/include/llvm/Base.td", BASE);
    folder.write("llvm/include/llvm/Extras.td", "def Extra : Port;\n");
    let root =
        "include \"llvm/Base.td\"\ninclude \"Ports.td\"\ninclude \"llvm/Extras.td\"\ndef Last : Port;\n";
    folder.write("llvm/lib/Target/Toy/Toy.td", root);
    folder.write("llvm/lib/Target/Toy/Ports.td", "def First : Port;\ninclude \"Deep/More.td\"\n");
    folder.write("llvm/lib/Target/Toy/Deep/More.td", "def More : Port;\n");
    folder.write("llvm/lib/Target/Toy/ToyWider.td", "include \"Toy.td\"\ndef Wider : Port;\n");
    folder
}

fn defs(folder: &Folder, arguments: &str) -> String {
    folder
        .run(&format!("query --format csv {arguments}"))
        .output()
        .lines()
        .skip(1)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn any_file_leads_to_its_root() {
    let folder = checkout();
    for file in ["Toy.td", "Ports.td", "Deep/More.td"] {
        assert_eq!(defs(&folder, &format!("llvm/lib/Target/Toy/{file}")), "Extra First Last More");
    }
    assert_eq!(defs(&folder, "llvm/include/llvm/Extras.td"), "Extra First Last More");
    assert_eq!(defs(&folder, "llvm/lib/Target/Toy/ToyWider.td"), "Extra First Last More Wider");
    assert_eq!(defs(&folder, "llvm/include/llvm/Base.td"), "");
    let inside =
        folder.command("why Last More.td").current_dir(folder.path("llvm/lib/Target/Toy/Deep")).output();
    assert!(inside.unwrap().status.success());
}

#[test]
fn it_says_what_it_chose() {
    expect_test::expect![[r#"
        tdforge: note: the root is `llvm/lib/Target/Toy/Toy.td`, which includes the file
        tdforge: note: the include path is `llvm/lib/Target/Toy`, `llvm/include`
        tdforge: note: the release is LLVM 23, from `cmake/Modules/LLVMVersion.cmake`
    "#]]
    .assert_eq(&checkout().run("query -v llvm/lib/Target/Toy/Deep/More.td").stderr);
}

#[test]
fn equal_candidates_are_listed() {
    let folder = checkout();
    folder.write("llvm/lib/Target/Other/OTH.td", "include \"llvm/Base.td\"\ninclude \"llvm/Extras.td\"\n");
    expect_test::expect![[r#"
        tdforge: error: 2 descriptions include `llvm/include/llvm/Extras.td`; choose one with `--root`
        tdforge: note: --root llvm/lib/Target/Other/OTH.td
        tdforge: note: --root llvm/lib/Target/Toy/Toy.td
    "#]]
    .assert_eq(&folder.run("query llvm/include/llvm/Extras.td").errors());
    assert_eq!(defs(&folder, "llvm/include/llvm/Extras.td --root llvm/lib/Target/Other/OTH.td"), "Extra");
    let wrong = folder.run("query llvm/lib/Target/Toy/Ports.td --root llvm/lib/Target/Other/OTH.td");
    assert!(wrong.errors().contains("does not include"));
}

#[test]
fn cmake_names_a_root_that_another_file_includes() {
    let folder = Folder::new();
    folder.write("a/Main.td", format!("{BASE}include \"Part.td\"\n"));
    folder.write("a/Part.td", "def Part : Port;\n");
    folder.write("a/Outer.td", "include \"Main.td\"\ndef Outer;\n");
    folder.write("a/Stale.td", "// include \"Part.td\"\n/*\ninclude \"Part.td\" */\n");
    assert_eq!(defs(&folder, "a/Part.td"), "Outer Part");
    folder.write("a/CMakeLists.txt", "set(LLVM_TARGET_DEFINITIONS Main.td)\r\n");
    assert_eq!(defs(&folder, "a/Part.td"), "Part");
}

#[test]
fn a_complete_file_is_its_own_root_if_it_is_a_header_or_has_flags() {
    let folder = Folder::new();
    folder.write("a/Header.td", "// Why.\n#ifndef H\n#define H\ndef InHeader;\n#endif\n");
    folder.write("a/Plain.td", "def InPlain;\n");
    folder.write("a/User.td", "include \"Header.td\"\ninclude \"Plain.td\"\n");
    assert_eq!(defs(&folder, "a/Header.td"), "InHeader");
    assert_eq!(defs(&folder, "a/Plain.td"), "InHeader InPlain");
    assert_eq!(defs(&folder, "-I a a/Plain.td"), "InPlain");
}

#[test]
fn files_that_include_each_other_end_the_search() {
    let folder = Folder::new();
    folder.write("a/One.td", "include \"Two.td\"\n");
    folder.write("a/Two.td", "include \"One.td\"\n");
    assert_eq!(folder.run("query a/One.td").status, 1);
}

#[test]
fn a_query_uses_the_cache() {
    let folder = checkout();
    let query = || folder.command("query llvm/lib/Target/Toy/Ports.td").env("TDFORGE_CACHE", "kept").output();
    let first = query().unwrap().stdout;
    assert!(folder.path("kept").read_dir().unwrap().count() > 0);
    assert_eq!(query().unwrap().stdout, first);
}
