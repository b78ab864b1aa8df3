"""Turns a stream's events into those of a realtime session, in which each turn is an item."""

import secrets
from collections.abc import Callable
from math import inf

from streamasr.daemon.gateways.openai import results
from streamasr.daemon.gateways.openai.deltas import Deltas
from streamasr.daemon.gateways.openai.results import Json
from streamasr.daemon.gateways.openai.session import SemanticVad, ServerVad, Session, TurnDetection
from streamasr.protocol import Event, Final, Partial, Seconds, Speech, Turn, Word
from streamasr.text.continued import rewritten, text_of

TRANSCRIPTION = "conversation.item.input_audio_transcription"
DELAYS = {"minimal": 0.0, "low": 1.6, "medium": 3.0, "high": 3.6, "xhigh": inf}
"""Seconds that must follow a stable word before it is told. Until a final pass has settled it, which takes about three,
its mark may yet change."""
MAX_WORDS = 10_000
"""An item that nobody commits ends after so many."""


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def text_in(words: list[Word]) -> str:
    return text_of(word.written for word in words)


class Item:
    """words: those of its finals. tentative: those and the latest partial's. announced: its speech has started.

    earliest: a turn may end before its last final, whose words, begun before this, are then no part of the next item.
    """

    def __init__(self, start: Seconds) -> None:
        self.id, self.start = new_id("item"), start
        self.words: list[Word] = []
        self.tentative: list[Word] = []
        self.deltas = Deltas()
        self.announced = False
        self.earliest: Seconds = 0.0

    def own(self, words: list[Word]) -> list[Word]:
        """Return those of `words` that are written in this item."""
        return [word for word in words if word.written and word.start >= self.earliest]


class Items:
    """Its owner keeps `session`, `endpoint` and `appended`, the length of all the audio, up to date."""

    def __init__(self, send: Callable[[str, Json], None], session: Session, endpoint: Seconds) -> None:
        self.session, self.endpoint = session, endpoint
        self.appended: Seconds = 0.0
        self.last_id: str | None = None
        self._send, self._item, self._language = send, Item(0.0), ""
        self._speech_end: Seconds = 0.0

    @property
    def _detection(self) -> TurnDetection:
        return self.session.audio.input.turn_detection

    def take(self, event: Event) -> None:
        match event, self._detection:
            case Speech(active=True, start=start), ServerVad(prefix_padding_ms=padding):
                self._announce(start - (padding or 0) / 1000)
            case Speech(active=False) as speech, _:
                self._speech_end = speech.end or speech.start
            case Turn(active=True, start=start), SemanticVad():
                self._item.earliest = (self._item.start + start) / 2
                self._announce(start)
            case Turn(active=False) as turn, SemanticVad():
                self.commit(turn.end or turn.start, turn.text)
                self._item.earliest = self._item.start
            case Partial() as partial, _:
                self._item.tentative = words = self._joined(partial)
                stable = words[: max(0, len(words) - len(partial.words) + partial.stable)]
                self._tell_stable(stable, until=partial.end - DELAYS[self.session.transcription.delay or "medium"])
            case Final() as final, detection:
                self._item.words = self._item.tentative = self._joined(final)
                self._language = final.language or self._language
                if isinstance(detection, ServerVad) or len(self._item.words) > MAX_WORDS:
                    self.commit(min(self.appended, self._speech_end + self.endpoint))
                else:
                    self._tell_stable(self._item.words)

    def commit(self, end: Seconds, text: str | None = None) -> None:
        """End the item. Its transcript is `text`, or else that of its finals."""
        item, previous = self._item, {"previous_item_id": self.last_id}
        text = text_in(item.own(item.words)) if text is None else text
        self._tell(text)
        self.clear(end)
        self.last_id = item.id
        message: Json = {
            "id": item.id,
            "object": "realtime.item",
            "type": "message",
            "role": "user",
            "status": "completed",
        }
        message |= {"content": [{"type": "input_audio", "transcript": None}]}
        self._send("input_audio_buffer.committed", {"item_id": item.id, **previous})
        for stage in "added", "done":
            self._send(f"conversation.item.{stage}", {"item": message, **previous})
        fields: Json = {"transcript": text, "usage": results.usage(max(0.0, end - item.start))}
        fields["languages"] = results.languages([self._language] if text else [])
        if self.session.include:
            fields["logprobs"] = results.logprobs(item.own(item.tentative))
        self._send(f"{TRANSCRIPTION}.completed", {"item_id": item.id, "content_index": 0, **fields})

    def clear(self, end: Seconds) -> None:
        """Begin a new item."""
        if self._item.announced:
            self._send(
                "input_audio_buffer.speech_stopped", {"item_id": self._item.id, "audio_end_ms": round(1000 * end)}
            )
        self._item = Item(end)

    def _announce(self, start: Seconds) -> None:
        if not (item := self._item).announced:
            item.announced, item.start = True, max(item.start, start)
            self._send(
                "input_audio_buffer.speech_started", {"item_id": item.id, "audio_start_ms": round(1000 * item.start)}
            )

    def _joined(self, result: Partial | Final) -> list[Word]:
        """Return the item's words with those of `result`, as they read together."""
        words = self._item.words + result.words
        return rewritten(words, result.joined[-len(words) :]) if self._item.words else words

    def _tell_stable(self, words: list[Word], until: Seconds = inf) -> None:
        """The last is kept back, since the word after it may change its mark, or join it in a number."""
        if self._item.announced or not isinstance(self._detection, SemanticVad):
            self._tell(text_in([word for word in self._item.own(words)[:-1] if word.end <= until]))

    def _tell(self, text: str) -> None:
        if delta := self._item.deltas.after(text):
            self._send(f"{TRANSCRIPTION}.delta", {"item_id": self._item.id, "content_index": 0, "delta": delta})
