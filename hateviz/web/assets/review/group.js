// The near copies of the post on screen. They are fetched when it comes up, so they are never stale.

import { browseUrl } from "../api.js";
import { count, el } from "../dom.js";
import { button, quiet, veiled } from "./parts.js";
import { urlOf } from "./pictures.js";

const TAGS = { same: "span", added: "ins", dropped: "del" };

// A draft's group: `rows` is null until they arrive, `out` holds the ids left out and `at` is the cursor.
export const openGroup = () => ({ rows: null, out: [], at: 0 });
export const chosen = (group) => group?.rows?.filter((row) => !group.out.includes(row.id)) ?? [];

export const withCursor = (group, at) => ({ ...group, at: Math.max(0, Math.min((group.rows?.length ?? 0) - 1, at)) });

export function withToggled(group, at) {
  const id = group.rows?.[at]?.id;
  if (id === undefined) return group;
  return { ...group, at, out: group.out.includes(id) ? group.out.filter((each) => each !== id) : [...group.out, id] };
}

export function withoutRows(group, ids) {
  if (!group.rows?.some((row) => ids.has(row.id))) return group;
  return withCursor({ ...group, rows: group.rows.filter((row) => !ids.has(row.id)) }, group.at);
}

export function panel(desk) {
  const { card, draft, config, settings } = desk;
  const { group } = draft;
  if (!group && !card.preview?.count) return null;
  const open = Boolean(group);
  const rows = (open ? (group.rows ?? []) : card.preview.rows).map((row, at) => {
    const attributes = open && {
      class: `${group.out.includes(row.id) ? "hv-out" : ""} ${at === group.at ? "hv-cursor" : ""}`,
      onclick: () => desk.changeGroup(withToggled, at),
    };
    return el("li", attributes || {}, open && (group.out.includes(row.id) ? "☐" : "☑"), copy(row, settings.look));
  });
  const whole = { href: browseUrl(config, { near_group: card.group }), target: "_blank" };
  return el(
    "section",
    { class: "hv-box hv-group", "data-testid": "copies" },
    button("A", title(card, group), () => desk.toggleGroup(), { "aria-pressed": String(open) }),
    open && quiet("↓ ↑ move, and − leaves one out. Your next decision is for all that are ticked."),
    el("ul", {}, rows),
    quiet(el("a", whole, "The whole group in Browse")),
  );
}

function title(card, group) {
  const posts = (n) => count(n, "near-identical post");
  if (!group) return `Decide ${posts(card.preview.count)} too`;
  if (!group.rows) return "Fetching the posts…";
  const left = group.rows.length - chosen(group).length;
  return `✓ Deciding ${posts(chosen(group).length)} too${left ? `, ${left} left out` : ""}`;
}

function copy(row, look) {
  const pieces = row.pieces.map((piece) => (piece.kind === "gap" ? "… " : el(TAGS[piece.kind], {}, veiled(piece))));
  const same = !row.pieces.some((piece) => ["added", "dropped"].includes(piece.kind));
  const about = [row.id, row.author && veiled(row.author), row.split, row.other_file && "the photo saved anew"];
  return el(
    "div",
    { class: "hv-other" },
    row.photo && el("img", { class: "ui-thumb", alt: "Its photo", loading: "lazy", src: urlOf(row, look, true) }),
    el(
      "div",
      {},
      same ? row.pieces.length > 0 && quiet("The same words") : el("p", { dir: "auto" }, pieces),
      row.parent && quiet("In reply to ", el("bdi", {}, veiled(row.parent))),
      quiet(about.filter(Boolean).map((part, at) => [at > 0 && " · ", el("bdi", {}, part)])),
    ),
  );
}
