//! A value as pieces of text, between the numbers of the records that it names.

use serde_json::Value as Json;
use td_index::one_line;
use td_records::{Kind, Value};

use super::Site;

/// A value that shares its parts can be far larger than its source.
const MOST_PIECES: usize = 20_000;

struct Pieces<'a> {
    site: &'a Site<'a>,
    list: Vec<Json>,
    count: usize,
}

impl Pieces<'_> {
    fn text(&mut self, text: &str) {
        match self.list.last_mut() {
            Some(Json::String(last)) => *last += text,
            _ => self.list.push(text.into()),
        }
    }

    fn named(&mut self, before: &str, value: Value, name: Option<&str>) {
        self.count += 1;
        if self.count > MOST_PIECES {
            return;
        }
        self.text(before);
        let is_bare = value.is_unset() && name.is_some();
        if !is_bare {
            self.value(value);
        }
        name.iter()
            .for_each(|name| self.text(&format!("{}${}", if is_bare { "" } else { ":" }, one_line(name))));
    }

    fn value(&mut self, value: Value) {
        match (value.kind(), value.as_def().and_then(|def| self.site.number(def))) {
            (_, Some(number)) => self.list.push(number.into()),
            (Kind::List(list), _) => {
                self.text("[");
                list.iter()
                    .enumerate()
                    .for_each(|(at, item)| self.named(if at > 0 { ", " } else { "" }, item, None));
                self.text("]");
            }
            (Kind::Dag(dag), _) => {
                self.named("(", dag.operator(), dag.name());
                for (at, (argument, name)) in dag.named_args().enumerate() {
                    self.named(if at > 0 { ", " } else { " " }, argument, name);
                }
                self.text(")");
            }
            _ => self.text(&one_line(&value.brief())),
        }
    }
}

pub fn linked(site: &Site, value: Value) -> Json {
    let mut pieces = Pieces { site, list: Vec::new(), count: 0 };
    pieces.value(value);
    if pieces.count > MOST_PIECES {
        pieces.text(" (cut short)");
    }
    pieces.list.into()
}
