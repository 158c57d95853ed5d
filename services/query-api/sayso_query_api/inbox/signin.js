// Finds out who the user is, asking for a token if Sayso wants one.

import { get, pause, token } from "./api.js";

const form = document.getElementById("sign-in");
const input = document.getElementById("token");
const problem = form.querySelector(".problem");

/** Resolves with `{user, roles}`, however long that takes. */
export async function signIn() {
  for (;;) {
    try {
      const me = await get("me");
      form.hidden = true;
      form.reset();
      return me;
    } catch (error) {
      if (error.passing) await pause(2000);
      else token.set(await ask(token.get() || error.status !== 401 ? error.message : ""));
    }
  }
}

export function signOut() {
  token.forget();
  location.reload();
}

function ask(complaint) {
  token.forget();
  problem.textContent = complaint;
  form.hidden = false;
  input.select();
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      if (/^[ -~]+$/.test(input.value.trim())) resolve(input.value.trim());
      else problem.textContent = "This holds a character that no token has. Paste it again.";
    };
  });
}
