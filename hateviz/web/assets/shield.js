// Runs on every page: the hide button, the name cookie, and a watch on the sign-in and the outbox.

import { call, signInUrl } from "./api.js";
import { hide } from "./cover.js";
import { el, fill } from "./dom.js";
import { outboxOf } from "./outbox.js";

const CHECK_MS = 30_000;
const YEAR_S = 365 * 24 * 3600;

const button = el("button", { type: "button", class: "hv-hide", onclick: () => hide(true) }, "Hide everything (H)");
const banner = el("div", { class: "hv-banner", role: "alert" });
let config = null;

export function mount({ data, parentElement }) {
  const arrived = config?.reviewer !== data.reviewer;
  config = data;
  if (button.parentNode !== parentElement) parentElement.append(button);
  if (arrived && data.remember_name) {
    document.cookie = `hateviz_name=${encodeURIComponent(data.reviewer)}; path=/; max-age=${YEAR_S}; samesite=lax`;
  }
  if (arrived) check();
}

async function check() {
  if (!config || document.hidden) return;
  try {
    await outboxOf(config).flush();
    await call(config.reviewer, "/api/me");
    banner.remove();
  } catch (failure) {
    if (!failure.signedOut) return;
    fill(banner, failure.message, " ", el("a", { href: signInUrl() }, "Sign in"));
    document.body.append(banner);
  }
}

document.head.append(
  el(
    "style",
    {},
    `.hv-hide { width: 100%; font: inherit; font-size: .875rem; color: inherit; background: none; cursor: pointer;
      border: 1px solid var(--st-border-color, #8886); border-radius: .5rem; padding: .4rem; }
    .hv-banner { position: fixed; inset: 0 0 auto; z-index: 2000000; padding: .8rem; text-align: center;
      background: #ffe9a8; color: #3b2f00; font: 1rem system-ui, sans-serif; pointer-events: auto; }
    .hv-banner a { color: inherit; font-weight: 700; }`,
  ),
);
setInterval(check, CHECK_MS);
document.addEventListener("visibilitychange", check);
