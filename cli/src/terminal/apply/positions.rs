//! Where in its file each field of a document was written.

use serde::Serialize;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

/// A line and a column, which both count from 1. In a sheet, `column` counts cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// The position of a value, and the positions of its children by key or index.
#[derive(Default)]
pub struct Positions {
    pub own: Position,
    inner: Vec<(String, Positions)>,
}

impl Positions {
    pub fn at(own: Position) -> Self {
        Self { own, inner: Vec::new() }
    }

    /// Returns the positions in each non-empty document of a YAML stream. A field has the position of its key.
    pub fn of_yaml(text: &str) -> Vec<Self> {
        let mut events = Parser::new_from_str(text).map_while(Result::ok).filter_map(|(event, span)| {
            let position = Position { line: span.start.line(), column: span.start.col() + 1 };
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
            Some((token, position))
        });
        let is_null = |token: &Token| matches!(token, Token::Scalar(text, true) if ["", "~"].contains(&&**text) || text.eq_ignore_ascii_case("null"));
        std::iter::from_fn(|| node(&mut events))
            .filter(|(token, _)| !is_null(token))
            .map(|(_, positions)| positions)
            .collect()
    }

    pub fn into_items(self) -> impl Iterator<Item = Self> {
        self.inner.into_iter().map(|(_, positions)| positions)
    }

    /// Returns the position of the field at a JSON Pointer or, if it is absent, of its nearest ancestor.
    pub fn find(&self, pointer: &str) -> Position {
        let mut positions = self;
        for key in pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")) {
            let Some((_, inner)) = positions.inner.iter().find(|(other, _)| *other == key) else { break };
            positions = inner;
        }
        positions.own
    }

    pub fn note(&mut self, path: &[&str], position: Position) {
        let Some((key, rest)) = path.split_first() else { return self.own = position };
        let index = self.inner.iter().position(|(other, _)| other == key).unwrap_or_else(|| {
            self.inner.push((key.to_string(), Self::at(position)));
            self.inner.len() - 1
        });
        self.inner[index].1.note(rest, position);
    }
}

enum Token {
    /// The text, and whether it is unquoted.
    Scalar(String, bool),
    Map,
    List,
    End,
}

fn node(events: &mut dyn Iterator<Item = (Token, Position)>) -> Option<(Token, Positions)> {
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
            while let Some((key, Positions { own, .. })) = node(events) {
                if let (Token::Scalar(key, _), (_, value)) = (key, node(events)?) {
                    inner.push((key, Positions { own, ..value }));
                }
            }
        }
    }
    Some((token, Positions { own, inner }))
}
