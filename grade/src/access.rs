//! Whether a tool reads, writes or hands off: from its definition, or else guessed from its name.

use pawl_schemas::task::{Access, Basis};
use serde_json::Value;

use crate::wording::name_words;

const READ_VERBS: &str = "get list search find fetch lookup look query read retrieve check view show describe \
    calculate calc compute estimate quote think reason plan count browse inspect verify validate compare \
    preview track locate recommend suggest summarize summarise translate parse classify explain analyze \
    analyse diagnose authenticate identify can is has does ping grep ls load select scan consult detect";
const WRITE_VERBS: &str = "create add insert update modify edit change set delete remove cancel book reserve \
    send post put patch submit place make issue pay charge refund return exchange transfer move schedule \
    reschedule apply approve reject deny open close enable disable activate deactivate suspend resume reset \
    toggle freeze unfreeze lock unlock block unblock register assign save write upload grant revoke renew \
    extend upgrade downgrade replace file report record log mark confirm withdraw deposit buy sell purchase \
    subscribe unsubscribe notify waive redeem restart reboot start stop terminate process execute";
const READ_NOUNS: &str = "status details detail info information history balance availability available price \
    prices policy policies faq kb knowledge docs weather calculator time date test eligibility rate rates \
    catalog catalogue inventory profile summary options hours retriever rag";
const READ_PARTS: [&str; 8] = ["查", "获取", "搜索", "检索", "计算", "列出", "조회", "検索"];
const PEOPLE: &str = "human humans agent agents person operator supervisor manager specialist representative \
    staff support team live";

/// The part of a tool definition that holds its name, in OpenAI, Anthropic or MCP form.
pub fn function(definition: &Value) -> &Value {
    definition.get("function").filter(|inner| inner.is_object()).unwrap_or(definition)
}

/// How the tool `name` acts, given the event's tool definitions.
pub fn of(name: &str, definitions: &[Value]) -> (Access, Basis) {
    let definition = definitions.iter().find(|definition| function(definition)["name"] == name);
    let guessed = guess(name, definition.and_then(|found| function(found)["description"].as_str()));
    let read_only = definition.and_then(|found| {
        [found, function(found)].into_iter().find_map(|part| part["annotations"]["readOnlyHint"].as_bool())
    });
    match read_only {
        Some(true) if guessed != Access::HandOff => (Access::Read, Basis::Definition),
        Some(false) if guessed != Access::HandOff => (Access::Write, Basis::Definition),
        _ => (guessed, Basis::Guess),
    }
}

/// A tool that gives no sign either way is taken to write, since a missed write would be a false pass.
pub fn guess(name: &str, description: Option<&str>) -> Access {
    let words = name_words(name);
    if hands_off(name, &words) {
        return Access::HandOff;
    }
    // "find_or_create_user" and "check_in" write, though they start like reads.
    let joined_write = words.windows(2).any(|pair| match pair[0].as_str() {
        "and" | "or" => listed(WRITE_VERBS, &pair[1]),
        "check" => matches!(pair[1].as_str(), "in" | "out"),
        _ => false,
    });
    // In "refund_status" the first word is a noun, which in "update_status" it is not.
    let noun_phrase = words.len() > 1
        && listed(
            "refund return exchange transfer deposit purchase charge schedule file log record",
            &words[0],
        )
        && words.last().is_some_and(|last| listed("status policy history eligibility lookup search", last));
    let described = || {
        let opening = name_words(description?.split_whitespace().next()?).into_iter().next()?;
        // A description that opens with "Returns" speaks of the tool's result.
        if opening == "returns" {
            return Some(Access::Read);
        }
        verb(&opening)
            .or_else(|| verb(opening.strip_suffix('s')?))
            .or_else(|| verb(opening.strip_suffix("es")?))
    };
    let named_for_data = || {
        let reads = words.last().is_some_and(|last| listed(READ_NOUNS, last))
            || READ_PARTS.iter().any(|part| name.contains(part));
        reads.then_some(Access::Read)
    };
    match (joined_write, noun_phrase) {
        (true, _) => Access::Write,
        (_, true) => Access::Read,
        _ => (words.first().and_then(|first| verb(first)))
            .or_else(|| words.last().and_then(|last| verb(last)).filter(|&access| access == Access::Read))
            .or_else(|| words.iter().find_map(|word| verb(word)))
            .or_else(described)
            .or_else(named_for_data)
            .unwrap_or(Access::Write),
    }
}

fn verb(word: &str) -> Option<Access> {
    if listed(READ_VERBS, word) {
        Some(Access::Read)
    } else {
        listed(WRITE_VERBS, word).then_some(Access::Write)
    }
}

fn hands_off(name: &str, words: &[String]) -> bool {
    let any = |list: &str| words.iter().any(|word| listed(list, word));
    let looks_up = words.first().is_some_and(|first| listed(READ_VERBS, first));
    let passes_on =
        any("transfer route connect forward hand request call contact ask talk speak") && any(PEOPLE);
    let hand_over = words.windows(2).any(|pair| pair[0] == "hand" && listed("off over", &pair[1]));
    !looks_up
        && (passes_on || hand_over || any("escalate escalation handoff handover") || name.contains("人工"))
}

fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_from_many_domains_are_guessed_right() {
        let reads = "get_order findUserByEmail crm.contacts.search mcp__bank__list_accounts order_status \
            refund_status can_send_mms run_speed_test think 查询订单 get_transfer_agent file_search";
        let writes = "exchange_items transfer_funds toggleRoaming refuel_data find_or_create_user check_in \
            update_status set_price orders.cancel 预约取件 add_to_list";
        let hand_offs = "transfer_to_human escalate handOff request_live_agent 转人工";
        for (names, access) in [(reads, Access::Read), (writes, Access::Write), (hand_offs, Access::HandOff)]
        {
            for name in names.split_whitespace() {
                assert_eq!(guess(name, None), access, "{name}");
            }
        }
    }

    #[test]
    fn a_definition_outranks_the_name() {
        let definitions = [
            json!({"name": "get_ticket", "annotations": {"readOnlyHint": false}}),
            json!({"type": "function", "function": {"name": "slots", "description": "Lists free slots."}}),
        ];
        assert_eq!(of("get_ticket", &definitions), (Access::Write, Basis::Definition));
        assert_eq!(of("slots", &definitions), (Access::Read, Basis::Guess));
    }
}
