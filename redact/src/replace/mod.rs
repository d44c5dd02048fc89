//! Redacts a document in two passes: learn every personal value in it, then replace each wherever it occurs.

pub mod book;
mod learn;
pub mod marks;
mod recall;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use book::{Book, identity};
use foldhash::HashMap;
use learn::Learner;
use recall::{Mention, Recall};

use crate::Kind;
use crate::detect::{self, Claim, Detected, Finding, RuleName};
use crate::document::{Document, Edit, Leaf, Occurrence, Place, Setting};
use crate::ledger::Reach;
use crate::lexicon::Cue;
use crate::rules::Rules;
use crate::stand_in::{self, Birthday};
use crate::text::{self, Text, decode};

/// A stretch of a string, and what to write there.
#[derive(Debug, Clone)]
pub struct Piece {
    pub bytes: Range<usize>,
    pub text: String,
    pub kind: Kind,
    pub rule: RuleName,
}

struct Scanned {
    text: Text,
    place: Place,
    detected: Detected,
    stand_ins: Vec<Mention>,
}

/// Scans of system prompts and tool descriptions, which come with every event.
#[derive(Default)]
pub struct PromptCache(Mutex<HashMap<String, Arc<Scanned>>>);

impl PromptCache {
    const PROMPTS: Range<usize> = 64..1 << 17;
    const MOST: usize = 256;

    fn get_or_scan(&self, prompt: String, scan: impl FnOnce(String) -> Scanned) -> Arc<Scanned> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(&prompt) {
            return known.clone();
        }
        let scanned = Arc::new(scan(prompt.clone()));
        // A prompt that names its customer will not come again, and should not linger in memory.
        if scanned.detected.findings.iter().all(|finding| finding.kind != Kind::Name) {
            let mut cache = lock();
            if cache.len() >= Self::MOST {
                cache.clear();
            }
            cache.insert(prompt, scanned.clone());
        }
        scanned
    }
}

pub struct Pass<'a> {
    pub rules: &'a Rules,
    pub prompts: &'a PromptCache,
    pub book: &'a mut Book,
    /// Whether the document may hold this case's stand-ins.
    pub is_redacted: bool,
    /// Whether it is a value of an unknown type, any of whose short strings may be an enum tag.
    pub may_hold_tags: bool,
}

/// A document's replacements.
pub struct Outcome {
    occurrences: Vec<Occurrence>,
    /// For each leaf.
    pieces: Vec<(Arc<Scanned>, Vec<Piece>)>,
}

impl Pass<'_> {
    pub fn run(&mut self, document: Document) -> Outcome {
        let leaves: Vec<_> = document.leaves.into_iter().map(|leaf| self.scan(leaf)).collect();
        for leaf in &leaves {
            self.learn(leaf);
        }
        self.book.settle();
        let pieces = leaves.into_iter().map(|leaf| {
            let pieces = self.pieces(&leaf);
            (leaf, pieces)
        });
        Outcome { occurrences: document.occurrences, pieces: pieces.collect() }
    }

    /// Where a redacted document's stand-ins and markers are.
    pub fn locate(&self, document: Document) -> Outcome {
        let pieces = document.leaves.into_iter().map(|leaf| {
            let leaf = self.scan(leaf);
            let piece = |bytes: Range<usize>, kind, rule| Piece {
                text: leaf.text.source[bytes.clone()].into(),
                bytes,
                kind,
                rule,
            };
            let of_entry =
                |bytes, entry: &book::Entry| piece(bytes, entry.about.kind, entry.about.rule.clone());
            let mut pieces: Vec<_> = leaf
                .stand_ins
                .iter()
                .map(|found| of_entry(found.bytes.clone(), &self.book.entries[found.entry]))
                .collect();
            let dates = leaf
                .detected
                .dates
                .iter()
                .map(|date| (leaf.text.bytes(&date.tokens), Birthday::of(date).to_string()));
            let short = leaf.detected.findings.iter().map(|found| {
                (found.bytes.clone(), identity(found.kind, &leaf.text.source[found.bytes.clone()]))
            });
            pieces.extend(
                dates
                    .chain(short)
                    .filter_map(|(bytes, value)| Some(of_entry(bytes, self.book.standing_in(&value)?))),
            );
            for kind in [Kind::Secret, Kind::File] {
                let markers = stand_in::marker(kind)
                    .into_iter()
                    .flat_map(|marker| leaf.text.source.match_indices(marker));
                pieces
                    .extend(markers.map(|(at, marker)| piece(at..at + marker.len(), kind, "marker".into())));
            }
            pieces.sort_by_key(|piece| piece.bytes.start);
            (leaf, pieces)
        });
        Outcome { occurrences: document.occurrences, pieces: pieces.collect() }
    }

    /// Learns a value that is known to be personal. False if it is too short to be told from chance.
    pub fn declare(&mut self, value: &str, kind: Option<Kind>, rule: &'static str, reach: Reach) -> bool {
        let text = Text::new(decode::readable(value).0.into_owned());
        let all = 0..text.len();
        let folded = text.folded_all(&all);
        if folded.len() < 2 || (self.is_redacted && self.book.standing_in(folded).is_some()) {
            return false;
        }
        let place = Place { label: Cue::PERSON_NAME, ..Place::new(Setting::Reply) };
        let detected = detect::detect(&text, place, self.rules, None);
        let whole = detected.findings.iter().find(|finding| text.tokens_in(&finding.bytes) == all);
        let is_name = all.len() <= 4
            && all.clone().all(|at| text.shape(at).is_capitalised() || text.shape(at).is_unspaced());
        let fallback = if is_name { Kind::Name } else { Kind::Other };
        let kind = kind
            .filter(|&kind| kind != Kind::Other)
            .or(whole.map(|finding| finding.kind))
            .unwrap_or(fallback);
        let mut learner =
            Learner { book: self.book, text: &text, is_redacted: false, kind, rule: rule.into(), reach };
        match detected.dates.iter().find(|date| date.tokens == all && date.year.is_some() && all.len() > 1) {
            Some(date) => learner.date(date),
            None => {
                learner.kind = if matches!(kind, Kind::BirthDate | Kind::File) { Kind::Other } else { kind };
                learner.stand_in(&text.bytes(&all));
            }
        }
        true
    }

    fn scan(&self, Leaf { text, place }: Leaf) -> Arc<Scanned> {
        let scan = |source: String| {
            let text = Text::new(source);
            let stand_ins = if self.is_redacted { recall::stand_ins(self.book, &text) } else { Vec::new() };
            let kept: Vec<_> = stand_ins.iter().map(|found| found.tokens.clone()).collect();
            let detected = detect::detect(&text, place, self.rules, self.is_redacted.then_some(&kept));
            Scanned { text, place, detected, stand_ins }
        };
        if place != Place::new(Setting::Instructions) || !PromptCache::PROMPTS.contains(&text.len()) {
            return Arc::new(scan(text));
        }
        // Instructions are always scanned warily, so a scan without stand-ins serves for redacted text too.
        let cached = self.prompts.get_or_scan(text, |source| {
            let text = Text::new(source);
            Scanned {
                detected: detect::detect(&text, place, self.rules, None),
                text,
                place,
                stand_ins: Vec::new(),
            }
        });
        if self.is_redacted && !recall::stand_ins(self.book, &cached.text).is_empty() {
            return Arc::new(scan(cached.text.source.clone()));
        }
        cached
    }

    fn learner<'b>(&'b mut self, text: &'b Text, kind: Kind, rule: RuleName) -> Learner<'b> {
        Learner { book: self.book, text, is_redacted: self.is_redacted, kind, rule, reach: Reach::Case }
    }

    fn learn(&mut self, Scanned { text, detected, .. }: &Scanned) {
        for finding in &detected.findings {
            self.stand_in_for(finding, text);
        }
        for (date, rule) in detected.dates.iter().filter_map(|date| Some((date, date.birth_rule?))) {
            self.learner(text, Kind::BirthDate, rule.into()).date(date);
        }
    }

    fn stand_in_for(&mut self, finding: &Finding, text: &Text) -> String {
        // Only a user's rule can call something a date of birth that does not read as a date.
        let kind = if finding.kind == Kind::BirthDate { Kind::Other } else { finding.kind };
        self.learner(text, kind, finding.rule.clone()).stand_in(&finding.bytes)
    }

    fn pieces(&mut self, leaf: &Scanned) -> Vec<Piece> {
        let Scanned { text, place, detected, stand_ins } = leaf;
        let mut pieces = Vec::new();
        if self.book.entries.is_empty() && detected.findings.is_empty() {
            return pieces;
        }
        for finding in &detected.findings {
            let Finding { bytes, kind, rule } = finding.clone();
            pieces.push(Piece { text: self.stand_in_for(finding, text), bytes, kind, rule });
        }
        for date in &detected.dates {
            let value = Birthday::of(date).to_string();
            let is_birthday = date.birth_rule.is_some()
                || date.year.is_some()
                    && text.folded(date.tokens.end) != "t"
                    && place.setting != Setting::Grouping;
            let entry = self
                .book
                .standing_in(&value)
                .filter(|_| self.is_redacted)
                .or_else(|| self.book.original(&value));
            if let Some(entry) = entry.filter(|entry| is_birthday && entry.stand_in != value)
                && let Ok(stand_in) = entry.stand_in.parse::<Birthday>()
            {
                let rule = entry.about.rule.clone();
                pieces.push(Piece {
                    bytes: text.bytes(&date.tokens),
                    text: stand_in.written_like(date, text),
                    kind: Kind::BirthDate,
                    rule,
                });
            }
        }
        let recall = Recall {
            book: self.book,
            text,
            place: *place,
            claims: &detected.claims,
            may_hold_tags: self.may_hold_tags,
        };
        let originals = recall.originals();
        for found in originals.iter().chain(stand_ins) {
            let entry = &self.book.entries[found.entry];
            let (kind, rule) = (entry.about.kind, entry.about.rule.clone());
            let written = &text.source[found.bytes.clone()];
            // A stand-in is rewritten only if it has been reissued.
            if text::canonical(written) != text::canonical(&entry.stand_in) {
                pieces.push(Piece {
                    text: stand_in::fit(kind, written, &entry.stand_in),
                    bytes: found.bytes.clone(),
                    kind,
                    rule,
                });
            }
        }
        for found in &originals {
            // The digits of `ann_3668` say as much as the name.
            let (next, about) = (found.tokens.end, self.book.entries[found.entry].about.clone());
            if about.kind == Kind::Name
                && text.is_digits(next)
                && text.is_joined_by(next, &["", "_"])
                && matches!(detected.claims[next], Claim::Free | Claim::Link)
            {
                let digits = self.learner(text, Kind::Username, about.rule.clone()).digits(next);
                pieces.push(Piece {
                    bytes: text.bytes(&(next..next + 1)),
                    text: digits,
                    kind: Kind::Username,
                    rule: about.rule,
                });
            }
        }
        self.without_overlaps(pieces, text)
    }

    /// Of overlapping pieces the first and longest wins, and what sticks out of it is replaced on its own.
    fn without_overlaps(&mut self, mut pieces: Vec<Piece>, text: &Text) -> Vec<Piece> {
        pieces.sort_by_key(|piece| (piece.bytes.start, std::cmp::Reverse(piece.bytes.end)));
        let mut kept: Vec<Piece> = Vec::with_capacity(pieces.len());
        for mut piece in pieces {
            let covered = kept.last().map_or(0, |last| last.bytes.end);
            if piece.bytes.start < covered {
                let rest = text.tokens_in(&(covered..piece.bytes.end.max(covered)));
                if piece.bytes.end <= covered || rest.is_empty() || text.start(rest.start) < covered {
                    continue;
                }
                piece.bytes = text.bytes(&rest);
                let kind = if matches!(piece.kind, Kind::Name | Kind::Address | Kind::Secret) {
                    piece.kind
                } else {
                    Kind::Other
                };
                piece.text = Learner { reach: Reach::Found, ..self.learner(text, kind, piece.rule.clone()) }
                    .stand_in(&piece.bytes);
            }
            kept.push(piece);
        }
        kept.retain(|piece| piece.text != text.source[piece.bytes.clone()]);
        kept
    }
}

impl Outcome {
    /// Each piece, with its bytes in its root.
    pub fn pieces(&self) -> impl Iterator<Item = (Range<usize>, &Piece)> {
        self.occurrences.iter().flat_map(|at| {
            self.pieces[at.leaf].1.iter().map(|piece| (at.origin.of_range(&piece.bytes), piece))
        })
    }

    pub fn edits(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for Occurrence { leaf, root, origin, is_number } in &self.occurrences {
            let (scanned, pieces) = &self.pieces[*leaf];
            let source = &scanned.text.source;
            let mut edit = |bytes: Range<usize>, text: String| {
                edits.push(Edit { root: *root, bytes: origin.of_range(&bytes), text })
            };
            if *is_number
                && pieces.iter().any(|piece| {
                    piece.text.parse::<f64>().is_err()
                        || piece.bytes.start == 0 && piece.text.starts_with('0')
                })
            {
                // A marker is no JSON number.
                edit(0..source.len(), "0".into());
                continue;
            }
            for piece in pieces {
                splice(&source[piece.bytes.clone()], &piece.text, |bytes, text| {
                    edit(piece.bytes.start + bytes.start..piece.bytes.start + bytes.end, text);
                });
            }
        }
        edits
    }
}

/// Replaces word by word for as long as the separators agree, so that they stay escaped as they were.
fn splice(old: &str, new: &str, mut edit: impl FnMut(Range<usize>, String)) {
    let run =
        |text: &str, is_word: bool| text.find(|c: char| c.is_alphanumeric() != is_word).unwrap_or(text.len());
    let (mut at, mut new) = (0, new);
    loop {
        let rest = &old[at..];
        let (word, new_word) = (run(rest, true), run(new, true));
        let (gap, new_gap) = (run(&rest[word..], false), run(&new[new_word..], false));
        let (end, new_end) = (word + gap, new_word + new_gap);
        if rest[word..end] != new[new_word..new_end] || gap == 0 || word == 0 && new_word > 0 {
            if rest != new {
                edit(at..old.len(), new.replace(|c: char| c.is_control() || matches!(c, '"' | '\\'), " "));
            }
            return;
        }
        if rest[..word] != new[..new_word] {
            edit(at..at + word, new[..new_word].into());
        }
        (at, new) = (at + end, &new[new_end..]);
    }
}
