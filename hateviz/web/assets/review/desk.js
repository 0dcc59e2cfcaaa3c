// What the reviewer has in front of them, and what each key does to it. No key waits for the network.

import { call, pinCase } from "../api.js";
import * as cover from "../cover.js";
import { randomId, storage } from "../dom.js";
import { outboxOf } from "../outbox.js";
import { answersUnder, marksOf, onScreen, unanswered, withAnswer, withChoice, withNextYesNo } from "./answers.js";
import { recount } from "./author.js";
import { Exposure } from "./exposure.js";
import { chosen, openGroup } from "./group.js";
import { Supply } from "./supply.js";
import { markedWords, withWords, wordsOf } from "./words.js";

const FORMAT = 1;
const UNDO_DEPTH = 50;
const PREVIEWED = 3;
const GLANCE_MS = 120;
const tabStorage = storage("sessionStorage");

// A post may come with answers filled in. `tried` is a label that waits for required answers, and
// `marking` the question whose words the keys are marking. `group` holds the near copies, once asked for.
const blankDraft = (answers) => ({
  answers: answers ?? {},
  reasons: [],
  note: "",
  group: null,
  model: false,
  tried: null,
  marking: null,
  cursor: 0,
});

export class Desk {
  closed = false;
  onChange = () => {};
  #lastTime = 0;
  #labelled = 0;
  #goingOn = false;
  #previewed = null;
  #explanations = new WeakMap();

  constructor(config, identity) {
    this.config = config;
    this.settings = config.settings;
    this.placeKey = `hateviz.place.2.${identity}`;
    // The place is stored only while no page uses it, so a duplicated tab does not inherit the same posts.
    const place = tabStorage.get(this.placeKey);
    tabStorage.remove(this.placeKey);
    this.history = place?.history ?? [];
    this.writing = Boolean(place?.writing);
    // A note that was typed while no post was in hand. It goes with the next one.
    this.looseNote = place?.looseNote ?? "";
    this.outbox = outboxOf(config);
    this.exposure = new Exposure(config);
    this.supply = new Supply(this, place);
  }

  get card() {
    return this.atGoal ? null : (this.supply.cards[0] ?? null);
  }

  // A link may ask for a number of labels. The desk stops there once.
  get toGoal() {
    return this.config.goal > 0 && !this.#goingOn ? this.config.goal - this.#labelled : Infinity;
  }

  get atGoal() {
    return this.toGoal <= 0;
  }

  goOn() {
    this.#goingOn = true;
    this.supply.wake();
    this.onChange();
  }

  // Each post keeps its own, through an undo, an outage and a reload. The scheme may change under it.
  get draft() {
    const { card, looseNote } = this;
    if (!card) return { ...blankDraft(), note: looseNote };
    const { scheme } = this.settings;
    card.draft ??= blankDraft(card.answers);
    const { draft } = card;
    draft.answers = onScreen(draft.answers, scheme);
    if (!scheme.questions.some((question) => question.name === draft.marking)) draft.marking = null;
    if (looseNote) draft.note = [draft.note, looseNote].filter(Boolean).join(" ");
    this.looseNote = "";
    return draft;
  }

  write(note) {
    if (this.card) this.draft.note = note;
    else this.looseNote = note;
  }

  // The one that a click on a word answers.
  get marksQuestion() {
    const all = this.settings.scheme.questions.filter((question) => question.kind === "marks");
    return all.find((question) => question.name === this.draft.marking) ?? all[0];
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
    const { history, writing, looseNote } = this;
    tabStorage.set(this.placeKey, { history, writing, looseNote, ...this.supply.place() });
    this.supply.park();
  }

  label(label) {
    this.decide(this.config.adjudicating ? "adjudicate" : "vote", label);
  }

  decide(action, label = null) {
    const { card, draft, config } = this;
    if (!card || (action === "escalate" && config.adjudicating)) return;
    const { scheme } = this.settings;
    if (unanswered(label, draft.answers, scheme, card).length) return this.#edit({ tried: label });
    // Nobody decides posts that they have not been shown.
    if (draft.group && !draft.group.rows) return;
    const copies = chosen(draft.group).map(({ id, revision, by }) => ({ id, revision, by }));
    const decision = this.#send(card, copies, {
      action,
      label,
      answers: answersUnder(label, draft.answers, scheme),
      scheme_version: scheme.version || null,
      reason: [...draft.reasons, draft.note.trim()].filter(Boolean).join("; "),
      seen_model: card.seenScore ? config.model : null,
      seen_score: card.seenScore ? card.score : null,
      seen_label: Boolean(card.seenLabel || config.adjudicating),
    });
    card.draft = { ...draft, model: false, tried: null, marking: null };
    this.history.push({ card, copies, decision });
    this.history.splice(0, this.history.length - UNDO_DEPTH);
    // The line under the buttons now shows both, which a second decision after an undo must record.
    if (label !== null) this.#markSeen(card);
    if (label !== null) this.#labelled += 1;
    this.exposure.countPost();
    this.supply.take([card, ...copies]);
    if (label === 1) recount(this.supply.cards, [card, ...copies], 1);
    this.#turn();
  }

  undo() {
    const last = this.history.pop();
    if (!last) return;
    this.#send(last.card, last.copies, { action: "undo", undoes: last.decision.id });
    if (last.decision.label !== null) this.#labelled -= 1;
    if (last.decision.label === 1) recount(this.supply.cards, [last.card, ...last.copies], -1);
    this.supply.putBack(last.card, 1 + last.copies.length);
    this.#turn();
  }

  // The post that was decided last becomes a must-pass case, with the label that it was given.
  async pinLast() {
    const last = this.history.at(-1);
    if (!this.config.lead || !last || last.decision.label === null) return;
    last.pinned = await pinCase(this.config, last.card.id, last.decision.label);
    this.onChange();
  }

  choose(question, name) {
    this.#edit({ answers: withChoice(this.draft.answers, question, name) });
  }

  toggleMarking(question) {
    this.#edit({ marking: !question || this.draft.marking === question.name ? null : question.name });
  }

  mark(from, to, on, before = marksOf(this.draft.answers, this.marksQuestion)) {
    if (!this.marksQuestion || !wordsOf(this.card).length) return;
    const ranges = withWords(this.card, before, from, to, on);
    this.#edit({ answers: withAnswer(this.draft.answers, this.marksQuestion, ranges), cursor: to });
  }

  toggleWord() {
    const { cursor, answers } = this.draft;
    this.mark(cursor, cursor, !markedWords(this.card, marksOf(answers, this.marksQuestion)).has(cursor));
  }

  moveCursor(step, marking) {
    const cursor = Math.max(0, Math.min(wordsOf(this.card).length - 1, this.draft.cursor + step));
    if (marking) this.mark(this.draft.cursor, cursor, true);
    else this.#edit({ cursor });
  }

  stepYesNo(question) {
    this.#edit({ answers: withNextYesNo(this.draft.answers, question) });
  }

  toggleReason(reason) {
    const others = this.draft.reasons.filter((given) => given !== reason);
    this.#edit({ reasons: others.length < this.draft.reasons.length ? others : [...others, reason] });
  }

  async toggleGroup() {
    const { card } = this;
    if (!card?.group) return;
    const asked = this.draft.group ? null : openGroup();
    this.#edit({ group: asked });
    if (!asked) return;
    const found = await this.supply.copies(card, true);
    if (!card.draft.group || card.draft.group.rows) return;
    card.draft = { ...card.draft, group: found?.count ? { ...asked, rows: found.rows } : null };
    if (found) card.preview = { count: found.count, rows: found.rows.slice(0, PREVIEWED) };
    this.onChange();
  }

  changeGroup(change, at) {
    this.#edit({ group: change(this.draft.group, at) });
  }

  // A post that is decided at a glance costs the server nothing.
  preview() {
    const { card } = this;
    if (card === this.#previewed) return;
    this.#previewed = card;
    if (!card?.group) return;
    setTimeout(async () => {
      if (card !== this.card || this.closed) return;
      card.preview = (await this.supply.copies(card, false)) ?? card.preview;
      this.onChange();
    }, GLANCE_MS);
  }

  async toggleModel() {
    const { card, config } = this;
    if (!card || card.blind) return;
    this.#markSeen(card);
    this.#edit({ model: !this.draft.model });
    if (!this.draft.model || !config.model || this.#explanations.get(card)?.words) return;
    this.#explanations.delete(card);
    const body = { dataset: config.dataset, post: card.id, model: config.model };
    const answer = await call(config.reviewer, "/api/review/explain", body, { timeout: 300_000 }).catch((failure) => ({
      error: failure.message,
    }));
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
    card.seenLabel = !card.blind;
    card.seenScore = card.score !== null;
  }

  #edit(change) {
    if (!this.card) return;
    this.card.draft = { ...this.draft, ...change };
    this.supply.touch();
    this.onChange();
  }

  #turn() {
    this.writing = false;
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
      queue: card.blind ? "audit" : this.config.queue,
      tab: this.supply.tab,
      guidelines_version: this.settings.guidelines?.version ?? null,
      post: card.id,
      revision: card.revision,
      copies: copies.map(({ id, revision }) => ({ post: id, revision })),
      ...fields,
    };
    this.outbox.add(decision);
    return decision;
  }
}
