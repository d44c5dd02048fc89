//! Takes a value apart into the distinct strings to scan, and writes replacements back where they belong.

mod place;
mod tree;

use std::ops::Range;

use foldhash::HashMap;
pub use place::{Place, Setting};
use serde_json::Value;
use tree::{Node, Scalar};

use self::place::KeyMeaning;
use crate::lexicon::Cue;
use crate::rules::Rules;
use crate::text::decode::{self, Origin};
use crate::{Error, Kind, LONGEST_STRING};

const GROUPING_KEYS: [&str; 4] = ["agent", "request_type", "versions", "segments"];
const SYMBOL_KEYS: [&str; 7] = ["role", "type", "kind", "tool", "tool_call_id", "call_id", "case_id"];
const SPEECH_KEYS: [&str; 3] = ["content", "text", "parts"];
/// A longer reply is not a bare answer.
const LONGEST_ANSWER: usize = 200;

/// The readable form of a string, with its place. Equal strings in equal places are scanned once.
pub struct Leaf {
    pub text: String,
    pub place: Place,
}

/// One place where a leaf is written.
pub struct Occurrence {
    pub leaf: usize,
    pub root: usize,
    pub origin: Origin,
    pub is_number: bool,
}

/// In the order of their roots, and of their position in each.
#[derive(Default)]
pub struct Document {
    pub leaves: Vec<Leaf>,
    pub occurrences: Vec<Occurrence>,
}

/// A change to a root.
pub struct Edit {
    pub root: usize,
    pub bytes: Range<usize>,
    pub text: String,
}

impl Document {
    /// Keys such as `agent` group cases when they are fewer than `grouping_depth` objects down.
    pub fn of(value: &Value, grouping_depth: usize, rules: &Rules) -> Result<Self, Error> {
        let mut reader = Reader::new(rules, grouping_depth);
        reader.visit(&Node::of(value, &mut 0), Place::new(Setting::Prose), 0)?;
        Ok(reader.document)
    }

    pub fn of_text(text: &str, rules: &Rules) -> Result<Self, Error> {
        let mut reader = Reader::new(rules, 0);
        let root = Scalar { text: text.into(), is_number: false, root: 0, origin: Origin::Shifted(0) };
        reader.visit_scalar(&root, Place::new(Setting::Reply), 0)?;
        Ok(reader.document)
    }
}

/// Applies edits that are in order and do not overlap.
pub fn apply(value: &mut Value, edits: &[Edit]) {
    let (mut rest, mut root) = (edits, 0);
    tree::rewrite(value, &mut |text| {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|edit| edit.root == root).count());
        root += 1;
        (!own.is_empty()).then(|| edited(&text(), own))
    });
}

pub fn edited(text: &str, edits: &[Edit]) -> String {
    let (mut output, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        output.push_str(&text[copied..edit.bytes.start]);
        output.push_str(&edit.text);
        copied = edit.bytes.end;
    }
    output + &text[copied..]
}

struct Reader<'a> {
    rules: &'a Rules,
    grouping_depth: usize,
    document: Document,
    leaves: HashMap<Place, HashMap<String, usize>>,
    keys: HashMap<String, (KeyMeaning, Option<Kind>)>,
}

impl<'a> Reader<'a> {
    fn new(rules: &'a Rules, grouping_depth: usize) -> Self {
        Self {
            rules,
            grouping_depth,
            document: Document::default(),
            leaves: HashMap::default(),
            keys: HashMap::default(),
        }
    }

    fn visit(&mut self, node: &Node, place: Place, depth: usize) -> Result<(), Error> {
        match node {
            Node::Scalar(scalar) => self.visit_scalar(scalar, place, depth),
            Node::Object(fields) => self.visit_object(node, fields, place, "", depth),
            Node::Array(items) => {
                let mut question = "";
                for item in items {
                    match item {
                        Node::Object(fields) => self.visit_object(item, fields, place, question, depth)?,
                        _ => self.visit(item, place, depth)?,
                    }
                    question = if role(item) == Some("assistant") { speech(item) } else { "" };
                }
                Ok(())
            }
            Node::Constant => Ok(()),
        }
    }

    fn visit_object(
        &mut self,
        object: &Node,
        fields: &[(Scalar, Node)],
        place: Place,
        question: &str,
        depth: usize,
    ) -> Result<(), Error> {
        let text_of = |name: &str| object.field(name).and_then(Node::as_str);
        let is_schema = place.setting == Setting::Schema
            || text_of("type") == Some("object") && object.field("properties").is_some();
        let role = role(object);
        let is_call = role == Some("tool")
            || ["arguments", "parameters", "input_schema", "function"]
                .iter()
                .any(|key| object.field(key).is_some());
        let spoken = match role {
            Some("user") if speech(object).len() <= LONGEST_ANSWER => {
                Some(Place { label: place::asked_for(question), ..Place::new(Setting::Reply) })
            }
            Some("user") => Some(Place::new(Setting::Reply)),
            Some("system" | "developer") => Some(Place::new(Setting::Instructions)),
            Some(_) => Some(Place::new(Setting::Prose)),
            None => Some(place).filter(|place| {
                matches!(place.setting, Setting::Reply | Setting::Instructions) && text_of("type").is_some()
            }),
        };
        let meanings: Vec<_> = fields.iter().map(|(key, _)| self.meaning(&key.text)).collect();
        let telling = [Cue::EMAIL, Cue::BIRTH, Cue::PHONE, Cue::USERNAME, Cue::ADDRESS];
        let siblings =
            telling.into_iter().filter(|&cue| meanings.iter().any(|(meaning, _)| meaning.has(cue))).collect();
        let parent = if place.setting == Setting::Field { place.label } else { Cue::empty() };
        // Forms and CRMs write {"name": "email", "value": …}.
        let named = object
            .field("value")
            .and(["name", "key", "field", "label", "type"].into_iter().find_map(text_of));
        let named = named.map(|name| self.meaning(name));

        for ((key, node), own) in fields.iter().zip(meanings) {
            self.add_leaf(key, Place::new(Setting::Key));
            let name = key.text.as_ref();
            let (meaning, users_kind) = named.filter(|_| name == "value").unwrap_or(own);
            let users_kind = users_kind.or(place.users_kind);
            let is_symbol = (SYMBOL_KEYS.contains(&name) || is_call && matches!(name, "name" | "id"))
                && node.as_str().is_some_and(|symbol| symbol.is_ascii() && !symbol.contains(' '));
            let field = Place { setting: Setting::Field, label: meaning.label(parent, siblings), users_kind };
            let inner = match spoken {
                _ if is_schema => Place::new(Setting::Schema),
                _ if users_kind.is_some() => field,
                _ if depth < self.grouping_depth && GROUPING_KEYS.contains(&name) => {
                    Place::new(Setting::Grouping)
                }
                _ if place.setting == Setting::Grouping => Place { setting: Setting::Grouping, ..field },
                _ if is_symbol => Place::new(Setting::Symbol),
                Some(spoken) if SPEECH_KEYS.contains(&name) => spoken,
                Some(_) if name == "name" && role == Some("user") => {
                    Place { label: Cue::ROLE | Cue::ACCOUNT_ID, ..field }
                }
                _ if name == "tools"
                    || place.setting == Setting::Instructions
                        && matches!(name, "function" | "description") =>
                {
                    Place::new(Setting::Instructions)
                }
                _ => field,
            };
            self.visit(node, inner, depth + 1)?;
        }
        Ok(())
    }

    fn visit_scalar(&mut self, scalar: &Scalar, mut place: Place, depth: usize) -> Result<(), Error> {
        if scalar.text.len() > LONGEST_STRING {
            return Err(Error::TooLong);
        }
        if let Some(nodes) = Node::inside(scalar).filter(|_| depth < 256) {
            if matches!(place.setting, Setting::Reply | Setting::Prose | Setting::Instructions) {
                place = Place::new(Setting::Field);
            }
            return nodes
                .iter()
                .try_for_each(|node| self.visit(node, place, depth + self.grouping_depth + 1));
        }
        let is_unlabelled = (place.label - Cue::THING).is_empty() && place.users_kind.is_none();
        if scalar.is_number && is_unlabelled && scalar.text.len() < 4 {
            return Ok(());
        }
        let is_sentence =
            || scalar.text.bytes().filter(|&byte| byte == b' ' || byte >= 0xe0).nth(5).is_some();
        if place.setting == Setting::Field && is_unlabelled && is_sentence() {
            place = Place::new(Setting::Prose);
        }
        self.add_leaf(scalar, place);
        Ok(())
    }

    fn add_leaf(&mut self, scalar: &Scalar, place: Place) {
        let (text, origin) = decode::readable(&scalar.text);
        let (known, leaves) = (self.leaves.entry(place).or_default(), &mut self.document.leaves);
        let leaf = known.get(text.as_ref()).copied().unwrap_or_else(|| {
            // Long strings seldom repeat.
            if text.len() <= LONGEST_ANSWER {
                known.insert(text.to_string(), leaves.len());
            }
            leaves.push(Leaf { text: text.into_owned(), place });
            leaves.len() - 1
        });
        let origin = scalar.origin.then(0..scalar.text.len(), origin);
        self.document.occurrences.push(Occurrence {
            leaf,
            root: scalar.root,
            origin,
            is_number: scalar.is_number,
        });
    }

    fn meaning(&mut self, key: &str) -> (KeyMeaning, Option<Kind>) {
        if let Some(known) = self.keys.get(key) {
            return *known;
        }
        let meaning = (KeyMeaning::of(key), self.rules.kind_under(key));
        self.keys.insert(key.to_owned(), meaning);
        meaning
    }
}

fn role<'a>(node: &'a Node) -> Option<&'a str> {
    let role = node.field("role")?.as_str()?;
    ["system", "developer", "user", "assistant", "tool"].contains(&role).then_some(role)
}

/// A message's text, or that of its last part.
fn speech<'a>(message: &'a Node) -> &'a str {
    let text = match message.field("content") {
        Some(Node::Array(parts)) => parts.iter().rev().find_map(|part| part.field("text")),
        content => content,
    };
    text.and_then(Node::as_str).unwrap_or_default()
}
