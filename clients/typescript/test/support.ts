// The servers are those of clients/test_packages.py, which runs these tests.

import { randomUUID } from "node:crypto";
import { type ClientOptions, connect } from "memgrpc";

export const env = process.env as Record<string, string>;

/** A scope that nothing has written to, and the warnings of its client. */
export function newScope(address?: string, options: ClientOptions = {}) {
  const warnings: string[] = [];
  const client = connect(address, { onWarning: (said) => warnings.push(said), ...options });
  return Object.assign(client.scope({ userId: randomUUID(), modelId: "typescript" }), { warnings });
}

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}
