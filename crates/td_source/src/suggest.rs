//! "Did you mean" for misspelt names.

/// Up to `count` candidates, most like `name` first, each with its edit distance. Case counts little.
pub fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    count: usize,
) -> Vec<(usize, &'a str)> {
    // Distances are quadratic, and nobody misspells a name this long by hand.
    const LONGEST: usize = 200;
    if name.len() > LONGEST {
        return Vec::new();
    }
    let wanted = name.to_ascii_lowercase();
    let mut ranked: Vec<(usize, &str)> = candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= name.len() / 2 + 2)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_ascii_lowercase()), candidate))
        .collect();
    ranked.sort_unstable();
    ranked.dedup();
    ranked.truncate(count);
    ranked
}

/// The candidate that `name` is probably a slip for.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = name.len().div_ceil(3).min(name.len().saturating_sub(1));
    let letter = |byte: u8| usize::from(byte.to_ascii_lowercase() % 128);
    let mut counts = [0_u8; 128];
    name.bytes().for_each(|byte| counts[letter(byte)] = counts[letter(byte)].saturating_add(1));
    // Each letter that has no partner in the other name takes an edit. This spares nearly all the distances.
    let may_be_close = |other: &&str| {
        let mut left = counts;
        let mut take =
            |byte| left[letter(byte)].checked_sub(1).map(|rest| left[letter(byte)] = rest).is_some();
        other.len().abs_diff(name.len()) <= allowed
            && (!other.is_ascii()
                || other.len().max(name.len()) - other.bytes().filter(|byte| take(*byte)).count() <= allowed)
    };
    nearest(name, candidates.into_iter().filter(may_be_close), 1)
        .pop()
        .filter(|(distance, _)| *distance <= allowed)
        .map(|(_, best)| best)
}
