// Keeps a WebSocket to the daemon's feed, and notices when it goes quiet.
const QUIET_MS = 2500; // A status comes every second.
const CONNECT_MS = 5000;
const RETRY_MS = 1000;

/** Pass on one connection's events. Resolve, when it is over, to whether it ever opened. */
function listen(token, since, onEvent) {
  const url = new URL(`captions?${new URLSearchParams({ token, since })}`, location.href.replace(/^http/, "ws"));
  return new Promise((resolve) => {
    const socket = new WebSocket(url);
    let timer = setTimeout(end, CONNECT_MS);
    let opened = false;
    let caughtUp = false;

    function end() {
      clearTimeout(timer);
      socket.onmessage = socket.onclose = null; // On a dead link, closing would take minutes.
      socket.close();
      resolve(opened);
    }

    socket.onopen = () => (opened = true);
    socket.onclose = end;
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      caughtUp ||= event.type === "status";
      if (event.type === "status" || !caughtUp) {
        clearTimeout(timer);
        timer = setTimeout(end, QUIET_MS);
      }
      onEvent(event);
    };
  });
}

/** Return why a WebSocket did not open. */
async function diagnose(token) {
  try {
    const answer = await fetch(`captions?${new URLSearchParams({ token })}`, { signal: AbortSignal.timeout(QUIET_MS) });
    return { 204: "blocked", 401: "refused" }[answer.status] ?? "lost";
  } catch {
    return "lost";
  }
}

/** since: returns the Unix time after which finals are wanted. onFault gets "lost", "refused" or "blocked". */
export async function stayConnected(token, since, onEvent, onFault) {
  for (let before = ""; ; ) {
    const fault = (await listen(token, since(), onEvent)) ? "lost" : await diagnose(token);
    // A daemon that has only just started also answers the one request and not the other.
    onFault(fault === "blocked" && before !== fault ? "lost" : fault);
    before = fault;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
