//! Any bytes must parse, evaluate and print without a panic, and every diagnostic must have a place.

#![no_main]

use std::sync::LazyLock;

use td_records::store::Printer;
use td_source::{FileSystem, Found};

/// Every include is one small file.
struct OneFile;

impl FileSystem for OneFile {
    fn find(&self, name: &str) -> std::io::Result<Option<Found>> {
        let bytes = b"#ifndef A\n#define A\nclass Included<int n> { int N = n; }\n#endif".into();
        Ok(Some(Found { path: name.into(), bytes }))
    }
}

fn check(bytes: &[u8]) {
    let traced = bytes.len().is_multiple_of(2);
    let settings = td_eval::Settings {
        warn_on_unused_template_arguments: true,
        record_provenance: traced,
        keep_going: traced,
        ..Default::default()
    };
    let main = Found { path: "fuzz.td".into(), bytes: bytes.into() };
    let mut evaluated = td_eval::evaluate(
        td_eval::Input { dialect: Default::default(), main, defines: &[], files: &OneFile },
        settings,
    );
    let records = &evaluated.records;
    llvm_model::causes::trace(&mut evaluated.diagnostics, records);
    for diagnostic in &evaluated.diagnostics {
        assert!(diagnostic.span.is_some(), "{diagnostic:?}");
        td_source::render_human(diagnostic, records.sources(), false);
        td_source::render_json(diagnostic, records.sources());
    }
    let mut text = String::new();
    let mut printer = Printer::new(records.store(), &mut text).with_limit(1 << 20);
    records.classes().iter().for_each(|class| _ = printer.class(class.id()));
    records.unsorted_defs().for_each(|def| _ = printer.record(def.id()));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(td_eval::STACK_BYTES);
        builder.build().expect("a thread starts")
    });
    POOL.install(|| check(bytes));
});
