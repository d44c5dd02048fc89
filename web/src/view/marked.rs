//! Case text with its stand-ins marked.

use aho_corasick::{AhoCorasick, MatchKind};
use askama::Template;
use askama::filters::HtmlSafe;
use pawl_redact::Kind;
use schemars::JsonSchema;
use serde::Serialize;

use super::format;

/// An invented value that has taken the place of a personal one.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StandIn {
    pub text: String,
    pub kind: Kind,
}

pub struct Marker {
    kinds: Vec<Kind>,
    finder: Option<AhoCorasick>,
}

/// Safe in HTML because its template escapes every piece.
#[derive(Template, Default, Clone)]
#[template(
    ext = "html",
    source = r#"<span lang="{{ language }}">
        {%- for (text, kind) in pieces -%}
            {%- if let Some(kind) = kind -%}
                <mark class="stand-in" title="A stand-in: {{ format::words(kind) }}">{{ text }}</mark>
            {%- else -%}{{ text }}{%- endif -%}
        {%- endfor -%}
    </span>"#
)]
pub struct Marked {
    language: &'static str,
    pieces: Vec<(String, Option<Kind>)>,
}

impl HtmlSafe for Marked {}

impl Marker {
    pub fn new(stand_ins: &[StandIn]) -> Self {
        let usable = || stand_ins.iter().filter(|stand_in| !stand_in.text.is_empty());
        let mut finder = AhoCorasick::builder();
        finder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        let finder = finder.build(usable().map(|stand_in| &stand_in.text)).ok();
        Self { kinds: usable().map(|stand_in| stand_in.kind).collect(), finder }
    }

    pub fn mark(&self, text: &str) -> Marked {
        let (mut pieces, mut done) = (Vec::new(), 0);
        let bytes = text.as_bytes();
        let splits_a_word = |at: usize| {
            let (before, after) = (at.checked_sub(1).map(|at| bytes[at]), bytes.get(at));
            before.zip(after).is_some_and(|(before, after)| {
                [u8::is_ascii_alphabetic, u8::is_ascii_digit]
                    .iter()
                    .any(|class| class(&before) && class(after))
            })
        };
        for found in self.finder.iter().flat_map(|finder| finder.find_iter(text)) {
            // A phone number's stand-in follows its trunk or country code without a gap.
            let is_phone = self.kinds[found.pattern()] == Kind::Phone;
            if (is_phone || !splits_a_word(found.start())) && !splits_a_word(found.end()) {
                pieces.push((text[done..found.start()].into(), None));
                pieces.push((text[found.range()].into(), Some(self.kinds[found.pattern()])));
                done = found.end();
            }
        }
        pieces.push((text[done..].into(), None));
        Marked { language: format::language(text), pieces }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stand_ins_are_marked_as_whole_words_and_all_text_is_escaped() {
        let marker =
            Marker::new(&["Ann", "<b>", "王芳"].map(|text| StandIn { text: text.into(), kind: Kind::Name }));
        let mark = |text| format!(r#"<mark class="stand-in" title="A stand-in: name">{text}</mark>"#);
        assert_eq!(
            marker.mark("<i>ann, annual <b>我是王芳").to_string(),
            format!(
                r#"<span lang="zh">&#60;i&#62;{}, annual {}我是{}</span>"#,
                mark("ann"),
                mark("&#60;b&#62;"),
                mark("王芳")
            )
        );
    }
}
