// Questions to the server, which knows the rules and holds no game.

/** Rejects with an `AbortError` once `signal` is aborted, so a late answer is never used. */
export async function ask(call, request, signal) {
  let response, answer;
  try {
    response = await fetch(`api/${call}`, { method: "POST", body: JSON.stringify(request), signal });
    answer = await response.json();
  } catch {
    signal?.throwIfAborted();
    if (!response) throw new Error("the server does not answer. Is it still running?");
    throw new Error(`the server failed (status ${response.status}). Its terminal may say why.`);
  }
  signal?.throwIfAborted();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Jobs of which only the latest matters, so that each cancels the one before it. */
export class LatestJob {
  #controller = new AbortController();

  /** Aborted when the job under way is cancelled. */
  get signal() {
    return this.#controller.signal;
  }

  /** Cancel the job under way, and give the signal for the next. */
  restart() {
    this.#controller.abort();
    this.#controller = new AbortController();
    return this.signal;
  }
}
