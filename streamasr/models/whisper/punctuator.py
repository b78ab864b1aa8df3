"""Chooses punctuation and capitals for known words, by what Whisper would write on hearing them.

The decoder reads a whole draft in one pass, and says at each gap what it would have written there. The
draft is changed to suit, and read again. Only marks and case are open to it, so no word can change.
"""

from functools import cache
from pathlib import Path

import numpy as np
from msgspec import json
from tokenizers import Tokenizer

from streamasr.features.logmel import LogMel
from streamasr.models.whisper.network import COMMON_TOKENS, Network, Shape, read_network
from streamasr.models.whisper.transformer import Transformer
from streamasr.nn.attention import BFloat16s
from streamasr.nn.checkpoint import Checkpoint
from streamasr.nn.weights import load_weights, save_weights
from streamasr.store import converted, downloaded
from streamasr.text.english.marks import choose_mark
from streamasr.text.style import STOPS, Style
from streamasr.units import Floats, samples

MODEL = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
FILES = "config.json", "tokenizer.json", "model.safetensors"
LAYOUT = 4
PROMPT = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"
MARKS = {",": (",", ',"', ";", ":"), ".": (".", '."', "!", '!"'), "?": ("?", '?"')}
"""The marks that we write, and the tokens that count for each."""
PASSES = 2
SILENCE = samples(200)
MAX_FRAMES, MAX_TOKENS = 3000, 448


def prepare() -> Path:
    def convert(target: Path) -> None:
        with downloaded(*MODEL, FILES) as source:
            tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
            (target / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
            shape = json.decode((source / "config.json").read_bytes(), type=Shape)
            save_weights(read_network(Checkpoint(source / "model.safetensors"), shape), target)

    return converted(MODEL[0], (LAYOUT, MODEL[1]), convert)


class Punctuator:
    """Shared by all streams, from any thread."""

    def __init__(self, threads: int) -> None:
        folder = prepare()
        self._model = Transformer(load_weights(folder, Network), threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._prompt = self._tokens(PROMPT)
        self._marks = {mark: [self._tokens(form)[0] for form in forms] for mark, forms in MARKS.items()}
        self(np.zeros(0, np.float32), ["ready"], [])  # Kernels load at their first call.

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def __call__(self, audio: Floats, words: list[str], fixed: list[Style]) -> list[Style]:
        """Return a style for each word, starting with the `fixed` ones. The words are taken for whole sentences."""
        heard = self._listen(audio)
        spellings = [[self._tokens(f" {Style(capital).apply(word)}") for capital in (False, True)] for word in words]
        styles = [*fixed, *(Style(capital=index == 0) for index in range(len(fixed), len(words)))]
        for _ in range(PASSES):
            draft, styles = styles, list(fixed)
            capitals, shares = self._read(heard, spellings, draft)
            for index in range(len(fixed), len(words)):
                first = next((at for at in range(index, 0, -1) if styles[at - 1].mark in STOPS), 0)
                # Read after a stop that has now been withdrawn, the wish for a capital means nothing.
                capital = index == first or (capitals[index] and draft[index - 1].mark not in STOPS)
                following = words[index + 1] if index + 1 < len(words) else ""
                styles.append(Style(capital, choose_mark(shares[index], words[first : index + 1], following)))
            if styles[:-1] == draft[:-1] and styles[-1].capital == draft[-1].capital:
                break
        return styles

    def _listen(self, audio: Floats) -> BFloat16s:
        """Whisper was trained on 30 s at a time, but does this job on just the audio there is."""
        mel = LogMel(80, 1e-10, fft_size=400, preemphasis=0).push(np.pad(audio, (0, SILENCE)))[:MAX_FRAMES]
        mel = mel / np.float32(np.log(10))
        return self._model.listen((np.maximum(mel, mel.max() - 8) + 4) / 4)

    def _read(
        self, heard: BFloat16s, spellings: list[list[list[int]]], styles: list[Style]
    ) -> tuple[list[bool], list[dict[str, float]]]:
        """Return whether each word of the draft wants a capital, and the probability of each mark after it."""
        tokens, gaps = list(self._prompt), []
        for forms, style in zip(spellings, styles, strict=True):
            gaps.append(len(tokens) - 1)
            tokens += forms[style.capital]
            gaps.append(len(tokens) - 1)
            tokens += self._marks[style.mark][:1] if style.mark else []
        places, rows = np.unique(np.minimum(gaps, MAX_TOKENS - 1), return_inverse=True)
        firsts = np.array([[form[0] for form in forms] for forms in spellings])
        rare = np.unique(firsts[firsts >= COMMON_TOKENS])
        columns = np.where(firsts < COMMON_TOKENS, firsts, COMMON_TOKENS + np.searchsorted(rare, firsts))
        logits = self._model.read(heard, np.array(tokens[:MAX_TOKENS]), places, rare)
        before, after = logits[rows[0::2]], logits[rows[1::2]]
        lower, upper = np.take_along_axis(before, columns, axis=1).T
        odds = np.exp(after - after.max(axis=1, keepdims=True))
        shares = [{mark: row[forms].sum() / row.sum() for mark, forms in self._marks.items()} for row in odds]
        return (upper > lower).tolist(), shares


@cache
def load_punctuator(threads: int) -> Punctuator:
    return Punctuator(threads)
