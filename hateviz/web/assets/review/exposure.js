// How much this person has seen today, and for how long without a pause. It never leaves the browser.

import { storage } from "../dom.js";

const PAUSE_MS = 5 * 60_000;
const disk = storage("localStorage");

export class Exposure {
  constructor({ workspace, reviewer }) {
    this.key = `hateviz.exposure.${workspace}/${encodeURIComponent(reviewer)}`;
    this.#update(() => {});
  }

  countPost() {
    this.#update((today, now) => {
      if (now - today.last > PAUSE_MS) today.since = today.reminded = now;
      today.last = now;
      today.posts += 1;
    });
  }

  countPhoto() {
    this.#update((today) => (today.photos += 1));
  }

  dismiss() {
    this.#update((today, now) => (today.reminded = now));
  }

  // Minutes at work, once a reminder is due; otherwise 0.
  overdue(everyMinutes) {
    const { since, last, reminded } = this.today;
    const due = everyMinutes > 0 && Date.now() - last < PAUSE_MS && last - reminded >= everyMinutes * 60_000;
    return due ? Math.round((last - since) / 60_000) : 0;
  }

  #update(change) {
    const day = new Date().toDateString();
    const known = disk.get(this.key) ?? this.today ?? { since: 0, last: 0, reminded: 0 };
    this.today = known.day === day ? known : { ...known, day, posts: 0, photos: 0 };
    change(this.today, Date.now());
    disk.set(this.key, this.today);
  }
}
