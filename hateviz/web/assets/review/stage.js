// The post itself, under its parent. It is built once, so revealing or marking never moves it.

import * as cover from "../cover.js";
import { el, fill } from "../dom.js";
import { marksOf } from "./answers.js";
import { button, quiet, veiled } from "./parts.js";
import { urlOf } from "./pictures.js";
import { markable, markedWords } from "./words.js";

const LINE = 60;

export class Stage {
  #pressed = false;
  #dragged = null;
  #painted = [];

  constructor(desk, pictures) {
    const { card, settings } = desk;
    this.desk = desk;
    this.card = card;
    this.pictures = pictures;
    const body = desk.marksQuestion ? markable(card) : veiled(card);
    this.text = card.text.trim()
      ? el("p", { class: "hv-text", dir: "auto", onscroll: () => this.#showMore() }, body)
      : el("p", { class: "hv-text hv-quiet" }, "This post has no text.");
    this.words = this.text.querySelectorAll("[data-word]");
    this.picture = card.photo && el("div", { class: "hv-picture" });
    this.more = button("↓", "More below", () => this.scroll("pagedown"), { class: "hv-more", hidden: true });
    const shielded = (card.photo && (settings.look.blur || settings.look.grey)) || card.masked || card.parent?.masked;
    const hold = shielded && button("V", "Hold to reveal", () => {});
    const about = [card.id, ...card.fields.map(veiled)].map((part, at) => [at > 0 && " · ", el("bdi", {}, part)]);
    this.root = el(
      "article",
      { class: "hv-post", "data-post-id": card.id },
      this.picture,
      el(
        "div",
        { class: "hv-words" },
        card.parent && parent(card.parent, settings.look),
        this.text,
        el(
          "div",
          { class: "hv-notes" },
          card.notes.map((note) => el("p", { dir: "auto" }, "⚠ ", veiled(note))),
        ),
      ),
      el("footer", {}, el("span", {}, card.blind && el("b", {}, "Audit sample · "), about), this.more, hold || null),
    );
    if (hold) cover.onHold(hold, cover.reveal);
    if (this.picture) cover.onHold(this.picture, (on) => this.#press(on));
    this.text.addEventListener("mousedown", (event) => this.#startDrag(event));
    this.text.addEventListener("mouseover", (event) => this.#drag(event));
    this.sizes = new ResizeObserver(() => this.#showMore());
    this.sizes.observe(this.text);
  }

  draw() {
    const { desk, card } = this;
    const image = card.photo && this.pictures.of(card, desk.settings.look, cover.revealing || this.#pressed);
    if (image && this.picture.firstChild !== image) fill(this.picture, image);

    const marked = [...markedWords(card, marksOf(desk.draft.answers, desk.marksQuestion))];
    const cursor = desk.draft.marking === null ? undefined : this.words[desk.draft.cursor];
    const moved = cursor && !cursor.classList.contains("hv-cursor");
    for (const word of this.#painted) word.removeAttribute("class");
    for (const number of marked) this.words[number].classList.add("hv-marked");
    cursor?.classList.add("hv-cursor");
    this.#painted = [...marked.map((number) => this.words[number]), ...(cursor ? [cursor] : [])];
    if (moved) cursor.scrollIntoView({ block: "nearest" });
  }

  get rightToLeft() {
    return getComputedStyle(this.text).direction === "rtl";
  }

  scroll(key) {
    const { clientHeight, scrollHeight } = this.text;
    const page = Math.max(LINE, clientHeight - LINE);
    const by = {
      arrowdown: LINE,
      arrowup: -LINE,
      pagedown: page,
      pageup: -page,
      end: scrollHeight,
      home: -scrollHeight,
    };
    this.text.scrollTop += by[key];
  }

  close() {
    this.sizes.disconnect();
  }

  #press(on) {
    this.#pressed = on;
    this.desk.revealed(on);
  }

  #showMore() {
    const { scrollTop, clientHeight, scrollHeight } = this.text;
    const more = scrollHeight - clientHeight - scrollTop > 4;
    this.more.hidden = scrollHeight - clientHeight <= 4;
    this.more.style.visibility = more ? "" : "hidden";
    this.text.classList.toggle("hv-cut", more);
  }

  #startDrag(event) {
    const word = event.target.closest("[data-word]");
    this.#dragged = null;
    if (!word || event.button !== 0) return;
    event.preventDefault();
    this.root.closest(".hv-desk").focus({ preventScroll: true });
    if (event.detail > 1) return;
    const before = marksOf(this.desk.draft.answers, this.desk.marksQuestion);
    this.#dragged = { from: Number(word.dataset.word), on: !word.classList.contains("hv-marked"), before };
    addEventListener("mouseup", () => (this.#dragged = null), { once: true });
    this.#drag(event);
  }

  #drag(event) {
    const word = event.target.closest("[data-word]");
    if (!word || !this.#dragged) return;
    const { from, on, before } = this.#dragged;
    this.desk.mark(from, Number(word.dataset.word), on, before);
  }
}

function parent(post, look) {
  const author = post.author && el("bdi", {}, veiled(post.author));
  const title = post.absent
    ? ["A reply to ", el("bdi", {}, post.id), ", which is not in this data set."]
    : ["In reply to ", author];
  return el(
    "blockquote",
    { class: "hv-parent", "data-testid": "parent" },
    quiet(title),
    !post.absent && other({ ...post, author: null }, look),
  );
}

// Another post, as shielded as this one.
export function other(post, look) {
  return el(
    "div",
    { class: "hv-other" },
    post.photo && el("img", { class: "ui-thumb", alt: "Its photo", src: urlOf(post, look, true) }),
    el(
      "div",
      {},
      post.author && el("bdi", { class: "hv-quiet" }, veiled(post.author)),
      el("p", { dir: "auto" }, veiled(post)),
    ),
  );
}
