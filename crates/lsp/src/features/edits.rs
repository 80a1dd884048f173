//! Formatting and quick fixes.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Answer, Query};
use crate::diagnostics::Placed;
use crate::text::Range;

/// A text with a syntax error stays as it is. The diagnostics say why.
pub fn format(query: &Query) -> Answer {
    let (text, range) = (query.text(), query.parameter::<Option<Range>>("range")?);
    // A selection of whole lines ends at the start of the next.
    let lines = range.map(|Range { start, end }| {
        [start.line as usize + 1
            ..=end.line as usize + usize::from(end.character > 0 || end.line == start.line)]
    });
    let mark = usize::from(text.has_mark);
    let Ok(edits) = td_fmt::edits(&text.as_str()[mark..], lines.as_ref().map(|lines| &lines[..])) else {
        return Ok(Value::Null);
    };
    let edit = |td_fmt::Edit { range, text: new }| json!({ "range": text.range(range.start + mark..range.end + mark), "newText": new });
    Ok(edits.into_iter().map(edit).collect())
}

pub fn quick_fixes(query: &Query) -> Answer {
    let (wanted, only) = (query.parameter::<Range>("range")?, query.params["context"]["only"].as_array());
    let is_here = |Placed { place, .. }: &&Placed| {
        place.path == query.document.path
            && place.range.start.line <= wanted.end.line
            && wanted.start.line <= place.range.end.line
    };
    let is_wanted = only.is_none_or(|kinds| kinds.iter().any(|kind| kind == "quickfix" || kind == ""));
    let fixes =
        query.said.iter().filter(|_| is_wanted).filter(is_here).filter_map(|it| Some((it, it.fix.as_ref()?)));
    let action = |(placed, (range, name)): (&Placed, &(Range, String))| {
        json!({
            "title": format!("Change to `{name}`"),
            "kind": "quickfix",
            "isPreferred": true,
            "diagnostics": [placed.to_json(query.documents)],
            "edit": { "changes": { &query.document.uri: [{ "range": range, "newText": name }] } },
        })
    };
    Ok(fixes.unique_by(|(_, fix)| *fix).map(action).collect())
}
