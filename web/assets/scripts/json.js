// JSON whose numbers keep their spelling. A double would change a long order number, or turn 2.0 into 2.

/** @type {{rawJSON?: (text: string) => object, isRawJSON?: (value: unknown) => boolean}} */
const exact = /** @type {object} */ (JSON);

/** @param {string} text @returns {any} */
export function parse(text) {
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const keep = (_key, value, context) => {
    if (typeof value !== "number") return value;
    if (context && exact.rawJSON) return exact.rawJSON(context.source);
    if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
      throw new Error("this browser would round a long number; use a newer one");
    }
    return value;
  };
  return JSON.parse(text, keep);
}

/** The value's type, as JSON Schema names it. @param {unknown} value */
export function typeOf(value) {
  if (exact.isRawJSON?.(value)) return "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
