// Requests, browser storage and drawing, for both pages.

const PATIENCE_MS = 20000;
const SECRET = location.hash.slice(1); // after the #, which keeps it out of proxies' logs
addEventListener("hashchange", () => location.reload()); // another link was pasted

/** The server will not take this request, however often it is sent. */
export class Refusal extends Error {}

/** Returns a route's JSON. `silence` is the error's message if no answer comes. */
export async function request(url, { method, body, silence }) {
  let response, answer;
  try {
    response = await fetch(url, {
      method,
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${SECRET}` },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    answer = await response.json();
  } catch {
    throw new Error(silence);
  }
  if (response.ok) return answer;
  throw [400, 409].includes(response.status) ? new Refusal(answer.error) : new Error(answer.error);
}

/** Keeps a value across reloads, if the browser allows storage. `null` removes it. */
export function remember(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The page works without it.
  }
}

export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

export const element = (id) => document.getElementById(id);
export const fromTemplate = (id) => element(id).content.firstElementChild.cloneNode(true);

/** Leaves equal text alone, which keeps a selection in it and spares screen readers. */
export function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}
