// Calls to the app's own routes.

const TIMEOUT_MS = 20_000;

export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
    this.signedOut = status === 401 || status === 409;
    this.offline = status === 0 || status >= 500;
  }
}

// The header says whose page this is. The server answers 409 if someone else is now signed in.
export async function call(reviewer, path, body, { keepalive = false, timeout = TIMEOUT_MS } = {}) {
  let response, answer;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", "X-Hateviz-Reviewer": encodeURIComponent(reviewer) },
      body: body && JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value),
      signal: AbortSignal.timeout(timeout),
      keepalive,
    });
    answer = await response.json();
  } catch {
    throw new Failure(response?.ok === false ? response.status : 0, "The server cannot be reached.");
  }
  if (!response.ok) throw new Failure(response.status, answer.error);
  return answer;
}

// Makes a must-pass case of a post, and gives the line that says how that went.
export const pinCase = ({ reviewer, dataset }, post, label) =>
  call(reviewer, "/api/cases", { dataset, post, label }).then(
    ({ message }) => message,
    (failure) => `${post} was not pinned. ${failure.message}`,
  );

export const browseUrl = ({ dataset }, filter) =>
  `/browse?${new URLSearchParams({ dataset, filter: JSON.stringify(filter) })}`;

export const signInUrl = () => `/sign-in?next=${encodeURIComponent(location.pathname + location.search)}`;
