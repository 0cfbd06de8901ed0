//! Where in its file each field of a document was written.

use serde::Serialize;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

/// Both count from 1. In a sheet, `column` counts cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Spot {
    pub line: usize,
    pub column: usize,
}

/// A value's spot, and by key or index those of the values in it.
#[derive(Default)]
pub struct Spots {
    pub own: Spot,
    inner: Vec<(String, Spots)>,
}

impl Spots {
    pub fn at(own: Spot) -> Self {
        Self { own, inner: Vec::new() }
    }

    /// Those of each document of a YAML stream that isn't empty. A field's spot is its key's.
    pub fn of_yaml(text: &str) -> Vec<Self> {
        let mut events = Parser::new_from_str(text).map_while(Result::ok).filter_map(|(event, span)| {
            let spot = Spot { line: span.start.line(), column: span.start.col() + 1 };
            let token = match event {
                Event::Scalar { value, style, .. } => {
                    Token::Scalar(value.into(), matches!(style, ScalarStyle::Plain { .. }))
                }
                Event::Alias { .. } => Token::Scalar(String::new(), false),
                Event::MappingStart { .. } => Token::Map,
                Event::SequenceStart { .. } => Token::List,
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => Token::End,
                _ => return None,
            };
            Some((token, spot))
        });
        let is_null = |token: &Token| matches!(token, Token::Scalar(text, true) if ["", "~"].contains(&&**text) || text.eq_ignore_ascii_case("null"));
        std::iter::from_fn(|| node(&mut events)).filter(|(token, _)| !is_null(token)).map(|(_, spots)| spots).collect()
    }

    pub fn into_items(self) -> impl Iterator<Item = Self> {
        self.inner.into_iter().map(|(_, spots)| spots)
    }

    /// That of the field at a JSON Pointer or, if it wasn't written, of the nearest that would hold it.
    pub fn find(&self, pointer: &str) -> Spot {
        let mut spots = self;
        for key in pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")) {
            let Some((_, inner)) = spots.inner.iter().find(|(other, _)| *other == key) else { break };
            spots = inner;
        }
        spots.own
    }

    pub fn note(&mut self, path: &[&str], spot: Spot) {
        let Some((key, rest)) = path.split_first() else { return self.own = spot };
        let index = self.inner.iter().position(|(other, _)| other == key).unwrap_or_else(|| {
            self.inner.push((key.to_string(), Self::at(spot)));
            self.inner.len() - 1
        });
        self.inner[index].1.note(rest, spot);
    }
}

enum Token {
    /// With whether it stands without quotes.
    Scalar(String, bool),
    Map,
    List,
    End,
}

fn node(events: &mut dyn Iterator<Item = (Token, Spot)>) -> Option<(Token, Spots)> {
    let (token, own) = events.next()?;
    let mut inner = Vec::new();
    match token {
        Token::End => return None,
        Token::Scalar(..) => {}
        Token::List => {
            while let Some((_, item)) = node(events) {
                inner.push((inner.len().to_string(), item));
            }
        }
        Token::Map => {
            while let Some((key, Spots { own, .. })) = node(events) {
                if let (Token::Scalar(key, _), (_, value)) = (key, node(events)?) {
                    inner.push((key, Spots { own, ..value }));
                }
            }
        }
    }
    Some((token, Spots { own, inner }))
}
