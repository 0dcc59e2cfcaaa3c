// Decisions wait here until the server says that they are committed.
//
// Each has its own localStorage key, so tabs never overwrite each other's. Any tab of the same
// person in the same workspace may send them, and the server stores an id once.

import { call } from "./api.js";
import { storage } from "./dom.js";

const BATCH = 50;
const disk = storage("localStorage");
const outboxes = new Map();

export function outboxOf({ workspace, reviewer }) {
  const prefix = `hateviz.outbox.${workspace}/${encodeURIComponent(reviewer)}/`;
  if (!outboxes.has(prefix)) outboxes.set(prefix, new Outbox(prefix, reviewer));
  return outboxes.get(prefix);
}

class Outbox {
  waiting = new Map();
  refusals = [];
  #onlyInMemory = new Set();
  #sending = Promise.resolve();

  constructor(prefix, reviewer) {
    this.prefix = prefix;
    this.reviewer = reviewer;
    this.#load();
    addEventListener("beforeunload", (event) => this.atRisk && event.preventDefault());
  }

  get atRisk() {
    return this.#onlyInMemory.size > 0;
  }

  add(decision) {
    this.waiting.set(decision.id, decision);
    if (!disk.set(this.prefix + decision.id, decision)) this.#onlyInMemory.add(decision.id);
  }

  // Sends all that waits now, oldest first, so an undo never overtakes the decision it takes back.
  flush() {
    this.#sending = this.#sending.catch(() => {}).then(() => this.#send());
    return this.#sending;
  }

  async #send() {
    this.#load();
    const all = [...this.waiting.values()].sort((a, b) => a.made_at - b.made_at);
    for (let start = 0; start < all.length; start += BATCH) {
      const decisions = all.slice(start, start + BATCH);
      const { stored, refused } = await call(this.reviewer, "/api/review/decisions", { decisions });
      this.refusals.push(...refused.map((refusal) => refusal.error));
      for (const id of [...stored, ...refused.map((refusal) => refusal.id)]) {
        this.waiting.delete(id);
        this.#onlyInMemory.delete(id);
        disk.remove(this.prefix + id);
      }
    }
  }

  #load() {
    for (const key of disk.keys(this.prefix)) {
      const decision = this.waiting.has(key.slice(this.prefix.length)) ? null : disk.get(key);
      if (decision?.id) this.waiting.set(decision.id, decision);
    }
  }
}
