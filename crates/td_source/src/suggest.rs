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
    let close_in_length = candidates.into_iter().filter(|other| other.len().abs_diff(name.len()) <= allowed);
    nearest(name, close_in_length, 1).pop().filter(|(distance, _)| *distance <= allowed).map(|(_, best)| best)
}
