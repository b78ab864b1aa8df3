// Tells the reader whether silence on the page is silence in the room.
const STATES = {
  listening: ["good", "Listening"],
  behind: ["waiting", "Captions are running behind"],
  loading: ["waiting", "Starting"],
  paused: ["waiting", "Paused"],
  asleep: ["waiting", "Asleep"],
  absent: ["waiting", "Waiting for a stream"],
  no_audio: ["fault", "No sound is arriving"],
  no_signal: ["fault", "No sound: the microphone may be muted"],
  no_device: ["fault", "The microphone is disconnected"],
  stopped: ["fault", "Captions have stopped"],
  lost: ["fault", "No connection. Trying again"],
  refused: ["fault", "This link's token is missing or out of date. Ask for a new link"],
  blocked: ["fault", "The server answers, but captions do not get through. Check its proxy"],
};
const TONES = ["fault", "waiting", "good"];
const label = document.getElementById("state");

function described(state) {
  return STATES[state] ?? ["waiting", state.replaceAll("_", " ")];
}

function show(tone, text) {
  if (label.textContent === text) return; // A screen reader would say it again.
  label.textContent = text;
  label.parentElement.dataset.tone = tone;
  document.title = tone === "good" ? "Live captions" : `${text} · Live captions`;
}

export function showState(state) {
  show(...described(state));
}

/** streams: pairs of a name and a state. wanted: the one stream that the page shows, or null. */
export function showStreams(streams, wanted) {
  const shown = streams.filter(([name]) => wanted === null || name === wanted);
  const states = [...new Set(shown.map(([, state]) => state))];
  if (!shown.length && wanted !== null) show("waiting", `Waiting for the stream “${wanted}”`);
  else if (states.length <= 1) showState(states[0] ?? "absent");
  else {
    const worst = TONES.find((tone) => states.some((state) => described(state)[0] === tone));
    show(worst, shown.map(([name, state]) => `${name}: ${described(state)[1]}`).join(" · "));
  }
}
