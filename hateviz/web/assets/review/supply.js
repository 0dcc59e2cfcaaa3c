// One loop sends the outbox, renews this tab's leases and keeps posts ready ahead of the reviewer.

import { call } from "../api.js";
import { randomId } from "../dom.js";
import { chosen, withoutRows } from "./group.js";

const AT_REST = 12;
const MOST = 120;
const RENEW_MS = 10_000;
const RETRY_MS = 1000;
const EMPTY_MS = 4000;
const COUNT_MS = 20_000;
const REST = 30;
const IDLE_MS = 10 * 60_000;
const GATHER_MS = 100;
// What a change of settings, or an import, can alter on a post that is already in hand.
const SHOWN = ["masked", "notes", "fields", "parent", "earlier", "later", "votes"];

const moved = ({ done, audited, left }, size) => ({
  done: Math.max(0, done + size),
  audited,
  left: left === null ? null : Math.max(0, left - size),
});

export class Supply {
  cards = [];
  ending = null;
  failure = null;
  progress = null;
  clockOffset = 0;
  tab = randomId();
  #bookmark = null;
  #stamp = "";
  #options = {};
  #taken = [];
  #moved = 0;
  #askedAt = -Infinity;
  #countDue = 0;
  #soonestCount = 0;
  #touchedAt = performance.now();
  #woken = false;
  #wake = () => {};

  constructor(desk, place) {
    this.desk = desk;
    this.resume = place && { tab: place.tab, posts: place.posts, drafts: place.drafts };
    // A dispute that a lead passed over is still open, so each visit brings it back.
    if (desk.config.adjudicating) this.#options = { again: true };
  }

  place() {
    const drafts = this.cards
      .filter((card) => card.draft)
      .map(({ id, revision, draft, seenLabel, seenScore }) => ({
        id,
        revision,
        draft: { ...draft, group: null },
        seenLabel,
        seenScore,
      }));
    return this.resume ?? { tab: this.tab, posts: this.cards.map((card) => card.id), drafts };
  }

  take(posts) {
    const gone = new Set(posts.map((post) => post.id));
    this.cards = this.cards.filter((card) => !gone.has(card.id));
    for (const card of this.cards) card.preview = null;
    this.#dropCopies(gone);
    this.#taken.push(performance.now());
    this.#move(posts[0], gone.size);
  }

  putBack(card, size) {
    this.cards = [card, ...this.cards.filter((other) => other.id !== card.id)];
    this.#askedAt = -Infinity;
    this.#move(card, -size);
  }

  // Null if the server cannot be reached. Decisions that are on their way go first, so they count.
  async copies({ id, revision }, take) {
    const body = { tab: this.tab, post: id, revision, take, again: this.#options.again };
    try {
      await this.desk.outbox.flush();
      return await this.#call("/api/review/copies", body);
    } catch (failure) {
      this.failure = failure;
      this.wake();
      return null;
    }
  }

  // Asks again from the top of the queue, with `again` (skipped posts) or `take_over` (another tab's).
  ask(options) {
    this.#options = { ...this.#options, ...options };
    this.ending = this.#bookmark = null;
    this.#countDue = 0;
    this.wake();
    this.desk.onChange();
  }

  refresh() {
    this.#askedAt = -Infinity;
    this.touch();
    this.wake();
  }

  touch() {
    const wasIdle = this.#idle();
    this.#touchedAt = performance.now();
    if (wasIdle) this.wake();
  }

  wake() {
    this.#woken = true;
    this.#wake();
  }

  park() {
    this.#call("/api/review/park", { tab: this.tab }, { keepalive: true }).catch(() => {});
    this.desk.outbox.flush().catch(() => {});
    this.wake();
  }

  async run() {
    while (!this.desk.closed) {
      this.#woken = false;
      try {
        await this.desk.outbox.flush();
        this.failure = null;
        if (this.#due() && !this.desk.closed) await this.#refill();
        this.#count();
      } catch (failure) {
        this.failure = failure;
      }
      this.desk.onChange();
      // Fast keys share one request and one commit.
      await new Promise((resolve) => setTimeout(resolve, this.failure ? RETRY_MS : GATHER_MS));
      if (this.#woken || this.failure?.offline) continue;
      await new Promise((resolve) => {
        this.#wake = () => resolve(null);
        setTimeout(resolve, EMPTY_MS);
      });
    }
  }

  #dropCopies(ids) {
    for (const card of this.cards.filter(({ draft }) => draft?.group)) {
      card.draft.group = withoutRows(card.draft.group, ids);
    }
  }

  #move(card, size) {
    const { progress } = this;
    if (card.blind && this.desk.config.queue !== "audit") {
      if (progress) progress.audited = Math.max(0, progress.audited + size);
    } else {
      this.#moved += size;
      if (progress) this.progress = moved(progress, size);
    }
    this.touch();
    this.wake();
  }

  #idle() {
    return performance.now() - this.#touchedAt > IDLE_MS;
  }

  // A fast reviewer gets a deeper stack, so that one slow answer does not leave the screen empty.
  #depth() {
    this.#taken = this.#taken.filter((time) => performance.now() - time < 3000);
    const depth = Math.min(MOST, AT_REST + 12 * Math.max(0, this.#taken.length - 1));
    // Posts that are drawn for the audit never train, so it takes few beyond the labels asked for.
    return Math.min(depth, Math.max(2, this.desk.toGoal));
  }

  #due() {
    const age = performance.now() - this.#askedAt;
    // A desk that nobody has touched gives up its posts, but an empty one still watches for the next.
    if (this.#idle()) return !this.cards.length && !document.hidden && age > EMPTY_MS;
    if (!this.cards.length) return !this.ending || this.ending.early || age > EMPTY_MS;
    return age > RENEW_MS || (!this.ending && this.cards.length <= (this.#depth() * 2) / 3);
  }

  async #refill() {
    // Posts whose decision is still on its way count as held, or the server would offer them again.
    const unsent = () => [...this.desk.outbox.waiting.values()].flatMap((d) => [d, ...d.copies].map((p) => p.post));
    const inHand = this.cards.flatMap((card) => [card, ...chosen(card.draft?.group)]);
    const holding = [...new Set([...inHand.map((post) => post.id), ...unsent()])];
    const heads = this.cards.filter((card) => card.parent).map((card) => card.head ?? 0);
    const answer = await this.#call("/api/review/next", {
      tab: this.tab,
      holding,
      resume: this.resume?.posts ?? [],
      previous_tab: this.resume?.tab ?? null,
      want: this.#idle() ? 1 : Math.max(0, this.#depth() - this.cards.length),
      bookmark: this.#bookmark,
      stamp: this.cards.every((card) => card.stamp === this.#stamp) ? this.#stamp : "",
      head: heads.length ? Math.min(...heads) : null,
      ...this.#options,
    });
    if (this.#askedAt === -Infinity && Math.abs(answer.now - Date.now()) > 5000) {
      this.clockOffset = Math.round(answer.now - Date.now());
    }
    for (const kept of this.resume?.drafts ?? []) {
      Object.assign(answer.cards.find((card) => card.id === kept.id && card.revision === kept.revision) ?? {}, kept);
    }
    this.resume = null;
    this.#renew(answer);
    this.#options = { again: this.#options.again === true ? answer.now : this.#options.again };
    this.#askedAt = performance.now();
    this.#bookmark = answer.bookmark;
    // The post on screen never changes under the reviewer's finger: a late decision on it is kept.
    const lost = new Set(answer.lost);
    this.cards = this.cards.filter((card, index) => index === 0 || !lost.has(card.id));
    this.#dropCopies(lost);
    const known = new Set([...this.cards.map((card) => card.id), ...unsent()]);
    // Posts have arrived since the queue ran dry.
    if (this.ending && answer.cards.length) this.#countDue = Math.min(this.#countDue, this.#soonestCount);
    this.cards.push(...answer.cards.filter((card) => !known.has(card.id)));
    // An ending that was worked out while posts were still in hand is asked for again once they are gone.
    this.ending = answer.ending && { ...answer.ending, early: holding.length + answer.cards.length > 0 };
    if (this.ending && !this.ending.early && this.#moved) this.#countDue = Math.min(this.#countDue, this.#soonestCount);
  }

  #renew({ stamp, settings, renewed }) {
    for (const card of this.cards) {
      const fresh = renewed.find(({ id, revision }) => id === card.id && revision === card.revision);
      // Only a real change redraws the post, which would lose its place in a long text.
      const changed = SHOWN.filter((name) => fresh && JSON.stringify(card[name]) !== JSON.stringify(fresh[name]));
      for (const name of changed) card[name] = fresh[name];
      if (changed.length) card.renewals = (card.renewals ?? 0) + 1;
      if (fresh) card.head = fresh.head;
      // The author's count stays, since it includes decisions that are not saved yet.
      if (fresh?.by && card.by) card.by = { ...fresh.by, hate: card.by.hate };
      if (settings) card.stamp = stamp;
    }
    if (!settings) return;
    this.#stamp = stamp;
    this.desk.settings = settings;
  }

  // Counting a long queue is slow, so nothing waits for it, and a slow count is repeated less often.
  async #count() {
    const started = performance.now();
    if (started < this.#countDue || (this.#idle() && this.progress)) return;
    this.#countDue = this.#soonestCount = Infinity;
    this.#moved = this.desk.outbox.waiting.size;
    const counts = await this.#call("/api/review/progress", { again: this.#options.again }).catch(() => null);
    this.#soonestCount = started + Math.min(10 * COUNT_MS, REST * (performance.now() - started));
    this.#countDue = Math.max(this.#soonestCount, started + COUNT_MS);
    if (!counts) return;
    // Decisions made meanwhile may or may not be in the count; the next one settles it.
    this.progress = moved(counts, Math.min(this.#moved, counts.left ?? Infinity));
    this.desk.onChange();
  }

  #call(path, body, options) {
    const { reviewer, dataset, queue, model, other, connection } = this.desk.config;
    return call(reviewer, path, { dataset, queue, model, other, connection, ...body }, options);
  }
}
