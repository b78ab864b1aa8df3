"""What each command's `--help` opens with."""

from collections.abc import Mapping
from typing import NamedTuple

from streamasr.protocol import Action


def table(heading: str, rows: Mapping[str, str]) -> str:
    width = max(map(len, rows))
    return "\n".join([f"{heading}:", *(f"  {left:{width}}  {right}".rstrip() for left, right in rows.items())])


class Guide(NamedTuple):
    """examples: command lines, each with what it does. main: the settings that most users need."""

    summary: str
    examples: Mapping[str, str]
    main: tuple[str, ...] = ()
    actions: Mapping[str, str] = {}

    def opening(self) -> str:
        examples = {f"streamasr {line}": effect and f"# {effect}" for line, effect in self.examples.items()}
        parts = [f"{self.summary[0].upper()}{self.summary[1:]}.", table("examples", examples)]
        return "\n\n".join([*parts, table("actions", self.actions)] if self.actions else parts)


CONTROLS: dict[Action, str] = {
    "status": "print the state, the microphone and the addresses",
    "pause": "finish the sentence, and release the microphone",
    "resume": "listen again, also after 'go to sleep'",
    "toggle": "pause or resume",
    "hold": "listen until `pause`, through any silence: push-to-talk",
    "flush": "finish the sentence now, and go on listening",
    "cancel": "discard the sentence that is being said",
    "forget": "clear the recent text that is kept for late clients",
    "reload": "read the settings and their files again",
    "stop": "finish the sentence, and exit",
}
PROGRAM = Guide(
    "real-time speech recognition on a plain CPU",
    {
        "listen": "see your words as you speak",
        "dictate": "type them into any window",
        "transcribe talk.mp4": "a recording as text",
        "dictate --help": "a command's examples and options",
    },
)
GUIDES = {
    "listen": Guide(
        "show what the microphone hears, with no daemon",
        {
            "listen": "until Ctrl-C",
            "listen > notes.txt": "a line for each sentence",
            "listen --device usb": "another microphone",
        },
        ("device", "language", "hotwords"),
    ),
    "dictate": Guide(
        "type what is said into the focused window",
        {
            "dictate": "until Ctrl-C",
            "dictate --hotkey ctrl+alt+d": "that key starts and stops it",
            "dictate --hotkey f9 --push-to-talk": "only while F9 is held",
        },
        ("hotkey", "push_to_talk", "live", "device", "language"),
    ),
    "transcribe": Guide(
        "recognise files at full speed",
        {
            "transcribe talk.mp3": "print the text",
            "transcribe talk.mp4 --out talk.srt": "subtitles",
            "transcribe *.wav --out texts/": "a file for each",
            "transcribe interview.m4a --speakers auto": "who said what",
        },
        ("language", "speakers", "hotwords"),
    ),
    "words": Guide(
        "teach it your own names and terms, for good",
        {
            'words add Okonjo "Nguyen Van An"': "two names",
            'words add "Siobhan = shivon"': "with how it sounds",
            "words remove Okonjo": "",
        },
        actions={
            "add": "favour them from now on, also in a daemon that is running",
            "remove": "favour them no longer",
            "list": "print them, and the name of their file, which you may edit",
        },
    ),
    "serve": Guide(
        "run the daemon in the foreground",
        {
            "serve": "publish what is heard",
            "serve --websocket 127.0.0.1:2700": "with a page of captions",
            "serve --wyoming 127.0.0.1:10300": "for Home Assistant",
        },
        ("device", "language", "paused", "websocket", "wyoming"),
    ),
    "subscribe": Guide(
        "print a daemon's events",
        {
            "subscribe final": "each finished sentence",
            "subscribe final --replay": "the recent ones first",
            "subscribe --json": "every event, for a program",
        },
    ),
    "ctl": Guide(
        "control a daemon",
        {"ctl status": "is it listening?", "ctl toggle": "bind this to a key"},
        actions={str(action): effect for action, effect in CONTROLS.items()},
    ),
    "bar": Guide(
        "print the daemon's state whenever it changes, for a status bar",
        {"bar": "a line for each change", "bar --json": "for waybar"},
    ),
    "service": Guide(
        "start the daemon at login",
        {"service install": "it starts paused", "service install --dictate": "with dictation"},
        actions={"install": "write, enable and start the service", "uninstall": "stop and remove it"},
    ),
    "keys": Guide(
        "make and list the keys of clients on other machines",
        {"keys": "list them", "keys kitchen": "write kitchen.key", "keys kitchen --revoke": "admit it no longer"},
    ),
    "devices": Guide("list the microphones", {"devices": "then give --device part of a name"}),
    "doctor": Guide(
        "check the microphone, model, daemon and typing",
        {"doctor": "say what to mend", "doctor --device usb": "with another microphone"},
        ("device",),
    ),
    "enroll": Guide(
        "record examples of your commands, and fit a model to them",
        {'enroll "lights on" "lights off" --out mine.model': "", "listen --model mine.model": ""},
        ("device",),
    ),
    "train": Guide(
        "fit a model to recordings",
        {"train clips.tsv --out mine.model": "", "eval test.tsv --model mine.model": ""},
    ),
    "eval": Guide(
        "measure the word error rate on a manifest",
        {"eval clips.tsv": "the default model", "eval clips.tsv --against sphinx": "compared with another"},
        ("model",),
    ),
    "align": Guide(
        "find the times of a known transcript's words and phones",
        {"align talk.mp3 talk.txt": "a table", "align talk.mp3 talk.txt --format textgrid": "for Praat"},
        ("model",),
    ),
    "lm": Guide(
        "build an n-gram model from text",
        {"lm notes.txt mail.txt --out mine.arpa.gz": "", "listen --lm mine.arpa.gz": ""},
    ),
}
