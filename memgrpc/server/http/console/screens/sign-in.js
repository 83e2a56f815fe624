// Asks for a token.

import { storedToken } from "../core/api.js";
import { dim, el } from "../core/dom.js";
import { field, form, input, submitButton } from "../core/forms.js";
import { useToken } from "../core/session.js";
import { snippet } from "../parts/snippet.js";

export function signIn() {
  const secret = input("token", { type: "password", required: true, pattern: "[ -~]+" });
  async function submit({ token }) {
    try {
      await useToken(token.trim());
    } catch (error) {
      secret.select();
      throw Object.assign(error, { code: "refused" }); // an action keeps quiet about "unauthenticated"
    }
  }
  return el(
    "div.card.narrow",
    el("p", storedToken() ? "Your token is no longer accepted." : "This server needs a token."),
    form({ submit }, field("Token", secret, "wide"), submitButton("Sign in")),
    dim("It is kept until you close this tab."),
    snippet(
      "The server's owner makes one like this",
      "memgrpc token create --level write --namespace default",
    ),
  );
}
