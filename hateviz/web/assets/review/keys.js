// The keyboard.

import * as cover from "../cover.js";
import { isShortcut, keyOf } from "../dom.js";

export const DETAIL_KEYS = "23456789";
export const REASONS = { q: "quoted", c: "counter-speech", r: "reclaimed", p: "the photo changes the meaning" };

export const HELP = [
  ["1", "Hate"],
  ["0", "Not hate"],
  ["U", "Unsure: withdraws your earlier vote"],
  ["S", "Skip"],
  ["E", "Escalate to a lead"],
  ["Z", "Undo, as far back as 50 decisions"],
  ["2 to 9", "Before deciding: set a detail label to yes, no or unset"],
  ["Q C R P", "Before deciding: give a reason"],
  ["N", "Before deciding: write a note; Enter leaves the field"],
  ["A", "Before deciding: include the identical posts"],
  ["M", "Show the label, score, attention and gates; your decision records this"],
  ["V or Space", "Hold to see the photo and masked words"],
  ["H", "Hide everything"],
  ["?", "This help"],
];

export function onKey(event, desk, view) {
  if (!isShortcut(event) || document.querySelector("[role=dialog][aria-modal=true]:not(:has(pre))")) return;
  const key = keyOf(event);
  // Space belongs to whichever control was reached with Tab.
  if (key === " " && event.target.matches?.("button, a, input, summary")) return;
  const action = actionFor(key, desk, view);
  if (!action) return;
  // Streamlit has its own uses for R and C.
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!event.repeat) action();
}

function actionFor(key, desk, view) {
  if (Object.hasOwn(REASONS, key)) return () => desk.toggleReason(REASONS[key]);
  if (key.length === 1 && DETAIL_KEYS.includes(key)) {
    return () => desk.cycleDetail(desk.config.details[DETAIL_KEYS.indexOf(key)]);
  }
  return {
    1: () => desk.label(1),
    0: () => desk.label(0),
    u: () => desk.decide("unsure"),
    s: () => desk.decide("skip"),
    e: () => desk.decide("escalate"),
    z: () => desk.undo(),
    a: () => desk.toggleCopies(),
    m: () => desk.toggleModel(),
    n: () => view.note.focus(),
    " ": () => cover.reveal(true),
    "?": () => view.toggleHelp(),
  }[key];
}
