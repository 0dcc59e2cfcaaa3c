// What the reviewer has in front of them, and what each key does to it. No key waits for the network.

import { call } from "../api.js";
import * as cover from "../cover.js";
import { randomId, storage } from "../dom.js";
import { outboxOf } from "../outbox.js";
import { Exposure } from "./exposure.js";
import { Supply } from "./supply.js";

const FORMAT = 1;
const UNDO_DEPTH = 50;
const tabStorage = storage("sessionStorage");

const blankDraft = () => ({ details: {}, reasons: [], note: "", copies: false, model: false });

export class Desk {
  draft = blankDraft();
  closed = false;
  onChange = () => {};
  #lastTime = 0;
  #explanations = new WeakMap();

  constructor(config, identity) {
    this.config = config;
    this.placeKey = `hateviz.place.${FORMAT}.${identity}`;
    // The place is stored only while no page uses it, so a duplicated tab does not inherit the same posts.
    const place = tabStorage.get(this.placeKey);
    tabStorage.remove(this.placeKey);
    this.history = place?.history ?? [];
    this.outbox = outboxOf(config);
    this.exposure = new Exposure(config);
    this.supply = new Supply(this, place);
  }

  get card() {
    return this.supply.cards[0] ?? null;
  }

  get explanation() {
    return this.#explanations.get(this.card);
  }

  start() {
    this.supply.run();
  }

  configure(config) {
    this.config = config;
    this.onChange();
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    tabStorage.set(this.placeKey, { history: this.history, ...this.supply.place() });
    this.supply.park();
  }

  label(label) {
    this.decide(this.config.adjudicating ? "adjudicate" : "vote", label);
  }

  decide(action, label = null) {
    const { card, draft, config } = this;
    if (!card || (action === "escalate" && config.adjudicating)) return;
    const copies = draft.copies ? card.copies : [];
    const decision = this.#send(card, copies, {
      action,
      label,
      details: label === 1 ? draft.details : {},
      reason: [...draft.reasons, draft.note.trim()].filter(Boolean).join("; "),
      seen_model: card.seenScore ? config.model : null,
      seen_score: card.seenScore ? card.score : null,
      seen_label: Boolean(card.seenLabel || config.adjudicating),
    });
    this.history.push({ card, copies, draft, decision });
    this.history.splice(0, this.history.length - UNDO_DEPTH);
    // The line under the buttons now shows both, which a second decision after an undo must record.
    if (label !== null) this.#markSeen(card);
    this.exposure.countPost();
    this.supply.take([card, ...copies]);
    this.#turnTo(blankDraft());
  }

  undo() {
    const last = this.history.pop();
    if (!last) return;
    this.#send(last.card, last.copies, { action: "undo", undoes: last.decision.id });
    this.supply.putBack(last.card, 1 + last.copies.length);
    this.#turnTo({ ...last.draft, details: { ...last.draft.details }, model: false });
  }

  cycleDetail(name) {
    if (!this.card || name === undefined) return;
    const entries = new Map(Object.entries(this.draft.details));
    if (entries.get(name) === 0) entries.delete(name);
    else entries.set(name, entries.has(name) ? 0 : 1);
    this.#edit({ details: Object.fromEntries(entries) });
  }

  toggleReason(reason) {
    const others = this.draft.reasons.filter((given) => given !== reason);
    this.#edit({ reasons: others.length < this.draft.reasons.length ? others : [...others, reason] });
  }

  toggleCopies() {
    if (this.card?.copies.length) this.#edit({ copies: !this.draft.copies });
  }

  async toggleModel() {
    const { card, config } = this;
    if (!card) return;
    this.#markSeen(card);
    this.#edit({ model: !this.draft.model });
    if (!this.draft.model || !config.model || this.#explanations.get(card)?.words) return;
    this.#explanations.delete(card);
    const body = { dataset: config.dataset, post: card.id, model: config.model };
    const answer = await call(config.reviewer, "/api/review/explain", body, { timeout: 300_000 }).catch(
      (failure) => ({ error: failure.message }),
    );
    this.#explanations.set(card, answer);
    if (card !== this.card) return;
    card.score ??= answer.score ?? null;
    if (this.draft.model) this.#markSeen(card);
    this.onChange();
  }

  revealed(on) {
    if (on && this.card?.photo && !this.card.revealed) {
      this.card.revealed = true;
      this.exposure.countPhoto();
    }
    this.onChange();
  }

  #markSeen(card) {
    card.seenLabel = true;
    card.seenScore = card.score !== null;
  }

  #edit(change) {
    if (!this.card) return;
    this.draft = { ...this.draft, ...change };
    this.supply.touch();
    this.onChange();
  }

  #turnTo(draft) {
    this.draft = draft;
    // A key that is still held must not expose the next post.
    cover.reveal(false);
    this.onChange();
  }

  #send(card, copies, fields) {
    this.#lastTime = Math.max(this.#lastTime + 1, Date.now() + this.supply.clockOffset);
    const decision = {
      format: FORMAT,
      id: randomId(),
      made_at: this.#lastTime,
      dataset: this.config.dataset,
      queue: this.config.queue,
      tab: this.supply.tab,
      guidelines_version: this.config.guidelines?.version ?? null,
      post: card.id,
      revision: card.revision,
      copies: copies.map(({ id, revision }) => ({ post: id, revision })),
      ...fields,
    };
    this.outbox.add(decision);
    return decision;
  }
}
