//! Findings as text, JSON and SARIF.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::{Value, json};
use td_source::text::{lossy, to_bytes};
use td_source::{Severity, SourceMap, Span};

use crate::{Finding, RULES};

pub fn text(findings: &[Finding], sources: &SourceMap, color: bool) -> String {
    let render = |finding: &Finding| {
        let mut diagnostic = finding.to_diagnostic();
        finding.rule.inspect(|rule| diagnostic.message += &format!(" [{}]", rule.name));
        td_source::render_human(&diagnostic, sources, color)
    };
    findings.iter().map(render).collect()
}

/// Such as "1 error and 3 findings: 2 duplicate-alias, 1 narrow-field".
pub fn summary(findings: &[Finding]) -> String {
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let errors = findings.iter().filter(|it| it.diagnostic.severity == Severity::Error).count();
    let by_rule = findings.iter().filter_map(|finding| Some(finding.rule?.name)).counts();
    let list = by_rule.iter().sorted_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
    let each = list.map(|(name, count)| format!("{count} {name}")).join(", ");
    match (errors, by_rule.values().sum()) {
        (0, 0) => "no findings".into(),
        (_, 0) => counted(errors, "error"),
        (0, found) => format!("{}: {each}", counted(found, "finding")),
        (_, found) => format!("{} and {}: {each}", counted(errors, "error"), counted(found, "finding")),
    }
}

/// One object a line: that of any diagnostic, with `rule` and `count`.
pub fn json(findings: &[Finding], sources: &SourceMap) -> String {
    let render = |finding: &Finding| {
        let mut object = td_source::to_json(&finding.diagnostic, sources);
        object["rule"] = finding.rule.map(|rule| rule.name).into();
        object["count"] = (1 + finding.repeats.len()).into();
        format!("{object}\n")
    };
    findings.iter().map(render).collect()
}

/// SARIF 2.1.0. `locate` gives the path that a file is to have in the log.
pub fn sarif(findings: &[Finding], sources: &SourceMap, locate: &dyn Fn(&str) -> String) -> String {
    let location = |span: Span| {
        let (start, end) = (sources.locate(span), sources.locate(Span { start: span.end, ..span }));
        json!({ "physicalLocation": {
            "artifactLocation": { "uri": uri(&locate(start.file.path())) },
            "region": {
                "startLine": start.line,
                "startColumn": start.column(),
                "endLine": end.line,
                "endColumn": end.column(),
            },
        }})
    };
    let result = |finding: &Finding| {
        let diagnostic = finding.to_diagnostic();
        let labels = diagnostic.labels.iter().map(|(span, text)| (Some(*span), text));
        let remarks = labels.chain(diagnostic.notes.iter().map(|note| (note.span, &note.message)));
        let (mut message, mut related) = (diagnostic.message.clone(), Vec::new());
        for (span, text) in remarks {
            match span.map(location) {
                None => message += &format!("\n{text}"),
                Some(mut place) => {
                    (place["id"], place["message"]) = (related.len().into(), plain(text));
                    related.push(place);
                }
            }
        }
        let mut result = json!({
            "level": diagnostic.severity.as_str(),
            "message": plain(&message),
            "locations": diagnostic.span.map(location).as_slice(),
            "relatedLocations": related,
        });
        result["ruleId"] = finding.rule.map_or(diagnostic.severity.as_str(), |rule| rule.name).into();
        result
    };
    let describe = |rule: &crate::Rule| {
        json!({
            "id": rule.name,
            "shortDescription": plain(rule.summary),
            "fullDescription": plain(rule.explanation),
            "help": { "text": rule.explain(), "markdown": rule.explain() },
            "defaultConfiguration": { "enabled": rule.is_default, "level": "warning" },
        })
    };
    let driver = json!({
        "name": "tdforge",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": RULES.iter().map(|rule| describe(rule)).collect_vec(),
    });
    let results = findings.iter().map(result).collect_vec();
    let run = json!({ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results });
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    format!("{:#}\n", json!({ "$schema": schema, "version": "2.1.0", "runs": [run] }))
}

/// A message whose brackets do not read as a link.
fn plain(text: &str) -> Value {
    json!({ "text": lossy(text).replace("](", "\\](") })
}

fn uri(path: &str) -> String {
    let mut uri = String::from(if path.starts_with('/') { "file://" } else { "" });
    for &byte in to_bytes(path).iter() {
        match byte {
            b'/' | b'-' | b'.' | b'_' | b'~' => uri.push(byte.into()),
            b'\\' if cfg!(windows) => uri.push('/'),
            _ if byte.is_ascii_alphanumeric() => uri.push(byte.into()),
            _ => _ = write!(uri, "%{byte:02X}"),
        }
    }
    uri
}
