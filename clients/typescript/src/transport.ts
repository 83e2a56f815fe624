// What every call gets, through a scope or a generated stub: the token, a deadline, retries under
// one request id, and errors as our own type.

import { createHash, randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type DescMethod, getOption } from "@bufbuild/protobuf";
import type { Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { MemgrpcError, translate } from "./errors.js";
import { rule } from "./gen/memgrpc/v1/access_pb.js";
import type { Target } from "./target.js";

const LONGEST_TIMEOUT_MS = 99_999_999; // gRPC's header has eight digits
const EMBEDDED_BYTES_PER_MS = 2; // far below any CPU's rate; sets the extra time for large writes
// Servers and proxies with gRPC's defaults throw out a client that pings more often than this.
const PINGS = { pingIntervalMs: 310_000, pingTimeoutMs: 20_000 };

export class RetryingTransport implements Transport {
  readonly #sessions: Http2SessionManager;
  readonly #grpc: Transport;
  readonly #sockets = new Set<Socket>();
  #isClosed = false;

  constructor(
    private readonly target: Target,
    // A closure, so that logging a client does not print its token.
    private readonly authorization: () => string,
    private readonly timeoutMs: number,
    private readonly retryMs: number,
  ) {
    const createConnection = () => {
      const socket = target.open();
      this.#sockets.add(socket);
      return socket.once("close", () => this.#sockets.delete(socket));
    };
    this.#sessions = new Http2SessionManager(target.url, PINGS, { createConnection });
    this.#grpc = createGrpcTransport({ baseUrl: target.url, sessionManager: this.#sessions });
  }

  close(): void {
    this.#isClosed = true;
    this.#sessions.abort();
    // A session leaves open a socket that is still connecting, which keeps the process alive.
    for (const socket of this.#sockets) socket.destroy();
  }

  unary: Transport["unary"] = async (method, signal, timeoutMs, given, input, context) => {
    const { writes } = getOption(method, rule);
    // With an id, a write that was stored but not acknowledged is safe to send again.
    const needsId = writes && !(input as { requestId?: string }).requestId;
    const request = needsId ? { ...input, requestId: randomUUID() } : input;
    const header = this.#header(given);
    const route = routeOf(method, request);
    if (route) header.set("memgrpc-route", route);
    const extraMs = writes ? Math.max(0, textLength(request) - 4096) / EMBEDDED_BYTES_PER_MS : 0;
    const deadline = performance.now() + (timeoutMs ?? this.timeoutMs + extraMs);
    let lastTry: number | undefined;
    for (let usualPause = 20; ; usualPause = Math.min(2 * usualPause, 500)) {
      this.#checkWanted(signal);
      try {
        const left = Math.max(1, Math.ceil(deadline - performance.now()));
        const allowed = left > LONGEST_TIMEOUT_MS ? undefined : left;
        return await this.#grpc.unary(method, signal, allowed, header, request, context);
      } catch (failure) {
        const error = this.#errorOf(failure, signal);
        const pause = usualPause * (0.5 + Math.random());
        lastTry ??= Math.min(deadline, performance.now() + this.retryMs);
        if (!isPassing(error) || performance.now() + pause > lastTry) throw error;
        await sleep(pause, undefined, { signal }).catch(() => signal?.throwIfAborted());
      }
    }
  };

  /** A stream has no default deadline, and is not opened again: its caller knows where it was. */
  stream: Transport["stream"] = async (method, signal, timeoutMs, given, input, context) => {
    this.#checkWanted(signal);
    const fail = (failure: unknown): never => {
      throw this.#errorOf(failure, signal);
    };
    const reply = await this.#grpc
      .stream(method, signal, timeoutMs, this.#header(given), input, context)
      .catch(fail);
    async function* messages() {
      try {
        yield* reply.message;
      } catch (failure) {
        fail(failure);
      }
    }
    return { ...reply, message: messages() };
  };

  #header(given: ConstructorParameters<typeof Headers>[0]): Headers {
    const [header, authorization] = [new Headers(given), this.authorization()];
    if (authorization && !header.has("authorization")) header.set("authorization", authorization);
    return header;
  }

  #checkWanted(signal: AbortSignal | undefined): void {
    signal?.throwIfAborted();
    if (this.#isClosed) throw new MemgrpcError("FAILED_PRECONDITION", "the client is closed");
  }

  #errorOf(failure: unknown, signal: AbortSignal | undefined): MemgrpcError {
    this.#checkWanted(signal);
    return translate(failure, this.target.unreachable);
  }
}

function isPassing({ code, reason }: MemgrpcError): boolean {
  return code === "UNAVAILABLE" || reason === "OVERLOADED" || reason === "RATE_LIMITED";
}

/** Near enough to a request's size, without encoding it twice. */
function textLength(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  if (typeof value !== "object" || !value) return 0;
  return Object.values(value).reduce((sum: number, part) => sum + textLength(part), 0);
}

/** For a proxy to send one user's calls to one node. Hashed, since proxies log headers. */
function routeOf(method: DescMethod, request: Record<string, unknown>): string | undefined {
  const field = getOption(method, rule).scopes.find((path) => !path.includes("."));
  if (!field) return undefined;
  const place = (request[field] ?? {}) as { namespace?: string; userId?: string; name?: string };
  const name = `${place.namespace || "default"}\0${place.userId ?? place.name ?? ""}`;
  return createHash("sha256").update(name).digest("hex").slice(0, 16);
}
