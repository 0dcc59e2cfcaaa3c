// A real desk with posts in hand, and a keyboard for it.

import "./browser.js";
import { Desk } from "../../hateviz/web/assets/review/desk.js";
import { onKey } from "../../hateviz/web/assets/review/keys.js";

let opened = 0;

export const question = (name, kind, choices = {}, more = {}) => ({
  name,
  kind,
  key: "",
  choices: Object.entries(choices).map(([key, name]) => ({ name, key })),
  ...more,
});
export const KIND = question("kind", "one", { 2: "slur", 3: "threat" }, { required: true, only_if_hate: true });
export const GROUPS = question("groups", "any", { 4: "women", 5: "migrants" });
export const TR = question("TR", "yes-no", {}, { key: "6", only_if_hate: true });
export const WHY = question("why", "marks", {}, { key: "w" });

export const card = (id, more) => ({
  id,
  revision: 1,
  text: "😀 go home",
  score: null,
  stamp: "",
  ...more,
});

export function openDesk(cards, questions = [], more = {}) {
  const settings = { scheme: { version: questions.length && 1, questions } };
  const workspace = `w${opened++}`;
  const desk = new Desk({ workspace, reviewer: "Ana", dataset: "d", queue: "all", settings, ...more }, workspace);
  desk.supply.cards = cards;
  const view = {
    hasFocus: true,
    isInSight: true,
    note: { focus: () => (desk.writing = true) },
    endNote: () => (desk.writing = false),
    stage: {},
    parts: { stage: { scrollIntoView() {} } },
  };
  const press = (key, event = {}) => {
    const target = desk.writing ? view.note : {};
    const handlers = { composedPath: () => [target], preventDefault() {}, stopImmediatePropagation() {} };
    onKey({ key, target, ...handlers, ...event }, desk, view);
  };
  const type = (keys) => {
    for (const key of keys) press(key);
  };
  return { desk, view, press, type, sent: () => [...desk.outbox.waiting.values()] };
}
