//! Searchable tables.

use crate::wren::{excerpt, mistakes, with};
use expect_test::expect;

const ACTION: &str = "-gen-searchable-tables";

#[test]
fn rows_are_sorted_by_the_primary_key() {
    let output = with(ACTION, "def TrapQuoted : TrapCause<\"say \\\"a\\\"\", 3>;").output();
    expect![[r#"
        constexpr TrapCause TrapCauses[] = {
          { "reset", 0x0 }, // 0 TrapReset
          { "illegal", 0x1 }, // 1 TrapIllegal
          { "misaligned", 0x2 }, // 2 TrapMisaligned
          { "say \"a\"", 0x3 }, // 3 TrapQuoted
          { "timer", 0x10 }, // 4 TrapTimer
        };
    "#]]
    .assert_eq(&excerpt(&output, "TrapCauses[] = {", "};"));
}

#[test]
fn an_index_ignores_case() {
    expect![[r#"
        const TrapCause *lookupTrapByName(StringRef Name) {
          struct IndexType {
            const char * Name;
            unsigned _index;
          };
          static const struct IndexType Index[] = {
            { "ILLEGAL", 1 },
            { "MISALIGNED", 2 },
            { "RESET", 0 },
            { "TIMER", 3 },
          };

          struct KeyType {
            std::string Name;
          };
          KeyType Key = {Name.upper()};
          struct Comp {
            bool operator()(const IndexType &LHS, const KeyType &RHS) const {
              int CmpName = StringRef(LHS.Name).compare(RHS.Name);
              if (CmpName < 0) return true;
              if (CmpName > 0) return false;
              return false;
            }
          };
          auto Table = ArrayRef(Index);
          auto Idx = std::lower_bound(Table.begin(), Table.end(), Key, Comp());
          if (Idx == Table.end() ||
              Key.Name != Idx->Name)
            return nullptr;

          return &TrapCauses[Idx->_index];
        }
    "#]]
    .assert_eq(&excerpt(&with(ACTION, "").output(), "lookupTrapByName(StringRef Name) {", "\n}"));
}

#[test]
fn a_dense_key_needs_no_search() {
    let searches = |additions: &str| {
        excerpt(&with(ACTION, additions).output(), "Number) {", "\n}").contains("lower_bound")
    };
    assert!(searches(""));
    assert!(!searches("foreach number = 3...15 in def : TrapCause<\"trap\" # number, number>;"));
}

#[test]
fn faulty_tables() {
    let table =
        |body: &str| format!("def Faulty : GenericTable {{ let FilterClass = \"TrapCause\"; {body} }}");
    let faulty = [
        table("let Fields = [\"Nmae\"];"),
        table("let Fields = [\"Name\"]; let PrimaryKey = [\"Number\"]; let PrimaryKeyName = \"find\";"),
        table("let Fields = [\"Name\"]; let FilterClass = \"TrapCauze\";"),
        table("let Fields = [\"Number\"]; string TypeOf_Number = \"Nothing\";"),
        "def Unnumbered : TrapCause<\"none\", ?>;".into(),
        "def early : SearchIndex { let Table = TrapCauses; let Key = [\"Name\"]; let EarlyOut = 1; }".into(),
    ];
    expect![[r#"
        error: the table `Faulty` needs `Nmae` of `TrapIllegal`, but there is no such field; did you mean `Name`?

        test.td:2:5: error: the key of `find` has `Number`, which is not in the `Fields` of `Faulty`
        test.td:2:87: note: `PrimaryKey` is set here

        test.td:2:5: error: `Faulty` lists the defs of `TrapCauze`, which is not a class; did you mean `TrapCause`?
        test.td:2:87: note: `FilterClass` is set here

        test.td:2:5: error: `TypeOf_Number` must be "code" or the name of a `GenericEnum`, but it is `"Nothing"`
        test.td:2:92: note: `TypeOf_Number` is set here

        test.td:2:5: error: the table `TrapCauses` needs `Number` of `Unnumbered`, but not all of its bits are set
        note: `Number` is set here

        test.td:2:5: error: `early` cannot search by `Name`: an early out needs a number to compare
        test.td:2:55: note: `Key` is set here
    "#]].assert_eq(&mistakes(ACTION, &faulty.each_ref().map(String::as_str)));
}
