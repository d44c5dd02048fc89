// Builds the fields for a tool's arguments from the tool's JSON Schema, in the markup that values.js reads.

import { all, make, on } from "./dom.js";
import { parse, typeOf } from "./json.js";

/** @typedef {Record<string, any>} Schema */

/** Deeper than this, which only a schema that refers to itself goes, a value is typed as JSON. */
const DEEPEST = 5;

/** @type {Map<string, Schema>} */
const tools = new Map(
  all(document, "[data-tool-schema]", HTMLElement).map(({ dataset }) => [
    dataset.name ?? "",
    parse(dataset.toolSchema ?? "{}"),
  ]),
);

/** Follows a local `$ref`, and looks through "this or null". @param {unknown} given @param {Schema} root */
function resolve(given, root) {
  let schema = /** @type {Schema} */ (typeOf(given) === "object" ? given : {});
  const options = [schema.anyOf ?? schema.oneOf ?? schema.allOf ?? []].flat().filter((o) => o?.type !== "null");
  if (options.length === 1) schema = { ...options[0], ...schema };
  if (typeof schema.$ref === "string") {
    const path = schema.$ref.split("/").slice(1);
    schema = { ...path.reduce((part, key) => part?.[key], root), ...schema };
  }
  const types = [schema.type ?? []].flat().filter((type) => type !== "null");
  return /** @type {Schema} */ ({ ...schema, type: types.length === 1 ? types[0] : undefined });
}

/**
 * @param {string} name
 * @param {unknown} given the schema
 * @param {any} value
 * @param {{root: Schema, depth: number, required: boolean}} place
 * @returns {HTMLElement}
 */
function editor(name, given, value, place) {
  const schema = resolve(given, place.root);
  // A recorded value of the wrong type is often the very fault, so it is shown as it is.
  const declared = schema.type === "integer" ? "number" : schema.type;
  const type = declared ?? typeOf(value);
  const fits = value === undefined || typeOf(value) === type;
  const optional = place.required || (value !== undefined && value !== null) ? undefined : "";
  const inner = { ...place, depth: place.depth + 1 };

  if (fits && type === "object" && place.depth < DEEPEST && (schema.properties || Object.keys(value ?? {}).length)) {
    const attributes = { class: "stack nested", "data-object": name, "data-optional": optional };
    return make("div", attributes, ...fields(schema, value ?? {}, inner));
  }
  if (fits && type === "array" && place.depth < DEEPEST) {
    /** @param {unknown} item */
    const entry = (item) =>
      make(
        "div",
        { class: "entry", "data-item": "" },
        editor(name, schema.items, item, { ...inner, required: true }),
        make("button", { type: "button", class: "bare", "data-remove": "", "aria-label": "Remove" }, "✕"),
      );
    const attributes = { class: "stack", "data-list": name, "data-optional": optional };
    const list = make("div", attributes, ...(value ?? []).map(entry));
    const add = make("button", { type: "button", class: "slim" }, "Add an item");
    add.addEventListener("click", () => list.append(entry(undefined)));
    return make("div", { class: "stack" }, list, add);
  }
  const control = scalar(schema, type, value, fits || value === null);
  Object.assign(control, { name, ariaLabel: name });
  if (!place.required) control.dataset.optional = "";
  if (value !== undefined) Object.assign(control.dataset, { original: JSON.stringify(value), shown: control.value });
  return control;
}

/** @param {Schema} schema @param {string} type @param {unknown} value @param {boolean} fits */
function scalar(schema, type, value, fits) {
  const absent = value === undefined || value === null;
  const choices = Array.isArray(schema.enum) ? schema.enum : type === "boolean" ? [true, false] : undefined;
  if (choices) {
    const spelt = new Map([...choices, ...(absent ? [] : [value])].map((choice) => [JSON.stringify(choice), choice]));
    const options = [...spelt].map(([json, c]) => make("option", { value: json }, typeof c === "string" ? c : json));
    const select = make("select", { "data-type": "json" }, make("option", { value: "" }), ...options);
    select.value = absent ? "" : JSON.stringify(value);
    return select;
  }
  const plain = fits && type === "string";
  const attributes = {
    rows: "1",
    class: plain ? undefined : "code",
    "data-type": plain ? undefined : type === "number" ? "number" : "json",
    placeholder: typeof schema.format === "string" ? schema.format : plain ? undefined : (schema.type ?? "JSON"),
  };
  const field = make("textarea", attributes);
  field.value = absent ? "" : plain ? String(value) : JSON.stringify(value);
  return field;
}

/**
 * @param {Schema} schema
 * @param {Record<string, unknown>} values
 * @param {{root: Schema, depth: number, required: boolean}} place
 */
function fields(schema, values, place) {
  const declared = new Map(Object.entries(schema.properties ?? {}));
  const given = new Map(Object.entries(values));
  return [...new Set([...declared.keys(), ...given.keys()])].map((name) => {
    const required = place.required && Array.isArray(schema.required) && schema.required.includes(name);
    const { description } = resolve(declared.get(name), place.root);
    return make(
      "div",
      { class: "field" },
      make("code", {}, required ? `${name} *` : name),
      editor(name, declared.get(name), given.get(name), { ...place, required }),
      ...(typeof description === "string" ? [make("span", { class: "hint" }, description)] : []),
    );
  });
}

/** Fills each `[data-arguments]` with the fields of the tool that its item names. @param {ParentNode} within */
export function buildArguments(within) {
  for (const box of all(within, "[data-arguments]", HTMLElement)) {
    const [tool] = box.closest("[data-item]")?.querySelectorAll("[data-tool]") ?? [];
    const root =
      tools.get(tool instanceof HTMLInputElement || tool instanceof HTMLSelectElement ? tool.value : "") ?? {};
    const values = parse(box.dataset.arguments || "{}");
    const place = { root, depth: 0, required: !("partial" in box.dataset) };
    const built = fields(resolve(root, root), typeOf(values) === "object" ? values : {}, place);
    box.replaceChildren(...(built.length ? built : [make("span", { class: "hint" }, "It takes no arguments.")]));
  }
}

on("change", "select[data-tool]", (select) => {
  const item = select.closest("[data-item]");
  if (!item) return;
  for (const box of all(item, "[data-arguments]", HTMLElement)) box.dataset.arguments = "";
  buildArguments(item);
});

// `data-add` names a template; its copy goes to the list that the template stands after.
on("click", "[data-add]", (button) => {
  const template = document.getElementById(button.dataset.add ?? "");
  const list = template?.parentElement?.querySelector(":scope > [data-list]");
  if (!(template instanceof HTMLTemplateElement) || !list) return;
  list.append(template.content.cloneNode(true));
  const item = list.lastElementChild ?? list;
  buildArguments(item);
  all(item, "select, textarea, input:not([type=hidden])", HTMLElement)[0]?.focus();
});

on("click", "[data-remove]", (button) => button.closest("[data-item]")?.remove());

// "Keep" means as recorded, whatever was typed while the call was being edited.
on("change", "[data-fate=keep]", (choice) => buildArguments(choice.closest("[data-item]") ?? choice));
