//! Seeded property tests of the parser and the evaluator.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use td_eval::{Evaluated, Input, STACK_BYTES, Settings, evaluate};
use td_source::{FileSystem, Found};

struct NoFiles;

impl FileSystem for NoFiles {
    fn find(&self, _: &str) -> std::io::Result<Option<Found>> {
        Ok(None)
    }
}

fn evaluated(text: &str, settings: Settings) -> Evaluated {
    let input = Input {
        dialect: Default::default(),
        main: Found { path: "test.td".into(), bytes: text.into() },
        defines: &[],
        files: &NoFiles,
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, || evaluate(input, settings)).unwrap().join().unwrap()
    })
}

/// `Result.Value`, or `None` if the description fails.
fn result(text: &str) -> Option<String> {
    let evaluated = evaluated(text, Settings::default());
    (!evaluated.failed()).then(|| evaluated.records.def("Result").unwrap().get("Value").unwrap().to_string())
}

/// An integer expression over `a` and `b`, with its value; `None` if it is an error.
fn arithmetic(a: i64, b: i64) -> impl Strategy<Value = (String, Option<i64>)> {
    let number = prop_oneof![-3..70i64, any::<i64>()].prop_map(|n| (n.to_string(), Some(n)));
    let leaf = prop_oneof![number, Just(("a".to_owned(), Some(a))), Just(("b".to_owned(), Some(b)))];
    leaf.prop_recursive(4, 24, 3, |inner| {
        (0..8, inner.clone(), inner.clone(), inner).prop_map(|(op, (x, i), (y, j), (z, k))| {
            let both = |f: fn(i64, i64) -> Option<i64>| f(i?, j?);
            let chosen = i.and_then(|i| if i != 0 { j } else { k });
            match op {
                0 => (format!("!add({x}, {y})"), both(|i, j| Some(i.wrapping_add(j)))),
                1 => (format!("!sub({x}, {y})"), both(|i, j| Some(i.wrapping_sub(j)))),
                2 => (format!("!mul({x}, {y})"), both(|i, j| Some(i.wrapping_mul(j)))),
                3 => (format!("!div({x}, {y})"), both(i64::checked_div)),
                4 => (format!("!xor({x}, {y})"), both(|i, j| Some(i ^ j))),
                5 => (format!("!shl({x}, {y})"), both(|i, j| i.checked_shl(j.try_into().ok()?))),
                6 => (format!("!if({x}, {y}, {z})"), chosen),
                _ => (format!("!cond({x} : {y}, true : {z})"), chosen),
            }
        })
    })
}

const SAMPLE: &str = r#"
def op ; def other ; class Base < int n , bits < 4 > b = 3 > { bits < 8 > Word ; let Word { 3 ... 0 } = b ;
field bits < 2 > Rd ; let Word { 7 - 6 } = Rd ; string Name = NAME # "_" # n ; list < int > All = !range ( n ) ;
int Sum = !foldl ( 0 , All , s , x , !add ( s , x ) ) ; dag D = !con ( ( op n : $n ) , !dag ( op , All , ? ) ) ;
assert !lt ( n , 9 ) , "big" ; } class Twice < int n > { int V = !cond ( !eq ( n , 0 ) : 0 , true : !mul ( n , 2 ) ) ; }
multiclass M < string s , list < int > l > { foreach i = l in def s # i : Base < Twice < i > . V > ;
if !empty ( l ) then def ; else { defvar h = !head ( l ) ; def _h : Base < h , b = { 1 , 0 , ? , 1 } > ; } }
defset list < Base > S = { let Rd = 1 in defm A : M < "x" , [ 1 , 2 ] > ; } deftype T = list < string > ;
def Z { T t = !foreach ( r , !filter ( q , S , !isa < Base > ( q ) ) , !substr ( r . Name , 1 , 2 ) ) [ 0 ... 1 ] ;
Base b = !cast < Base > ( "A" # "_h" ) ; int c = !getdagarg < int > ( b . D , "n" ) ; code k = [{ x }] ; }
"#;

/// The sample with some tokens deleted, or replaced by others of its tokens.
fn damaged_sample() -> impl Strategy<Value = String> {
    let tokens: Vec<&str> = SAMPLE.split_whitespace().collect();
    let edit = (0..tokens.len(), prop::option::weighted(0.8, 0..tokens.len()));
    prop::collection::vec(edit, 1..4).prop_map(move |edits| {
        let mut changed = tokens.clone();
        edits.into_iter().for_each(|(at, from)| changed[at] = from.map_or("", |from| tokens[from]));
        changed.join(" ")
    })
}

#[test]
fn the_sample_is_valid() {
    assert_eq!(evaluated(SAMPLE, Settings::default()).diagnostics, []);
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(22),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_value_is_the_same_however_late_its_operands_arrive(
        (a, b, (text, value)) in (-2..5i64, any::<i64>()).prop_flat_map(|(a, b)| (Just(a), Just(b), arithmetic(a, b)))
    ) {
        for description in [
            format!("defvar a = {a}; defvar b = {b}; def Result {{ int Value = {text}; }}"),
            format!("def Result {{ int a = {a}; int b = {b}; int Value = {text}; }}"),
            format!("class C<int a, int b> {{ int Value = {text}; }}
                     multiclass M<int b> {{ def \"\" : C<{a}, b>; }} defm Result : M<{b}>;"),
        ] {
            prop_assert_eq!(result(&description), value.map(|value| value.to_string()), "{}", description);
        }
    }

    #[test]
    fn setting_ranges_of_bits_is_setting_each_bit(lets in prop::collection::vec((0..70usize, 0..70usize, 0..3), 0..8)) {
        let (mut body, mut bits) = (String::new(), vec!["?".to_owned(); 70]);
        for (first, last, source) in lets {
            let width = first.abs_diff(last) + 1;
            let value =
                ["0".to_owned(), format!("Operand{{{}...0}}", width - 1), format!("known{{{}...0}}", width - 1)];
            body += &format!("let Value{{{first}...{last}}} = {};", value[source as usize]);
            for index in 0..width {
                let bit = ["0".to_owned(), format!("Operand{{{index}}}"), (index % 3 % 2).to_string()];
                bits[if first >= last { last + index } else { last - index }] = bit[source as usize].clone();
            }
        }
        let known: Vec<String> = (0..70).rev().map(|index| (index % 3 % 2).to_string()).collect();
        let text = format!("class C<bits<70> known> {{ bits<70> Operand; bits<70> Value; {body} }} def \
            Result : C<{{{}}}>;", known.join(","));
        bits.reverse();
        prop_assert_eq!(result(&text), Some(format!("{{ {} }}", bits.join(", "))));
    }

    #[test]
    fn damaged_text_gets_located_errors_and_provenance_changes_nothing(text in damaged_sample()) {
        let plain = evaluated(&text, Settings::default());
        for diagnostic in &plain.diagnostics {
            prop_assert!(td_source::render_human(diagnostic, plain.records.sources(), false).starts_with("test.td:1:"));
        }
        let traced = evaluated(&text, Settings { record_provenance: true, ..Settings::default() });
        let listing = |evaluated: &Evaluated| -> Vec<String> {
            let defs = evaluated.records.defs().into_iter();
            defs.flat_map(|def| def.fields().map(move |field| format!("{def}.{} = {}", field.name, field.value)))
                .collect()
        };
        prop_assert_eq!((plain.failed(), listing(&plain)), (traced.failed(), listing(&traced)));
    }
}
