// The first screen of an empty server: three ways to store something.

import { ROOT } from "../core/api.js";
import { dim, el, empty, link, section } from "../core/dom.js";
import { field, form, input, submitButton, valuesOf } from "../core/forms.js";
import { panel } from "../core/loading.js";
import { address } from "../core/route.js";
import { caller, canWrite, suggestedScope } from "../core/session.js";
import { shellWord } from "../core/words.js";
import { importer } from "../parts/importer.js";
import { scopeLink } from "../parts/scope-link.js";
import { snippet } from "../parts/snippet.js";
import { remember } from "./memories.js";

const USERS_SHOWN = 3;

export function start(route) {
  const scope = route.scope ?? suggestedScope();
  const submit = async ({ content, userId, modelId }, write) => {
    const chosen = { ...scope, userId, modelId };
    await remember(write, chosen, content);
    location.hash = address("memories", chosen);
  };
  const adder = form(
    { key: ["start"], values: scope, submit },
    field("User", input("userId", { required: true })),
    field("Assistant", input("modelId", { required: true })),
    field("A memory", input("content", { required: true, placeholder: "Plays the oboe" }), "wide"),
    submitButton("Remember"),
  );
  const importing = [
    dim(
      "The page imports a memgrpc export. For a table, a chat log or another system's file, it shows the command.",
    ),
    importer(() => ({ ...scope, ...valuesOf(adder) })),
  ];
  return [
    panel(firstUsers, { follows: ["scope", "memory", "message"] }),
    section("Call it from your agent", el("div.card", calls(scope))),
    canWrite()
      ? [
          section("Add a memory here", el("div.card", adder)),
          section("Import a file", el("div.card", importing)),
        ]
      : dim("Your token can only read. Adding and importing need one that can write."),
  ];
}

async function firstUsers(call) {
  const { scopes, nextPageToken } = await call("AdminService/ListScopes", {
    pageSize: USERS_SHOWN,
  });
  if (!scopes)
    return empty(
      "Nothing is stored yet",
      "Store something in one of these ways, and it appears here at once.",
    );
  return el(
    "div.list",
    scopes.map(scopeLink),
    nextPageToken && link(address("users"), "All users"),
  );
}

function calls(scope) {
  const body = { scope, write: { memory: { content: "Plays the oboe" } } };
  const curl = [
    `curl ${shellWord(new URL("memgrpc.v1.MemoryService/CreateMemory", ROOT).href)}`,
    "-H 'Content-Type: application/json'",
    caller.token && '-H "Authorization: Bearer $MEMGRPC_TOKEN"',
    `-d ${shellWord(JSON.stringify(body))}`,
  ];
  const ids = [scope.userId, scope.modelId, scope.namespace].map((id) => JSON.stringify(id));
  const python = [
    "import memgrpc",
    "",
    'client = memgrpc.connect("127.0.0.1:50051")  # the address that the server listens on',
    `user = client.scope(${ids.join(", ")})`,
    'turn = user.turn("monday", [{"role": "user", "content": "I play the oboe."}])',
    "print(turn.messages())  # give these to your model",
  ];
  return [
    snippet("curl", curl.filter(Boolean).join(" \\\n  ")),
    snippet("Python", python.join("\n")),
  ];
}
