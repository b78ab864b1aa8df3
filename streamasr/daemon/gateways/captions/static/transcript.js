// All that the page has been told: each final once, with notes where something is missing.
import { load, store } from "./storage.js";

const KEY = `transcript ${location.pathname}`;
const EARLIER = "Earlier captions are no longer kept";
const MISSING = "Some captions may be missing here";
const RESTARTED = "Captions were restarted here";
const NOT_LISTENING = { paused: "Paused here", asleep: "Asleep here", no_device: "No microphone here" };

export function written(event) {
  return event.words.map((word) => word.written);
}

export function textOf(words) {
  return words.filter(Boolean).join(" ");
}

/**
 * An entry has a `stream` and the daemon's `time`. It has either a `note`, or a `speaker`, a `language`, the written
 * `words` and the time that they were `updated`. A note about all streams has none.
 */
export class Transcript {
  #counts;
  #states = new Map();

  /** onChange is called with each entry that is added or amended. */
  constructor(onChange) {
    const { entries = [], counts = [], run = "", latest = 0 } = load("sessionStorage", KEY) ?? {};
    Object.assign(this, { onChange, entries, run, latest });
    this.#counts = new Map(counts);
  }

  /** Keep it for a reload of this tab: all of it, or its newest part if the browser has too little room. */
  keep() {
    const rest = { counts: [...this.#counts], run: this.run, latest: this.latest };
    let entries = this.entries;
    while (!store("sessionStorage", KEY, { entries, ...rest }) && entries.length > 4) {
      entries = [{ note: EARLIER, time: entries[0].time }, ...entries.slice(Math.ceil(entries.length / 4) + 1)];
    }
  }

  note(note, time, stream = undefined) {
    const last = this.entries.at(-1);
    if (last?.note !== note || last.stream !== stream) this.#add({ note, time, stream });
  }

  take(event) {
    if (this.run && event.run !== this.run) this.note(RESTARTED, event.time);
    this.run = event.run;
    if (event.type === "final") this.#final(event);
    if (event.type === "status") this.#status(event);
    if (event.type === "gap") {
      this.note(`${Math.ceil(event.end - event.start)} s of sound were lost here`, event.time, event.stream);
    }
  }

  /** Drop what began up to a time. Return whether there was any. */
  forget(time) {
    const before = this.entries.length;
    this.entries = this.entries.filter((entry) => entry.time > time);
    return this.entries.length < before;
  }

  /** Return the entry whose sentence a partial or a final goes on with, and how many of its words stay as they are. */
  continued(event) {
    if (!event.joined.length) return null;
    const entry = this.entries.findLast((one) => one.stream === event.stream && (one.words || one.note === MISSING));
    if (!entry?.words || entry.speaker !== (event.speaker ?? entry.speaker)) return null;
    const joined = event.joined.slice(-(entry.words.length + event.words.length));
    return { entry, joined, kept: entry.words.length + event.words.length - joined.length };
  }

  #add(entry) {
    this.entries.push(entry);
    this.onChange(entry);
  }

  /** Note any finals up to number `seq` that never came. Return how many were known of before. */
  #expect({ run, stream, time }, seq) {
    const known = this.#counts.get(`${run} ${stream}`) ?? 0;
    if (seq > known) {
      this.note(this.entries.length ? MISSING : EARLIER, time, stream);
      this.#counts.set(`${run} ${stream}`, seq);
    }
    return known;
  }

  #final(final) {
    const { run, stream, seq, time, speaker, language } = final;
    if (seq <= this.#expect(final, seq - 1)) return;
    this.#counts.set(`${run} ${stream}`, seq);
    this.latest = time;
    const { entry, joined, kept } = this.continued(final) ?? {};
    if (entry) {
      entry.words.splice(kept, Infinity, ...joined);
      entry.updated = time;
      this.onChange(entry);
    } else if (final.words.length) {
      this.#add({ stream, time, updated: time, speaker, language, words: written(final) });
    }
  }

  /** A pause is noted as it ends, since the last words before it come after its start. */
  #status(status) {
    this.#expect(status, status.finals);
    for (const [stream, state] of status.streams) {
      const before = this.#states.get(stream);
      if (before !== state && NOT_LISTENING[before]) this.note(NOT_LISTENING[before], status.time, stream);
    }
    this.#states = new Map(status.streams);
  }
}
