import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, serve } from "./browser.js";
import { card, openDesk } from "./desks.js";

// Runs the desk's loop until the server has answered one request for posts, and gives that request.
async function refill(desk, answer) {
  let asked;
  const usual = { now: Date.now(), stamp: "", cards: [], lost: [], renewed: [], ending: {} };
  serve({
    "/api/review/decisions": () => ({ stored: [], refused: [] }),
    "/api/review/progress": () => ({ done: 0, audited: 0, left: 0 }),
    "/api/review/next": (body) => {
      asked ??= body;
      return { ...usual, ...answer };
    },
  });
  desk.start();
  await eventually(() => desk.supply.ending);
  desk.close();
  return asked;
}

const inHand = (desk) => desk.supply.cards.map(({ id }) => id);

test("a post whose decision is on its way counts as held, and is not taken again", async () => {
  const { desk, type } = openDesk([card("a"), card("b")]);
  type("1");
  const asked = await refill(desk, { cards: [card("a"), card("b"), card("c")] });
  assert.deepEqual(
    [asked.holding, inHand(desk)],
    [
      ["b", "a"],
      ["b", "c"],
    ],
  );
});

test("a lost post leaves the stack, unless it is on screen", async () => {
  const { desk } = openDesk([card("a"), card("b"), card("c")]);
  await refill(desk, { lost: ["a", "b"] });
  assert.deepEqual(inHand(desk), ["a", "c"]);
});

test("near copies are decided together once they are shown, but for those left out", async () => {
  const { desk, type, press, sent } = openDesk([card("a", { group: 1 }), card("b"), card("c"), card("d")]);
  desk.supply.copies = async () => ({ count: 2, rows: ["b", "c"].map((id) => ({ id, revision: 1 })) });
  type("a1");
  assert.deepEqual(sent(), []);
  await new Promise(setImmediate);
  press("ArrowDown");
  type("-1");
  assert.deepEqual([sent()[0].copies, inHand(desk)], [[{ post: "b", revision: 1 }], ["c", "d"]]);
});

test("an author's record counts the decisions that were made after the post came into hand", () => {
  const by = (key, position) => ({ by: { key, position, time: null, hate: 0 } });
  const { desk, type } = openDesk([
    card("a", by("x", 2)),
    card("b", by("x", 3)),
    card("c", by("x", 1)),
    card("d", by("y", 4)),
  ]);
  const counts = () => desk.supply.cards.map((each) => each.by.hate);
  type("1");
  assert.deepEqual(counts(), [1, 0, 0]);
  type("z");
  assert.deepEqual(counts(), [0, 0, 0, 0]);
});

test("a reply in hand gets the parent that arrived after it, and keeps its draft", async () => {
  const { desk } = openDesk([card("reply", { head: 3, parent: { id: "up", absent: true } })]);
  desk.write("begun");
  const parent = { id: "up", text: "what it answers" };
  const asked = await refill(desk, { renewed: [card("reply", { head: 4, parent })] });
  assert.deepEqual([asked.head, desk.card.head, desk.card.parent, desk.draft.note], [3, 4, parent, "begun"]);
});
