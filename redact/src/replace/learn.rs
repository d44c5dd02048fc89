//! Gives a finding its stand-in, and enters it and its parts in the book.
//!
//! Wholes are put together from the stand-ins of their parts, so the name in an email or a user id agrees with
//! the name on its own.

use std::ops::Range;

use super::book::{About, Book, identity};
use super::marks::LONGEST;
use crate::Kind;
use crate::detect::dates::Date;
use crate::detect::{RuleName, checks, names};
use crate::ledger::Reach;
use crate::lexicon::{Cue, Use};
use crate::stand_in::{self, Birthday, Dice};
use crate::text::{Shape, Text, canonical};

/// The characters that give a Chinese, Japanese or Korean address its form.
const ADDRESS_MARKERS: &str =
    "省市区县镇乡村路街道巷弄段号栋幢座楼层室单元门都府郡町丁目番地시도군구읍면동리로길호층번지";

pub struct Learner<'a> {
    pub book: &'a mut Book,
    pub text: &'a Text,
    /// In redacted text, a stand-in stands for itself.
    pub is_redacted: bool,
    pub kind: Kind,
    pub rule: RuleName,
    pub reach: Reach,
}

impl Learner<'_> {
    /// What to write in place of `bytes`.
    pub fn stand_in(&mut self, bytes: &Range<usize>) -> String {
        let text = self.text;
        let tokens = text.tokens_in(bytes);
        let value = text.folded_all(&tokens);
        if let Some(marker) = stand_in::marker(self.kind) {
            if self.kind == Kind::Secret && (4..=LONGEST).contains(&value.len()) {
                self.book.record(value, marker.into(), self.about(self.reach));
            }
            return marker.into();
        }
        let written = text.written_all(&tokens);
        let has_digits = tokens.clone().any(|at| text.is_digits(at));
        let is_code = has_digits
            && value.len() <= LONGEST
            && !(self.kind == Kind::Other
                && written.contains(' ')
                && !value.bytes().all(|b| b.is_ascii_digit()));
        let stand_in = match self.kind {
            _ if self.is_redacted && self.book.standing_in(&identity(self.kind, written)).is_some() => {
                written.into()
            }
            Kind::Email if written.contains('@') || self.rule == "spelled-out email" => self.email(&tokens),
            Kind::IpAddress => self.issue(&identity(self.kind, written), Reach::Found, |dice| {
                stand_in::machine_address(written, dice)
            }),
            Kind::Phone if is_code => self.phone(&tokens),
            Kind::Phone if self.rule == "spoken digits" => {
                self.issue(value, self.reach, |dice| stand_in::spoken(written, dice))
            }
            Kind::Card | Kind::BankAccount | Kind::IdNumber | Kind::Plate | Kind::Other if is_code => {
                self.code(&tokens)
            }
            _ => self.composite(&tokens),
        };
        let whole = text.bytes(&tokens);
        [
            &text.source[bytes.start.min(whole.start)..whole.start],
            &stand_in,
            &text.source[whole.end..bytes.end.max(whole.end)],
        ]
        .concat()
    }

    pub fn birthday(&mut self, original: Birthday) -> Birthday {
        let about = About { kind: Kind::BirthDate, ..self.about(Reach::Found) };
        let issued =
            self.book.issue(&original.to_string(), &original.without_year().to_string(), about, |dice| {
                original.another(dice).to_string()
            });
        issued.parse().unwrap_or(original)
    }

    pub fn date(&mut self, date: &Date) {
        let original = Birthday::of(date);
        if !(self.is_redacted && self.book.standing_in(&original.to_string()).is_some()) {
            self.birthday(original);
        }
    }

    fn about(&self, reach: Reach) -> About {
        About { kind: self.kind, rule: self.rule.clone(), reach }
    }

    fn issue(&mut self, value: &str, reach: Reach, make: impl Fn(&mut Dice) -> String) -> String {
        self.book.issue(value, value, self.about(reach), make)
    }

    fn record(&mut self, tokens: &Range<usize>, stand_in: &str, reach: Reach) {
        let value = self.text.folded_all(tokens);
        if value.len() <= LONGEST && canonical(stand_in) != value {
            self.book.record(value, stand_in.into(), self.about(reach));
        }
    }

    fn email(&mut self, tokens: &Range<usize>) -> String {
        let text = self.text;
        let is_domain = |&at: &usize| {
            text.gap(at).contains('@') || self.rule != "email" && matches!(text.folded(at), "at" | "arroba")
        };
        let domain = tokens.clone().skip(1).rfind(is_domain).unwrap_or(tokens.end);
        let local = self.compose(&(tokens.start..domain)).replace(' ', ".");
        let stand_in = self.issue(text.folded_all(tokens), self.reach, |dice| stand_in::email(&local, dice));
        stand_in::fit(self.kind, text.written_all(tokens), &stand_in)
    }

    /// The country code and trunk prefix stay, so that every way of writing the number has one stand-in.
    fn phone(&mut self, tokens: &Range<usize>) -> String {
        let text = self.text;
        let end = tokens.clone().skip(1).find(|&at| !text.is_digits(at)).unwrap_or(tokens.end);
        let (digits, written) =
            (text.folded_all(&(tokens.start..end)), text.written_all(&(tokens.start..end)));
        if !text.is_digits(tokens.start) {
            return self.code(tokens);
        }
        let has_plus = text.gap(tokens.start).contains('+');
        let (prefix, national) =
            digits.split_at(stand_in::prefix_length(digits, text.folded(tokens.start).len(), has_plus));
        let national_part = written
            .match_indices(|c: char| c.is_ascii_digit())
            .nth(prefix.len())
            .map_or(written, |(at, _)| &written[at..]);
        if self.is_redacted && self.book.standing_in(national).is_some() {
            return text.written_all(tokens).into();
        }
        let issued = self.issue(national, self.reach, |dice| {
            stand_in::pour(national_part, &stand_in::phone(national, dice))
        });
        let number = written[..written.len() - national_part.len()].to_owned()
            + &stand_in::fit(self.kind, national_part, &issued);
        let extension = (end..tokens.end).map(|at| {
            [text.gap(at), &if text.is_digits(at) { self.digits(at) } else { text.written(at).into() }]
                .concat()
        });
        number + &extension.collect::<String>()
    }

    fn code(&mut self, tokens: &Range<usize>) -> String {
        let (value, written) = (self.text.folded_all(tokens), self.text.written_all(tokens));
        let scheme = checks::SCHEMES.iter().find(|scheme| scheme.kind == self.kind && scheme.is_valid(value));
        let mut fixed: Vec<(usize, String)> = Vec::new();
        let tail = value
            .get(value.len().saturating_sub(4)..)
            .filter(|tail| tail.bytes().all(|byte| byte.is_ascii_digit()));
        if let Some(tail) = tail.filter(|_| value.len() > 8 && self.kind < Kind::Plate) {
            fixed.push((
                value.len() - 4,
                self.issue(tail, Reach::Case, |dice| stand_in::code(tail, None, &[], dice)),
            ));
        }
        let shaped =
            checks::SCHEMES.iter().filter(|scheme| scheme.kind == self.kind && scheme.has_shape(value));
        let birth_date = scheme.or(shaped.into_iter().next()).and_then(|scheme| scheme.birth_date);
        if let Some((at, original)) =
            birth_date.and_then(|at| Some((at, Birthday::of_digits(&value[at..at + 6])?)))
        {
            fixed.push((at - at.min(2), value[at - at.min(2)..at].into()));
            fixed.push((at, self.birthday(original).digits_like(&value[at..at + 6])));
        }
        let issued = self.issue(value, self.reach, |dice| {
            stand_in::pour(written, &stand_in::code(value, scheme, &fixed, dice))
        });
        stand_in::fit(self.kind, written, &issued)
    }

    fn composite(&mut self, tokens: &Range<usize>) -> String {
        let text = self.text;
        let mut stand_in = String::new();
        let mut first = tokens.start;
        // Each line of an address is a value too, and so is each stretch of a very long value.
        while first < tokens.end {
            let is_cut = |&at: &usize| {
                self.kind == Kind::Address && text.gap(at).contains([',', '\n'])
                    || text.folded_all(&(first..at + 1)).len() > LONGEST
            };
            let line = first..(first + 1..tokens.end).find(is_cut).unwrap_or(tokens.end);
            let composed = self.compose(&line);
            let length = text.folded_all(&line).len();
            match self.kind {
                Kind::Address if line.clone().any(|at| text.is_digits(at)) => {
                    self.record(&line, &composed, if length >= 5 { self.reach } else { Reach::Found });
                }
                // The parts of a spaced name are enough to find it.
                Kind::Address | Kind::Name
                    if self.reach < Reach::Always && !text.shape(first).is_unspaced() => {}
                _ if line == *tokens || length > LONGEST / 8 => self.record(&line, &composed, self.reach),
                _ => {}
            }
            stand_in += if first > tokens.start { text.gap(first) } else { "" };
            stand_in += &composed;
            first = line.end;
        }
        if self.kind == Kind::Address && tokens.clone().any(|at| text.is_digits(at)) {
            // So that a rescan knows the words that were kept in it too.
            self.record(tokens, &stand_in, Reach::Found);
        }
        stand_in
    }

    fn compose(&mut self, tokens: &Range<usize>) -> String {
        let text = self.text;
        let mut composed = String::new();
        let mut at = tokens.start;
        while at < tokens.end {
            let end = self.part_end(at, tokens);
            let part = at..end;
            composed += if at > tokens.start { text.gap(at) } else { "" };
            composed += &if at > tokens.start
                && text.is_glued(at)
                && matches!(text.folded(at), "st" | "nd" | "rd" | "th")
                && text.is_digits(at - 1)
            {
                stand_in::in_case_of(text.written(at), stand_in::ordinal_ending(&composed))
            } else if self.is_kept(&part, tokens) {
                text.written_all(&part).into()
            } else if part.len() == 1 && text.is_digits(at) {
                self.digits(at)
            } else {
                self.word(&part)
            };
            at = end;
        }
        composed
    }

    /// Where the word that starts at token `at` ends.
    fn part_end(&self, at: usize, whole: &Range<usize>) -> usize {
        let text = self.text;
        let until = |ends: &dyn Fn(usize) -> bool| {
            (at + 1..whole.end).take(16).find(|&next| ends(next)).unwrap_or(whole.end.min(at + 17))
        };
        let shape = text.shape(at);
        if shape.is_unspaced() {
            let is_marker =
                |at: usize| self.kind == Kind::Address && ADDRESS_MARKERS.contains(text.folded(at));
            let end = until(&|next| {
                !text.gap(next).is_empty()
                    || !text.shape(next).is_unspaced()
                    || is_marker(next) != is_marker(at)
            });
            let is_first = at == whole.start && self.kind == Kind::Name && (end == whole.end || end - at > 3);
            return match if is_first { names::family_length(text, &(at..end)) } else { 0 } {
                _ if is_first && matches!(text.folded(at), "老" | "小") && end == at + 2 => at + 1,
                0 => end,
                length => at + length,
            };
        }
        match self.kind {
            // A postcode's letters are no word.
            Kind::Address => Some(until(&|next| !text.is_glued(next)))
                .filter(|&end| {
                    shape != Shape::Digits
                        || end > at + 2
                        || text.shape(end - 1) == Shape::Upper && text.folded(end - 1).len() > 1
                })
                .unwrap_or(at + 1),
            Kind::Name if self.rule == "spelled-out name" => whole.end,
            Kind::Name if shape.is_word() => until(&|next| {
                let is_elided = text.gap(next) == "'" && text.folded(next - 1).len() == 1;
                !text.shape(next).is_word()
                    || !(is_elided
                        || text.is_glued(next)
                            && (text.folded(next - 1).len() <= 2 || text.folded(next - 1) == "mac"))
            }),
            _ => at + 1,
        }
    }

    /// The words that give a name or an address its form, and say little of whose it is.
    fn is_kept(&self, part: &Range<usize>, whole: &Range<usize>) -> bool {
        let (text, at) = (self.text, part.start);
        let value = text.folded_all(part);
        match (self.kind, text.shape(at)) {
            (_, Shape::Digits) => false,
            (Kind::Name, Shape::Han) => matches!(value, "老" | "小") && at + 2 == whole.end,
            (Kind::Name, shape) if shape.is_word() => {
                let is_particle =
                    text.has(at, Cue::PARTICLE) && part.end < whole.end && shape == Shape::Lower;
                is_particle || (value.chars().count() == 1 && whole.len() > 1)
            }
            (Kind::Address, shape) if shape.is_unspaced() => ADDRESS_MARKERS.contains(text.folded(at)),
            (Kind::Address, _) if part.len() == 1 => {
                let is_street_name = text.has(part.end, Cue::STREET_LAST | Cue::STREET_MAYBE)
                    && part.end < whole.end
                    && !text.starts_clause(part.end);
                value.len() <= 2
                    || text.has(at, Cue::STREETS | Cue::UNIT | Cue::BOX | Cue::REGION | Cue::LINK)
                        && !is_street_name
            }
            _ => false,
        }
    }

    pub fn digits(&mut self, at: usize) -> String {
        let digits = self.text.folded(at);
        if digits.len() < 4 {
            return stand_in::rotated(digits, &mut self.book.key.dice("", digits.len() as u32));
        }
        if self.is_redacted && self.book.standing_in(digits).is_some() {
            return digits.into();
        }
        let is_postcode = self.kind == Kind::Address && digits.len() >= 5;
        self.issue(digits, if is_postcode { Reach::Case } else { Reach::Found }, |dice| {
            stand_in::digits(digits, dice)
        })
    }

    fn word(&mut self, part: &Range<usize>) -> String {
        let text = self.text;
        let (value, written) = (text.folded_all(part), text.written_all(part));
        if self.is_redacted && self.book.standing_in(value).is_some() {
            return written.into();
        }
        if value.len() == 1 {
            return stand_in::pour(written, &stand_in::rotated(value, &mut self.book.key.dice("", 0)));
        }
        if part.clone().any(|at| text.is_digits(at)) {
            let issued = self.issue(value, Reach::Found, |dice| {
                stand_in::pour(written, &stand_in::code(value, None, &[], dice))
            });
            return stand_in::fit(self.kind, written, &issued);
        }
        let token = &text.tokens[part.start];
        let is_name_in_account = matches!(self.kind, Kind::Email | Kind::Username)
            && !token.is_noise
            && token.word.is_listed_name()
            && text.name_odds(part.start) > -2.0
            && (value.len() > 2 || token.word.is(Use::FAMILY) && text.name_odds(part.start) > 0.0);
        let about = match self.kind == Kind::Name || is_name_in_account {
            true => About { kind: Kind::Name, ..self.about(Reach::Case) },
            false => self.about(if value.len() > LONGEST { self.reach } else { Reach::Found }),
        };
        stand_in::in_case_of(
            written,
            &self.book.issue(value, value, about, |dice| stand_in::word(written, dice)),
        )
    }
}
