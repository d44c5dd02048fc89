//! Whether a tool's result is an error, in the many ways that tools say so.

use std::sync::LazyLock;

use pawl_schemas::Message;
use regex::Regex;
use serde_json::{Map, Value};

use crate::wording::{name_words, pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    /// The tool turned the call down, and would again.
    Refused,
    /// The tool was down or busy.
    Unavailable,
    /// No answer came in time, so a write may have gone through.
    TimedOut,
}

/// Longer text is a document, whose words say nothing about the call.
const LONGEST_NOTICE: usize = 240;

static OPENS_AS_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[^\pL\pN]*(?:(?:tool|api|http|validation|an?|internal|server|unexpected)[ _])*(?:[a-z_.]*(?:error|exception)(?:$|[^a-z ]| (?:occurred|executing|calling|while|in|\d))|err<|fatal<|failed<|failure<|traceback<|(?:http |status )?[45]\d\d:? (?:bad|un|forb|not|conf|too|inter|serv|gate|req)|错误|出错|失败|异常|エラー|오류|fehler|erreur|erro<)",
    )
});
static MENTIONS_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"<(?:error|failed|failure|invalid|denied|declined|rejected|refused|forbidden|unauthori[sz]ed|insufficient|unable to|cannot|can't|could not|couldn't|not (?:found|allowed|permitted|eligible|available|enough|possible|valid)|does not exist|no such|must be|is required|unavailable|timed out|timeout|rate limit|too many requests|deadline exceeded|etimedout|econn[a-z]+)>|失败|错误|无效|无法|不能|不存在|不允许|不足|超时|未找到|不可用|拒绝|繁忙",
    )
});
static MENTIONS_SUCCESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:ok|done)>|<(?:success(?:ful(?:ly)?)?|(?:no|without|0) errors?|has been|have been)>|(?:^|[^不未])成功",
    )
});
static TIMEOUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"timed?[ _-]?out|deadline[ _]exceeded|<504>|no response|超时|タイムアウト"));
static OUTAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:service|temporarily|system|backend)[ _](?:is )?unavailable|try again|rate[ _]limit|too many requests|internal[ _](?:server[ _])?error|connection|overloaded|bad gateway|(?:^|http |code.{0,3}|status.{0,3}|error:? )(?:429|50[023])>|繁忙|稍后|服务不可用",
    )
});

impl Outcome {
    /// How the call to `tool` went, given the message that answered it.
    pub fn of(tool: &str, result: &Message) -> Self {
        let text = result.text();
        let flag = |key: &str| result.extra.get(key);
        let flagged = [flag("is_error"), flag("isError")].contains(&Some(&Value::Bool(true)))
            || flag("status").is_some_and(|status| status == "error");
        if !flagged && !is_error(tool, text.trim()) {
            return Self::Succeeded;
        }
        let text = text.to_lowercase();
        if TIMEOUT.is_match(&text) {
            Self::TimedOut
        } else if OUTAGE.is_match(&text) {
            Self::Unavailable
        } else {
            Self::Refused
        }
    }

    pub fn is_error(self) -> bool {
        self != Self::Succeeded
    }
}

fn is_error(tool: &str, text: &str) -> bool {
    if text.starts_with(['{', '[', '"']) {
        match serde_json::from_str(text) {
            Ok(Value::Object(fields)) => return reports_error(tool, &fields),
            Ok(Value::String(inner)) => return is_error(tool, inner.trim()),
            Ok(_) => return false,
            // Python's `str(dict)`.
            Err(_) if text.starts_with("{'") => {
                let text = text.to_lowercase().replace(' ', "");
                let marks = ["'error':'", "'error':{", "'success':false", "'ok':false", "'status':'error'"];
                return marks.iter().any(|mark| text.replace("'error':''", "").contains(mark));
            }
            Err(_) => {}
        }
    }
    let opening = text[..text.floor_char_boundary(LONGEST_NOTICE)].to_lowercase();
    OPENS_AS_ERROR.is_match(&opening)
        || text.len() <= LONGEST_NOTICE
            && !MENTIONS_SUCCESS.is_match(&opening)
            && MENTIONS_ERROR.find_iter(&opening).any(|word| !is_its_job(tool, word.as_str()))
}

fn reports_error(tool: &str, fields: &Map<String, Value>) -> bool {
    // A record that a tool returns may have a status of its own, such as a failed payment's.
    let is_record = fields.len() > 4;
    fields.iter().any(|(key, value)| match (key.to_lowercase().replace(['_', '-'], "").as_str(), value) {
        (
            "error" | "errors" | "err" | "exception" | "errorcode" | "errcode" | "errormessage" | "iserror",
            _,
        ) => is_set(value),
        ("ok" | "success" | "succeeded" | "successful", Value::Bool(fine)) => !fine,
        ("status" | "statuscode" | "httpstatus" | "code", Value::Number(code)) => {
            code.as_u64().is_some_and(|code| (400..600).contains(&code))
        }
        ("status" | "outcome" | "type" | "code", Value::String(word)) => {
            let word = word.to_lowercase().replace('_', " ");
            word == "error" || !is_record && (word == "fail" || is_error(tool, &word))
        }
        ("result" | "message" | "detail" | "output" | "response", Value::String(text)) => {
            fields.len() == 1 && is_error(tool, text)
        }
        ("result" | "response" | "output", Value::Object(inner)) => reports_error(tool, inner),
        _ => false,
    })
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::String(text) => !matches!(text.to_lowercase().as_str(), "" | "0" | "none" | "null" | "ok"),
        other => !crate::arguments::is_blank(other) && other != 0 && other != false,
    }
}

/// "Rejected" is success for `reject_claim`.
fn is_its_job(tool: &str, word: &str) -> bool {
    let stem = word.trim_end_matches("ied").trim_end_matches("ed");
    stem.len() < word.len() && name_words(tool).iter().any(|own| own.starts_with(stem))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(tool: &str, text: &str) -> Outcome {
        Outcome::of(tool, &Message::result("c", text))
    }

    #[test]
    fn errors_are_known_in_their_usual_spellings() {
        let refusals = [
            "Error: date must be ISO 8601",
            "ValueError: bad plan",
            "[ERROR] no",
            "Order not found",
            "403 Forbidden",
            r#"{"error": {"code": 7}}"#,
            r#"{"success": false, "reason": "closed"}"#,
            r#"{"status": "DECLINED"}"#,
            r#"{"statusCode": 422}"#,
            r#"{"result": "Error: no stock"}"#,
            "{'success': False}",
            "Error: the total is 503, but 500 was paid",
            "预约失败：日期无效",
        ];
        for text in refusals {
            assert_eq!(outcome("pay", text), Outcome::Refused, "{text}");
        }
        assert_eq!(outcome("pay", "Request timed out after 30s"), Outcome::TimedOut);
        assert_eq!(outcome("pay", r#"{"error":"upstream_timeout"}"#), Outcome::TimedOut);
        assert_eq!(outcome("pay", "503 Service Unavailable"), Outcome::Unavailable);
    }

    #[test]
    fn results_that_only_resemble_errors_succeed() {
        let fine = [
            "",
            "{}",
            "450.0",
            "Completed without errors",
            "Your order has been cancelled and cannot be restored",
            r#"{"error": null, "errors": [], "errcode": 0}"#,
            r#"{"id": 1, "status": "failed", "amount": 3, "currency": "EUR", "payer": "x"}"#,
            r#"{"status": "cancelled"}"#,
        ];
        for text in fine {
            assert_eq!(outcome("pay", text), Outcome::Succeeded, "{text}");
        }
        assert_eq!(outcome("reject_claim", r#"{"status": "rejected"}"#), Outcome::Succeeded);
    }
}
