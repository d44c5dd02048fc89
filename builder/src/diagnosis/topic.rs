//! Whether a turn speaks of what a tool does, judging by the tool's name.

use pawl_grade::wording::{name_words, plain};

/// Everyday words for the verbs that tools are named with. Each is matched as the start of a word.
const VERBS: [&str; 12] = [
    "update modify edit change set|updat modif chang switch correct upgrad downgrad adjust add 改 更新 换",
    "cancel void|cancel 取消 退订",
    "book reserve schedule create place order make|book reserv schedul arrang order creat collect 预约 预订 安排 下单",
    "reschedule move|reschedul move chang postpon 改",
    "refund credit|refund reimburs credit 退款 退还",
    "return|return 退",
    "exchange replace swap|exchang swap replac 换",
    "send issue grant|send issu offer compensat 发",
    "delete remove|delet remov 删",
    "extend renew|extend extens renew 续 延",
    "transfer pay charge|transfer pay charg send 转 付",
    "suspend freeze block lock|suspen freez frozen block lock 冻结 停",
];

pub struct Topic {
    verbs: Vec<String>,
    /// The last word of the name, which tells a tool from its siblings: the address in `modify_order_address`.
    object: Option<String>,
    /// Any change is an "update", so such a verb says little alone.
    is_vague: bool,
}

impl Topic {
    pub fn of(tool: &str) -> Self {
        let words = name_words(tool);
        let entry = |word: &String| {
            let mut entries = VERBS.iter().filter_map(|entry| entry.split_once('|')).enumerate();
            entries
                .find(|(_, (names, _))| names.split(' ').any(|name| name == word))
                .map(|(i, (_, stems))| (i, stems))
        };
        let stem = |word: &String, length| word.chars().take(length).collect::<String>();
        let known = words.iter().find_map(entry);
        Self {
            verbs: match known {
                Some((_, stems)) => stems.split(' ').map(Into::into).collect(),
                None => words.iter().take(1).map(|verb| stem(verb, 5)).collect(),
            },
            object: words.iter().skip(1).next_back().map(|object| stem(object, 3)),
            is_vague: known.is_some_and(|(i, _)| i == 0),
        }
    }

    /// Whether `text` has the tool's verb.
    pub fn has_verb(&self, text: &str) -> bool {
        let text = plain(text);
        self.verbs.iter().any(|verb| starts_a_word(verb, &text))
    }

    /// Whether `text` has the verb and, where that is vague, the object too.
    pub fn is_in(&self, text: &str) -> bool {
        self.has_verb(text) && !self.is_surely_absent(text)
    }

    /// Whether `text` cannot be about this tool. Only a vague verb's object tells: nobody asks to "update the address"
    /// without the word, while there are many ways to ask for a refund.
    pub fn is_surely_absent(&self, text: &str) -> bool {
        let lacks = |object: &String| !is_mostly_foreign(text) && !starts_a_word(object, &plain(text));
        self.is_vague && self.object.as_ref().is_some_and(lacks)
    }
}

/// Tools have English names, which such a text cannot be expected to use.
fn is_mostly_foreign(text: &str) -> bool {
    text.chars().filter(|c| !c.is_ascii()).count() * 4 > text.chars().count()
}

pub fn starts_a_word(stem: &str, text: &str) -> bool {
    text.match_indices(stem)
        .any(|(at, _)| !stem.is_ascii() || !text[..at].ends_with(|c: char| c.is_ascii_alphabetic()))
}
