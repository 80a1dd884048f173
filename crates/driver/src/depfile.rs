//! The Make rule that tells a build which files a call read.

use std::collections::BTreeSet;

use td_source::{Error, Result};

/// A path as Make and Ninja read it.
fn escape(path: &str) -> Result<String> {
    if path.contains(['\n', '\r']) {
        return Err(Error::unplaced(format!("a depfile cannot name {path:?}, which has a line break")));
    }
    let mut escaped = String::new();
    for c in path.chars() {
        match c {
            ' ' | '\t' => {
                // Backslashes mean themselves, except before a blank.
                let backslashes = escaped.chars().rev().take_while(|c| *c == '\\').count();
                escaped.extend(std::iter::repeat_n('\\', backslashes + 1));
            }
            '#' => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(c);
    }
    Ok(escaped)
}

pub fn rule(output: &str, inputs: &BTreeSet<String>) -> Result<String> {
    let mut rule = escape(output)? + ":";
    for input in inputs {
        rule = rule + " " + &escape(input)?;
    }
    Ok(rule + "\n")
}
