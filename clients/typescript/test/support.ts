// The servers are those of clients/test_packages.py, which runs these tests.

import { randomUUID } from "node:crypto";
import { after } from "node:test";
import { type Client, type ClientOptions, connect } from "memgrpc";

export const env = process.env as Record<string, string>;

// Or a test that fails with a stream open would never let the process end.
const clients: Client[] = [];
after(() => clients.forEach((client) => client.close()));

/** A scope that nothing has written to, and the warnings of its client. */
export function newScope(address?: string, options: ClientOptions = {}) {
  const warnings: string[] = [];
  const client = connect(address, { onWarning: (said) => warnings.push(said), ...options });
  clients.push(client);
  return Object.assign(client.scope({ userId: randomUUID(), modelId: "typescript" }), { warnings });
}

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}
