// The keyboard. A key reaches the desk only while the desk has the focus and its post can be seen.

import * as cover from "../cover.js";
import { isShortcut, keyOf } from "../dom.js";
import { withCursor, withToggled } from "./group.js";

export const REASONS = { q: "quoted", c: "counter-speech", r: "reclaimed", p: "the photo changes the meaning" };
const SCROLLING = ["arrowdown", "arrowup", "pagedown", "pageup", "home", "end"];

export const HELP = [
  ["1", "Hate"],
  ["0", "Not hate"],
  ["U", "Unsure: withdraws your earlier vote"],
  ["S", "Skip"],
  ["E", "Escalate to a lead"],
  ["Z", "Undo, as far back as 50 decisions"],
  [".", "Leads, after deciding: pin the last post as a must-pass case"],
  ["2 to 9…", "Before deciding: answer a question. Each button shows its key"],
  ["← → Space", "While marking words: move, and mark. Shift with an arrow marks a run"],
  ["Q C R P", "Before deciding: give a reason"],
  ["N", "Before deciding: write a note; Enter leaves the field"],
  ["A", "Before deciding: list the near copies, and decide them too"],
  ["↓ ↑ −", "In that list: move, and leave one out or take it back"],
  ["M", "Show the label, the score and the evidence; your decision records this"],
  ["↓ ↑ End", "Scroll a long post"],
  ["V or Space", "Hold to see the photo and masked words"],
  ["H", "Hide everything"],
  ["Esc", "Bring the keys back to the desk"],
  ["?", "This help"],
];

export function onKey(event, desk, view) {
  const key = keyOf(event);
  if (desk.writing) return whileWriting(event, key, view);
  if (!isShortcut(event) || !view.hasFocus) return;
  // Space and Enter belong to whichever control was reached with Tab.
  if ([" ", "enter"].includes(key) && event.target.matches?.("button, a, input, summary")) return;
  const moving = motionFor(key, event.shiftKey, desk, view);
  const action =
    moving ??
    answerFor(event.shiftKey && /^[a-z]$/.test(key) ? `shift+${key}` : key, desk) ??
    actionFor(key, desk, view);
  if (!action) return;
  // Streamlit has its own uses for R and C.
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!view.isInSight) view.parts.stage.scrollIntoView({ block: "nearest" });
  else if (moving || !event.repeat) action();
}

// Only the writer ends a note. If anything else took the focus from it, the key goes back there.
function whileWriting(event, key, view) {
  if (!event.isComposing && ["enter", "escape"].includes(key)) view.endNote(true);
  else if (key === "tab") view.endNote(false);
  else if (event.target !== view.note) {
    event.stopImmediatePropagation();
    view.note.focus();
  }
}

function motionFor(key, shift, desk, view) {
  if (!view.stage) return null;
  const { group } = desk.draft;
  if (group && ["arrowdown", "arrowup"].includes(key)) {
    return () => desk.changeGroup(withCursor, group.at + (key === "arrowdown" ? 1 : -1));
  }
  if (SCROLLING.includes(key)) return () => view.stage.scroll(key);
  if (desk.draft.marking === null || !["arrowleft", "arrowright"].includes(key)) return null;
  return () => desk.moveCursor((key === "arrowright") === view.stage.rightToLeft ? -1 : 1, shift);
}

function answerFor(key, desk) {
  if (desk.draft.marking !== null) {
    if (key === " ") return () => desk.toggleWord();
    if (["enter", "escape"].includes(key)) return () => desk.toggleMarking(desk.marksQuestion);
  }
  for (const question of key ? desk.settings.scheme.questions : []) {
    if (question.key === key && question.kind === "yes-no") return () => desk.stepYesNo(question);
    if (question.key === key) return () => desk.toggleMarking(question);
    const choice = question.choices.find((each) => each.key === key);
    if (choice) return () => desk.choose(question, choice.name);
  }
  return null;
}

function actionFor(key, desk, view) {
  if (Object.hasOwn(REASONS, key)) return () => desk.toggleReason(REASONS[key]);
  const { group } = desk.draft;
  const leaveOut = group && (() => desk.changeGroup(withToggled, group.at));
  return {
    1: () => desk.label(1),
    0: () => desk.label(0),
    u: () => desk.decide("unsure"),
    s: () => desk.decide("skip"),
    e: () => desk.decide("escalate"),
    z: () => desk.undo(),
    ".": () => desk.pinLast(),
    a: () => desk.toggleGroup(),
    "-": leaveOut,
    backspace: leaveOut,
    delete: leaveOut,
    m: () => desk.toggleModel(),
    n: () => view.note.focus(),
    " ": () => cover.reveal(true),
    "?": () => view.toggleHelp(),
  }[key];
}
