//! Entries that are found by the name of a C++ function, such as `decodeSImm<N, S = 0>` or `print*Imm`.

use std::collections::BTreeMap;

use toml::Spanned;

use super::format::Several;

pub type Hooks<T> = BTreeMap<Spanned<String>, Several<T>>;

/// A key's parameters, with the values of a call's template arguments.
pub type Arguments<'n> = Vec<(&'n str, i64)>;

/// A `*` stands for any text.
pub fn glob(pattern: &str, name: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let inside = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    inside
        .and_then(|rest| middle.split('*').try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

fn split(call: &str) -> (&str, Vec<&str>) {
    match call.trim().strip_suffix('>').and_then(|rest| rest.split_once('<')) {
        Some((name, arguments)) => (name.trim(), arguments.split(',').map(str::trim).collect()),
        None => (call.trim(), Vec::new()),
    }
}

fn constant(argument: &str) -> Option<i64> {
    match argument.as_bytes() {
        b"true" => Some(1),
        b"false" => Some(0),
        &[b'\'', character, b'\''] => Some(character.into()),
        _ => argument.parse().ok().or_else(|| crate::hex::number(argument).map(|number| number as i64)),
    }
}

/// The name and the default of a parameter, which starts with a capital. Anything else must be there as it stands.
fn parameter(written: &str) -> Option<(&str, Option<&str>)> {
    let (name, default) =
        written.split_once('=').map_or((written, None), |(a, b)| (a.trim(), Some(b.trim())));
    (name.starts_with(|c: char| c.is_ascii_uppercase()) && !name.contains(':')).then_some((name, default))
}

pub fn parameters(key: &str) -> impl Iterator<Item = &str> {
    split(key).1.into_iter().filter_map(|written| Some(parameter(written)?.0))
}

/// A key without `<...>` fits any arguments.
pub fn fit<'n>(key: &'n str, call: &str) -> Option<Arguments<'n>> {
    let ((pattern, wanted), (name, given)) = (split(key), split(call));
    if !glob(pattern, name) || !wanted.is_empty() && given.len() > wanted.len() {
        return None;
    }
    let mut arguments = Vec::new();
    for (position, &written) in wanted.iter().enumerate() {
        let argument = given.get(position).copied();
        match parameter(written) {
            Some((name, default)) => {
                arguments.extend(constant(argument.or(default)?).map(|value| (name, value)))
            }
            None if argument == Some(written) => {}
            None => return None,
        }
    }
    Some(arguments)
}

/// Of the keys that fit, the one that spells out the most.
pub fn find<'n, T>(hooks: &'n Hooks<T>, call: &str) -> Option<(&'n [T], Arguments<'n>)> {
    let fitting =
        hooks.iter().filter_map(|(key, entry)| Some((key.get_ref(), entry, fit(key.get_ref(), call)?)));
    let spelt = |key: &str| {
        let (name, wanted) = split(key);
        (
            name.replace('*', "").len(),
            !name.contains('*'),
            wanted.len() - parameters(key).count(),
            wanted.len(),
        )
    };
    fitting.max_by_key(|(key, ..)| spelt(key)).map(|(_, entry, arguments)| (&entry.0[..], arguments))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_binds_the_arguments_of_a_call() {
        assert_eq!(fit("read<N, S = 2>", "read<0x10>"), Some(vec![("N", 16), ("S", 2)]));
        assert_eq!(fit("read<true, C>", "read<true,'b'>"), Some(vec![("C", 98)]));
        assert_eq!(fit("r*d*", "read8<1, 2>"), Some(vec![]));
        for key in ["read<N>", "read<false, C>", "read<A, B, C>", "rea", "*x*"] {
            assert_eq!(fit(key, "read<true, 1>"), None, "{key}");
        }
    }
}
