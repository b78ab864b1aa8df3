// Options follow the # of the address, which is sent to no server: token, transparent, stream.
const options = new URLSearchParams(location.hash.slice(1));
const [state, finals, partials] = ["state", "finals", "partials"].map((id) => document.getElementById(id));
const SHOWN = 30;
const RETRY_MS = 1000;
const transcript = [];
const speaking = new Map();
let since = null;

function span(text, className = "") {
  return Object.assign(document.createElement("span"), { textContent: text, className });
}

function line(event, ...parts) {
  const paragraph = document.createElement("p");
  paragraph.append(...(event.stream === "mic" ? [] : [span(event.stream, "name")]), ...parts);
  return paragraph;
}

function written(words) {
  return words.map((word) => word.written).filter(Boolean).join(" ");
}

function show(event) {
  if (event.type === "status") {
    state.textContent = event.state.replace("_", " ");
    since ??= event.time;
    return;
  }
  if (options.has("stream") && event.stream !== options.get("stream")) return;
  if (event.type === "partial") {
    const tentative = span(` ${written(event.words.slice(event.stable))}`, "tentative");
    speaking.set(event.stream, line(event, span(written(event.words.slice(0, event.stable))), tentative));
  } else {
    speaking.delete(event.stream);
    if (event.text && !(event.time <= since)) {
      since = event.time;
      transcript.push(event.stream === "mic" ? event.text : `${event.stream}: ${event.text}`);
      finals.append(line(event, span(event.text)));
      if (finals.childElementCount > SHOWN) finals.firstElementChild.remove();
    }
  }
  partials.replaceChildren(...speaking.values());
}

function connect() {
  const query = new URLSearchParams({ token: options.get("token") ?? "", since: since ?? "" });
  const socket = new WebSocket(new URL(`captions?${query}`, location.href.replace(/^http/, "ws")));
  socket.onmessage = (message) => show(JSON.parse(message.data));
  socket.onclose = () => {
    state.textContent = since ? "reconnecting" : "no connection: open the link that `streamasr ctl status` gives";
    speaking.clear();
    partials.replaceChildren();
    setTimeout(connect, RETRY_MS);
  };
}

document.getElementById("save").onclick = () => {
  const href = URL.createObjectURL(new Blob(transcript.map((text) => `${text}\n`), { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: "transcript.txt" }).click();
  URL.revokeObjectURL(href);
};
document.body.classList.toggle("transparent", options.has("transparent"));
addEventListener("hashchange", () => location.reload());
connect();
