// Questions to the server, which knows the rules and holds no game.

/** Rejects with an `AbortError` once `signal` is aborted, so a late answer is never used. */
export async function ask(call, request, signal) {
  let response, answer;
  try {
    response = await fetch(`api/${call}`, { method: "POST", body: JSON.stringify(request), signal });
    answer = await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new Error(
      response
        ? `the server failed (status ${response.status}). Its terminal may say why.`
        : "the server does not answer. Is it still running?",
    );
  }
  signal?.throwIfAborted();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** A line of work in which each new job cancels the one before. */
export class Latest {
  #controller = new AbortController();

  get signal() {
    return this.#controller.signal;
  }

  next() {
    this.#controller.abort();
    this.#controller = new AbortController();
    return this.signal;
  }
}
