// The two keys that work on every page: H hides everything, and V reveals while it is held.

import { el, isShortcut, keyOf } from "./dom.js";

const root = document.documentElement;
const HIDDEN = "hateviz-hidden";

export const changes = new EventTarget();
export const isHidden = () => root.classList.contains(HIDDEN);
export let revealing = false;

const curtain = el(
  "div",
  { class: "hv-curtain", role: "status" },
  el("p", {}, "Everything is hidden."),
  el("button", { type: "button", onclick: () => hide(false) }, "Show again (H)"),
);

export function hide(on) {
  reveal(false);
  root.classList.toggle(HIDDEN, on);
  if (on) document.body.append(curtain);
  else curtain.remove();
}

export function reveal(on) {
  if (on === revealing || (on && isHidden())) return;
  revealing = on;
  changes.dispatchEvent(new Event("reveal"));
}

// Calls back with true while a mouse button or a finger is down on the node.
export function onHold(node, callback) {
  node.addEventListener("pointerdown", (event) => event.button === 0 && callback(true));
  for (const end of ["pointerup", "pointerleave", "pointercancel"]) {
    node.addEventListener(end, () => callback(false));
  }
  node.addEventListener("contextmenu", (event) => event.pointerType === "touch" && event.preventDefault());
  node.addEventListener("dragstart", (event) => event.preventDefault());
}

document.head.append(
  el(
    "style",
    {},
    `.${HIDDEN} body > :not(.hv-curtain) { display: none !important; }
    .hv-curtain { position: fixed; inset: 0; display: grid; place-content: center; gap: 1rem;
      background: #26323a; color: #e8edf0; font: 1.1rem system-ui, sans-serif; text-align: center; }
    .hv-curtain button { font: inherit; color: inherit; background: none; border: 1px solid;
      border-radius: .5rem; padding: .6rem 1.2rem; cursor: pointer; }`,
  ),
);

addEventListener(
  "keydown",
  (event) => {
    if (!isShortcut(event) || event.repeat) return;
    if (keyOf(event) === "h") hide(!isHidden());
    if (keyOf(event) === "v") reveal(true);
  },
  true,
);
addEventListener("keyup", (event) => ["v", " "].includes(keyOf(event)) && reveal(false), true);
// The key's release goes unseen if the window loses focus first.
addEventListener("blur", () => reveal(false));
