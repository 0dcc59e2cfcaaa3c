// What is known of the post's author. A post of the audit sample comes without it.

import { browseUrl } from "../api.js";
import { count, el } from "../dom.js";
import { veiled } from "./parts.js";

const MOST_COUNTED = 100;

const isEarlier = (one, other) =>
  one.time !== null && other.time !== null && one.time !== other.time
    ? one.time < other.time
    : one.position < other.position;

// The cards in hand were counted before these posts were decided as hate, or before that was undone.
export function recount(cards, posts, step) {
  const counted = posts.map((post) => post.by).filter((by) => by && !by.is_hate);
  for (const card of cards.filter(({ by }) => by && by.hate < MOST_COUNTED)) {
    const earlier = counted.filter((by) => by.key === card.by.key && isEarlier(by, card.by));
    card.by.hate = Math.max(0, card.by.hate + step * earlier.length);
  }
}

export function author({ card, config }) {
  if (!card.by) return null;
  const { name, filter, hate } = card.by;
  const link = name && el("a", { href: browseUrl(config, { author: filter }), target: "_blank" }, veiled(name));
  const posts = hate >= MOST_COUNTED ? `${MOST_COUNTED} or more earlier posts` : count(hate, "earlier post");
  return el(
    "p",
    { class: "hv-box", "data-testid": "author" },
    el("span", {}, el("bdi", {}, link || "This author"), ` has ${hate ? posts : "no earlier post"} decided as hate.`),
  );
}
