// Reads a form as the JSON that its markup describes.
//
// `data-object="key"` and `data-list="key"` nest. A control's `name` is its key, and `data-type` says how to read
// it: `json`, `number` or `lines`; text by default. With `data-optional`, what is blank is left out.

import { parse } from "./json.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/** @param {Element} element @returns {element is Control} */
function isControl(element) {
  return element.matches("input[name], select[name], textarea[name]");
}

/** @param {Element} element */
export function readObject(element) {
  return Object.fromEntries(entries(element));
}

/** A call that was dropped, or a fixture that is still as the recording left it. @param {HTMLElement} item */
function isLeftOut(item) {
  if (!("ifChanged" in item.dataset)) return item.matches(":has(> header [data-fate=drop]:checked)");
  return [...item.querySelectorAll("textarea")].every((field) => field.value === field.defaultValue);
}

/** @param {Element} parent @returns {[string, unknown][]} */
function entries(parent) {
  return [...parent.children].flatMap((child) => {
    if (!(child instanceof HTMLElement) || isLeftOut(child)) return [];
    const key = child.dataset.object ?? child.dataset.list ?? (isControl(child) ? child.name : undefined);
    if (key === undefined) return entries(child);
    const value = read(child);
    return value === undefined ? [] : [[key, value]];
  });
}

/** @param {HTMLElement} element @returns {unknown} */
function read(element) {
  if (isControl(element)) return readControl(element);
  const inside = entries(element);
  if (inside.length === 0 && "optional" in element.dataset) return undefined;
  return "list" in element.dataset ? inside.map(([, value]) => value) : Object.fromEntries(inside);
}

/** @param {Control} control @returns {unknown} */
function readControl(control) {
  if (control instanceof HTMLInputElement && ["checkbox", "radio"].includes(control.type)) {
    if ("fate" in control.dataset) return undefined;
    if (!control.hasAttribute("value")) return control.checked;
    if (!control.checked) return undefined;
  }
  const { type, optional, original } = control.dataset;
  const text = control.value;
  // What was not touched goes back exactly as it came: a null stays null, and line endings stay as they were.
  if (original !== undefined && text === control.dataset.shown) return parse(original);
  if (text === "" && optional !== undefined) return undefined;
  if (type === "lines")
    return text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  if (type !== "json" && type !== "number") return text;
  try {
    return parse(text);
  } catch (cause) {
    control.focus();
    const label = control.ariaLabel ?? control.name;
    throw new Error(`${label} is not ${type === "json" ? "valid JSON" : "a number"}`, { cause });
  }
}
