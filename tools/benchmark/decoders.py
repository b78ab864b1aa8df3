"""Search time beside other CTC decoders, on the same scores and trigram. Needs the `peers` extra."""

import pickle
import subprocess
import time
from pathlib import Path

import numpy as np

from streamasr.audio.files import read_audio
from streamasr.evaluation.scoring import word_errors
from streamasr.language.vocabulary import LM_WEIGHT
from streamasr.recognition.recognizer import Recognizer
from streamasr.search.viterbi import Viterbi
from streamasr.settings import Settings
from tools.benchmark.files import STREAMASR
from tools.benchmark.own_words import clips_of, listed

PYCTCDECODE = """
import pickle, sys, time
from pyctcdecode import build_ctcdecoder
labels, arpa, clips = pickle.load(sys.stdin.buffer)
import numpy
clips, decoder = [numpy.array(clip, "f") for clip in clips], build_ctcdecoder(labels, arpa)
began = time.process_time()
pickle.dump(([decoder.decode(clip) for clip in clips], time.process_time() - began), sys.stdout.buffer)
"""


def timed(decode, clips):
    began = time.process_time()
    return list(map(decode, clips)), time.process_time() - began


def flashlight(model, arpa, words):
    """Its lexicon decoder, given each word's shortest tokenisations, a token beam of 10 and our other beams."""
    from flashlight.lib.text import decoder as fl
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    units = {piece: unit for unit, piece in enumerate(model.spellings) if piece}

    def tokenisations(text):
        found = [
            [units[text[:n]], *rest]
            for n in range(1, len(text) + 1)
            if text[:n] in units
            for rest in tokenisations(text[n:])
        ]
        return sorted(found, key=len)[:8] if text else [[]]

    dictionary, trie = Dictionary([*words, "<unk>"]), fl.Trie(len(model.spellings), model.blank)
    lm = KenLM(arpa, dictionary)
    for index, word in enumerate(words):
        for pieces in tokenisations(f" {word}"):
            trie.insert(pieces, index, lm.score(lm.start(False), index)[1])
    trie.smear(fl.SmearingMode.MAX)
    weight, pruning = LM_WEIGHT, model.head.pruning
    options = fl.LexiconDecoderOptions(
        pruning.max_active, 10, pruning.beam, weight * np.log(10), 1.0, -np.inf, 0, False, fl.CriterionType.CTC
    )
    decoder = fl.LexiconDecoder(options, trie, lm, model.blank, model.blank, len(words), [], False)
    return lambda clip: " ".join(words[n] for n in decoder.decode(clip.ctypes.data, *clip.shape)[0].words if n >= 0)


def decoders(options):
    clips, texts = clips_of(options, "an4-test"), [clip.text.lower() for clip in clips_of(options, "an4-train")]
    with listed(texts) as text:
        arpa = f"{text}.arpa"
        subprocess.run([*STREAMASR, "lm", text, "--out", arpa], check=True, capture_output=True)
        settings = Settings(lm=arpa, punctuation=False, capitals=False)
        recognizer, scores = Recognizer(settings), []
        model, space = recognizer.model, recognizer.setup.spaces.words
        for audio in (read_audio(clip.path) for clip in clips):
            encoder = model.encoder()
            encoder.push(audio)
            scores.append(encoder.final_pass(audio.size).values)

        def ours(clip):
            search = Viterbi(space, recognizer.setup.pruning._replace(lattice_beam=0.0))
            search.advance(clip, len(clip))
            return " ".join(span.word for span in search.ended().best)

        vocabulary = sorted({word for text in texts for word in text.split()})
        results = {"streamasr": timed(ours, scores)}
        results["flashlight-text"] = timed(flashlight(model, arpa, vocabulary), scores)
        if options.pyctcdecode:
            labels = ["<unk>", *(piece.replace(" ", "▁") for piece in model.spellings[1:])]
            job = pickle.dumps((labels, arpa, [clip.tolist() for clip in scores]))
            output = subprocess.check_output([Path(options.pyctcdecode), "-c", PYCTCDECODE], input=job)
            results["pyctcdecode"] = pickle.loads(output)
    for name, (heard, seconds) in results.items():
        wer = word_errors([clip.text for clip in clips], heard, verbatim=True).percent
        yield f"{name}: WER {wer:.2f}, {1e6 * seconds / sum(map(len, scores)):.0f} µs a frame"
