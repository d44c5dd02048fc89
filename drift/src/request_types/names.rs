//! Names a type by the phrases that are frequent in its requests and rare in other types'.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use icu_segmenter::WordSegmenter;
use rayon::prelude::*;

use super::lexicon::{Class, Word, clauses, is_unspaced, words};

const SEPARATOR: &str = ", ";
const MAX_PHRASES: usize = 3;
const MAX_PHRASE_WORDS: f32 = 4.0;
/// A name that has this many words says enough.
const ENOUGH_WORDS: f32 = 4.0;
const REQUESTS_PER_TYPE: usize = 100;
/// What one user alone wrote never becomes a name.
const MIN_CASES: usize = 2;
pub const NAMELESS: &str = "Unnamed requests";

#[derive(Default)]
struct Phrase {
    cases: usize,
    /// Its telling words: "cancel my order" and "cancel the order" are one phrase.
    words: Vec<String>,
    length: f32,
    spellings: HashMap<String, usize>,
}

/// A name for each type, given its requests and its name so far. That name is kept while it still fits.
pub fn key_phrase_names(types: &[(Vec<&str>, &str)]) -> Vec<String> {
    let requests = |requests: &[&str]| requests.len().min(REQUESTS_PER_TYPE);
    let phrases: Vec<_> = types.par_iter().map(|(all, _)| count_phrases(&all[..requests(all)])).collect();
    let mut shares_in_all: HashMap<&str, f32> = HashMap::new();
    for ((all, _), phrases) in types.iter().zip(&phrases) {
        for (key, phrase) in phrases {
            *shares_in_all.entry(key).or_default() += phrase.cases as f32 / requests(all) as f32;
        }
    }

    let name = |((all, current), phrases): (&(Vec<&str>, &str), &HashMap<String, Phrase>)| {
        let score = |key: &str, phrase: &Phrase| {
            let share = phrase.cases as f32 / requests(all) as f32;
            share * (share / shares_in_all[key]).sqrt() * (1.0 + 0.6 * (phrase.length - 1.0))
        };
        let supported =
            phrases.iter().filter(|(_, phrase)| phrase.cases >= MIN_CASES.max(requests(all).isqrt()));
        let mut ranked: Vec<_> = supported.map(|(key, phrase)| (score(key, phrase), key, phrase)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        let best = ranked.first().map_or(0.0, |first| first.0);

        // A phrase that no case has any more may have been an erased one's.
        let kept = current.split(SEPARATOR).filter_map(|text| {
            let (key, phrase) = phrases.get_key_value(&key(&words(without_number(text))))?;
            Some((text, score(key, phrase)))
        });
        let (kept, scores): (Vec<_>, Vec<_>) = kept.unzip();
        if scores.iter().any(|&score| score >= best / 4.0) {
            return kept.join(SEPARATOR);
        }
        // A name is in the script of most of the requests.
        let unspaced = 2 * all.iter().filter(|request| request.contains(is_unspaced)).count() > all.len();
        ranked.retain(|(_, key, _)| key.contains(is_unspaced) == unspaced);
        let best = ranked.first().map_or(0.0, |first| first.0);
        compose(ranked.into_iter().take_while(|next| next.0 >= best / 3.0).map(|(_, _, phrase)| phrase))
    };
    types.iter().zip(&phrases).map(name).collect()
}

/// For each phrase of `name`, the index of the first request that has it.
pub(super) fn witnesses(name: &str, requests: &[&str]) -> Vec<usize> {
    let first_with = |text: &str| {
        let key = key(&words(without_number(text)));
        requests.iter().position(|request| count_phrases(&[request]).contains_key(&key))
    };
    name.split(SEPARATOR).filter_map(first_with).collect()
}

/// `name`, numbered if another type has it.
pub fn distinct_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{} ({number})", without_number(name)));
    std::iter::once(name.to_owned())
        .chain(numbered)
        .find(|name| !is_taken(name))
        .expect("the numbers never end")
}

fn without_number(name: &str) -> &str {
    let numbered = name.strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
    numbered.filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(name, _)| name)
}

fn compose<'a>(ranked: impl Iterator<Item = &'a Phrase>) -> String {
    let mut chosen: Vec<&Phrase> = Vec::new();
    for phrase in ranked {
        if chosen.len() == MAX_PHRASES
            || chosen.iter().map(|phrase| phrase.length).sum::<f32>() >= ENOUGH_WORDS
        {
            break;
        }
        let mut used = chosen.iter().flat_map(|phrase| &phrase.words);
        if !used.any(|used| phrase.words.iter().any(|word| same_stem(used, word))) {
            chosen.push(phrase);
        }
    }
    let spellings = chosen
        .iter()
        .filter_map(|phrase| phrase.spellings.iter().max_by_key(|(text, count)| (*count, *text)));
    let name = spellings.map(|(text, _)| text.as_str()).collect::<Vec<_>>().join(SEPARATOR);
    if name.is_empty() { NAMELESS.into() } else { name }
}

/// As in "cancel" and "cancellation", or "fee" and "fees".
fn same_stem(a: &str, b: &str) -> bool {
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    a == b || shared >= 5 || (shared >= 3 && (a.starts_with(b) || b.starts_with(a)))
}

fn count_phrases(requests: &[&str]) -> HashMap<String, Phrase> {
    let mut phrases: HashMap<String, Phrase> = HashMap::new();
    for request in requests {
        let mut seen = HashSet::new();
        for clause in clauses(request) {
            let (words, borders) = (words(clause), word_borders(clause));
            let is_whole = |run: &&[Word]| {
                [run[0].start, run[run.len() - 1].end]
                    .iter()
                    .all(|at| borders.as_ref().is_none_or(|all| all.contains(at)))
            };
            for words in candidates(&words).map(|range| &words[range]).filter(is_whole) {
                let key = key(words);
                if !seen.insert(key.clone()) {
                    continue;
                }
                let phrase = phrases.entry(key).or_insert_with(|| {
                    let telling = || words.iter().filter(|word| is_telling(word));
                    let words = telling().map(|word| word.text.clone()).collect();
                    Phrase { words, length: telling().map(length).sum(), ..Phrase::default() }
                });
                phrase.cases += 1;
                *phrase.spellings.entry(spelling(words)).or_default() += 1;
            }
        }
    }
    phrases
}

/// Where a dictionary says that words begin and end, if no spaces show it.
fn word_borders(clause: &str) -> Option<HashSet<usize>> {
    let borders = || WordSegmenter::new_dictionary(Default::default()).segment_str(clause).collect();
    clause.contains(is_unspaced).then(borders)
}

/// Runs of words that begin and end with a telling word. In a script without spaces they have two characters or
/// more, and the score prefers the longest that the requests share.
fn candidates(words: &[Word]) -> impl Iterator<Item = Range<usize>> {
    (0..words.len()).filter(|&start| is_telling(&words[start])).flat_map(move |start| {
        let mut total = 0.0;
        let run = (start..words.len()).take_while(move |&end| {
            let word = &words[end];
            total += length(word);
            let links = !word.unspaced && matches!(word.class, Class::Function | Class::Vague);
            total <= MAX_PHRASE_WORDS && (is_telling(word) || links)
        });
        let ends = run.filter(move |&end| {
            is_telling(&words[end]) && (end > start || words[end].text.chars().count() > 1)
        });
        ends.map(move |end| start..end + 1)
    })
}

fn is_telling(word: &Word) -> bool {
    matches!(word.class, Class::Content | Class::Identity)
}

fn length(word: &Word) -> f32 {
    if word.unspaced { 0.5 } else { 1.0 }
}

fn key(words: &[Word]) -> String {
    words.iter().filter(|word| is_telling(word)).map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

fn spelling(words: &[Word]) -> String {
    let mut text = words[0].text.clone();
    for pair in words.windows(2) {
        if !(pair[0].unspaced || pair[1].unspaced) {
            text.push(' ');
        }
        text.push_str(&pair[1].text);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const CANCEL: [&str; 3] = [
        "Please cancel my rental contract",
        "Can I cancel the rental contract?",
        "I want to cancel my rental contract, Zed",
    ];
    const LEAK: [&str; 3] =
        ["My rental washer is leaking", "The washer is leaking again", "Help, rental washer leaking"];

    #[test]
    fn a_name_is_what_its_requests_share_and_others_lack() {
        let chinese =
            vec!["请问怎么申请退押金？", "我想申请退押金，谢谢", "冰箱还了，申请退押金的流程是什么"];
        let names = key_phrase_names(&[(CANCEL.to_vec(), ""), (LEAK.to_vec(), ""), (chinese, "")]);
        assert_eq!(names[0], "cancel my rental contract");
        assert!(names[1].starts_with("washer is leaking"), "{}", names[1]);
        assert_eq!(names[2], "申请退押金");
    }

    #[test]
    fn a_name_neither_begins_nor_ends_inside_a_chinese_word() {
        let names = key_phrase_names(&[(vec!["电话订单取消", "神话订单取暖", "对话订单取得"], "")]);
        assert_eq!(names, ["订单"]);
    }

    #[test]
    fn what_one_case_says_is_no_name() {
        assert_eq!(
            key_phrase_names(&[(vec!["Zed Quill again", "Broken hinge"], ""), (vec![], "")]),
            [NAMELESS; 2]
        );
    }

    #[test]
    fn a_name_is_kept_while_it_fits_and_loses_phrases_that_no_case_has() {
        let renamed =
            |current| key_phrase_names(&[(CANCEL.to_vec(), current), (LEAK.to_vec(), "")]).remove(0);
        assert_eq!(renamed("contract, cancel (2)"), "contract, cancel (2)");
        assert_eq!(renamed("cancel, quill"), "cancel");
        assert_eq!(renamed("dryer"), "cancel my rental contract");
    }

    #[test]
    fn each_phrase_of_a_name_has_a_witness() {
        assert_eq!(witnesses("washer is leaking, zed (2)", &[CANCEL, LEAK].concat()), [3, 2]);
    }

    #[test]
    fn a_taken_name_gets_the_first_free_number() {
        assert_eq!(distinct_name("leak", |_| false), "leak");
        assert_eq!(distinct_name("leak (2)", |name| name == "leak (2)"), "leak (3)");
    }
}
