//! Adds one trace to the conversation: its model calls, then what only its runs and its tools' spans know.

use std::collections::{BTreeMap, HashMap, HashSet};

use pawl_schemas::case::Part;
use pawl_schemas::{Message, Role};

use super::Piece;
use super::weave::{Line, Said, Weave, sorted_arguments};

struct Call<'a> {
    instructions: Vec<&'a Message>,
    input: Vec<Line<'a>>,
    output: Vec<Line<'a>>,
}

impl<'a> Call<'a> {
    fn new(piece: &Piece<'a>) -> Self {
        Self {
            instructions: piece
                .messages
                .iter()
                .copied()
                .take_while(|message| message.role == Role::System)
                .collect(),
            input: Line::all(piece.inputs(), piece.event.occurred_at),
            output: Line::all(piece.outputs(), piece.step.ended_at),
        }
    }

    fn replies(&self) -> impl Iterator<Item = &'a str> {
        self.output.iter().filter_map(|line| line.text_of(Role::Assistant))
    }
}

/// `pieces` are in order of time, and each has messages.
pub(super) fn add<'a>(weave: &mut Weave<'a>, pieces: &[&Piece<'a>]) {
    let of_part = |part| pieces.iter().copied().filter(move |piece| piece.step.part == part);
    let tools: Vec<_> = of_part(Part::ToolCall).collect();
    // A model that a tool uses speaks to that tool, and not to the user.
    let is_inside_tool = |piece: &Piece| {
        let is_longer = |tool: &Piece| {
            tool.step.ended_at - tool.event.occurred_at > piece.step.ended_at - piece.event.occurred_at
        };
        tools.iter().any(|tool| {
            tool.spans(piece)
                && is_longer(tool)
                && piece.event.occurred_at < tool.step.ended_at
                && tool.event.occurred_at < piece.step.ended_at
        })
    };
    let parents: HashSet<_> =
        of_part(Part::ModelCall).map(|call| &call.step.parent).filter(|name| !name.is_empty()).collect();
    let (wrappers, mut calls): (Vec<_>, Vec<_>) =
        of_part(Part::ModelCall).partition(|call| parents.contains(&call.step.name));
    let mut runs: Vec<_> = of_part(Part::Run).chain(wrappers).filter(|run| !is_inside_tool(run)).collect();
    runs.sort_by_key(|run| (run.step.position, run.event.occurred_at, std::cmp::Reverse(run.step.ended_at)));

    let logged = logged_calls(of_part(Part::Message));
    calls.extend(logged.iter().filter(|log| {
        !pieces.iter().any(|piece| piece.step.part == Part::ModelCall && piece.step.name == log.step.parent)
    }));
    calls.retain(|call| !is_inside_tool(call));
    if calls.is_empty() {
        calls = fullest_runs(&runs);
    }
    calls.sort_by_key(|call| (call.event.occurred_at, call.step.ended_at));

    let asked = runs
        .iter()
        .map(|run| Line::all(run.inputs(), run.event.occurred_at))
        .find(|lines| lines.iter().any(|line| line.is(Role::User)));
    let mut asked = asked.unwrap_or_default();
    let request = asked.iter().rposition(|line| line.is(Role::User)).map(|at| asked.remove(at));
    let reply = runs.iter().rev().filter_map(|run| {
        let last =
            Line::all(run.outputs(), run.step.ended_at).pop().filter(|last| last.is(Role::Assistant))?;
        Some((run.step.position == 0, last))
    });
    let reply = reply.max_by_key(|(is_summary, line)| (*is_summary, line.at)).map(|(_, line)| line);

    let request_text =
        request.as_ref().and_then(|line| line.text_of(Role::User)).filter(|text| is_prose(text));
    let reply_text = reply.as_ref().and_then(|line| line.text_of(Role::Assistant));
    let calls = without_asides(
        calls.into_iter().map(Call::new).collect(),
        &tools,
        request_text.is_some(),
        reply_text,
    );
    let prompts = calls
        .iter()
        .map(|call| call.instructions.clone())
        .chain(runs.iter().map(|run| Call::new(run).instructions));
    if weave.instructions.is_empty() {
        weave.instructions = prompts.into_iter().find(|prompt| !prompt.is_empty()).unwrap_or_default();
    }

    weave.turn_start = weave.lines.len();
    for Call { mut input, output, .. } in calls {
        // Some instrumentations record settings or a stub where the input should be.
        let is_asked =
            request_text.is_some() || weave.lines[weave.turn_start..].iter().any(|line| line.is(Role::User));
        if is_asked
            && matches!(&input[..], [only] if only.text_of(Role::User).is_some_and(|text| !is_prose(text)))
        {
            input.clear();
        }
        weave.add_call(input, output);
    }
    if let Some(request) = request {
        add_request(weave, request, &asked);
    }
    tools.into_iter().for_each(|tool| add_tool_call(weave, tool));
    if let Some(reply) = reply {
        add_reply(weave, reply);
    }
}

/// Model calls whose messages came as a log record each.
fn logged_calls<'a, 'b>(messages: impl Iterator<Item = &'b Piece<'a>>) -> Vec<Piece<'a>>
where
    'a: 'b,
{
    let mut by_span = BTreeMap::<&str, Vec<&Piece>>::new();
    messages.for_each(|message| by_span.entry(&message.step.parent).or_default().push(message));
    let call = |logs: Vec<&Piece<'a>>| {
        let inputs: Vec<_> = logs.iter().flat_map(|log| log.inputs()).copied().collect();
        let reply = logs.iter().map(|log| log.outputs()).find(|reply| !reply.is_empty()).unwrap_or_default();
        Piece {
            inputs: inputs.len(),
            messages: [&inputs, reply].concat(),
            step: logs[logs.len() - 1].step,
            event: logs[0].event,
        }
    };
    by_span.into_values().map(call).collect()
}

/// Where no model call was recorded, a run stands in for its calls. Of runs inside one another, the fullest does.
fn fullest_runs<'a, 'b>(runs: &[&'b Piece<'a>]) -> Vec<&'b Piece<'a>> {
    let mut candidates = runs.to_vec();
    candidates.sort_by_key(|run| {
        std::cmp::Reverse(run.messages.iter().filter(|message| is_prose(&message.text())).count())
    });
    let mut chosen: Vec<&Piece> = Vec::new();
    for run in candidates {
        if !chosen.iter().any(|other| other.spans(run) || run.spans(other)) {
            chosen.push(run);
        }
    }
    chosen
}

/// Leaves out the calls of guardrails, routers, judges and the like, which the user never saw. Calls with one
/// system prompt, or that repeat one another's output, form a thread; one that used a tool is always kept.
fn without_asides<'a>(
    calls: Vec<Call<'a>>,
    tools: &[&Piece],
    knows_request: bool,
    reply: Option<&str>,
) -> Vec<Call<'a>> {
    #[derive(Default)]
    struct Thread<'a> {
        request: Option<&'a str>,
        acts: bool,
        speaks: bool,
        replies: bool,
    }
    let traced: HashSet<_> =
        tools.iter().flat_map(|tool| &tool.messages[0].tool_calls).map(|call| &call.function.name).collect();
    let (mut threads, mut thread_of) = (Vec::<Thread>::new(), Vec::new());
    let (mut by_prompt, mut by_output) = (HashMap::new(), HashMap::new());
    for call in &calls {
        let prompt = call.instructions.first().map(|message| message.text());
        let repeats =
            call.input.iter().filter(|line| !line.is(Role::User)).find_map(|line| by_output.get(&line.key));
        let index = repeats.or(by_prompt.get(&prompt)).copied().unwrap_or(threads.len());
        threads.resize_with(threads.len().max(index + 1), Thread::default);
        by_prompt.insert(prompt, index);
        by_output.extend(call.output.iter().map(|line| (line.key, index)));
        thread_of.push(index);

        let thread = &mut threads[index];
        thread.request =
            thread.request.or_else(|| call.input.iter().rev().find_map(|line| line.text_of(Role::User)));
        thread.acts |= call.input.iter().chain(&call.output).any(|line| match &line.said {
            Said::Call(exchange) => {
                exchange.result.is_some() || traced.contains(&exchange.call.function.name)
            }
            said => matches!(said, Said::Result(_)),
        });
        thread.speaks |= call.replies().any(is_speech);
        thread.replies |= reply.is_some_and(|reply| call.replies().any(|text| is_echo(text, reply)));
    }
    let (any_replies, any_speaks) =
        (threads.iter().any(|thread| thread.replies), threads.iter().any(|thread| thread.speaks));
    let mut kept: Vec<_> = threads
        .iter()
        .map(|thread| thread.acts || thread.replies || !any_replies && (thread.speaks || !any_speaks))
        .collect();
    // The first may be the only one to hold the user's own words.
    if let Some(words) = threads.first().and_then(|first| first.request).filter(|_| !knows_request) {
        let shares = |request: &str| words.contains(request) || request.contains(words);
        kept[0] |=
            !threads.iter().zip(&kept).any(|(thread, &kept)| kept && thread.request.is_some_and(shares));
    }
    calls.into_iter().zip(thread_of).filter(|(_, thread)| kept[*thread]).map(|(call, _)| call).collect()
}

/// `others` is the rest of what the run was given.
fn add_request<'a>(weave: &mut Weave<'a>, request: Line<'a>, others: &[Line]) {
    let text = request.text_of(Role::User).unwrap_or_default().trim();
    let turn = &mut weave.lines[weave.turn_start..];
    let mut prompts = turn.iter().filter_map(|line| line.text_of(Role::User)).peekable();
    if prompts.peek().is_none() || is_prose(text) && !prompts.any(|prompt| prompt.contains(text)) {
        // After the history that the first call brought, and before the prompt that was made from the request.
        let first_input = turn.iter().take_while(|line| line.at == turn[0].at).count();
        let place = turn[..first_input].iter().rposition(|line| line.is(Role::User)).unwrap_or(0);
        weave.lines.insert(weave.turn_start + place, request);
    } else if weave.turn_start == 0
        && let Some(at) =
            turn.iter().take_while(|line| line.is(Role::User)).position(|line| line.key == request.key)
    {
        // What the application puts before the request is its prompt, whatever role it gives it.
        for line in turn[..at].iter_mut().filter(|line| others.iter().all(|other| other.key != line.key)) {
            if let Said::Text(role, _) = &mut line.said {
                *role = Role::System;
            }
        }
    }
}

fn add_reply<'a>(weave: &mut Weave<'a>, reply: Line<'a>) {
    let text = reply.text_of(Role::Assistant).unwrap_or_default();
    let mut said =
        weave.lines[weave.turn_start..].iter().filter_map(|line| line.text_of(Role::Assistant)).peekable();
    if said.peek().is_none() && is_prose(text)
        || is_speech(text) && !said.any(|earlier| is_echo(earlier, text))
    {
        weave.lines.push(reply);
    }
}

/// Gives a tool's result to the call that asked for it, or adds the call if no model's output has it.
fn add_tool_call<'a>(weave: &mut Weave<'a>, tool: &Piece<'a>) {
    let Some(mut line) = Line::all(&tool.messages, tool.event.occurred_at).pop() else { return };
    let Said::Call(traced) = &mut line.said else { return };
    traced.is_traced = true;
    let (call, result, arguments) = (traced.call, traced.result, sorted_arguments(traced.call));
    let turn_start = weave.turn_start;
    // A turn's first input may bring earlier turns' calls, which are not this span's.
    let requested =
        weave.lines[turn_start..].iter().rposition(|other| other.is(Role::User) && other.at <= line.at);
    let likeness = |index: usize, other: &Line| {
        let Said::Call(asked) = &other.said else { return None };
        let rank = match (asked.call.id == call.id, asked.call.function.name == call.function.name) {
            (true, true) => 0,
            // A tracer may wrap the arguments.
            (false, true) if arguments.contains(&sorted_arguments(asked.call)) => 1,
            (true, false) | (false, true) => 2,
            (false, false) => return None,
        };
        Some((asked.is_traced, Some(index) < requested, rank, index))
    };
    let turn = &mut weave.lines[turn_start..];
    let best = turn.iter().enumerate().filter_map(|(index, other)| likeness(index, other)).min();
    let best = best.filter(|&(_, is_earlier, rank, _)| !is_earlier || rank < 2);
    match best.map(|(is_traced, _, rank, index)| (is_traced, rank, &mut turn[index].said)) {
        Some((false, _, Said::Call(asked))) => {
            (asked.is_traced, asked.result) = (true, asked.result.or(result))
        }
        // Two instrumentations traced the one call.
        Some((true, 0, _)) => {}
        _ => {
            let turn = &weave.lines[turn_start..];
            let is_final = |at: usize| at + 1 == turn.len() && turn[at].is(Role::Assistant);
            let after = |at: &usize| {
                !turn[*at].is(Role::User)
                    && (turn[*at].at > line.at || is_final(*at) && turn[*at].at == line.at)
            };
            let place = (0..turn.len()).find(after).unwrap_or(turn.len());
            // A span without content: the next model call was told the result.
            if let (Said::Call(traced), Some(Said::Result(told))) =
                (&mut line.said, turn.get(place).map(|next| &next.said))
                && traced.result.is_none()
            {
                traced.result = Some(*told);
                weave.lines.remove(turn_start + place);
            }
            weave.lines.insert(turn_start + place, line);
        }
    }
}

/// Not a structure written out.
fn is_prose(text: &str) -> bool {
    let text = text.trim();
    !(text.starts_with(['{', '[']) && text.ends_with(['}', ']']) && text.contains(['"', '\'']))
}

/// More than a label such as `billing` or `ok`.
fn is_speech(text: &str) -> bool {
    is_prose(text) && text.trim().chars().any(|c| c.is_whitespace() || !c.is_ascii() || ".!?".contains(c))
}

/// Whether two texts are the same reply, give or take what was put around it.
fn is_echo(one: &str, other: &str) -> bool {
    let (one, other) = (one.trim(), other.trim());
    one.contains(other) || other.contains(one) && one.len() * 4 >= other.len()
}
