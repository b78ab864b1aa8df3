"""vosk-server's WebSocket protocol: each message of audio gets one answer, a partial or a result."""

import asyncio
import json
from typing import Any

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from streamasr.daemon.hub import IDLE_SECONDS, Hub
from streamasr.errors import StreamasrError
from streamasr.protocol import Event, Final, Open, Partial, Word
from streamasr.text.spoken import spoken_words


class Config(msgspec.Struct):
    sample_rate: float
    phrase_list: list[str] | None = None
    words: bool | int = True
    max_alternatives: int = 0
    language: str = ""

    def request(self) -> Open:
        """A phrase list allows its words in any order, since vosk makes of it a bigram model that backs off.
        Anything else is rejected, with or without [unk]."""
        words = {word for phrase in self.phrase_list or [] for word in spoken_words(phrase.replace("[unk]", " "))}
        if self.phrase_list and not words:
            raise StreamasrError("the phrase_list has no words to listen for")
        choices = " | ".join(sorted(words))
        fields = {"rate": round(self.sample_rate), "grammar": choices and f"public <phrases> = ({choices})+;"}
        fields |= {"nbest": self.max_alternatives, "language": self.language, "written": False}
        return msgspec.convert(fields, Open)


class Configuration(msgspec.Struct):
    config: dict[str, Any]


def spoken(words: list[Word]) -> str:
    return " ".join(word.word for word in words)


def result(finals: list[Final], config: Config) -> dict[str, Any]:
    """One message of audio may end several utterances. Alternatives then differ in the last."""
    words = [word for final in finals for word in final.words]
    timed = [{"conf": word.confidence, "start": word.start, "end": word.end, "word": word.word} for word in words]
    best: dict[str, Any] = {"text": spoken(words)} | ({"result": timed} if config.words and words else {})
    language = {"language": finals[-1].language} if finals and finals[-1].language else {}
    if not config.max_alternatives:
        return best | language
    others = finals[-1].alternatives if finals else []
    before = words[: len(words) - len(finals[-1].words)] if finals else []
    rivals = [{"confidence": other.score, "text": f"{spoken(before)} {other.text}".strip()} for other in others[1:]]
    return {"alternatives": [best | {"confidence": others[0].score if others else 0.0}, *rivals]} | language


async def next_message(socket: web.WebSocketResponse) -> bytes | dict[str, Any]:
    message = await socket.receive()
    await asyncio.sleep(0)
    if message.type == WSMsgType.BINARY:
        return message.data
    if message.type != WSMsgType.TEXT:
        raise ConnectionError
    return msgspec.json.decode(message.data, type=dict[str, Any])


async def converse(hub: Hub, socket: web.WebSocketResponse) -> None:
    """As in vosk-server, a config is never answered, and has no effect once the audio has begun."""
    options: dict[str, Any] = {"sample_rate": hub.listener.settings.vosk_rate}
    while isinstance(message := await next_message(socket), dict) and "config" in message:
        given = msgspec.convert(message, Configuration).config
        options |= {key: given[key] for key in Config.__struct_fields__ if key in given}
    config, finals, partial = msgspec.convert(options, Config, strict=False), list[Final](), ""

    def deliver(event: Event) -> None:
        nonlocal partial
        if isinstance(event, Partial | Final):
            partial = spoken(event.words) if isinstance(event, Partial) else ""
        if isinstance(event, Final):
            finals.append(event)

    async with hub.channel(config.request(), deliver) as channel:
        while True:
            order = message.keys() & {"eof", "reset"} if isinstance(message, dict) else set()
            if isinstance(message, bytes) or order:
                await channel.send(message if isinstance(message, bytes) else b"")
                await channel.drained(flush=bool(order))
                answer = result(finals, config) if finals or order else {"partial": partial}
                finals.clear()
                async with asyncio.timeout(IDLE_SECONDS):
                    await socket.send_str(json.dumps(answer))
            if "eof" in order:
                return
            message = await next_message(socket)


async def serve(hub: Hub, socket: web.WebSocketResponse) -> None:
    """The protocol has no message for an error, so the cause goes into the closing frame."""
    code, cause = WSCloseCode.OK, ""
    try:
        await converse(hub, socket)
    except ConnectionError:
        pass
    except TimeoutError:
        code, cause = WSCloseCode.GOING_AWAY, f"nothing happened for {IDLE_SECONDS} s"
    except (StreamasrError, ValueError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        code, cause = WSCloseCode.POLICY_VIOLATION, str(error)
    await socket.close(code=code, message=cause.encode("ascii", "replace")[:120])
