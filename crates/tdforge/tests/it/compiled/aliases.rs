//! A printed alias's conditions hold exactly when its predicate's tree does.

use super::Dice;
use crate::machine_code::bare_with;

/// A dag over four features, and a bit for each set of features under which it holds.
fn tree(dice: &mut Dice, depth: usize) -> (String, u16) {
    match if depth == 0 { 0 } else { dice.below(5) } {
        0 => {
            let feature = dice.below(4);
            (format!("F{feature}"), sets_with(feature))
        }
        1 => {
            let (inner, holds) = tree(dice, depth - 1);
            (format!("(not {inner})"), !holds)
        }
        _ => list(dice, depth),
    }
}

fn list(dice: &mut Dice, depth: usize) -> (String, u16) {
    let (parts, holds): (Vec<_>, Vec<_>) =
        (0..dice.pick(&[1, 2, 2, 3])).map(|_| tree(dice, depth - 1)).unzip();
    match dice.below(2) {
        0 => (format!("(any_of {})", parts.join(", ")), holds.iter().fold(0, |a, b| a | b)),
        _ => (format!("(all_of {})", parts.join(", ")), holds.iter().fold(!0, |a, b| a & b)),
    }
}

fn sets_with(feature: usize) -> u16 {
    (0..16).filter(|set| set >> feature & 1 == 1).map(|set| 1 << set).sum()
}

/// Runs conditions as `MCInstPrinter` does, on all sets of features at once.
fn run<'a>(conditions: impl Iterator<Item = &'a str>) -> u16 {
    let (mut all, mut any) = (!0, 0);
    for condition in conditions {
        let (kind, value) = condition.split_once(", ").unwrap();
        let feature = || sets_with(value["T::F".len()..][..1].parse().unwrap());
        match kind {
            "Feature" => all &= feature(),
            "NegFeature" => all &= !feature(),
            "OrFeature" => any |= feature(),
            "OrNegFeature" => any |= !feature(),
            "EndOrFeatures" => all &= std::mem::take(&mut any),
            _ => panic!("{condition}"),
        }
    }
    all
}

#[test]
fn feature_conditions_agree_with_their_trees() {
    let mut dice = Dice::new();
    let trees: Vec<_> = (0..200).map(|_| list(&mut dice, 3)).collect();
    let mut description =
        r#"foreach n = 0...3 in def F#n : SubtargetFeature<"f"#.to_owned() + "\"#n, \"\", \"\", \"\">;";
    for (at, (dag, _)) in trees.iter().enumerate() {
        description += &format!(
            r#"def I{at} : Op<"i">; def P{at} : Predicate<"true">, AssemblerPredicate<{dag}, "p">;
               let Predicates = [P{at}] in def : InstAlias<"alias{at}", (I{at})>;"#
        );
    }
    let code = bare_with("-gen-asm-writer", "T", "PassSubtarget = 1", "", &description).output();
    let table = code.split_once("Conds[] = {").unwrap().1;
    for (at, (dag, holds)) in trees.iter().enumerate() {
        let rows = table.split_once(&format!("// alias{at}\n")).unwrap().1.lines();
        assert_eq!(
            run(rows.map_while(|row| row.trim().strip_prefix("{AliasPatternCond::K_"))),
            *holds,
            "{dag}"
        );
    }
}
