//! A ledger, opened for one scan: it hands out stand-ins, and keeps them distinct from each other and from
//! every original.

use aho_corasick::{AhoCorasick, MatchKind};

use super::marks::{CaseKey, Index, Mark, Marker};
use crate::detect::RuleName;
use crate::ledger::{Ledger, Line, Reach};
use crate::stand_in::{self, Dice};
use crate::text::canonical;
use crate::{Key, Kind};

const MOST_ATTEMPTS: u32 = 40;
/// A shorter stand-in cannot be told from chance in redacted text.
const SHORTEST_RECOGNISABLE: usize = 4;

#[derive(Clone)]
pub struct Entry {
    mark: Mark,
    pub stand_in: String,
    pub about: About,
    former: Vec<Mark>,
}

#[derive(Clone, PartialEq)]
pub struct About {
    pub kind: Kind,
    pub rule: RuleName,
    pub reach: Reach,
}

pub struct Book {
    pub marker: Marker,
    pub key: CaseKey,
    pub entries: Vec<Entry>,
    pub originals: Index,
    /// Present and former ones.
    pub stand_ins: Index,
    /// The entries below this are in stored text that will not be rescanned, so their stand-ins are final.
    fixed: usize,
    /// The entries below this came from the ledger.
    stored: usize,
    /// Old and new stand-ins, still to be swapped inside the stand-ins that were made from them.
    swaps: Vec<(String, String)>,
    is_changed: bool,
}

impl Book {
    /// `may_reissue` promises that whatever holds this case's stand-ins will be rescanned.
    pub fn open(key: &Key, marker: Marker, case_id: &str, ledger: &Ledger, may_reissue: bool) -> Self {
        let key = CaseKey::new(key, case_id);
        let entries = ledger.0.iter().map(|Line(sealed, stand_in, kind, rule, reach, former)| Entry {
            mark: key.open(*sealed),
            stand_in: stand_in.clone(),
            about: About { kind: *kind, rule: rule.clone(), reach: *reach },
            former: former.iter().map(|sealed| key.open(*sealed)).collect(),
        });
        let mut book = Self {
            marker,
            key,
            entries: entries.collect(),
            originals: Index::default(),
            stand_ins: Index::default(),
            fixed: if may_reissue { 0 } else { ledger.len() },
            stored: ledger.len(),
            swaps: Vec::new(),
            is_changed: false,
        };
        (0..book.entries.len()).for_each(|at| book.index(at));
        book
    }

    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    pub fn close(self, ledger: &mut Ledger) {
        if self.is_changed {
            let line = |Entry { mark, stand_in, about, former }| {
                let former = former.into_iter().map(|mark| self.key.seal(mark)).collect();
                Line(self.key.seal(mark), stand_in, about.kind, about.rule, about.reach, former)
            };
            ledger.0 = self.entries.into_iter().map(line).collect();
            // Their order would tell which value came first.
            ledger.0.sort_by_key(|line| line.0);
        }
    }

    pub fn original(&self, value: &str) -> Option<&Entry> {
        self.originals.get(self.marker.tag(value)).map(|at| &self.entries[at])
    }

    /// The entry whose stand-in `value` is or was.
    pub fn standing_in(&self, value: &str) -> Option<&Entry> {
        self.stand_ins.get(self.marker.tag(value)).map(|at| &self.entries[at])
    }

    /// The stand-in of a folded value, which `make` proposes if there is none yet. The dice depend on `seed` and
    /// the case alone, so the order in which values arrive does not matter.
    pub fn issue(
        &mut self,
        value: &str,
        seed: &str,
        about: About,
        make: impl Fn(&mut Dice) -> String,
    ) -> String {
        let mark = self.marker.mark(value);
        let Some(at) = self.originals.get(mark.tag) else {
            let stand_in = self.choose(mark, seed, about.kind, make);
            return self.add(mark, stand_in, about);
        };
        // Of two readings of one value, the more specific kind wins, whichever came first.
        if about.kind < self.entries[at].about.kind && at >= self.fixed {
            let stand_in = self.choose(mark, seed, about.kind, make);
            self.reissue(at, stand_in);
        }
        self.widen(at, about)
    }

    /// Records a stand-in that was put together from others, or a marker.
    pub fn record(&mut self, value: &str, stand_in: String, about: About) -> String {
        let mark = self.marker.mark(value);
        match self.originals.get(mark.tag) {
            Some(at) => self.widen(at, about),
            None => self.add(mark, stand_in, about),
        }
    }

    /// Call when all values are learnt: replaces each stand-in that has turned out to be an original too.
    pub fn settle(&mut self) {
        for at in (self.fixed..self.entries.len()).filter(|_| self.is_changed).collect::<Vec<_>>() {
            let Entry { mark, stand_in: old, about: About { kind, .. }, .. } = &self.entries[at];
            let value = identity(*kind, old);
            let can_be_found = at >= self.stored || value.len() >= SHORTEST_RECOGNISABLE;
            if can_be_found && self.original(&value).is_some() && stand_in::is_atomic(*kind, old) {
                let new = self.choose(*mark, &value, *kind, |dice| stand_in::another(*kind, old, dice));
                self.reissue(at, new);
            }
        }
        self.swap_parts();
    }

    /// Takes the stand-ins that `target` has for the values of this case, and gives it the values that it lacks.
    pub fn merge_into(&mut self, target: &mut Self) {
        for at in 0..self.entries.len() {
            if let Some(same) = target.originals.get(self.entries[at].mark.tag) {
                self.reissue(at, target.entries[same].stand_in.clone());
            }
        }
        self.swap_parts();
        for entry in &self.entries {
            match target.originals.get(entry.mark.tag) {
                Some(same) => target.widen(same, entry.about.clone()),
                None => target.add(entry.mark, entry.stand_in.clone(), entry.about.clone()),
            };
        }
    }

    fn choose(&self, mark: Mark, seed: &str, kind: Kind, make: impl Fn(&mut Dice) -> String) -> String {
        let mut candidate = String::new();
        for attempt in 0..MOST_ATTEMPTS {
            candidate = make(&mut self.key.dice(seed, attempt));
            let tag = self.marker.tag(&identity(kind, &candidate));
            let is_anothers = self.stand_ins.get(tag).is_some_and(|at| self.entries[at].mark != mark);
            if tag != mark.tag && self.originals.get(tag).is_none() && !is_anothers {
                break;
            }
        }
        candidate
    }

    fn add(&mut self, mark: Mark, stand_in: String, about: About) -> String {
        self.entries.push(Entry { mark, stand_in: stand_in.clone(), about, former: Vec::new() });
        self.index(self.entries.len() - 1);
        self.is_changed = true;
        stand_in
    }

    fn widen(&mut self, at: usize, about: About) -> String {
        let entry = &mut self.entries[at];
        // The rule stays, so that scanning a value again changes nothing.
        if about.reach > entry.about.reach || (about.kind < entry.about.kind && at >= self.fixed) {
            let kind = if stand_in::is_marker(&entry.stand_in) {
                entry.about.kind
            } else {
                entry.about.kind.min(about.kind)
            };
            entry.about = About { kind, reach: entry.about.reach.max(about.reach), rule: about.rule };
            self.is_changed = true;
            self.index(at);
        }
        self.entries[at].stand_in.clone()
    }

    fn reissue(&mut self, at: usize, stand_in: String) {
        let entry = &mut self.entries[at];
        let kind = entry.about.kind;
        if identity(kind, &entry.stand_in) == identity(kind, &stand_in) {
            return;
        }
        let old = std::mem::replace(&mut entry.stand_in, stand_in.clone());
        if !stand_in::is_marker(&old) {
            if at < self.stored {
                entry.former.push(self.marker.mark(&identity(kind, &old)));
            }
            self.swaps.push((old, stand_in));
        }
        self.is_changed = true;
        self.index(at);
    }

    fn swap_parts(&mut self) {
        let (old, new): (Vec<_>, Vec<_>) = std::mem::take(&mut self.swaps).into_iter().unzip();
        if old.is_empty() {
            return;
        }
        let mut builder = AhoCorasick::builder();
        let Ok(parts) =
            builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest).build(&old)
        else {
            return;
        };
        for at in self.fixed..self.entries.len() {
            let entry = &self.entries[at];
            if !stand_in::is_atomic(entry.about.kind, &entry.stand_in) {
                let mut swapped = String::new();
                parts.replace_all_with(&entry.stand_in, &mut swapped, |found, written, output| {
                    output.push_str(&stand_in::in_case_of(written, &new[found.pattern()]));
                    true
                });
                self.reissue(at, swapped);
            }
        }
        self.swaps.clear();
    }

    fn index(&mut self, at: usize) {
        let entry = &self.entries[at];
        self.originals.insert(entry.mark, at);
        if entry.about.reach > Reach::Found {
            self.originals.look_for(entry.mark);
        }
        if !stand_in::is_marker(&entry.stand_in) {
            let value = identity(entry.about.kind, &entry.stand_in);
            for mark in entry.former.iter().copied().chain([self.marker.mark(&value)]) {
                self.stand_ins.insert(mark, at);
                if value.len() >= SHORTEST_RECOGNISABLE {
                    self.stand_ins.look_for(mark);
                }
            }
        }
    }
}

/// What makes two spellings one value. In dates and IP addresses the separators count.
pub fn identity(kind: Kind, spelling: &str) -> String {
    if matches!(kind, Kind::BirthDate | Kind::IpAddress) {
        spelling.to_lowercase()
    } else {
        canonical(spelling)
    }
}
