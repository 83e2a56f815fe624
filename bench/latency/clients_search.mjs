// The TypeScript side of clients.py: for each list of texts, the milliseconds that their searches took.

import assert from "node:assert";
import { createInterface } from "node:readline";
import { connect } from "memgrpc";

const scope = connect().scope({ userId: "sentences", modelId: "bench" });
for await (const line of createInterface({ input: process.stdin })) {
  const times = [];
  for (const text of JSON.parse(line)) {
    const began = performance.now();
    const contents = (await scope.search(text)).map((hit) => hit.content);
    times.push(performance.now() - began);
    assert.equal(contents.length, 10);
  }
  console.log(JSON.stringify(times));
}
