// The frame: the choice of scope, view and theme.

import { call } from "./api.js";
import { conversations } from "./conversations.js";
import { attempt, el, nothing, word } from "./dom.js";
import { memories } from "./memories.js";
import { profile } from "./profile.js";
import { context, search } from "./search.js";
import { tools } from "./tools.js";

const VIEWS = { memories, search, conversations, profile, context, tools };
const $ = (selector) => document.querySelector(selector);
let shown = 0;

async function show() {
  const name = Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "memories";
  for (const link of $("nav").children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  const [scope, turn] = [$("#scope").value, ++shown];
  $("main").replaceChildren();
  if (scope) sessionStorage.scope = scope;
  const parts = scope ? await VIEWS[name](JSON.parse(scope)) : [nothing("No scope with anything stored was found.")];
  if (turn === shown) $("main").replaceChildren(...parts); // a slow view must not cover a later one
}

async function listScopes(userId = "") {
  const reply = await call("AdminService/ListScopes", { userId, pageSize: 1000 });
  const options = (reply.scopes ?? []).map(({ scope }) => {
    const value = JSON.stringify(scope);
    const label = [scope.namespace, scope.userId, scope.modelId].join(" / ");
    return el("option", { value, selected: value === sessionStorage.scope }, label);
  });
  if (reply.nextPageToken) options.push(el("option", { disabled: true }, "For the rest, find a user by id"));
  $("#scope").replaceChildren(...options);
  $("#sign-out").hidden = !sessionStorage.token;
  await show();
}

function switchTheme() {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.theme = (localStorage.theme ?? usual) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = localStorage.theme;
}

document.documentElement.dataset.theme = localStorage.theme ?? "";
$("nav").append(...Object.keys(VIEWS).map((n) => el("a", { href: `#${n}` }, n[0].toUpperCase() + n.slice(1))));
$("#theme").onclick = switchTheme;
$("#scope").onchange = window.onhashchange = () => attempt(show);
$("#find").onsubmit = (event) => {
  event.preventDefault();
  attempt(() => listScopes(event.target.user.value));
};
$("#sign-out").onclick = () => {
  sessionStorage.clear();
  location.reload();
};
attempt(async () => {
  await listScopes();
  const health = await call("AdminService/GetHealth");
  $("#health").textContent = [word(health.status), health.reason].filter(Boolean).join(": ");
});
