// Starts the other modules, and holds the small behaviours that every page shares.

import { call, toast } from "./api.js";
import { buildArguments } from "./arguments.js";
import { all, on } from "./dom.js";
import { watchEditors } from "./forms.js";
import "./keys.js";
import "./personal.js";

const CLAIM_RENEWAL_MS = 60_000;

buildArguments(document);
watchEditors();

on("click", "[data-opens]", (button) => all(document, `#${button.dataset.opens}`, HTMLDialogElement)[0]?.showModal());
on("click", "[data-closes]", (button) => button.closest("dialog")?.close());

on("click", "body", (_, event) => {
  for (const menu of all(document, ".menu[open]", HTMLDetailsElement)) {
    menu.open = event.composedPath().includes(menu);
  }
});

on("click", "[data-copies]", async (button) => {
  const field = button.parentElement?.querySelector("input");
  field?.select();
  // There is no clipboard on plain HTTP; the text is then left selected.
  await navigator.clipboard?.writeText(field?.value ?? "").then(() => button.replaceChildren("Copied"));
});

on("change", "[data-ticks-all]", (box) => {
  for (const tick of all(box.closest("form") ?? box, ".tick input[name]", HTMLInputElement)) {
    tick.checked = box.matches(":checked");
  }
});

on("change", "form:has([data-ticked])", (form) => {
  form.querySelector("[data-ticked]")?.replaceChildren(`${form.querySelectorAll(".tick [name]:checked").length}`);
});

on("click", "[data-switches-theme]", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("pawl-theme", dataset.theme);
});

for (const time of all(document, "time[datetime]", HTMLTimeElement)) {
  time.title = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
}

// While a task is on someone's screen, the queue gives it to nobody else.
const claim = document.querySelector("[data-claims]")?.getAttribute("data-claims");
if (claim) {
  const renew = async () => {
    if (document.hidden) return;
    await call(claim).catch((error) => toast(`${error.message}.`, "bad"));
  };
  renew();
  setInterval(renew, CLAIM_RENEWAL_MS);
  document.addEventListener("visibilitychange", renew);
}
