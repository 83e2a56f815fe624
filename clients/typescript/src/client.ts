import type { DescService } from "@bufbuild/protobuf";
import type { Client as Stub } from "@connectrpc/connect";
import { invalid } from "./errors.js";
import { Scope, type ScopeIds } from "./scope.js";
import { authorizationOf, type TlsFiles, targetOf } from "./target.js";
import { RetryingTransport } from "./transport.js";
import { duration, object, refuseOthers } from "./values.js";

export interface ClientOptions extends TlsFiles {
  /** Default: MEMGRPC_TOKEN. */
  token?: string;
  /** For each call, with its retries; a large write gets more. Default 60,000. */
  timeoutMs?: number;
  /** How long to try again while the server is unreachable or overloaded. Default 3,000. */
  retryMs?: number;
  /** Told of what went wrong without failing a call. Default: `process.emitWarning`. */
  onWarning?: (message: string) => void;
}

/**
 * A client of the server at HOST:PORT, tls://HOST:PORT or unix:PATH. It connects on first use.
 * The default is MEMGRPC_ADDRESS, or else 127.0.0.1:50051.
 */
export function connect(address?: string, options: ClientOptions = {}): Client {
  return new Client(address, object("options", options));
}

export class Client {
  readonly #transport: RetryingTransport;
  readonly #stubs = new Map<DescService, unknown>();
  #lastWarning = "";
  /** @internal */
  readonly warn: (message: string) => void;

  /** @internal */
  constructor(address: string | undefined, options: ClientOptions) {
    const { token, timeoutMs = 60_000, retryMs = 3000, onWarning, ...rest } = options;
    const { caFile, certFile, keyFile, ...others } = rest;
    refuseOthers(others);
    if (address !== undefined && typeof address !== "string") {
      throw invalid("address", "must be text; the options come after it");
    }
    duration("timeoutMs", timeoutMs, 1);
    duration("retryMs", retryMs, 0);
    const target = targetOf(address, { caFile, certFile, keyFile });
    const authorization = authorizationOf(token);
    this.#transport = new RetryingTransport(target, () => authorization, timeoutMs, retryMs);
    this.warn = onWarning ?? ((message) => process.emitWarning(message, "MemgrpcWarning"));
  }

  /** One user's memory with one model. Ids that are left out take the server's defaults. */
  scope(ids: ScopeIds = {}): Scope {
    const { userId, modelId, namespace, ...others } = object("ids", ids);
    refuseOthers(others);
    return new Scope(this, { userId, modelId, namespace });
  }

  /** The stub of a service from `memgrpc/v1/*`, with this client's token, retries and errors. */
  service<S extends DescService>(service: S): Stub<S> {
    if (!this.#stubs.has(service)) this.#stubs.set(service, this.#transport.stubOf(service));
    return this.#stubs.get(service) as Stub<S>;
  }

  /** Ends the calls that are under way. An idle client does not keep the process alive. */
  close(): void {
    this.#transport.close();
  }

  /** @internal For what every call would repeat. */
  warnOnce(message: string): void {
    if (message !== this.#lastWarning) this.warn(message);
    this.#lastWarning = message;
  }
}
