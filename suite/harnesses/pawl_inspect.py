"""The tasks in this folder as an Inspect AI task."""

from pathlib import Path

import anyio
import pawl_command
from anyio.to_thread import run_sync
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    get_model,
)
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall, ToolInfo
from pawl_command import Json


@task
def pawl(system_prompt: str | None = None) -> Task:
    """`system_prompt` names a file with the agent's prompt."""
    prompt = Path(system_prompt).read_text(encoding="utf-8-sig").rstrip() + "\n\n" if system_prompt else ""
    samples = []
    for opening in pawl_command.start(pawl_command.task_ids()):
        clock = opening["messages"][0]
        clock["content"] = prompt + clock["content"]
        samples.append(Sample(id=opening["task_id"], input=to_inspect(opening["messages"]), metadata=opening))
    return Task(dataset=samples, solver=pawl_replay(), scorer=pawl_grade(), fail_on_error=False)


@solver
def pawl_replay() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        task_id = str(state.sample_id)
        tools = [ToolInfo.model_validate(tool["function"]) for tool in state.metadata["tools"]]
        messages = list(state.metadata["messages"])
        # Stands if one of Inspect's own limits ends the sample.
        ending: Json = {"error": "The agent ran out of time or tokens.", "breakdown": "timeout"}
        try:
            with anyio.move_on_after(state.metadata["max_seconds"]):
                while True:
                    state.output = await get_model().generate(state.messages, tools)
                    messages.append(from_inspect(state.output.message))
                    turn = await run_sync(pawl_command.answer, task_id, messages)
                    messages += turn["answers"]
                    state.messages += [state.output.message, *to_inspect(turn["answers"])]
                    if turn["over"]:
                        ending = {"error": turn["error"]} if turn["error"] else {}
                        break
        finally:
            state.store.set("pawl_trial", {"task_id": task_id, "trial": state.epoch, "messages": messages} | ending)
        return state

    return solve


@scorer(metrics=[accuracy(), stderr()])
def pawl_grade() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        graded = await run_sync(pawl_command.grade, state.store.get("pawl_trial"))
        value = {"pass": CORRECT, "fail": INCORRECT}.get(graded["verdict"], NOANSWER)
        return Score(value=value, explanation=pawl_command.reasons(graded), metadata=graded)

    return score


def to_inspect(messages: list[Json]) -> list[ChatMessage]:
    converted: list[ChatMessage] = []
    names: dict[str, str] = {}
    for message in messages:
        text = message["content"] or ""
        if message["role"] == "assistant":
            calls = [
                ToolCall(call["id"], call["function"]["name"], pawl_command.arguments(call))
                for call in message.get("tool_calls", [])
            ]
            names.update((call.id, call.function) for call in calls)
            converted.append(ChatMessageAssistant(content=text, tool_calls=calls or None))
        elif message["role"] == "tool":
            call_id = message.get("tool_call_id", "")
            name = message.get("name") or names.get(call_id)
            converted.append(ChatMessageTool(content=text, tool_call_id=call_id, function=name))
        elif message["role"] == "system":
            converted.append(ChatMessageSystem(content=text))
        else:
            converted.append(ChatMessageUser(content=text))
    return converted


def from_inspect(message: ChatMessageAssistant) -> Json:
    calls = [pawl_command.tool_call(call.id, call.function, call.arguments) for call in message.tool_calls or []]
    return {"role": "assistant", "content": message.text, "tool_calls": calls}
