//! Every row of a searchable table is found by each of its keys, and nothing else is.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{Dice, run_cpp};
use crate::wren::with;

/// A kind of key: its type in the description and in C++, and its values in both.
struct Kind {
    types: (&'static str, &'static str),
    values: Vec<(String, String)>,
}

fn kinds() -> Vec<Kind> {
    let kind = |types, values: &str| Kind {
        types,
        values: values.split(' ').map(|its| (its.into(), its.into())).collect(),
    };
    // The description's text is the inside of a C++ literal. The last two are not, and stand for themselves.
    let texts = ["a", "a b", "a!", "A_", "ab", "a\\tb", "a\\\\", "\\x7a", "\\101c", "", "é", "Z0"];
    let texts = texts.map(|text| (format!("\"{}\"", text.replace('\\', "\\\\")), format!("\"{text}\"")));
    let raw = [r#""a\nb""#, r#""a\"b""#].map(|text| (text.into(), text.into()));
    vec![
        kind(("bits<8>", "uint8_t"), "3 4 5 6"),
        kind(("bit", "bool"), "false true"),
        kind(("bits<64>", "uint64_t"), "0 7 0x7fffffffffffffff 0x8000000000000000 0xffffffffffffffff"),
        kind(("Level", "int"), "Lowest Low Even High"),
        kind(("Instruction", "unsigned"), "PHI COPY IMPLICIT_DEF G_ADD ADD XOR"),
        Kind { types: ("string", "const char *"), values: texts.into_iter().chain(raw).collect() },
    ]
}

const LEVELS: &str = r#"class Level<int n> { int Number = n; }
    def Lowest : Level<-2>; def Low : Level<-1>; def Even : Level<0>; def High : Level<1>;
    def Levels : GenericEnum { let FilterClass = "Level"; let ValueField = "Number"; }
"#;

const CHECKS: &str = r#"
template <class Row> int number(const Row *Found) { return Found ? Found->Number : -1; }
template <class Row> int number(ArrayRef<Row> Found) {
  return Found.begin() == Found.end() ? -1 : Found.end() - Found.begin() == 1 ? Found[0].Number : -2;
}
int Checked;
#define CHECK(Call, Wanted) if (++Checked, number(Call) != Wanted) puts(#Call);
#include "Tables.inc"
"#;

#[test]
fn every_row_is_found_by_each_of_its_keys() {
    let (mut dice, kinds) = (Dice::new(), kinds());
    let (mut description, mut rows_in_cpp, mut checks) = (LEVELS.to_owned(), String::new(), Vec::new());
    for table in 0..48 {
        let key = [&kinds[table % kinds.len()], &kinds[dice.below(kinds.len())]];
        let key = &key[..1 + usize::from(table >= 36)];
        let names = &[dice.pick(&["Code", "Key", "Index", "Table", "Idx", "It"]), "Second"][..key.len()];
        let every: Vec<Vec<_>> = key.iter().fold(vec![Vec::new()], |starts, kind| {
            let longer = |start: &Vec<_>| {
                kind.values.iter().map(|value| [&start[..], &[value]].concat()).collect::<Vec<_>>()
            };
            starts.iter().flat_map(longer).collect()
        });
        let present: BTreeSet<usize> = (0..every.len() * 2).map(|_| dice.below(every.len())).collect();
        let has_text = key.iter().any(|kind| kind.types.0 == "string");
        let mut flag = || usize::from(!has_text) * dice.below(2);
        let (early, range, early_index) = (flag(), flag(), flag());

        let fields = |format: &dyn Fn(&Kind, &str) -> String| -> String {
            key.iter().zip(names).map(|(kind, name)| format(kind, name)).collect()
        };
        let declared = fields(&|kind, name| format!("{} {name};", kind.types.0));
        writeln!(description, "class Row{table} {{ {declared} bits<16> Number; }}").unwrap();
        let members = fields(&|kind, name| format!("{} {name};", kind.types.1));
        writeln!(
            rows_in_cpp,
            "#define GET_Table{table}_IMPL\nstruct Row{table} {{ {members} int Number; }};"
        )
        .unwrap();
        for (number, values) in every.iter().enumerate() {
            if present.contains(&number) {
                let lets: String =
                    names.iter().zip(values).map(|(name, its)| format!("let {name} = {};", its.0)).collect();
                writeln!(description, "def : Row{table} {{ {lets} let Number = {number}; }}").unwrap();
            }
            let arguments = values.iter().map(|its| &*its.1).collect::<Vec<_>>().join(", ");
            let wanted = if present.contains(&number) { number as i64 } else { -1 };
            checks.push(format!("CHECK(index{table}({arguments}), {wanted})"));
            checks.extend((!has_text).then(|| format!("CHECK(primary{table}({arguments}), {wanted})")));
        }
        let list = fields(&|_, name| format!("\"{name}\","));
        let typed = fields(&|kind, name| match kind.types.0 {
            "Level" => format!("string TypeOf_{name} = \"Levels\";"),
            _ => String::new(),
        });
        let primary = if has_text { "?".into() } else { format!("[{list}]") };
        writeln!(
            description,
            r#"def Table{table} : GenericTable {{ let FilterClass = "Row{table}"; let Fields = [{list} "Number"];
                 {typed} let PrimaryKey = {primary}; let PrimaryKeyName = "primary{table}";
                 let PrimaryKeyEarlyOut = {early}; let PrimaryKeyReturnRange = {range}; }}
               def index{table} : SearchIndex {{
                 let Table = Table{table}; let Key = [{list}]; let EarlyOut = {early_index}; }}"#
        )
        .unwrap();
    }
    let program = format!(
        r#"#define GET_INSTRINFO_ENUM
           #include "Instructions.inc"
           using namespace Wren;
           #define GET_Levels_DECL
           {rows_in_cpp}{CHECKS}
           int main() {{ {} printf("%d", Checked); }}"#,
        checks.join("\n")
    );
    let tables = with("-gen-searchable-tables", &description).output();
    let instructions = with("-gen-instr-info", "").output();
    let printed = run_cpp(&program, &[("Tables.inc", &tables), ("Instructions.inc", &instructions)]);
    assert_eq!(printed, checks.len().to_string());
}
