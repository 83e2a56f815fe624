// What every call gets, through a scope or a generated stub: the token, a deadline, retries under
// one request id, and errors as our own type.

import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type DescMethod, type DescService, getOption } from "@bufbuild/protobuf";
import { type CallOptions, type Client, createClient, type Transport } from "@connectrpc/connect";
import { Connection } from "./connection.js";
import { MemgrpcError, translate } from "./errors.js";
import { rule } from "./gen/memgrpc/v1/access_pb.js";
import { checkRequest } from "./requests.js";
import type { Target } from "./target.js";
import { duration } from "./values.js";

const LONGEST_TIMEOUT_MS = 99_999_999; // gRPC's header has eight digits
const EMBEDDED_BYTES_PER_MS = 2; // far below any CPU's rate; sets the extra time for large writes

type StreamMethod = (request: unknown, options?: CallOptions) => AsyncIterable<unknown>;

export class RetryingTransport implements Transport {
  readonly #connection: Connection;
  #isClosed = false;

  constructor(
    private readonly target: Target,
    // A closure, so that logging a client does not print its token.
    private readonly authorization: () => string,
    private readonly timeoutMs: number,
    private readonly retryMs: number,
  ) {
    this.#connection = new Connection(target);
  }

  close(): void {
    this.#isClosed = true;
    this.#connection.close();
  }

  stubOf<S extends DescService>(service: S): Client<S> {
    const stub = createClient(service, this);
    const methods = stub as Record<string, StreamMethod>;
    for (const method of service.methods.filter((m) => m.methodKind === "server_streaming")) {
      methods[method.localName] = endingWithItsLoop(method, methods[method.localName]);
    }
    return stub;
  }

  unary: Transport["unary"] = async (method, signal, timeoutMs, given, input, context) => {
    checkRequest(method.input, input);
    const { writes } = getOption(method, rule);
    // With an id, a write that was stored but not acknowledged is safe to send again.
    const needsId = writes && !(input as { requestId?: string }).requestId;
    const request = needsId ? { ...input, requestId: randomUUID() } : input;
    const header = this.#header(given);
    const route = routeOf(method, request);
    if (route) header.set("memgrpc-route", route);
    const extraMs = writes ? Math.max(0, textLength(request) - 4096) / EMBEDDED_BYTES_PER_MS : 0;
    const allowedMs = duration("timeoutMs", timeoutMs ?? this.timeoutMs + extraMs, 1);
    const deadline = performance.now() + allowedMs;
    let lastTry: number | undefined;
    for (let usualPause = 20; ; usualPause = Math.min(2 * usualPause, 500)) {
      this.#checkWanted(signal);
      try {
        const left = forHeader(deadline - performance.now());
        return await this.#connection.use((grpc) =>
          grpc.unary(method, signal, left, header, request, context),
        );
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
    const allowed = forHeader(duration("timeoutMs", timeoutMs ?? Infinity, 1));
    const reply = await this.#connection
      .use((grpc) => grpc.stream(method, signal, allowed, this.#header(given), input, context))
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

/** Connect's streams stay open after a `break`, and keep the process alive. */
function endingWithItsLoop(method: DescMethod, open: StreamMethod): StreamMethod {
  return async function* (request, options) {
    checkRequest(method.input, request);
    const ending = new AbortController();
    const signal = AbortSignal.any([ending.signal, options?.signal ?? []].flat());
    const replies = open(request, { ...options, signal });
    try {
      yield* replies;
    } finally {
      ending.abort();
      try {
        for await (const _ of replies); // only a read that fails stops the deadline's timer
      } catch {}
    }
  };
}

/** A timeout that the server cannot parse fails later calls on its connection too. */
function forHeader(ms: number): number | undefined {
  return ms > LONGEST_TIMEOUT_MS ? undefined : Math.max(1, Math.ceil(ms));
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
