//! Names in Chinese, Japanese, Korean and Thai, where no space or capital marks them.
//!
//! A run of characters is read in its likeliest way as dictionary words. A candidate's odds are how much likelier
//! the best reading becomes if the candidate is a family name and a given name. So 高 is no name in 高峰期.

use std::ops::Range;

use crate::Kind;
use crate::detect::Scan;
use crate::document::Setting;
use crate::lexicon::{Costs, Cue, EastAsian};
use crate::text::{Shape, Text};

const LONGEST_WORD: usize = 6;
const LONGEST_RUN: usize = 256;
/// Costs are negative log-probabilities.
const UNKNOWN_CHARACTER: f32 = 15.0;
const RARE_IN_GIVEN_NAME: f32 = 11.0;
const HIRAGANA_GIVEN_NAME: f32 = 14.0;
const ANY_NAME: f32 = 5.0;
const NEVER: f32 = f32::INFINITY;

struct Lattice {
    language: EastAsian,
    letters: Vec<char>,
    /// The costs of the string of each length from each position.
    strings: Vec<[Costs; LONGEST_WORD]>,
    /// The cheapest reading up to each position, and from it.
    before: Vec<f32>,
    after: Vec<f32>,
}

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let has = |shapes: &[Shape]| text.tokens.iter().any(|token| shapes.contains(&token.shape));
    if text.source.is_ascii() {
        return;
    }
    find_transcribed_names(scan);
    let is_japanese = has(&[Shape::Hiragana, Shape::Katakana]);
    let mut first = 0;
    while first < text.len() {
        let shape = text.shape(first);
        let script = |shape: Shape| {
            if matches!(shape, Shape::Hiragana | Shape::Katakana) { Shape::Han } else { shape }
        };
        // Names are written with a space inside, too: 山田 太郎.
        let goes_on = |at: usize| {
            script(text.shape(at)) == script(shape)
                && scan.is_free(at) == scan.is_free(first)
                && (text.gap(at).is_empty() || text.gap(at) == " " && script(shape) == Shape::Han)
        };
        let end = (first + 1..text.len())
            .find(|&at| !goes_on(at) || at - first == LONGEST_RUN)
            .unwrap_or(text.len());
        if scan.is_free(first) {
            match script(shape) {
                Shape::Hangul => find_in_run(scan, first..end, EastAsian::Korean),
                Shape::Han if is_japanese => find_in_run(scan, first..end, EastAsian::Japanese),
                Shape::Han => {
                    find_in_run(scan, first..end, EastAsian::Chinese);
                    // A Japanese name on its own has no kana to show its language.
                    if (3..=6).contains(&(end - first)) && text.len() <= 8 {
                        find_in_run(scan, first..end, EastAsian::Japanese);
                    }
                }
                _ => {}
            }
            if shape.is_unspaced() {
                find_foreign_names(scan, first..end);
            }
        }
        first = end;
    }
}

fn find_in_run(scan: &mut Scan, run: Range<usize>, language: EastAsian) {
    let text = scan.text;
    let letter = |at: usize| if language == EastAsian::Japanese { text.written(at) } else { text.folded(at) };
    let lattice = Lattice::new(language, run.clone().filter_map(|at| letter(at).chars().next()).collect());
    let mut candidates: Vec<(f32, Range<usize>)> = Vec::new();
    for start in 0..run.len() {
        let first = run.start + start;
        // A Korean name starts a word, unless a label is written hard against it.
        if language == EastAsian::Korean
            && start > 0
            && !text.has(first - 1, Cue::ROLE | Cue::PERSON_NAME | Cue::GREETING)
        {
            continue;
        }
        if text.tokens[first].continues_cue && text.has(first, Cue::PERSON_NAME | Cue::LABELS | Cue::ROLE) {
            continue;
        }
        lattice.names_from(start, |length, cost, form| {
            let (tokens, end) = (first..first + length, start + length);
            let by_reading =
                lattice.after[0] - (lattice.before[start] + ANY_NAME + cost + lattice.after[end]);
            if by_reading > -16.0 {
                let odds = by_reading + evidence(scan, &tokens, &run, language, form);
                if odds > scan.name_threshold() {
                    candidates.push((odds, tokens));
                }
            }
        });
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, tokens) in candidates {
        // 老王 and 小李 are what people are called.
        let is_familiar = tokens.len() == 1 && is_familiar_prefix(text, tokens.start.wrapping_sub(1));
        if tokens.clone().all(|at| scan.is_free(at)) {
            scan.report(tokens.start - usize::from(is_familiar)..tokens.end, Kind::Name, "name tagger");
        }
    }
}

fn is_familiar_prefix(text: &Text, at: usize) -> bool {
    matches!(text.folded(at), "老" | "小") && text.gap(at + 1).is_empty()
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Full,
    Family,
    Given,
}

fn evidence(scan: &Scan, tokens: &Range<usize>, run: &Range<usize>, language: EastAsian, form: Form) -> f32 {
    let text = scan.text;
    let Range { start, end } = *tokens;
    let (before, mut after) = (scan.evidence_before(start), scan.evidence_after(end));
    let is_word_end = end == run.end || text.gap(end) == " ";
    if language == EastAsian::Korean {
        let has_ending =
            text.has(end, Cue::ENDING | Cue::HONORIFIC | Cue::AFTER_NAME) && !text.tokens[end].continues_cue;
        // 군, 양 and 대표 begin many words.
        let is_title_apart = is_word_end
            && after > 5.0
            && text.gap(text.phrase(end).end).is_empty()
            && text.phrase(end).len() == 1
            && !matches!(text.folded(end), "님" | "씨");
        if !is_word_end && !has_ending {
            return -NEVER;
        }
        after = if is_title_apart {
            0.0
        } else if is_word_end && after > 5.0 {
            5.0
        } else {
            after
        };
    }
    if tokens.clone().all(|at| text.has(at, Cue::ROLE | Cue::HONORIFIC | Cue::LABELS | Cue::PERSON_NAME))
        && tokens.len() > 1
    {
        return -NEVER;
    }
    // The 周 of 下周一 is a week.
    let is_time = text.has(start, Cue::MEASURE) && text.phrase(start).len() > 1 && before.max(after) < 5.0;
    let has_kana =
        || text.tokens.iter().any(|token| matches!(token.shape, Shape::Hiragana | Shape::Katakana));
    if is_time
        || (language == EastAsian::Japanese && text.len() <= 8 && tokens != run && after < 5.0 && !has_kana())
    {
        return -NEVER;
    }
    let stands_alone = (start == run.start || text.gap(start) == " ") && is_word_end;
    let is_all = scan.place.setting == Setting::Reply && !scan.is_wary && scan.is_all_that_is_said(tokens);
    let is_data = scan.place.setting == Setting::Key
        || scan.place.setting == Setting::Field && scan.place.label.contains(Cue::THING);
    let splits_katakana = |at: usize| {
        [at.wrapping_sub(1), at].iter().all(|&at| text.is(at, |shape| shape == Shape::Katakana))
            && text.gap(at).is_empty()
    };
    let is_inside_loanword = splits_katakana(start) || splits_katakana(end);
    let by_form = match (language, form, tokens.len()) {
        (EastAsian::Chinese, Form::Family, _) if is_familiar_prefix(text, start.wrapping_sub(1)) => 4.0,
        (_, Form::Family | Form::Given, 1) if before < 8.0 && after < 5.0 => -NEVER,
        (EastAsian::Japanese, _, _) if is_inside_loanword => -NEVER,
        (EastAsian::Japanese, _, _)
            if text.shape(end - 1) == Shape::Hiragana && after < 2.0 && !is_word_end =>
        {
            -6.0
        }
        (EastAsian::Japanese, Form::Family, _) => -0.5,
        (EastAsian::Korean, Form::Family, _) => {
            if after < 5.0 {
                -6.0
            } else {
                -3.0
            }
        }
        (_, Form::Family, _) => -1.0,
        (_, Form::Given, _) => -4.0,
        (EastAsian::Korean, Form::Full, 2) => -5.0,
        (_, Form::Full, 2) => -1.0,
        _ => 0.0,
    };
    let by_position = if is_all {
        3.0
    } else if stands_alone && language != EastAsian::Korean {
        1.5
    } else {
        0.0
    };
    // Two cues are seldom independent.
    before.max(after) + before.min(after).min(2.0) + by_form + by_position - if is_data { 6.0 } else { 0.0 }
}

impl Lattice {
    fn new(language: EastAsian, letters: Vec<char>) -> Self {
        let longest = if language == EastAsian::Chinese { 4 } else { LONGEST_WORD };
        let strings: Vec<_> = (0..letters.len())
            .map(|start| {
                let mut costs = [Costs { word: NEVER, family: NEVER, given: NEVER }; LONGEST_WORD];
                let mut key = language.root();
                for (slot, &letter) in costs.iter_mut().zip(&letters[start..]).take(longest) {
                    key = key.with(letter);
                    *slot = EastAsian::costs(key);
                }
                // Most Korean words of one syllable are endings, which cannot come first.
                let is_misplaced = language == EastAsian::Korean && start == 0 && letters.len() > 2;
                costs[0].word = (costs[0].word + if is_misplaced { 3.5 } else { 0.0 }).min(UNKNOWN_CHARACTER);
                costs
            })
            .collect();
        let (mut before, mut after) = (vec![NEVER; letters.len() + 1], vec![NEVER; letters.len() + 1]);
        (before[0], after[letters.len()]) = (0.0, 0.0);
        let words = |start: usize| (start + 1..=letters.len()).zip(strings[start].map(|costs| costs.word));
        for start in 0..letters.len() {
            words(start).for_each(|(end, cost)| before[end] = before[end].min(before[start] + cost));
        }
        for start in (0..letters.len()).rev() {
            after[start] = words(start).map(|(end, cost)| cost + after[end]).fold(NEVER, f32::min);
        }
        Self { language, letters, strings, before, after }
    }

    /// Calls `name` with the length, cost and form of each name that could start at `start`.
    fn names_from(&self, start: usize, mut name: impl FnMut(usize, f32, Form)) {
        for (length, costs) in (1..).zip(self.strings[start]) {
            if costs.family < NEVER {
                name(length, costs.family, Form::Family);
                for given in (1..=4).take_while(|given| start + length + given <= self.letters.len()) {
                    name(length + given, costs.family + self.given_cost(start + length, given), Form::Full);
                }
            }
            if costs.given < NEVER {
                name(length, costs.given, Form::Given);
            }
        }
    }

    fn given_cost(&self, start: usize, length: usize) -> f32 {
        let letter = |at: usize, position: usize| {
            let is_kana = ('\u{3040}'..'\u{3100}').contains(&self.letters[at]);
            if is_kana {
                NEVER
            } else {
                self.language.given_letter_costs(self.letters[at])[position].min(RARE_IN_GIVEN_NAME)
            }
        };
        let is_hiragana =
            self.letters[start..start + length].iter().all(|letter| ('ぁ'..='ゖ').contains(letter));
        let unlisted = match length {
            2 | 3 if is_hiragana => HIRAGANA_GIVEN_NAME,
            1 => letter(start, 2) + 1.2,
            2 => letter(start, 0) + letter(start + 1, 1) + 0.5,
            _ => NEVER,
        };
        unlisted.min(self.strings[start][length - 1].given)
    }
}

/// 约翰·史密斯: foreign names in Chinese are written with a dot, in characters that are kept for their sound.
fn find_transcribed_names(scan: &mut Scan) {
    const SOUNDS: &str = "阿埃艾爱安奥巴保贝本比彼波伯博布查达大戴丹道德得迪蒂丁顿多厄恩尔法菲费芬夫弗福佛盖戈格根古哈海汉翰赫亨胡华霍基吉加杰金卡凯康科柯克肯库拉莱兰朗劳勒雷里理丽利莉列林琳隆卢鲁路伦罗洛马玛迈麦曼梅蒙米密摩莫默姆穆娜纳奈南内尼妮纽诺欧帕佩皮普奇齐乔切琼瑞萨塞赛桑瑟森沙莎圣施什史斯丝松苏索塔泰坦汤特提图托瓦万威维韦卫温文沃乌伍西希肖谢辛休逊雅亚扬耶伊因尤约泽扎詹兹佐";
    let text = scan.text;
    for dot in
        (1..text.len()).filter(|&at| text.shape(at) == Shape::Han && matches!(text.gap(at), "·" | "•" | "‧"))
    {
        let is_sound = |at: &usize| {
            scan.is_free(*at) && text.shape(*at) == Shape::Han && SOUNDS.contains(text.folded(*at))
        };
        let (before, after) = (
            (0..dot).rev().take(8).take_while(is_sound).count(),
            (dot..text.len()).take(16).take_while(is_sound).count(),
        );
        if before >= 2 && after >= 2 {
            scan.report(dot - before..dot + after, Kind::Name, "name tagger");
        }
    }
}

/// Names that no list of family names covers: a katakana or Thai word beside a cue.
fn find_foreign_names(scan: &mut Scan, run: Range<usize>) {
    let text = scan.text;
    let mut first = run.start;
    while first < run.end {
        let shape = text.shape(first);
        let is_cue = |at: usize| {
            text.has(at, Cue::TITLE | Cue::INTRODUCTION | Cue::PERSON_NAME | Cue::ROLE | Cue::LABELS)
        };
        let goes_on = |at: usize| {
            text.shape(at) == shape
                && scan.is_free(at)
                && !is_cue(at)
                && matches!(text.gap(at), "" | " " | "・" | "·")
        };
        if !matches!(shape, Shape::Katakana | Shape::Thai) || is_cue(first) || !scan.is_free(first) {
            first += 1;
            continue;
        }
        let limit = text.len().min(first + 24);
        let end = (first + 1..limit).find(|&at| !goes_on(at)).unwrap_or(limit);
        let is_word = shape == Shape::Katakana
            && EastAsian::Japanese.costs_of(text.folded_all(&(first..end))).word < 13.0;
        // คุณ also means "you".
        let is_pronoun =
            shape == Shape::Thai && text.folded_all(&text.phrase(first.saturating_sub(1))) == "คุณ";
        let is_vouched = scan.evidence_before(first).max(scan.evidence_after(end)) >= 5.0;
        if end - first >= 2 && end - first < 24 && is_vouched && !is_word && !is_pronoun {
            scan.report(first..end, Kind::Name, "name tagger");
        }
        first = end;
    }
}

/// How many characters of a Chinese, Japanese or Korean name are the family name; 0 if it has none.
pub fn family_length(text: &Text, name: &Range<usize>) -> usize {
    let is_family = |language: EastAsian, length: usize| {
        let tokens = name.start..name.start + length;
        let spelling = if language == EastAsian::Japanese {
            text.written_all(&tokens)
        } else {
            text.folded_all(&tokens)
        };
        language.costs_of(spelling).family < NEVER
    };
    let native = if text.shape(name.start) == Shape::Hangul { EastAsian::Korean } else { EastAsian::Chinese };
    let mut lengths = (2..=name.len().min(4)).rev();
    if name.len() >= 2 && is_family(native, 2) {
        2
    } else if name.len() <= 3
        && is_family(native, 1)
        && !(name.len() >= 2
            && EastAsian::Japanese.costs_of(text.written_all(&(name.start..name.start + 2))).family < 8.0)
    {
        1
    } else {
        lengths.find(|&length| is_family(EastAsian::Japanese, length)).unwrap_or(0)
    }
}
