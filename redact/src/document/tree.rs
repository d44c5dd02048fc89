//! One view of structured data, whether it is a value in memory or JSON inside a string.

use std::borrow::Cow;

use serde_json::Value;

use crate::text::decode::{self, Origin};

/// Deeper JSON in a string is scanned as plain text.
const DEEPEST: usize = 100;

pub enum Node<'a> {
    Scalar(Scalar<'a>),
    Array(Vec<Node<'a>>),
    Object(Vec<(Scalar<'a>, Node<'a>)>),
    /// `true`, `false` or `null`.
    Constant,
}

/// A string, a key or a number.
pub struct Scalar<'a> {
    pub text: Cow<'a, str>,
    pub is_number: bool,
    /// Which of the value's own strings, keys and numbers it is or lies in, in the order of `rewrite`.
    pub root: usize,
    pub origin: Origin,
}

impl<'a> Node<'a> {
    pub fn of(value: &'a Value, roots: &mut usize) -> Self {
        let root = |text: Cow<'a, str>, is_number, roots: &mut usize| {
            *roots += 1;
            Scalar { text, is_number, root: *roots - 1, origin: Origin::Shifted(0) }
        };
        match value {
            Value::String(text) => Self::Scalar(root(text.into(), false, roots)),
            Value::Number(number) => Self::Scalar(root(number.to_string().into(), true, roots)),
            Value::Array(items) => Self::Array(items.iter().map(|item| Self::of(item, roots)).collect()),
            Value::Object(fields) => {
                let field =
                    |(key, value): (&'a String, _)| (root(key.into(), false, roots), Self::of(value, roots));
                Self::Object(fields.iter().map(field).collect())
            }
            Value::Null | Value::Bool(_) => Self::Constant,
        }
    }

    /// The objects and arrays that a string holds, if it holds nothing else.
    pub fn inside(string: &'a Scalar) -> Option<Vec<Self>> {
        let mut parser = Parser { string, at: 0 };
        let mut nodes = Vec::new();
        while let Some(next) = parser.peek() {
            matches!(next, b'{' | b'[').then_some(())?;
            nodes.push(parser.node(0)?);
        }
        (!nodes.is_empty()).then_some(nodes)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Scalar(scalar) if !scalar.is_number => Some(&scalar.text),
            _ => None,
        }
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Object(fields) => fields.iter().find(|(key, _)| key.text == name).map(|(_, node)| node),
            _ => None,
        }
    }
}

/// Gives `edit` each string, key and number of `value` in turn, and puts back what it returns.
pub fn rewrite(value: &mut Value, edit: &mut impl FnMut(&dyn Fn() -> String) -> Option<String>) {
    match value {
        Value::String(text) => {
            if let Some(edited) = edit(&|| text.clone()) {
                *text = edited;
            }
        }
        Value::Number(number) => {
            if let Some(edited) = edit(&|| number.to_string()) {
                *number = edited.parse().unwrap_or(0.into());
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, edit)),
        Value::Object(fields) => {
            let mut renamed = Vec::new();
            for (at, (key, field)) in fields.iter_mut().enumerate() {
                renamed.extend(edit(&|| key.clone()).map(|key| (at, key)));
                rewrite(field, edit);
            }
            if !renamed.is_empty() {
                let mut renamed = renamed.into_iter().peekable();
                for (at, (key, field)) in std::mem::take(fields).into_iter().enumerate() {
                    let key = renamed.next_if(|(of, _)| *of == at).map_or(key, |(_, key)| key);
                    // Two secrets have one marker, and neither field may be lost.
                    let key = if fields.contains_key(&key) { format!("{key} {at}") } else { key };
                    fields.insert(key, field);
                }
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// Unlike serde_json, it tells where each literal is, so that all else in the string stays as it was written.
struct Parser<'a, 'b> {
    string: &'a Scalar<'b>,
    at: usize,
}

impl<'a> Parser<'a, '_> {
    fn rest(&self) -> &'a [u8] {
        &self.string.text.as_bytes()[self.at..]
    }

    fn peek(&mut self) -> Option<u8> {
        self.at += self.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        self.rest().first().copied()
    }

    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    fn node(&mut self, depth: usize) -> Option<Node<'a>> {
        (depth < DEEPEST).then_some(())?;
        Some(match self.peek()? {
            b'"' => Node::Scalar(self.literal()?),
            b'[' => Node::Array(self.list(b']', |parser| parser.node(depth + 1))?),
            b'{' => Node::Object(self.list(b'}', |parser| {
                let key = parser.literal()?;
                parser.take(b':').then_some(())?;
                Some((key, parser.node(depth + 1)?))
            })?),
            b'-' | b'0'..=b'9' => {
                let start = self.at;
                self.at += self.rest().iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
                let text = &self.string.text[start..self.at];
                text.parse::<f64>().ok()?;
                Node::Scalar(self.scalar(text.into(), true, start, Origin::Shifted(0)))
            }
            _ => {
                let constant =
                    ["true", "false", "null"].iter().find(|word| self.rest().starts_with(word.as_bytes()))?;
                self.at += constant.len();
                Node::Constant
            }
        })
    }

    fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.take(close) {
            (items.is_empty() || self.take(b',')).then_some(())?;
            items.push(item(self)?);
        }
        Some(items)
    }

    fn literal(&mut self) -> Option<Scalar<'a>> {
        self.take(b'"').then_some(())?;
        let start = self.at;
        loop {
            self.at += memchr::memchr2(b'"', b'\\', self.rest())?;
            match self.rest() {
                [b'"', ..] => break,
                [_, _, ..] => self.at += 2,
                _ => return None,
            }
        }
        let (text, origin) = decode::unescape(&self.string.text[start..self.at]);
        let scalar = self.scalar(text, false, start, origin);
        self.at += 1;
        Some(scalar)
    }

    fn scalar(&self, text: Cow<'a, str>, is_number: bool, start: usize, origin: Origin) -> Scalar<'a> {
        Scalar {
            text,
            is_number,
            root: self.string.root,
            origin: self.string.origin.then(start..self.at, origin),
        }
    }
}
