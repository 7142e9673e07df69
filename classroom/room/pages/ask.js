// What the join page and the board share.

const PATIENCE = 15_000; // milliseconds
const NO_ANSWER = "The room does not answer.";

export const byId = (id) => document.getElementById(id);

/** Give the room's JSON, or throw an error with its message and its `code`. */
export async function ask(method, address, { body, token, patience = PATIENCE } = {}) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;

  let response;
  let reply;
  try {
    response = await fetch(address, {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(patience),
    });
    reply = response.status === 204 ? {} : await response.json();
  } catch {
    throw new Error(NO_ANSWER); // A proxy's own page of error is not JSON.
  }

  if (response.ok) return reply;
  const error = new Error(reply.error?.message ?? NO_ANSWER);
  error.code = reply.error?.code;
  throw error;
}
