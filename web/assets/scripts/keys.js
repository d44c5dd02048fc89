// The keyboard. An element's `data-key` presses it; "g h" is one key and then the other.

import { all } from "./dom.js";

let prefix = "";

/** @param {number} by */
function moveRow(by) {
  const rows = all(document, "[data-row]", HTMLElement);
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.querySelector("a")?.focus();
}

/** @param {string} key @returns {boolean} whether it meant something here */
function press(key) {
  if (key === "j" || key === "k") {
    moveRow(key === "j" ? 1 : -1);
    return true;
  }
  const row = document.activeElement?.closest("[data-row]");
  const target =
    key === "x"
      ? row?.querySelector(".tick input")
      : all(document, "[data-key]", HTMLElement).find(
          (element) => element.dataset.key === key && (element.checkVisibility() || element.closest(".menu")),
        );
  if (target instanceof HTMLInputElement && target.type === "search") target.select();
  else if (target instanceof HTMLElement) target.click();
  return Boolean(target);
}

document.addEventListener("keydown", (event) => {
  // An input method's keys, as for Chinese, are never commands.
  if (event.isComposing || !(event.target instanceof HTMLElement)) return;
  const dialog = document.querySelector("dialog[open]");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    (event.target.closest("form") ?? (dialog ?? document).querySelector("form[data-editor]"))?.requestSubmit();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
    if (event.key === "Escape" && !dialog) event.target.blur();
    return;
  }
  if (dialog) {
    all(dialog, "[data-key]", HTMLElement)
      .find((element) => element.dataset.key === event.key)
      ?.click();
    return;
  }
  if (event.repeat && event.key !== "j" && event.key !== "k") return;
  const key = prefix + event.key;
  prefix = key === "g" ? "g " : "";
  if (press(key)) event.preventDefault();
});
