import assert from "node:assert/strict";
import { test } from "node:test";
import { columns, settle } from "../../core/admin/page/static/layout.js";

test("separate flows do not cross, whatever their names", () => {
  const components = [
    ["source", "a", "z"], ["source", "b", "b.i"], ["interceptor", "b.i", "x", "y"], ["source", "c", "z"],
    ["channel", "unfed"], ["channel", "x", "q"], ["channel", "y", "p"], ["channel", "z", "r"],
    ["sink", "p"], ["sink", "q"], ["sink", "r"],
  ].map(([kind, path, ...feeds]) => ({ kind, path, feeds }));
  const drawn = columns(components).map((cards) => cards.map((card) => card.map((c) => c.path).join("+")).join(" "));
  assert.deepEqual(drawn, ["a c b+b.i", "z x y unfed", "r q p"]);
});

test("boxes with one wish gather around it", () => {
  assert.deepEqual(settle([{ height: 20, wish: 100 }, { height: 20, wish: 100 }], 10, 500), [75, 105]);
});

test("boxes stay in order, apart and within the room", () => {
  let seed = 1;
  const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
  for (let round = 0; round < 500; round++) {
    const boxes = Array.from({ length: 1 + below(12) }, () => ({ height: 20 + below(100), wish: below(2000) - 200 }));
    const room = boxes.reduce((total, box) => total + box.height + 10, below(300) - 10);
    let end = -10;
    settle(boxes, 10, room).forEach((top, i) => {
      assert.ok(top >= end + 10 - 1e-6, `round ${round}: box ${i} overlaps`);
      end = top + boxes[i].height;
    });
    assert.ok(end <= room + 1e-6, `round ${round}: past the room`);
  }
});
