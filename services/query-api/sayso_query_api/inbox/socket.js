// A session's messages, each once and in order, across lost connections.

import { address, token } from "./api.js";
import { parse } from "./json.js";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8000;

/** Calls `onMessage` with each stored message, then each new one, until `signal` aborts. */
export function listen(sessionId, signal, onMessage) {
  let seq = 0;
  let delay = FIRST_RETRY_MS;
  let socket;

  function connect() {
    if (signal.aborted) return;
    const url = address(`socket/${sessionId}`, { after: seq });
    url.protocol = url.protocol.replace("http", "ws");
    socket = new WebSocket(url, protocols());
    socket.onmessage = ({ data }) => {
      const message = parse(data);
      seq = message.metadata.seq;
      delay = FIRST_RETRY_MS;
      onMessage(message);
    };
    socket.onclose = () => {
      setTimeout(connect, delay);
      delay = Math.min(delay * 2, LAST_RETRY_MS);
    };
  }

  signal.addEventListener("abort", () => socket?.close());
  connect();
}

// A browser cannot set a header on a WebSocket, and a token in the address would be logged.
function protocols() {
  if (!token.get()) return ["sayso"];
  return ["sayso", `bearer.${btoa(token.get()).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`];
}
