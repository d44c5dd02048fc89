// Sends forms to the API.
//
// `data-api` names the call. `data-then` says what follows: a path, `next-task`, or `reveal:FIELD` for a secret in
// the answer; by default the page is reloaded. `data-done` is the message. The button that was pressed may override
// each, and adds its own name and value.

import { call, toast, toastAfterLoad } from "./api.js";
import { all, on } from "./dom.js";
import { parse } from "./json.js";
import { readObject } from "./values.js";

/** What the task editor held when it was opened. @type {Map<HTMLFormElement, any>} */
const opened = new Map();
let leaving = false;

/** Notes the editors' values, once their fields are built. */
export function watchEditors() {
  for (const form of all(document, "form[data-editor]", HTMLFormElement)) opened.set(form, readObject(form));
}

/**
 * Keeps only the edits that differ from what was shown, so that the others go on following the case.
 * @param {HTMLFormElement} form
 * @param {any} body
 */
function changesOnly(form, body) {
  const shown = opened.get(form)?.edits;
  if (!shown || "whole" in form.dataset) return body;
  const always = form.dataset.editor?.split(" ") ?? [];
  const changed = Object.entries(body.edits).filter(
    ([key, value]) => always.includes(key) || JSON.stringify(value) !== JSON.stringify(shown[key]),
  );
  if (changed.length === 0) throw new Error("nothing has changed");
  return { ...body, edits: Object.fromEntries(changed) };
}

/** @param {string} then @param {any} answer */
async function proceed(then, answer) {
  if (then.startsWith("reveal:")) {
    const [dialog] = all(document, "#secret", HTMLDialogElement);
    for (const field of all(dialog, "input", HTMLInputElement)) field.value = answer[then.slice("reveal:".length)];
    for (const open of all(document, "dialog[open]", HTMLDialogElement)) open.close();
    dialog.addEventListener("close", () => location.reload());
    dialog.showModal();
    return;
  }
  leaving = true;
  if (then === "next-task" || then === "given-task") {
    const { task_id } = then === "given-task" ? answer : await call("POST /queue/next");
    location.assign(task_id ? `/tasks/${encodeURIComponent(task_id)}` : "/queue");
  } else if (then) {
    location.assign(then);
  } else {
    location.reload();
  }
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
async function submit(form, button) {
  const { api = "", then = "", done } = { ...form.dataset, ...button?.dataset };
  const body = changesOnly(form, readObject(form));
  if (button instanceof HTMLButtonElement && button.name) {
    body[button.name] = button.dataset.type === "json" ? parse(button.value) : button.value;
  }
  const answer = await call(api, body);
  if (done) toastAfterLoad(done);
  await proceed(then, answer);
}

on("submit", "form[data-api]", async (form, event) => {
  event.preventDefault();
  if (!(form instanceof HTMLFormElement) || form.ariaBusy === "true") return;
  const place = form.querySelector("[data-problem]");
  place?.replaceChildren();
  form.ariaBusy = "true";
  try {
    await submit(form, event.submitter);
  } catch (error) {
    leaving = false;
    const text = `${error instanceof Error ? error.message : error}.`;
    if (place) place.textContent = text;
    else toast(text, "bad");
  }
  // Stays busy while the next page loads, so that a key held down decides nothing twice.
  form.ariaBusy = String(leaving);
});

on("change", "[data-submits]", (control) => control.closest("form")?.requestSubmit());

addEventListener("beforeunload", (event) => {
  /** @param {[HTMLFormElement, unknown]} editor */
  const unsaved = ([form, shown]) => {
    try {
      return JSON.stringify(readObject(form)) !== JSON.stringify(shown);
    } catch {
      return true;
    }
  };
  if (!leaving && [...opened].some(unsaved)) event.preventDefault();
});

// A page that comes back from the browser's memory shows an old version, and its forms are still busy.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
