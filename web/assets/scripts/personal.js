// "This is personal data": offers to replace text that is selected inside `[data-case-text]`.

import { all } from "./dom.js";

const [offer] = all(document, "#personal-offer", HTMLButtonElement);
const [field] = all(document, "#personal [name=text]", HTMLInputElement);

function selected() {
  const selection = getSelection();
  const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
  const inside = range?.startContainer.parentElement?.closest("[data-case-text]");
  const text = range?.toString().trim() ?? "";
  return range && inside && text && !text.includes("\n") ? { text, box: range.getBoundingClientRect() } : undefined;
}

function placeOffer() {
  const selection = selected();
  offer.hidden = !selection;
  if (!selection) return;
  field.value = selection.text;
  offer.style.left = `${Math.max(8, Math.min(selection.box.left, innerWidth - offer.offsetWidth - 24))}px`;
  offer.style.top = `${selection.box.bottom + 6}px`;
}

if (offer && field) {
  document.addEventListener("selectionchange", placeOffer);
  document.addEventListener("scroll", placeOffer, { capture: true, passive: true });
  // Pressing the button would otherwise clear the selection, and so hide the button, before the click.
  offer.addEventListener("mousedown", (event) => event.preventDefault());
}
