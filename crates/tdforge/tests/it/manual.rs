//! What is written from the flag tables.

use crate::run::Folder;

#[test]
fn the_reference_in_the_docs_is_current() {
    expect_test::expect_file!["../../../../docs/actions.md"]
        .assert_eq(&Folder::new().run("manual markdown").output());
}

#[test]
fn the_manual_page_and_the_completions_know_the_actions_and_subcommands() {
    for form in ["man", "bash", "zsh", "fish", "powershell"] {
        let text = Folder::new().run(&format!("manual {form}")).output().replace("\\-", "-");
        assert!(text.contains("gen-register-info") && text.contains("xref"), "{form}");
    }
}
