// Tells when a session has something new, across lost connections.

import { address } from "./api.js";
import { socketProtocols } from "./signin.js";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8000;

/** Calls `onMessage` for each message after the one numbered `seq`, until `signal` aborts. */
export function listen(sessionId, seq, signal, onMessage) {
  let delay = FIRST_RETRY_MS;
  let socket;

  function connect() {
    if (signal.aborted) return;
    const url = address(`socket/${sessionId}`, { after: seq });
    url.protocol = url.protocol.replace("http", "ws");
    socket = new WebSocket(url, socketProtocols());
    socket.onmessage = ({ data }) => {
      seq = JSON.parse(data).metadata.seq;
      delay = FIRST_RETRY_MS;
      onMessage();
    };
    socket.onclose = () => {
      setTimeout(connect, delay);
      delay = Math.min(delay * 2, LAST_RETRY_MS);
    };
  }

  signal.addEventListener("abort", () => socket?.close());
  connect();
}
