// All of sign-in. No other module knows how a request or a socket says who is asking.

const ME = new URL("../api/v3/me", import.meta.url);
const RETRY_MS = 2000;

const form = document.getElementById("sign-in");
const input = document.getElementById("token");
const problem = form.querySelector(".problem");

const token = () => sessionStorage.getItem("token");

/** The headers to add to every request. */
export function authHeaders() {
  return token() ? { Authorization: `Bearer ${token()}` } : {};
}

/** A browser cannot set a header on a WebSocket, and a token in the address would be logged. */
export function socketProtocols() {
  if (!token()) return ["sayso"];
  return ["sayso", `bearer.${btoa(token()).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`];
}

/** Called at the start and after a 401. Resolves with `{user, roles, groups}`, however long that takes. */
export async function signIn() {
  for (;;) {
    const response = await fetch(ME, { headers: authHeaders(), cache: "no-store" }).catch(() => null);
    const body = await response?.json().catch(() => null);
    if (!body || response.status === 429 || response.status >= 500) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } else if (response.ok) {
      form.hidden = true;
      form.reset();
      return body;
    } else {
      sessionStorage.setItem("token", await askForToken(token() || response.status !== 401 ? body.detail : ""));
    }
  }
}

/** False where Sayso has one local user, who never signed in. */
export function canSignOut() {
  return Boolean(token());
}

export function signOut() {
  sessionStorage.removeItem("token");
  location.reload();
}

function askForToken(complaint) {
  sessionStorage.removeItem("token");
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
