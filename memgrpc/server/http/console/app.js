// The frame: it finds out who is calling, and shows the screen that the address names.

import { events } from "./core/api.js";
import { el } from "./core/dom.js";
import { checkHealth } from "./core/health.js";
import { follow, stopFollowing } from "./core/live.js";
import { cancelLoads, panel } from "./core/loading.js";
import { address, currentRoute, lastAddress, rememberRoute } from "./core/route.js";
import { accessInWords, caller, identify, signOut, suggestedScope } from "./core/session.js";
import { scopeName } from "./core/words.js";
import { conversations } from "./screens/conversations.js";
import { memories } from "./screens/memories.js";
import { profile } from "./screens/profile.js";
import { review } from "./screens/review.js";
import { search } from "./screens/search.js";
import { signIn } from "./screens/sign-in.js";
import { start } from "./screens/start.js";
import { tools } from "./screens/tools.js";
import { turn } from "./screens/turn.js";
import { users } from "./screens/users.js";

// A screen is a function from a route to its elements. One that is `ofUser` needs a scope.
const SCREENS = {
  users: { title: "Users", show: users },
  start: { title: "Get started", show: start },
  memories: { title: "Memories", show: memories, ofUser: true },
  search: { title: "Search", show: search, ofUser: true },
  conversations: { title: "Conversations", show: conversations, ofUser: true },
  turn: { title: "Turn", show: turn, ofUser: true },
  profile: { title: "Profile", show: profile, ofUser: true },
  tools: { title: "Tools", show: tools, ofUser: true },
  review: { title: "Review", show: review },
};
const THEME = "memgrpc theme";
const find = (selector) => document.querySelector(selector);

function showRoute() {
  const route = currentRoute();
  const isKnown =
    Object.hasOwn(SCREENS, route.screen) && (route.scope || !SCREENS[route.screen].ofUser);
  if (!isKnown) route.screen = "users";
  const { title, show } = SCREENS[route.screen];
  rememberRoute(route);
  cancelLoads();
  document.title = [title, route.scope?.userId, "memgrpc"].filter(Boolean).join(" · ");
  const content = panel(async (call) => {
    if (!caller) await identify(call);
    find("#access").textContent = accessInWords();
    find("#sign-out").hidden = !caller.token;
    // The watch begins before the screen reads, so that no change falls between the two.
    await follow(route.scope ?? suggestedScope());
    call.signal.throwIfAborted();
    return show(route);
  });
  find("nav").replaceChildren(...links(route));
  find("main").replaceChildren(el("h1", title), content);
}

function links({ screen, scope }) {
  const link = (name) => {
    const own =
      name === screen
        ? { href: address(name, scope), ariaCurrent: "page" }
        : { href: lastAddress(name, scope) };
    return el("a", own, SCREENS[name].title);
  };
  const ofUser = Object.keys(SCREENS).filter((name) => SCREENS[name].ofUser);
  const user = scope ? [el("p.user", scopeName(scope)), ...ofUser.map(link)] : [];
  return [link("users"), link("start"), ...user, link("review")];
}

/** Whatever was read with the last token leaves the screen before another can be given. */
function askForToken() {
  if (!window.onhashchange) return;
  window.onhashchange = null;
  cancelLoads();
  stopFollowing();
  document.title = "Sign in · memgrpc";
  for (const part of ["nav", "#access", "#health", "#notices"]) find(part).replaceChildren();
  find("#sign-out").hidden = true;
  find("main").replaceChildren(el("h1", "Sign in"), signIn());
  find("main input").focus();
}

function switchTheme() {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (localStorage[THEME] ?? usual) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = localStorage[THEME] = theme;
}

document.documentElement.dataset.theme = localStorage[THEME] ?? "";
find("#theme").onclick = switchTheme;
find("#sign-out").onclick = signOut;
find("#skip").onclick = () => find("main").focus();
events.addEventListener("unauthenticated", askForToken);
window.onhashchange = () => {
  showRoute();
  find("main").focus({ preventScroll: true });
  window.scrollTo(0, 0);
};
showRoute();
checkHealth();
