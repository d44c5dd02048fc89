//! What is and is not personal, sentence by sentence.

use crate::{Stored, redactor, said};

const FILES: [&str; 5] = [
    include_str!("sentences/mixed.txt"),
    include_str!("sentences/english.txt"),
    include_str!("sentences/secrets.txt"),
    include_str!("sentences/european.txt"),
    include_str!("sentences/east_asian.txt"),
];

/// Each line's text, and for each of its characters whether it must (`Some(true)`) or may (`None`) be replaced.
pub fn marked() -> impl Iterator<Item = (String, Vec<Option<bool>>)> {
    FILES.iter().flat_map(|file| file.lines()).filter(|line| !line.starts_with('#')).map(|line| {
        let (mut text, mut marks, mut mark) = (String::new(), Vec::new(), Some(false));
        for c in line.replace("\\n", "\n").chars() {
            match c {
                '⟦' => mark = Some(true),
                '⟨' => mark = None,
                '⟧' | '⟩' => mark = Some(false),
                _ => {
                    text.push(c);
                    marks.push(mark.filter(|_| c.is_alphanumeric()));
                }
            }
        }
        (text, marks)
    })
}

#[test]
fn personal_data_is_found_and_the_rest_is_kept() {
    let redactor = redactor();
    let wrong = marked().filter_map(|(text, marks)| {
        let (redacted, spans) = redactor.redact_text("case", &text).unwrap();
        let is_replaced = |at: usize| spans.iter().any(|span| (span.start..span.end).contains(&at));
        let is_right =
            marks.iter().enumerate().all(|(at, mark)| mark.is_none_or(|must| must == is_replaced(at)));
        (!is_right).then(|| format!("{text}\n{}", *redacted))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n\n"), "");
}

#[test]
fn a_second_scan_changes_nothing_and_learns_nothing() {
    let redactor = redactor();
    let changed = marked().filter_map(|(text, _)| {
        let stored = Stored::of(&redactor, &[said(&text)]);
        let mut ledger = stored.ledger.clone();
        let quoted = (stored.event(), stored.text(0));
        let again = redactor.rescan("case-1", &mut ledger, quoted.clone()).unwrap().into_inner();
        (again != quoted || ledger != stored.ledger)
            .then(|| format!("{}\n{}\n{}", quoted.1, again.0.messages[0].text(), again.1))
    });
    assert_eq!(changed.collect::<Vec<_>>().join("\n\n"), "");
}
