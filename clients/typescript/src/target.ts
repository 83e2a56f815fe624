// Where the server is, and how to be let in.

import { readFileSync } from "node:fs";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, createSecureContext } from "node:tls";
import { invalid } from "./errors.js";

/** PEM files, any of which turns TLS on. The defaults are MEMGRPC_CA_FILE and so on. */
export interface TlsFiles {
  /** Default: the public authorities. */
  caFile?: string;
  /** With `keyFile`, for mutual TLS. */
  certFile?: string;
  keyFile?: string;
}

export interface Target {
  url: string;
  open(): Socket;
  /** The message for a call that got no answer. */
  unreachable(why: string): string;
}

export function targetOf(given: string | undefined, files: TlsFiles): Target {
  const address = given || process.env.MEMGRPC_ADDRESS || "127.0.0.1:50051";
  const saying = (hint: string) => (why: string) =>
    `no memgrpc server answers at ${address}: ${why}${hint}`;
  if (address.startsWith("unix:")) {
    const path = address.replace(/^unix:(\/\/)?/, "");
    return { url: "http://localhost", open: () => connect({ path }), unreachable: saying("") };
  }
  const place = address.replace(/^tls:\/\//, "");
  if (!/^[^/@?#]+:\d+$/.test(place) || !URL.canParse(`http://${place}`)) {
    const forms = "HOST:PORT, tls://HOST:PORT or unix:PATH";
    throw invalid("address", `is ${JSON.stringify(address)}; it must be ${forms}`);
  }
  const colon = place.lastIndexOf(":");
  const at = { host: place.slice(0, colon).replace(/[[\]]/g, ""), port: +place.slice(colon + 1) };
  const ca = pem("caFile", files.caFile || process.env.MEMGRPC_CA_FILE);
  const cert = pem("certFile", files.certFile || process.env.MEMGRPC_CERT_FILE);
  const key = pem("keyFile", files.keyFile || process.env.MEMGRPC_KEY_FILE);
  if (!cert !== !key) throw invalid("certFile", "and keyFile must be given together");
  if (place === address && !ca && !cert) {
    const hint = ". If one runs there with TLS, use tls:// or give caFile";
    return { url: `http://${place}`, open: () => connect(at), unreachable: saying(hint) };
  }
  const hint =
    ". If one runs there, check that its certificate has this name and is signed by caFile, " +
    "and whether it demands a certFile with its keyFile";
  try {
    const secureContext = createSecureContext({ ca, cert, key });
    const servername = isIP(at.host) ? undefined : at.host;
    const open = () => connectTls({ ...at, secureContext, servername, ALPNProtocols: ["h2"] });
    return { url: `https://${place}`, open, unreachable: saying(hint) };
  } catch (error) {
    throw invalid("certFile", `and keyFile cannot be used: ${(error as Error).message}`);
  }
}

/** The value of the authorization header, or "" for none. */
export function authorizationOf(given: string | undefined): string {
  const token = (given ?? process.env.MEMGRPC_TOKEN ?? "").trim();
  if (/[^ -~]/.test(token)) throw invalid("token", "may hold printable ASCII only");
  return token && `Bearer ${token}`;
}

function pem(option: string, path: string | undefined): string | undefined {
  if (!path) return undefined;
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    throw invalid(option, `cannot be read: ${(error as Error).message}`);
  }
  if (!text.includes("-----BEGIN ")) throw invalid(option, `${path} is not a PEM file`);
  return text;
}
