"""The tasks in this folder for Google ADK: an agent that plays each task against yours, and the metric."""

import asyncio
import importlib
import json
import os
import time
from collections.abc import AsyncGenerator
from typing import Any

import pawl_command
from google.adk.agents import BaseAgent, InvocationContext
from google.adk.agents.callback_context import CallbackContext
from google.adk.apps import App
from google.adk.evaluation.eval_case import Invocation
from google.adk.evaluation.eval_rubrics import RubricScore
from google.adk.evaluation.evaluator import EvalStatus, EvaluationResult, PerInvocationResult
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types
from pawl_command import Json

# These move between your own agents, and change nothing outside.
CONTROL_TOOLS = {"transfer_to_agent", "exit_loop", "set_model_response"}


def load_candidate() -> App:
    if "PAWL_ADK_AGENT" not in os.environ:
        raise SystemExit("Set PAWL_ADK_AGENT to the module that has your root_agent, such as my_package.agent.")
    module = importlib.import_module(os.environ["PAWL_ADK_AGENT"])
    app = getattr(module, "app", None)
    return app if isinstance(app, App) else App(name="candidate", root_agent=module.root_agent)


CANDIDATE = load_candidate()


class Trial(BasePlugin):
    """Keeps one trial's transcript, and has Pawl answer every tool call in place of the tool."""

    def __init__(self, opening: Json) -> None:
        super().__init__(name="pawl")
        self.task_id: str = opening["task_id"]
        self.messages: list[Json] = opening["messages"]
        self.said: list[str] = []
        self.over = False
        self.error: str | None = None
        self.one_at_a_time = asyncio.Lock()

    async def play(self) -> None:
        app = CANDIDATE.model_copy(update={"plugins": [self, *CANDIDATE.plugins]})
        runner = InMemoryRunner(app=app)
        session = await runner.session_service.create_session(app_name=app.name, user_id="customer")
        history = to_adk(self.messages[1:])
        turn = history.pop() if history and history[-1].role == "user" else text_content("user", " ")
        for content in history:
            is_spoken = content.role == "user" and not any(part.function_response for part in content.parts or [])
            author = "user" if is_spoken else runner.agent.name
            await runner.session_service.append_event(
                session, Event(invocation_id="input", author=author, content=content)
            )
        while True:
            async for event in runner.run_async(user_id="customer", session_id=session.id, new_message=turn):
                if event.error_code and not event.content:
                    raise RuntimeError(event.error_code)
                if event.content and not event.partial:
                    self.said += [part.text for part in event.content.parts or [] if part.text and not part.thought]
            answers = await self.send([])
            if self.over:
                return
            turn = text_content("user", answers[0]["content"])

    async def send(self, calls: list[Json]) -> list[Json]:
        async with self.one_at_a_time:
            if self.over:
                return []
            self.messages.append({"role": "assistant", "content": "\n".join(self.said), "tool_calls": calls})
            self.said = []
            turn = await asyncio.to_thread(pawl_command.answer, self.task_id, self.messages)
            answers: list[Json] = turn["answers"]
            self.messages += answers
            self.over, self.error = turn["over"], turn["error"]
            return answers

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> LlmResponse | None:
        llm_request.append_instructions([self.messages[0]["content"]])
        return LlmResponse(content=text_content("model", "The trial is over.")) if self.over else None

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> Json | None:
        if tool.name in CONTROL_TOOLS or isinstance(tool, AgentTool):
            return None
        answers = await self.send(
            [pawl_command.tool_call(tool_context.function_call_id or "call", tool.name, tool_args)]
        )
        return tool_result(answers[0]["content"] if answers else "The trial is over.")


class Replay(BaseAgent):
    """Is given a task's id, and responds with the trial as JSON."""

    async def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        [opening] = await asyncio.to_thread(pawl_command.start, [text_of(ctx.user_content)])
        trial, started = Trial(opening), time.monotonic()
        try:
            await asyncio.wait_for(trial.play(), opening["max_seconds"])
            ending: Json = {"error": trial.error}
        except asyncio.TimeoutError:
            ending = {"error": "The agent ran out of time.", "breakdown": "timeout"}
        line = {"task_id": trial.task_id, "messages": trial.messages, "seconds": time.monotonic() - started} | ending
        yield Event(invocation_id=ctx.invocation_id, author=self.name, content=text_content("model", json.dumps(line)))


def grade(_metric: object, actual: list[Invocation], _expected: object, _scenario: object) -> EvaluationResult:
    [invocation] = actual
    graded = pawl_command.grade(json.loads(text_of(invocation.final_response)))
    score = {"pass": 1.0, "fail": 0.0}.get(graded["verdict"])
    status = EvalStatus.NOT_EVALUATED if score is None else EvalStatus.PASSED if score else EvalStatus.FAILED
    reasons = RubricScore(rubric_id="pawl", score=score, rationale=pawl_command.reasons(graded))
    return EvaluationResult(
        overall_score=score,
        overall_eval_status=status,
        overall_rubric_scores=[reasons, RubricScore(rubric_id="pawl_verdict_line", rationale=json.dumps(graded))],
        per_invocation_results=[
            PerInvocationResult(actual_invocation=invocation, score=score, eval_status=status, rubric_scores=[reasons])
        ],
    )


def to_adk(messages: list[Json]) -> list[types.Content]:
    contents: list[types.Content] = []
    names: dict[str, str] = {}
    results: list[types.Part] = []
    for message in messages:
        if message["role"] == "tool":
            call_id = message.get("tool_call_id", "")
            result = types.FunctionResponse(
                id=call_id, name=names.get(call_id), response=tool_result(message["content"])
            )
            # The results of one message's calls share a turn.
            if results:
                contents.pop()
            results.append(types.Part(function_response=result))
            contents.append(types.Content(role="user", parts=results))
            continue
        results = []
        parts = [types.Part(text=message["content"])] if message["content"] else []
        for call in message.get("tool_calls", []):
            names[call["id"]] = call["function"]["name"]
            made = types.FunctionCall(id=call["id"], name=names[call["id"]], args=pawl_command.arguments(call))
            parts.append(types.Part(function_call=made))
        contents.append(types.Content(role="model" if message["role"] == "assistant" else "user", parts=parts))
    return contents


def tool_result(text: str) -> Json:
    """ADK wants an object, and takes an empty one to mean that the real tool should run."""
    try:
        parsed = json.loads(text)
    except ValueError:
        parsed = text
    return parsed if isinstance(parsed, dict) and parsed else {"result": parsed}


def text_content(role: str, text: str) -> types.Content:
    return types.Content(role=role, parts=[types.Part(text=text)])


def text_of(content: types.Content | None) -> str:
    return "".join(part.text or "" for part in (content.parts if content else None) or [])
