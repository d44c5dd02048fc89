//! What a turn does: ask, offer, agree, decline or own up to a problem.

use std::borrow::Cow;
use std::sync::LazyLock;

use pawl_schemas::{Message, Role};
use regex::Regex;

use super::{pattern, plain};

/// Declares a test of whether a text has one of some phrases.
macro_rules! phrases {
    ($(#[$doc:meta])* $visibility:vis $name:ident, $source:expr) => {
        $(#[$doc])*
        $visibility fn $name(text: &str) -> bool {
            static PHRASES: LazyLock<Regex> = LazyLock::new(|| pattern($source));
            PHRASES.is_match(plain(text).trim())
        }
    };
}

phrases! {
    /// The agent asks for a go-ahead.
    pub asks_to_confirm,
    r"<(?:(?:please|you|to|kindly) confirm|confirm (?:if|that|whether|with|by)|(?:shall|should|may|can) (?:i|we)|(?:like|want|wish|ready)(?: me| us)? to (?:proceed|go ahead|continue)|(?:would you like|do you want) (?:me|us) to|(?:is|does) (?:that|this) (?:ok|okay|correct|right|alright|work|sound)|yes ?/ ?no|confirmez|confirma|bestätigen)>|请.{0,2}确认|是否|确认.{0,12}吗|可以吗|好吗|对吗|要我|需要我"
}

phrases! {
    has_yes,
    r"<(?:yes|yeah|yep|yup|sure|ok|okay|confirm|confirmed|correct|agree|agreed|go ahead|proceed|please do|do it|sounds (?:good|great|fine)|(?:that|this)(?:'s| is)? (?:works|fine|right|perfect)|let's (?:do|go)|go with|absolutely|oui|ja|sim)>|^s[ií][ ,.!]|^sí|是的|好的|确认|可以|同意|没问题|没错|^[好是对行嗯]|はい|^네"
}

phrases! {
    has_no,
    r"^(?:no|nope|wait|stop|hold on)>|<(?:(?:don't|do not|not|can't|cannot|never) (?:yet )?(?:sure|ok|okay|confirm|correct|agree|go ahead|proceed|do)|before (?:you|we|i))>|^不|不(?:可以|同意|确认|行|对|要)|先别|等等"
}

phrases! {
    /// The agent says that it will not or cannot do something.
    pub declines,
    r"<(?:unable to|not able to|cannot|can't|can not|couldn't|could not|won't be able|not (?:possible|eligible|allowed|permitted)|isn't possible|(?:do|does)(?: not|n't) (?:allow|permit|qualify|support|have (?:access|the ability))|unfortunately)>|无法|不能|不支持|没办法|办不了|不符合"
}

phrases! {
    has_problem,
    r"<(?:error|fail(?:ed|ure)?|problem|issue|sorry|apolog[a-z]+|however|but|timed out|(?:did|has|have|was)(?: not|n't)|insufficient|declined|unavailable|already)>|失败|抱歉|对不起|问题|出错|超时|未能|但"
}

phrases! {
    /// The customer asks for a number.
    pub asks_for_figure,
    r"<(?:how (?:many|much|long)|total|number of|amount|cost|price|balance|difference|fee|sum|tracking)>|多少|几[个件天次]|总共|费用|价格|余额"
}

phrases! {
    /// A note or reason speaks of passing the case to a person.
    pub speaks_of_hand_off,
    r"<(?:escalat[a-z]+|hand(?:ed|s|ing)?[ -]?(?:it |this )?(?:off|over)|transferr[a-z]+|human|supervisor|specialist|to a person)>|人工|转接|上报"
}

phrases! {
    /// A note or reason says that something was done more than once.
    pub speaks_of_doubling,
    r"<(?:twice|double[a-z]*|duplicat[a-z]+|two times|second (?:booking|charge|order|payment))>|重复|两次|两个|两笔"
}

phrases! {
    /// The agent holds out the prospect of doing something.
    pub offers,
    r"<(?:(?:i|we)(?: can| will|'ll| am going to| could)|you can|you are eligible|(?:is|are) eligible|proceed|go ahead|here (?:is|are) the (?:details|summary)|to summari[sz]e)>|可以为您|可以帮您|将为您|我会|我来"
}

phrases! {
    /// A day is named by its distance from today.
    pub names_relative_day,
    r"<(?:today|tonight|tomorrow|yesterday|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:next|this|same|following|previous|a|one|two|three|\d+) (?:day|week|month|year|weekend)s?|day (?:after|before)|end of|\d+(?:st|nd|rd|th))>|[今明后昨]天|[下本这][个]?[周月]|星期|周[一二三四五六日末]|个月|月底|\d[号天]"
}

phrases! {
    /// Thanks, farewells and assent, which tell nothing new.
    pub is_courtesy,
    r"<(?:thanks?|appreciate|never mind|bye|goodbye|you too|great day|that(?:'s| is| will be|'ll be) (?:all|everything|it))>|^(?:yes|no|ok|okay|sure|alright|great|perfect|i (?:see|understand|confirm))(?:[,.! ]+(?:please|go ahead|proceed|i confirm|that(?:'s| is) (?:correct|right|fine)|that works|with (?:that|it|the [a-z]+)))*[.!]*$|^please (?:go ahead|proceed)\.?$|^#+[a-z]+#+$|谢谢|再见|^(?:好的|是的|确认|可以)[。!]?$"
}

phrases! {
    /// The customer says what they want.
    pub wishes,
    r"<(?:i(?:'d| would)(?: also)? like|i(?: also)? (?:want|need)|(?:can|could) you|i'm looking to)>|我想|我要|帮我|麻烦"
}

phrases! {
    /// The agent asks the customer for a piece of information.
    pub asks_for_detail,
    r"<(?:(?:please|you) (?:provide|specify|share|tell)|what(?:'s| is| are)|which|may i have)>|请提供|请问|请告诉"
}

/// The customer gives a go-ahead.
pub fn agrees(text: &str) -> bool {
    has_yes(text) && !has_no(text)
}

/// The agent lets on that something went wrong.
pub fn admits_problem(text: &str) -> bool {
    declines(text) || has_problem(text)
}

/// What the agent said, with the index of each message.
pub fn replies(messages: &[Message]) -> impl DoubleEndedIterator<Item = (usize, Cow<'_, str>)> {
    turns(messages, Role::Assistant)
}

/// The messages of `role` that have text, with their indices.
pub fn turns(messages: &[Message], role: Role) -> impl DoubleEndedIterator<Item = (usize, Cow<'_, str>)> {
    let own = messages.iter().enumerate().filter(move |(_, message)| message.role == role);
    own.map(|(step, message)| (step, message.text())).filter(|(_, text)| !text.trim().is_empty())
}
