//! Names in scripts with spaces.

use std::ops::Range;

use crate::Kind;
use crate::detect::{Scan, dates};
use crate::document::Setting;
use crate::lexicon::{Cue, Use};
use crate::text::{Shape, Text};

const MOST_PARTS: usize = 6;
/// No context makes a name of a first word with lower odds.
const HOPELESS: f32 = -10.5;

/// One word of a name, such as "Ann", "McKay", "O'Neil" or "van der Berg".
struct Part {
    tokens: Range<usize>,
    /// The token that the lexicon speaks for.
    main: usize,
    odds: f32,
    is_initial: bool,
}

struct Tagger<'a, 'b> {
    scan: &'a mut Scan<'b>,
    /// Whether the writer uses capitals, so that their absence says something.
    uses_capitals: bool,
}

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let is_chosen_capital =
        |at: usize| text.shape(at) == Shape::Title && !text.starts_sentence(at) && text.folded(at).len() > 1;
    let tagger = Tagger { uses_capitals: (0..text.len()).any(is_chosen_capital), scan };
    let mut at = 0;
    while at < text.len() {
        at = match tagger.name_at(at) {
            Some(name) if tagger.scan.report(name.clone(), Kind::Name, "name tagger") => name.end,
            _ => at + 1,
        };
    }
}

impl Tagger<'_, '_> {
    /// The likeliest name that starts at token `first`, if it is likely enough.
    fn name_at(&self, first: usize) -> Option<Range<usize>> {
        let (scan, text) = (&*self.scan, self.scan.text);
        let token = &text.tokens[first];
        let is_hopeless =
            token.shape == Shape::Lower && token.word.is(Use::FREQUENT) && text.name_odds(first) < HOPELESS;
        if !token.shape.is_word()
            || is_hopeless && !token.cue.contains(Cue::PARTICLE)
            || token.continues_cue
            || text.is_joined_by(first, &["", "_", "'"])
        {
            return None;
        }
        let mut part = self.part_at(first, true)?;
        let before = scan.evidence_before(first);
        if text.has(first, Cue::PLACE_PREFIX) && before < 5.0 {
            return None;
        }
        let mut odds = part.odds + before + self.evidence_of_setting();
        let mut best: Option<(f32, usize)> = None;
        let (opening, mut step) = (part.odds, 0.0);
        let mut is_anchored = before >= 3.0 || self.is_anchor(&part);
        for parts in 1..=MOST_PARTS {
            let end = part.tokens.end;
            let total = odds + self.evidence_around(first..end, &part, parts, before);
            let is_whole = !part.is_initial
                || parts > 1
                    && text.shape(part.main) == Shape::Upper
                    && text.folded(part.main) != "i"
                    && (text.gap(end).starts_with('.') || text.starts_clause(end));
            if is_whole
                && (is_anchored || parts == 1 || scan.is_all_that_is_said(&(first..end)))
                && best.is_none_or(|(best, _)| total > best)
            {
                best = Some((total, end));
            }
            let Some(next) = self.next_part(&part) else { break };
            let link = self.link(&part, &next);
            // Good words do not carry a bad one, whether it comes first or between them.
            let is_given =
                text.tokens[part.main].word.is(Use::GIVEN) && !text.tokens[part.main].word.is(Use::FREQUENT);
            let is_bad_opening = opening + before.max(0.0) + link < if is_given { -2.0 } else { 0.0 };
            if (parts == 1 && !part.is_initial && is_bad_opening)
                || next.odds + link < -4.0
                || (parts > 1 && step < -1.0)
            {
                break;
            }
            step = next.odds + link;
            odds += step;
            is_anchored |= self.is_anchor(&next);
            if parts == 1 {
                odds +=
                    (-(opening + link)).max(0.0) + if before > -7.0 { (-before / 2.0).max(0.0) } else { 0.0 };
            }
            part = next;
        }
        let (odds, end) = best?;
        let is_of_institution = text.has(end, Cue::INSTITUTION)
            && text.gap(end) == " "
            && text.shape(end) == Shape::Title
            && before < 8.0;
        (odds > scan.name_threshold() && !is_of_institution).then_some(first..end)
    }

    /// Without a cue, a name of several words needs one that is likely by itself.
    fn is_anchor(&self, part: &Part) -> bool {
        let text = self.scan.text;
        let word = text.tokens[part.main].word;
        match text.shape(part.main) {
            Shape::Title => part.odds > -2.5 || word.is(Use::GIVEN) && part.odds > -5.0,
            Shape::Lower if !text.languages.is_english() => word.is(Use::GIVEN) && part.odds > 0.0,
            _ => word.is_listed_name() && part.odds > -1.5,
        }
    }

    fn part_at(&self, first: usize, is_first: bool) -> Option<Part> {
        let (scan, text) = (&*self.scan, self.scan.text);
        let mut main = first;
        while main - first < 3 && is_prefix(text, main, is_first) {
            main += 1;
        }
        let end = text.joined_end(main, &[""]);
        let is_inside_id = text.is_joined_by(end, &["_", "@"])
            || text.is_joined_by(end, &["."])
                && text.shape(end) == Shape::Lower
                && text.folded(main).len() > 1;
        // "Don't" and "nell'ordine", but not "Don's".
        let is_contraction = text.gap(end) == "'"
            && (text.folded(end) == "t" || text.folded(end).len() > 2 && text.shape(main) == Shape::Lower);
        let is_grammar = text.shape(main) == Shape::Lower
            && text.has(main, Cue::ANY_NAME | Cue::PERSON_NAME | Cue::AND | Cue::STATE | Cue::ROLE)
            && text.name_odds(main) < -4.5;
        let is_region = text.has(main, Cue::REGION | Cue::THING) && text.phrase(main).len() > 1;
        if end - main > 3
            || is_region
            || is_inside_id
            || is_contraction
            || is_grammar
            || !(first..end).all(|at| scan.is_free(at) && text.shape(at).is_word())
        {
            return None;
        }
        let is_initial = end == main + 1 && text.folded(main).chars().count() == 1;
        let odds = if is_initial {
            let is_dotted = text.gap(end).starts_with('.') && !text.is_joined_by(main, &["."]);
            let is_word = matches!(text.folded(main), "i" | "a") && !is_dotted;
            if is_word
                || text.shape(main) != Shape::Upper && (self.uses_capitals || is_first)
                || is_first && !is_dotted
            {
                return None;
            }
            -2.0
        } else if end > main + 1 {
            // "AnnLee" and "DeShawn", but not "PayPal".
            let joined = text.folded_all(&(main..end));
            let as_one = crate::lexicon::Word::look_up(joined).name_odds(joined, text.languages);
            as_one.max((main..end).map(|at| text.name_odds(at)).fold(f32::MAX, f32::min))
        } else {
            self.odds_of_word(main) + if main > first { 1.5 } else { 0.0 }
        };
        Some(Part { tokens: first..end, main, odds, is_initial })
    }

    /// The lexicon's odds, weighed by letter case.
    fn odds_of_word(&self, at: usize) -> f32 {
        let text = self.scan.text;
        let word = text.tokens[at].word;
        let letters = text.folded(at).chars().count();
        let is_ordinary = word.is_ordinary(text.languages);
        let is_foreign = !text.languages.is_english();
        let by_case = match text.shape(at) {
            // Outside English the lexicon knows fewer of the ordinary words.
            Shape::Title
                if is_foreign
                    && word.is(Use::UNLISTED)
                    && (text.starts_sentence(at) || text.languages.capitalises_nouns()) =>
            {
                -2.0
            }
            Shape::Title if text.starts_sentence(at) => 0.0,
            Shape::Title if word.is(Use::PROPER) || text.languages.capitalises_nouns() && is_ordinary => 0.0,
            Shape::Title if is_ordinary && is_foreign && word.is_listed_name() => 5.0,
            Shape::Title if is_ordinary => 3.0,
            Shape::Title => 1.5,
            Shape::Upper
                if letters <= 3
                    && !text.is(at + 1, |next| next == Shape::Upper)
                    && !text.is(at.wrapping_sub(1), |next| next == Shape::Upper) =>
            {
                -4.0
            }
            Shape::Upper if is_foreign || word.is(Use::UNLISTED) => -2.5,
            Shape::Upper => -1.0,
            Shape::Lower if is_foreign && text.shape(0) != Shape::Lower => -4.5,
            Shape::Lower if self.uses_capitals => -2.5,
            Shape::Lower if is_foreign && !word.is(Use::GIVEN) => -2.5,
            Shape::Lower | Shape::Caseless if word.is(Use::UNLISTED | Use::FREQUENT) => -1.0,
            _ => 0.0,
        };
        const NOT_NAMES: Cue = Cue::TITLE
            .union(Cue::ROLE)
            .union(Cue::LABELS)
            .union(Cue::PERSON_NAME)
            .union(Cue::ANY_NAME)
            .union(Cue::CHATTER)
            .union(Cue::STATE)
            .union(Cue::GREETING)
            .union(Cue::INTRODUCTION);
        let odds = text.name_odds(at);
        let is_cue = text.has(at, NOT_NAMES) && (odds < -1.0 || !word.is_listed_name());
        odds + by_case - if is_cue { 3.0 } else { 0.0 } - if letters <= 2 { 1.5 } else { 0.0 }
    }

    fn next_part(&self, part: &Part) -> Option<Part> {
        let text = self.scan.text;
        let at = part.tokens.end;
        let is_joined = text.is_joined_by(at, &[" ", "-", "  "])
            || part.is_initial && text.is_joined_by(at, &[". ", "."])
            || text.is_joined_by(at, &["/"]) && text.shape(at) == Shape::Upper && text.folded(at).len() > 3;
        (is_joined && text.shape(at).is_word()).then(|| self.part_at(at, false))?
    }

    /// How much likelier `next` is to be a name for following `part`.
    fn link(&self, part: &Part, next: &Part) -> f32 {
        let text = self.scan.text;
        let (word, following) = (text.tokens[part.main].word, text.tokens[next.main].word);
        let (shape, next_shape) = (text.shape(part.main), text.shape(next.main));
        if part.is_initial || next.is_initial {
            return if next.is_initial && part.is_initial { 3.5 } else { 4.0 };
        }
        let may_be = |word: crate::lexicon::Word, role: Use| word.is(role | Use::UNLISTED);
        let by_order = match (may_be(word, Use::GIVEN), may_be(following, Use::FAMILY | Use::GIVEN)) {
            (true, true) => 4.5,
            (true, false) => 3.0,
            (false, true) if word.is(Use::FAMILY) => 3.0,
            _ => 1.5,
        };
        let by_case = match (shape, next_shape) {
            (Shape::Title, Shape::Title) => 1.0,
            (Shape::Title | Shape::Upper, Shape::Lower) => -1.5,
            (Shape::Lower, Shape::Title | Shape::Upper) => -3.0,
            // Two words that might be names do not make each other so.
            (Shape::Lower, Shape::Lower) if !word.is_listed_name() && following.is(Use::UNLISTED) => -2.0,
            (Shape::Lower, Shape::Lower) if !word.is(Use::GIVEN) && text.name_odds(part.main) < 0.0 => -2.0,
            (Shape::Lower, Shape::Lower) if self.uses_capitals => 2.0,
            _ => 0.0,
        };
        let is_hyphenated = text.gap(next.tokens.start) == "-"
            && next_shape == Shape::Lower
            && !following.is(Use::ENGLISH)
            && (word.is_listed_name() || shape == Shape::Title);
        by_order + by_case + if is_hyphenated { 5.0 } else { 0.0 }
    }

    fn evidence_of_setting(&self) -> f32 {
        let (text, place) = (self.scan.text, self.scan.place);
        match place.setting {
            Setting::Key => -4.0,
            Setting::Field if text.len() > 8 || place.label.contains(Cue::ROLE) => 0.0,
            Setting::Field if place.label.contains(Cue::THING) => -8.0,
            Setting::Field => -3.0,
            _ => 0.0,
        }
    }

    /// What the surroundings say of `tokens`, whose last word is `last`, beyond the words before it.
    fn evidence_around(&self, tokens: Range<usize>, last: &Part, parts: usize, before: f32) -> f32 {
        let (scan, text) = (&*self.scan, self.scan.text);
        let (word, end) = (text.tokens[last.main].word, tokens.end);
        let mut odds = scan.evidence_after(end);
        let is_reply = scan.place.setting == Setting::Reply && !scan.is_wary;
        // "X and Adams" are probably two of a kind.
        if text.has(end, Cue::AND)
            && text.is(end + 1, |shape| shape == text.shape(last.main))
            && !word.is(Use::WORD)
        {
            odds += text.name_odds(end + 1).clamp(0.0, 2.0);
        }
        let is_own_line = |at: usize| at == 0 || at == text.len() || text.gap(at).contains('\n');
        // "Green" may be all the answer to a question about colour.
        let is_other_answer = scan.place.label.contains(Cue::ANSWER)
            && before < 5.0
            && parts == 1
            && word.is(Use::WORD | Use::PROPER);
        if is_reply && scan.is_all_that_is_said(&tokens) && !is_other_answer {
            odds += if parts == 1 && word.is(Use::PROPER) && !word.is(Use::GIVEN) {
                2.0
            } else if word.is(Use::WORD) {
                4.5
            } else {
                5.0
            };
        } else if end == text.len() && text.gap(tokens.start).contains('\n') && word.is(Use::GIVEN) {
            // A signature.
            odds += 3.5;
        } else if is_own_line(tokens.start)
            && (is_own_line(end) || text.gap(end).starts_with(':'))
            && !word.is(Use::WORD)
        {
            odds += 2.0;
        }
        let is_airport = text.gap(end) == " ("
            && text.is(end, |shape| shape == Shape::Upper)
            && text.folded(end).len() == 3
            && text.tokens[tokens.start].word.is(Use::PLACE)
            && text.tokens[tokens.start].word.is(Use::PROPER);
        if parts > 1 {
            // A sentence seldom ends on an ordinary word straight after a given name.
            let is_last =
                text.starts_clause(end) || text.has(end, Cue::AND | Cue::PREPOSITION | Cue::LOCATIVE);
            let by_ending = match (word.is(Use::ENGLISH), word.is(Use::FAMILY)) {
                (true, false) => 0.0,
                (true, true) => 1.5,
                (false, _) if !text.languages.is_english() && word.is_ordinary(text.languages) => 0.0,
                (false, _) => 3.0,
            };
            return odds + if is_last { by_ending } else { 0.0 } - if is_airport { 12.0 } else { 0.0 };
        }
        let previous = tokens.start.wrapping_sub(1);
        let is_where_or_when = word.is(Use::PLACE) && word.is(Use::PROPER)
            || text.has(last.main, Cue::REGION)
            || dates::is_month(text, last.main);
        if is_where_or_when && before < 5.0 {
            odds -= if text.has(previous, Cue::LOCATIVE) { 5.0 } else { 2.5 };
        } else if text.gap(tokens.start) == " "
            && text.is(previous, |shape| shape == Shape::Title)
            && text.tokens[previous].word.is(Use::PLACE)
            && text.tokens[previous].word.is(Use::PROPER)
        {
            // "Chicago O'Hare", "Berlin Tegel".
            odds -= 5.0;
        } else if word.is(Use::PLACE) && matches!(text.folded(previous), "in" | "near" | "at") {
            odds -= 3.0;
        }
        // Headings capitalise ordinary words: "Total Price:".
        let is_heading_word =
            |at: usize| text.is(at, |shape| shape == Shape::Title) && text.tokens[at].word.is(Use::WORD);
        let is_in_heading = text.gap(end) == " " && is_heading_word(end)
            || text.gap(tokens.start) == " "
                && is_heading_word(previous)
                && !text.starts_sentence(previous)
                && before < 3.0
            || text.gap(end).starts_with(':') && word.is(Use::WORD);
        if is_in_heading
            || text.is_joined_by(end, &["-", "/"]) && before < 5.0
            || text.is_joined_by(tokens.start, &["-", "/", "."]) && before < 3.0
        {
            odds -= 3.0;
        }
        odds
    }
}

/// "O'", "van" or "al-" at token `at`, with more of the name to come.
fn is_prefix(text: &Text, at: usize, is_first: bool) -> bool {
    if !text.is(at + 1, Shape::is_word) {
        return false;
    }
    let is_elided = matches!(text.folded(at), "o" | "d" | "n" | "m")
        && text.gap(at + 1) == "'"
        && (text.folded(at) == "o"
            || text.shape(at + 1) == Shape::Title && (text.shape(at) == Shape::Upper || !is_first));
    let leads_to_name = || {
        text.shape(at + 1) != Shape::Lower || text.has(at + 1, Cue::PARTICLE) || text.name_odds(at + 1) > -1.0
    };
    let may_open = !is_first
        || text.shape(at) == Shape::Caseless
        || matches!(text.folded(at), "van" | "von")
            && text.has(at + 1, Cue::PARTICLE)
            && text.languages.is_english()
        || text.shape(at) == Shape::Title
            && (!text.starts_sentence(at)
                || text.tokens[at].word.is(Use::GIVEN) && text.languages.is_english())
        || text.has(at.wrapping_sub(1), Cue::TITLE | Cue::PARTICLE);
    is_elided
        || text.has(at, Cue::PARTICLE) && matches!(text.gap(at + 1), " " | "-") && may_open && leads_to_name()
}
