// One HTTP/2 connection, which is made again whenever a call needs it.

import type { Socket } from "node:net";
import type { Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import type { Target } from "./target.js";

// Servers and proxies with gRPC's defaults throw out a client that pings more often than this.
const PINGS = { pingIntervalMs: 310_000, pingTimeoutMs: 20_000 };
const LONGEST_CONNECT_MS = 20_000; // as in gRPC's own clients

/**
 * Connect waits for ever for a socket to connect, even once it is closed. That would hold up every
 * later call and keep the process alive, so the socket is ours to destroy.
 */
export class Connection {
  readonly #sessions: Http2SessionManager;
  readonly #grpc: Transport;
  #socket?: Socket;
  #limit?: NodeJS.Timeout;
  #callers = 0;

  constructor(target: Target) {
    const createConnection = () => {
      clearTimeout(this.#limit);
      this.#limit = setTimeout(() => this.#stopConnecting(), LONGEST_CONNECT_MS).unref();
      return (this.#socket = target.open());
    };
    this.#sessions = new Http2SessionManager(target.url, PINGS, { createConnection });
    this.#grpc = createGrpcTransport({ baseUrl: target.url, sessionManager: this.#sessions });
  }

  async use<T>(call: (grpc: Transport) => Promise<T>): Promise<T> {
    this.#callers++;
    try {
      return await call(this.#grpc);
    } finally {
      this.#callers--;
      // Not at once, so that a call that follows this one can go on waiting for the same socket.
      if (this.#isConnecting) setImmediate(() => this.#callers || this.#stopConnecting());
    }
  }

  close(): void {
    this.#sessions.abort();
    this.#socket?.destroy();
  }

  get #isConnecting(): boolean {
    return this.#sessions.state() === "connecting";
  }

  #stopConnecting(): void {
    if (this.#isConnecting) this.#socket?.destroy(new Error("connecting took too long"));
  }
}
