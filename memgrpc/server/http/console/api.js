// The public JSON API. A token is asked for when the server wants one, and kept for this tab only.

let asking;

function askForToken(reason) {
  const dialog = document.querySelector("#sign-in");
  asking ??= new Promise((resolve) => {
    const form = dialog.querySelector("form");
    dialog.querySelector("#sign-in-reason").textContent = reason;
    dialog.onclose = () => {
      if (form.token.validity.valid) sessionStorage.token = form.token.value.trim();
      form.reset();
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

export async function call(method, request = {}) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const options = { method: "POST", headers, body: JSON.stringify(request) };
  const response = await fetch(`memgrpc.v1.${method}`, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  const reply = await response.json();
  if (response.status === 401) {
    await askForToken(reply.message);
    return call(method, request);
  }
  if (!response.ok) throw new Error(reply.message);
  return reply;
}
