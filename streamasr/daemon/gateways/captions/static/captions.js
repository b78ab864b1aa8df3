// The captions page: events go to the transcript, and that to the view.
import { setUpAppearance } from "./appearance.js";
import { stayConnected } from "./connection.js";
import { options } from "./options.js";
import { setUpScrolling } from "./scrolling.js";
import { showState, showStreams } from "./state.js";
import { Transcript } from "./transcript.js";
import { View } from "./view.js";

const OVERLAP_SECONDS = 1; // Finals may share a time, so a few are asked for again.
const view = new View(options.get("stream"));
const transcript = new Transcript((entry) => view.show(entry));
let lastStatus = null;
let interrupted = false;

function onEvent(event) {
  if (interrupted) {
    if (event.run === transcript.run) transcript.note("The connection was lost here", event.time);
    view.dropPartials();
    interrupted = false;
  }
  transcript.take(event);
  if (event.type === "partial") view.showPartial(event, transcript.continued(event));
  if (event.type === "final") view.dropPartials(event.stream);
  if (event.type === "status") onStatus(event);
}

function onStatus(status) {
  if (transcript.forget(status.forgotten ?? 0)) {
    view.showAll(transcript.entries);
    transcript.keep();
  }
  if (!lastStatus) view.goLive();
  lastStatus = status;
  if (status.state === "stopped") showState("stopped");
  else showStreams(status.streams, view.wanted);
  view.age(status.time);
}

function onFault(fault) {
  interrupted = lastStatus !== null;
  view.ageAll();
  showState(lastStatus?.state === "stopped" && fault === "lost" ? "stopped" : fault);
}

function save() {
  const href = URL.createObjectURL(new Blob(view.lines(), { type: "text/plain;charset=utf-8" }));
  Object.assign(document.createElement("a"), { href, download: "transcript.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // A browser may first ask whether to save it.
}

/** Browsers offer this only over HTTPS and on loopback, and may refuse it to save power. */
function keepScreenOn() {
  navigator.wakeLock?.request("screen").catch(() => {});
}

setUpAppearance();
setUpScrolling();
keepScreenOn();
view.showAll(transcript.entries);
document.getElementById("save").onclick = save;
addEventListener("pagehide", () => transcript.keep());
document.addEventListener("visibilitychange", () => (document.hidden ? transcript.keep() : keepScreenOn()));
stayConnected(options.get("token") ?? "", () => Math.max(0, transcript.latest - OVERLAP_SECONDS), onEvent, onFault);
