// Questions to the public HTTP API, and the key that they carry.
import { query } from "./route.js";

const KEY = "nextwave-key"; // in sessionStorage, so it goes when the tab closes

export const hasKey = () => KEY in sessionStorage;
export const setKey = (key) => sessionStorage.setItem(KEY, key);

export async function get(question, values, signal) {
  const headers = hasKey() ? { Authorization: `Bearer ${sessionStorage[KEY]}` } : {};
  const response = await fetch(`v1/${question}?${query(values)}`, { headers, signal }).catch(() => {
    throw new Error("The server does not answer. Check that it is running.");
  });
  if (response.ok) return response.json();
  const { status } = response;
  const { error } = await response.json().catch(() => ({})); // a proxy's errors are not JSON
  throw Object.assign(new Error(error ?? `The server answered with status ${status}.`), { status });
}
