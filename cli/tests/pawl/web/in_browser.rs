use std::fs;

use serde_json::{Value, json};

use super::browser::{Browser, ENTER};
use super::*;

/// Signs the browser in as someone new, through their one-time link.
fn arrive(browser: &Browser, link: &str, name: &str) {
    browser.open(link);
    browser.fill("[name=password]", &format!("{PASSWORD}{ENTER}"));
    browser.sees(".menu summary", name);
}

fn task_path(browser: &Browser) -> String {
    browser.evaluate("return location.pathname").as_str().unwrap().trim_end_matches("/edit").into()
}

#[test]
fn a_note_only_case_goes_from_confirmation_through_two_reviewers_to_export() {
    let site =
        Site::new("[review]\nquorum = 2\nsecond_review_percent = 0", &[noted_case("case-1", "fridge")]);
    let browser = Browser::new(&site.server.url);
    let log = site.server.log();
    browser.open(log[log.find("/welcome").unwrap()..].lines().next().unwrap());
    browser.fill("[name=name]", "first");
    browser.fill("[name=password]", &format!("{PASSWORD}{ENTER}"));
    browser.sees("h1", "Home");

    browser.press("gc");
    browser.sees("tr", "Please collect the fridge");
    browser.press("jxc");
    browser.sees("tr .badge", "Confirmed");
    browser.open("/queue?list=needs_work");
    browser.press(&format!("j{ENTER}"));
    browser.sees("#reference", "Nobody has said what was right");
    browser.press("e");

    // The refused booking is edited, the cancellation dropped, and the reminder added from its schema.
    let item = |n| format!("[data-list=actions] > .item:nth-child({n})");
    browser.click(&format!("{} [data-fate=edit]", item(1)));
    browser.fill(&format!("{} [name=date]", item(1)), "2026-12-01");
    browser.choose(&format!("{} [name=window]", item(1)), "morning");
    browser.click(&format!("{} .field button", item(1)));
    browser.fill(&format!("{} [name=floors]", item(1)), "3");
    browser.click(&format!("{} [data-fate=drop]", item(2)));
    browser.click("[data-add=new-call]");
    browser.choose(&format!("{} select[data-tool]", item(3)), "schedule_reminder");
    browser.fill(&format!("{} [name=contract]", item(3)), "R-1107");
    browser.fill("[name=must_tell]", "1 December");
    browser.fill("[name=reply]", "Your pickup is booked for 1 December.");
    browser.click("button[form=editor]");
    browser.sees("#proof .badge", "Holds");
    let task = task_path(&browser);

    browser.press("b");
    browser.sees("#production .wrong", "First wrong step");
    browser.sees("#production .call.bad", "Not in the reference");
    browser.sees("#reference .differs", "2026-12-01");
    browser.press("a");
    browser.sees(".tabs", "With others");
    assert_eq!(site.pawl.run(&["tasks", "list", "--format", "json"]).json()[0]["status"], "awaiting_review");

    browser.open("/accounts");
    browser.press("n");
    browser.fill("#add [name=name]", &format!("second{ENTER}"));
    browser.sees("#secret[open]", "Send them this link");
    let link = browser.evaluate("return document.querySelector('#secret input').value");
    arrive(&browser, link.as_str().unwrap().strip_prefix(&site.server.url).unwrap(), "second");
    browser.press("n");
    browser.sees(".action-bar", "It has 1 of 2 approvals");
    browser.press("a");
    browser.sees(".empty", "Nothing is waiting for you");
    browser.open(&task);
    browser.sees("header .badge", "Approved");
    assert_eq!(browser.complaints(), [""; 0]);

    let folder = tempfile::tempdir().unwrap();
    let into = folder.path().join("tasks");
    site.pawl.run(&["export", into.to_str().unwrap(), "--holdout"]).ok();
    let files = fs::read_dir(into.join("tasks"))
        .unwrap()
        .map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let exported: Value = serde_json::from_str(&files.collect::<String>()).unwrap();
    assert_eq!(
        (&exported["version"], &exported["reference"]["origin"]["from"]),
        (&json!(2), &json!("reviewer"))
    );
    let booking = json!({"contract": "R-1107", "date": "2026-12-01", "window": "morning", "floors": [3]});
    let effects = json!([{"name": "book_pickup", "arguments": booking}, {"name": "schedule_reminder", "arguments": {"contract": "R-1107"}}]);
    assert_eq!(exported["success"]["effects"], effects);
}

#[test]
fn markup_and_script_in_a_case_stay_text_on_every_page() {
    const MARKUP: &str = r#"'"></textarea></title></code><img id=planted src=x onerror="window.ran=1"><script>window.ran=1</script>"#;
    let mut case = resolved_case("case-1", "book_pickup");
    for field in ["id", "agent", "reason"] {
        case[field] = MARKUP.into();
    }
    case["source_url"] = "javascript:window.ran=1".into();
    case["versions"] = json!({MARKUP: MARKUP});
    case["resolution"]["note"] = MARKUP.into();
    case["resolution"]["reply"] = MARKUP.into();
    case["tools"][0]["function"]["description"] = MARKUP.into();
    case["tools"][0]["function"]["parameters"]["properties"][MARKUP] =
        json!({"description": MARKUP, "enum": [MARKUP]});
    case["messages"][4]["tool_calls"][0]["function"] = json!({"name": MARKUP, "arguments": {MARKUP: MARKUP}});
    for step in [0, 1, 3, 5, 6] {
        let said = &mut case["messages"][step]["content"];
        *said = format!("{} {MARKUP}", said.as_str().unwrap()).into();
    }
    let site = Site::new("", &[case]);
    site.pawl.run(&["tasks", "draft"]).ok();
    let browser = Browser::new(&site.server.url);
    arrive(&browser, &site.invite("reader", "admin"), "reader");

    let is_inert = || {
        browser.sees("main", "<script>window.ran=1</script>");
        let traces = "return [window.ran ?? null, document.querySelectorAll('#planted, main script, a[href^=javascript]').length]";
        assert_eq!(browser.evaluate(traces), json!([null, 0]));
    };
    browser.open("/cases");
    is_inert();
    browser.click("[data-row] a");
    browser.sees("h2", "Transcript");
    is_inert();
    browser.press("o");
    browser.sees("h2", "Proof");
    is_inert();
    let task = task_path(&browser);
    for part in ["reference", "input", "brief", "fixtures", "graders", "diagnosis", "tools", "json"] {
        browser.open(&format!("{task}/edit?part={part}"));
        is_inert();
    }
    browser.open(&task);
    browser.press("c");
    browser.fill("#changes textarea", MARKUP);
    browser.click("#changes .primary");
    browser.sees("h1", "Queue");
    for page in ["/queue?list=needs_work", &task] {
        browser.open(page);
        is_inert();
    }
    // Had anything been parsed as markup, the policy would have refused it aloud.
    assert_eq!(browser.complaints(), [""; 0]);

    // And were the escaping ever to fail, the policy would still run nothing.
    browser.evaluate("try { document.body.setAttribute('onclick', 'window.ran=1') } catch {}");
    browser.click("h1");
    assert_eq!(browser.evaluate("return window.ran ?? null"), Value::Null);
    assert!(!browser.complaints().is_empty());
}

#[test]
fn each_form_saves_only_what_was_changed_and_a_stale_one_overwrites_nothing() {
    let site = site_with_tasks(Pawl::new(), "", 1);
    let other = site.person("other", "reviewer");
    let task = format!("/tasks/{}", other.get("/cases/case-0")["task_id"].as_str().unwrap());
    let browser = Browser::new(&site.server.url);
    arrive(&browser, &site.invite("editor", "reviewer"), "editor");
    let save = |version: u32| {
        browser.click("button[form=editor]");
        browser.sees(".crumbs", &format!("version {version}"));
    };
    for part in ["reference", "input", "brief", "fixtures", "graders", "diagnosis"] {
        browser.open(&format!("{task}/edit?part={part}"));
        browser.click("button[form=editor]");
        browser.sees("#toast", "othing has changed");
    }
    browser.choose("[name=cause]", "Prompt");
    save(2);
    browser.open(&format!("{task}/edit?part=brief"));
    browser.fill("[name=when_asked]", "住在三楼\nThe lift is broken");
    save(3);
    browser.open(&format!("{task}/edit?part=graders"));
    browser.click("[name=tool][value=cancel_contract]");
    browser.click("[data-add=new-confirmation]");
    save(4);
    browser.open(&format!("{task}/edit?part=fixtures"));
    browser.click("[data-add=new-fixture]");
    let added = "[data-list=fixtures] > .item:last-child";
    browser.choose(&format!("{added} select"), "book_pickup");
    browser.fill(&format!("{added} [name=contract]"), "R-1107");
    browser.fill(&format!("{added} [name=date]"), "2026-12-01");
    browser.click(&format!("{added} .field button"));
    browser.fill(&format!("{added} [name=floors]"), "9007199254740993");
    browser.fill(&format!("{added} [name=result]"), r#"{"email": "ann.lee@mailbox.test"}"#);
    save(5);
    browser.open(&format!("{task}/edit?part=input"));
    browser.click("[data-add=new-message]");
    browser.fill("[data-list=input] > .item:last-child textarea", "Thank you.");
    save(6);

    let edits = other.get(&task)["edits"].take();
    let edited: Vec<_> = edits.as_object().unwrap().keys().collect();
    assert_eq!(edited, ["cause", "input", "brief", "fixtures", "forbidden_tools", "process"]);
    assert_eq!(edits["brief"]["when_asked"], json!(["住在三楼", "The lift is broken"]));
    let [fixture] = &edits["fixtures"].as_array().unwrap()[..] else {
        panic!("the recorded ones were saved too")
    };
    assert_eq!(fixture["call"]["arguments"]["floors"], json!([9007199254740993u64]));
    assert!(!fixture["result"].as_str().unwrap().contains("ann.lee"));

    other.api(&format!("PATCH {task}"), json!({"version": 6, "edits": {"max_steps": 9}})).json();
    browser.fill("[data-list=input] > .item:last-child textarea", "Thanks.");
    browser.click("button[form=editor]");
    browser.sees("#toast", "now at version 7");
    assert_eq!(other.get(&task)["edits"]["input"], edits["input"]);
}

#[test]
fn selected_text_is_replaced_as_personal_data_and_a_task_is_rejected_by_keyboard() {
    let site = site_with_tasks(Pawl::new(), "", 1);
    let browser = Browser::new(&site.server.url);
    arrive(&browser, &site.invite("reader", "reviewer"), "reader");
    browser.press("n");
    browser.sees(".step.user", "quillfeather");
    browser.evaluate(
        "const texts = document.createTreeWalker(document.querySelector('.step.user .said'), NodeFilter.SHOW_TEXT);
         while (!texts.nextNode().data.includes('quillfeather'));
         const [text, at] = [texts.currentNode, texts.currentNode.data.indexOf('quillfeather')];
         getSelection().setBaseAndExtent(text, at, text, at + 12)",
    );
    browser.sees("#personal-offer:not([hidden])", "This is personal data");
    browser.press("p");
    browser.click("#personal .primary");
    browser.sees("#toast", "Replaced everywhere");
    assert_eq!(browser.evaluate("return document.documentElement.outerHTML.includes('quillfeather')"), false);
    browser.sees(".step.user mark.stand-in", "");

    let task = task_path(&browser);
    browser.press(&format!("r2{ENTER}"));
    browser.sees("h1", "Queue");
    browser.open(&task);
    browser.sees(".notice", "reader rejected: The reference is not right");
    assert_eq!(browser.complaints(), [""; 0]);
}
