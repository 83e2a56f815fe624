// Finds a user among all that the token reaches.

import { el, empty, section } from "../core/dom.js";
import { field, input } from "../core/forms.js";
import { newestScopes } from "../core/live.js";
import { paged, panel } from "../core/loading.js";
import { address, setParams } from "../core/route.js";
import { scopeLink } from "../parts/scope-link.js";

export function users(route) {
  const load = async (call) => {
    const search = route.params.find?.trim();
    const { reply, list } = await paged(
      call,
      "AdminService/ListScopes",
      { search },
      "scopes",
      scopeLink,
    );
    if (!list && !search && !location.hash.startsWith("#/")) location.replace(address("start"));
    if (!list)
      return search
        ? empty("No user's id holds that text")
        : empty("No users yet", "They appear here with their first record.");
    // The list has the oldest first, so those who are new may be pages away.
    const hasNew = reply.nextPageToken && !search && newestScopes.length > 0;
    if (!hasNew) return list;
    return [
      section(
        "New",
        el(
          "div.list",
          newestScopes.map((scope) => scopeLink({ scope })),
        ),
      ),
      section("All", list),
    ];
  };
  const found = panel(load, { follows: ["scope"] });
  const finder = input("find", {
    type: "search",
    value: route.params.find ?? "",
    placeholder: "Any part of the id",
  });
  finder.oninput = () => {
    setParams(route, { find: finder.value }, { replace: true });
    found.reload();
  };
  return [el("div.fields", field("Find a user", finder, "wide")), found];
}
