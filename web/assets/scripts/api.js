// Calls the API, and tells the person how it went.

/**
 * @param {string} line a method and a path under /api/v1, such as "POST /queue/next"
 * @param {unknown} body
 * @returns {Promise<any>}
 */
export async function call(line, body = {}) {
  const [method, path] = line.split(" ");
  const headers = { "content-type": "application/json", "x-csrf-token": document.body.dataset.csrf ?? "" };
  const response = await fetch(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("the server cannot be reached");
  });
  if (response.status === 401) throw new Error("you were signed out; sign in from another tab, then reload this one");
  const answer = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

let fading = 0;

/** @param {string} text @param {"good" | "bad"} tone */
export function toast(text, tone) {
  const element = document.getElementById("toast");
  if (!element) return;
  element.className = `notice sentence ${tone}`;
  element.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => element.replaceChildren(), tone === "bad" ? 10000 : 3500);
}

/** Shows `text` on the next page. @param {string} text */
export function toastAfterLoad(text) {
  sessionStorage.setItem("pawl-toast", text);
}

const pending = sessionStorage.getItem("pawl-toast");
sessionStorage.removeItem("pawl-toast");
if (pending) toast(pending, "good");
