// The tasks in this folder for promptfoo: a provider that plays one trial, and the assertion that grades it.
// Customers' text travels only between `pawl` and this file, never through promptfoo's templates.

import { execFile } from "node:child_process";

/**
 * @typedef {object} VerdictLine
 * @property {"pass" | "fail" | "unknown" | "error"} verdict
 * @property {{verdict: string, reason: string}[]} graders
 * @property {string} [error]
 * @property {number} [cost]
 * @property {unknown[]} [messages]
 * @property {unknown} [state]
 */

/**
 * @param {string[]} args
 * @param {string} input
 * @returns {Promise<VerdictLine>}
 */
function pawl(args, input) {
  return new Promise((resolve, reject) => {
    const binary = process.env.PAWL_BINARY ?? "pawl";
    const child = execFile(binary, [...args, "--tasks", import.meta.dirname], { maxBuffer: 1 << 28 }, (error, out) =>
      error ? reject(error) : resolve(JSON.parse(out)),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

export default class Agent {
  id() {
    return "pawl";
  }

  /** @param {string} taskId */
  async callApi(taskId) {
    const line = await pawl(["run", `--task=${taskId}`, "--trials=1", "--holdout", "--transcripts"], "");
    const output = JSON.stringify({ task_id: taskId, messages: line.messages, state: line.state }, null, 1);
    return { output, error: line.error, cost: line.cost, metadata: { pawl: line } };
  }

  /**
   * Static, because promptfoo looks for an assertion on a module's default export.
   * @param {string} output
   */
  static async grade(output) {
    const line = await pawl(["grade", "-"], output);
    const pass = line.verdict === "pass";
    const objections = line.graders.filter((one) => one.verdict !== "pass").map((one) => one.reason);
    return { pass, score: Number(pass), reason: line.error ?? (objections.join(" ") || "Every grader passed.") };
  }
}
