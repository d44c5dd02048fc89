"""An ordinary ADK agent whose model is the demo's. Its tools fail if they are ever run."""

import os

import pawl_command
from google.adk.agents import LlmAgent
from google.adk.models.lite_llm import LiteLlm
from google.adk.tools.function_tool import FunctionTool


def tool(name: str) -> FunctionTool:
    def run(contract: str = "", date: str = "", months: int = 0, summary: str = "") -> str:
        """One of the company's tools."""
        raise AssertionError("a real tool was called")

    run.__name__ = name
    return FunctionTool(run)


names = {each["function"]["name"] for task in pawl_command.start(pawl_command.task_ids()) for each in task["tools"]}
root_agent = LlmAgent(
    name="support",
    model=LiteLlm(f"openai/{os.environ['AGENT']}", api_base=os.environ["URL"], api_key="none"),
    instruction="Help the customer.",
    tools=[tool(name) for name in sorted(names)],
)
