// Shows entries and partials. Whatever was said stays text.
import { textOf, written } from "./transcript.js";

const RECENT_SECONDS = 8; // How long the overlay shows a sentence.
const SETTLE_MS = 400; // Browsers tell a screen reader of changes in batches.
const log = document.getElementById("finals");
const partials = document.getElementById("partials");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function bare(word = "") {
  return word.replace(/[ .,?!]+$/, "");
}

/** Change only the end that differs, since a screen reader says whatever is added. */
function amend(span, text) {
  const words = text.split(" ");
  const shown = span.textContent.split(" ");
  let same = 0;
  while (same < words.length && words[same] === shown[same]) same++;
  const kept = words.slice(0, same).join(" ").length;
  for (let excess = span.textContent.length - kept; excess > 0; ) {
    const last = span.lastChild;
    const length = last.length;
    if (length <= excess) last.remove();
    else last.deleteData(length - excess, excess);
    excess -= length;
  }
  if (kept < text.length) span.append(text.slice(kept));
}

export class View {
  #paragraphs = new Map();
  #recent = new Set();
  #speaking = new Map();

  /** wanted: the one stream to show, or null for all. */
  constructor(wanted) {
    this.wanted = wanted;
  }

  /** Have a screen reader say what is added from now on, but not all that the page opened with. */
  goLive() {
    setTimeout(() => log.setAttribute("aria-live", "polite"), SETTLE_MS);
  }

  /** Return what is shown, as lines of plain text. */
  lines() {
    return [...log.children].filter((line) => !line.hidden).map((line) => `${line.textContent}\n`);
  }

  showAll(entries) {
    this.#paragraphs.clear();
    this.#recent.clear();
    log.replaceChildren();
    entries.forEach((entry) => this.show(entry));
  }

  show(entry) {
    if (!this.#shows(entry)) return;
    if (entry.note) {
      log.append(element("p", "note", `[${this.#label(entry)}${entry.note}]`));
      return;
    }
    const paragraph = this.#paragraphs.get(entry) ?? this.#paragraph(entry, element("span", ""));
    const text = textOf(entry.words);
    amend(paragraph.lastChild, text);
    paragraph.lastChild.lang = entry.language;
    paragraph.hidden = !text;
    paragraph.classList.add("recent");
    if (!paragraph.isConnected) log.append(paragraph);
    this.#paragraphs.set(entry, paragraph);
    this.#recent.add(entry);
  }

  /** now: the daemon's time. */
  age(now) {
    for (const entry of this.#recent) {
      if (now - entry.updated < RECENT_SECONDS) continue;
      this.#paragraphs.get(entry).classList.remove("recent");
      this.#recent.delete(entry);
    }
  }

  ageAll() {
    this.age(Infinity);
    this.#speaking.forEach((paragraph) => paragraph.classList.remove("recent"));
  }

  /** If it goes on with a sentence, it is shown from the first word that it writes anew, as with 300 and $300,000. */
  showPartial(partial, continued) {
    if (!this.#shows(partial)) return;
    let words = written(partial);
    if (continued) {
      const { entry, joined, kept } = continued;
      const differs = (word, at) => kept + at >= entry.words.length || bare(word) !== bare(entry.words[kept + at]);
      words = joined.slice(joined.findIndex(differs));
    }
    const stable = words.length - partial.words.length + partial.stable;
    const tentative = element("span", "tentative", ` ${textOf(words.slice(stable))}`);
    this.#speaking.set(partial.stream, this.#paragraph(partial, textOf(words.slice(0, stable)), tentative));
    if (!textOf(words)) this.#speaking.delete(partial.stream);
    partials.replaceChildren(...this.#speaking.values());
  }

  /** Remove one stream's partial, or all. */
  dropPartials(stream = undefined) {
    if (stream === undefined) this.#speaking.clear();
    else this.#speaking.delete(stream);
    partials.replaceChildren(...this.#speaking.values());
  }

  #shows({ stream }) {
    return this.wanted === null || stream === undefined || stream === this.wanted;
  }

  #label({ stream, speaker }) {
    const names = [stream !== "mic" && this.wanted === null && stream, speaker && `Speaker ${speaker}`].filter(Boolean);
    return names.length ? `${names.join(", ")}: ` : "";
  }

  #paragraph(source, ...children) {
    const label = this.#label(source);
    return element("p", "recent", ...(label ? [element("span", "name", label)] : []), ...children);
  }
}
