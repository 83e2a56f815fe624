// Addresses, such as #/search?user=ana&model=assistant&text=ferry. All state worth a link is there.

const DEFAULT_NAMESPACE = "default";
const lastParams = new Map();

/** Returns `screen`, `scope` if the address names one, and the screen's own `params`. */
export function currentRoute() {
  const [, screen = "", query = ""] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  const { namespace, user, model, ...params } = Object.fromEntries(new URLSearchParams(query));
  const scope =
    user && model
      ? { namespace: namespace || DEFAULT_NAMESPACE, userId: user, modelId: model }
      : null;
  return { screen, scope, params };
}

export function address(screen, scope, params = {}) {
  const namespace = scope?.namespace === DEFAULT_NAMESPACE ? "" : scope?.namespace;
  const all = Object.entries({ namespace, user: scope?.userId, model: scope?.modelId, ...params });
  const query = new URLSearchParams(all.filter(([, value]) => value)).toString();
  return `#/${screen}${query && "?"}${query}`;
}

export function rememberRoute({ screen, scope, params }) {
  lastParams.set(address(screen, scope), params);
}

/** A screen as it was last left. */
export const lastAddress = (screen, scope) =>
  address(screen, scope, lastParams.get(address(screen, scope)));

/** Changes the route's params and the address, and leaves the screen to load what they affect. */
export function setParams(route, params, { replace = false } = {}) {
  route.params = params;
  rememberRoute(route);
  const next = address(route.screen, route.scope, params);
  if (next !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", next);
}
