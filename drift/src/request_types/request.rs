//! Finds what the user asked for in a transcript.
//!
//! The request is the first thing of substance that the user says. Later turns mostly answer the agent's
//! questions, and would group cases by how the agent behaved.

use pawl_schemas::{Message, Role};

use super::dates::{is_numeric_date, without_dates};
use super::lexicon::{Class, GAP, Word, clauses, is_unspaced, words};

/// More than a model reads of one text.
const MAX_REQUEST_CHARS: usize = 1000;
const MAX_TURN_BYTES: usize = 8192;
const MAX_TURNS: usize = 12;
const MAX_JOINED_TURNS: usize = 3;

/// The user's words without greetings, small talk, dates, ids and `stand_ins`. When the user said nothing else, it is
/// the greeting; when the user wrote no word at all, it is empty.
pub fn request(messages: &[Message], stand_ins: &[&str]) -> String {
    let turns = messages.iter().filter(|message| message.role == Role::User).map(Message::text);
    let turns = turns.filter(|text| !text.trim().is_empty()).take(MAX_TURNS);
    let mut request = String::new();
    let (mut fallback, mut joined) = (String::new(), 0);
    for turn in turns {
        let turn =
            without_ids(&without_stand_ins(&turn[..turn.floor_char_boundary(MAX_TURN_BYTES)], stand_ins));
        let turn = without_dates(&turn);
        let kept = tidy(&clauses(&turn).into_iter().map(without_small_talk).collect::<String>());
        let kept = if kept.contains(char::is_alphabetic) { kept } else { String::new() };
        if weigh(&kept).0 == 0.0 {
            // "What can I do?" says more than "Hi" does.
            if fallback.is_empty() || (joined == 0 && kept.len() > fallback.len()) {
                fallback = if kept.is_empty() { tidy(&turn) } else { kept };
            }
            continue;
        }
        request = format!("{request} {kept}");
        joined += 1;
        // "A problem with my order", or a greeting that the lexicon lacks, needs the next turn as well.
        let (telling, all) = weigh(&request);
        if (telling >= 2.0 && all >= 3.0) || joined == MAX_JOINED_TURNS {
            break;
        }
    }
    let request = if joined == 0 { &fallback } else { request.trim() };
    request.chars().take(MAX_REQUEST_CHARS).collect()
}

/// How many of the words tell requests apart, and how many there are. Two Han characters count as a word.
fn weigh(text: &str) -> (f32, f32) {
    let words = words(text);
    let weight = |word: &Word| if word.unspaced { 0.5 } else { 1.0 };
    let telling = words.iter().filter(|word| matches!(word.class, Class::Content | Class::Identity));
    (telling.map(weight).sum(), words.iter().map(weight).sum())
}

/// Nothing, when the clause only greets, thanks or identifies; else the clause after any greeting.
fn without_small_talk(clause: &str) -> &str {
    use Class::*;
    let words = words(clause);
    let has = |classes: &[Class]| words.iter().any(|word| classes.contains(&word.class));
    let identifies = has(&[Gap]) && !has(&[Content, Vague]);
    let chats = has(&[Greeting, Pleasantry]) && !has(&[Content, Vague, Identity, Number]);
    match words.iter().position(|word| word.class != Greeting) {
        _ if identifies || chats => "",
        Some(first @ 1..) => &clause[words[first].start..],
        _ => clause,
    }
}

fn without_stand_ins(text: &str, stand_ins: &[&str]) -> String {
    let lower = text.to_ascii_lowercase();
    let joins = |c: char| c.is_alphanumeric() && !is_unspaced(c) && !('가'..='힣').contains(&c);
    let mut hidden = vec![false; text.len()];
    for stand_in in stand_ins {
        for (start, found) in lower.match_indices(&stand_in.to_ascii_lowercase()) {
            let end = start + found.len();
            let inside_word = (found.starts_with(joins) && lower[..start].ends_with(joins))
                || (found.ends_with(joins) && lower[end..].starts_with(joins));
            if !inside_word {
                hidden[start..end].fill(true);
            }
        }
    }
    text.char_indices().map(|(at, c)| if hidden[at] { GAP } else { c }).collect()
}

fn without_ids(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c: char| !c.is_ascii_graphic() || ",;".contains(c)) {
        let token = piece.trim_matches(|c: char| !c.is_ascii_alphanumeric() && c != '#');
        if is_id(token) || is_numeric_date(token) {
            kept.push_str(&piece.replacen(token, GAP.encode_utf8(&mut [0; 4]), 1));
        } else {
            kept.push_str(piece);
        }
    }
    kept
}

/// Codes, long numbers, links and addresses; not amounts, dates or short names such as "4G" and "E21".
fn is_id(token: &str) -> bool {
    let count = |wanted: fn(&u8) -> bool| token.bytes().filter(wanted).count();
    let digits = count(u8::is_ascii_digit);
    let longest_number = token.split(|c: char| !c.is_ascii_digit()).map(str::len).max().unwrap_or(0);
    // A quantity such as "100GB" or "20th" has no digit after a letter.
    let is_code = token.len() >= 5
        && token
            .trim_start_matches(|c: char| !c.is_ascii_alphabetic())
            .contains(|c: char| c.is_ascii_digit())
        && (digits >= 3 || count(u8::is_ascii_lowercase) == 0);
    is_code
        || longest_number >= 5
        || (token.starts_with('#') && digits > 0)
        || token.contains("://")
        || token.split_once('@').is_some_and(|(_, host)| host.contains('.'))
}

/// Closes the gaps, and drops a comma that no longer leads anywhere.
fn tidy(text: &str) -> String {
    let text = text.replace(GAP, "");
    let mut tidy = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !tidy.is_empty() && !word.chars().all(|c| ".,".contains(c)) {
            tidy.push(' ');
        }
        tidy.push_str(word);
    }
    let has_words = tidy.contains(char::is_alphanumeric);
    if has_words { tidy.trim_end_matches([',', '，', '、']).into() } else { String::new() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The agent answers each of the user's turns.
    fn asked(turns: &[&str]) -> String {
        let exchange =
            |turn: &&str| [Message::new(Role::User, *turn), Message::new(Role::Assistant, "How can I help?")];
        let mut messages = vec![Message::new(Role::System, "You rent out appliances.")];
        messages.extend(turns.iter().flat_map(exchange));
        request(&messages, &["Ann", "Orlow", "ann.orlow@example.com", "林晓", "555-014-2277"])
    }

    #[test]
    fn a_plain_request_is_left_as_it_is() {
        for text in [
            "Why was I charged $1,250.50 on the 20th for 100GB?",
            "What is my account number?",
            "I need help cancelling, the annual plan is not ok",
            "My dryer shows E21. Is that serious?",
            "How are you going to refund me?",
            "帮我找一个评分4.5分以上，人均100-150元的餐馆。",
            "Où est ma livraison ?",
        ] {
            assert_eq!(asked(&[text]), text);
        }
    }

    #[test]
    fn openings_are_passed_over_in_many_languages() {
        for opening in [
            "hi",
            "Hello there! How are you today? 😊",
            "Good morning, I have a question.",
            "Can you help me?",
            "¡Hola! Buenos días, necesito ayuda",
            "Bonjour, je m’appelle Ann Orlow.",
            "Guten Tag, meine Kundennummer lautet 8812734",
            "Здравствуйте!",
            "السلام عليكم",
            "नमस्ते",
            "สวัสดีครับ",
            "你好，在吗？",
            "我叫林晓，电话555-014-2277。",
            "お世話になっております。",
            "안녕하세요",
            "mia_li_3668",
            "Sure, my user ID is ann_orlow_12, and the reservation ID is 3RK2T9.",
            "Email: ANN.ORLOW@example.com",
            "2",
        ] {
            let turns = [opening, "Please collect the broken fridge.", "Yes, the white one downstairs."];
            assert_eq!(asked(&turns), turns[1], "after {opening:?}");
        }
    }

    #[test]
    fn names_ids_and_greetings_are_cut_from_around_the_request() {
        for (text, expected) in [
            ("Hi! Ann Orlow here. The washer leaks. Contract R-1107. Thanks!", "The washer leaks."),
            ("hello i want to cancel order #4471 today", "i want to cancel order today"),
            ("Where is order 99182734?", "Where is order ?"),
            ("Send Ann's annual statement to ann.orlow@example.com.", "Send 's annual statement to."),
            ("您好我是林晓。冰箱不制冷了，合同号R-1107，谢谢。", "冰箱不制冷了"),
        ] {
            assert_eq!(asked(&[text]), expected);
        }
    }

    #[test]
    fn dates_and_times_are_cut_out() {
        for (text, expected) in [
            ("Deliver the dryer on 2 December.", "Deliver the dryer."),
            ("Collect 2 fridges next Tuesday at 3pm", "Collect 2 fridges"),
            ("May I rebook my flight on May 20th", "May I rebook my flight"),
            ("Book a repair 2026-12-01 14:30", "Book a repair"),
            ("请12月2日上门把冰箱取走。", "请上门把冰箱取走。"),
            ("下周二续租3个月", "续租3个月"),
        ] {
            assert_eq!(asked(&[text]), expected);
        }
    }

    #[test]
    fn a_thin_opening_is_joined_with_what_follows() {
        assert_eq!(
            asked(&["I have a problem with my order", "It's #5512", "It arrived dented", "Red"]),
            "I have a problem with my order It arrived dented"
        );
        assert_eq!(asked(&["Habari yako", "Friji yangu imeharibika"]), "Habari yako Friji yangu imeharibika");
    }

    #[test]
    fn a_greeting_alone_is_kept_and_no_words_give_no_request() {
        assert_eq!(asked(&["Hello?", "thanks"]), "Hello?");
        assert_eq!(asked(&["Hi", "What can you do?"]), "What can you do?");
        assert_eq!(asked(&["", "R-1107", "?!"]), "");
        assert_eq!(asked(&[]), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_text_breaks_it_or_lets_a_stand_in_through(before in "\\PC{0,40}", after in "\\PC{0,40}", copies in 1..400usize) {
            let found = asked(&[&format!("{before} Orlow {after} ").repeat(copies)]);
            prop_assert!(!found.contains("Orlow") && !found.contains(GAP));
            prop_assert!(found.chars().count() <= MAX_REQUEST_CHARS);
        }
    }
}
