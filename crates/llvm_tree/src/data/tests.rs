use super::x86::{Folding, Rule};
use super::*;

struct Files(&'static [(&'static str, &'static str)]);

impl FileSystem for Files {
    fn find(&self, name: &str) -> std::io::Result<Option<Found>> {
        Ok(self.0.iter().find(|(path, _)| *path == name).map(|(path, text)| found(path, text)))
    }
}

const FILES: Files =
    Files(&[("in/More.def", "HANDLE_TARGET_OPCODE(MORE)"), ("Loop.def", "#include \"Loop.def\"")]);

fn found(path: &str, text: &str) -> Found {
    Found { path: path.into(), bytes: text.into() }
}

fn read(file: DataFile, text: &str) -> Result<CompiledIn, String> {
    let mut data = CompiledIn::default();
    let result = data.read(file, found("in/File", text), &FILES);
    result.map(|()| data).map_err(|error| error.diagnostics()[0].message.clone())
}

/// `OP` stands for the list's macro.
fn opcodes(text: &str) -> String {
    let found = found("in/File", &text.replace("OP(", "HANDLE_TARGET_OPCODE("));
    FixedOpcodes::read(found, &FILES)
        .map_or_else(|error| error.diagnostics()[0].message.clone(), |list| list.names.join(" "))
}

#[test]
fn only_the_active_opcodes_count() {
    assert_eq!(opcodes("OP(A) // OP(NO)\n/* OP(NO)\n*/ OP( B )\nHANDLE_TARGET_OPCODE_MARKER(M,\nB)"), "A B");
    assert_eq!(opcodes("\u{FEFF}#ifdef X\r\nOP(NO)\r\n#else\r\nOP(A)\r\n#endif\r\n"), "A");
    assert_eq!(
        opcodes("#if 0\n#if 1\nOP(NO)\n#else\nOP(NO)\n#endif\n#elif 2\nOP(A)\n#else\nOP(NO)\n#endif"),
        "A"
    );
    assert_eq!(opcodes("#define N 1 + 1\n#if N * 2 == 3 && defined(N) && !defined M\nOP(A)\n#endif"), "A");
    assert_eq!(opcodes("OP(A)\n#include \"More.def\"\nOP(B)"), "A MORE B");
}

#[test]
fn a_list_that_is_not_plain_is_an_error_at_its_line() {
    for (text, wanted) in [
        ("#define TWO(X) OP(X) OP(X##2)\nTWO(A)", "line 2 of `in/File` with certainty: `TWO`"),
        ("OP(A)\nOP(A)", "line 2 of `in/File` with certainty: it lists `A` a second time"),
        ("#if __has_include(<x>)\n#endif", "`(` is not plain arithmetic"),
        ("\n#if 1\nOP(A)", "line 2 of `in/File` with certainty: its `#endif` is missing"),
        ("#endif", "has no `#if`"),
        ("#error no", "it reaches this `#error`"),
        ("#include \"Absent.def\"", "`Absent.def` is not on the include path"),
        ("#include \"Loop.def\"", "have no end"),
        ("#define A A A\nA", "have no end"),
        ("OP(A, 3)", "takes 1 argument"),
        ("OP(A B)", "argument 1 is not a name"),
        ("OP(A", "needs `(` and `)`"),
    ] {
        assert!(opcodes(text).contains(wanted), "{text}: {}", opcodes(text));
    }
}

#[test]
fn a_switch_of_the_build_is_an_assumption_but_a_default_is_not() {
    let text = "#ifndef NOCOMP\n#define NOCOMP(X)\n#endif\n#ifndef LEVEL\n#define LEVEL (1)\n#endif\n#if OURS\n#endif";
    let assumed = read(DataFile::X86Mappings, text).unwrap().assumptions;
    assert_eq!(
        assumed.iter().take(2).map(|its| (&*its.name, its.line)).collect::<Vec<_>>(),
        [("LEVEL", 4), ("OURS", 7)]
    );
    assert!(assumed.iter().all(|its| its.name != "NOCOMP"));
}

#[test]
fn feature_limits_follow_their_constants() {
    let limits = |words: &str| {
        let text = format!(
            "#ifndef H\n#define H\n{words}\nconst int MAX_SUBTARGET_FEATURES = MAX_SUBTARGET_WORDS * 64;\n#endif"
        );
        read(DataFile::FeatureLimits, &text).map(|data| data.feature_limits)
    };
    let seven = Ok(FeatureLimits { words: 7, most_features: 447 });
    assert_eq!(limits("constexpr int OURS = 1; const int MAX_SUBTARGET_WORDS = 6 + OURS;"), seven);
    assert_eq!(limits("#define N 7u\nenum { MAX_SUBTARGET_WORDS = N };"), seven);
    assert!(limits("const int MAX_SUBTARGET_WORDS = ELSEWHERE;").unwrap_err().contains("`ELSEWHERE`"));
    assert!(limits("#ifdef BIG\nconst int MAX_SUBTARGET_WORDS = 9;\n#endif").unwrap_err().contains("`BIG`"));
    assert!(limits("const int MAX_SUBTARGET_WORDS = 1 << 40;").unwrap_err().contains("at most 1024"));
}

#[test]
fn memory_locations_may_move_but_not_leave_their_range() {
    let locations = |last: &str| {
        let text = format!(
            "enum class IRMemLocation : int {{ ArgMem, Ours, InaccessibleMem, Other = 4, TargetMem0, TargetMem1, \
             First = ArgMem, Last = {last}, }};"
        );
        read(DataFile::MemoryLocations, &text).map(|data| data.memory_locations)
    };
    let moved = MemoryLocations { all: 0..=6, arguments: 0, inaccessible: 2, target: [5, 6] };
    assert_eq!(locations("TargetMem1"), Ok(moved));
    assert!(locations("Other").is_err() && locations("16").is_err());
}

#[test]
fn fold_flags_take_the_values_of_their_header() {
    let header = "enum { TB_NO_REVERSE = 1, TB_NO_FORWARD = 2, TB_FOLDED_LOAD = 4, TB_FOLDED_STORE = 8, \
                  TB_ALIGN_SHIFT = 4, TB_ALIGN_MASK = 7 << 4, TB_OURS = 3 << 4 | TB_FOLDED_STORE };";
    let mut data = read(DataFile::X86FoldFlags, header).unwrap();
    data.read(DataFile::X86Folds, found("", "ENTRY(R, M, TB_OURS | 1)"), &FILES).unwrap();
    let folding = Folding { store: true, no_reverse: true, alignment: 8, ..Folding::default() };
    assert_eq!(data.x86_exceptions.unwrap()[0].rule, Rule::Fold("M".into(), folding));
    assert!(read(DataFile::X86FoldFlags, &header.replace("= 2", "= 1")).is_err());
}
