"""Finals as the transducer would give them, and a dictation that needs no window."""

import re

from streamasr.dictation.corrector import NothingToChange
from streamasr.dictation.editor import Editor
from streamasr.protocol import Alternative, Final, Word
from streamasr.settings import Settings
from streamasr.text.spoken import spoken_words


def words(text, language=""):
    """What is written as one, such as $25, stands at the first of its words."""
    found = []
    for written in text.split(" ") if text else []:
        said = spoken_words(written) if language in ("", "en") else re.findall(r"[\w']+", written.lower())
        found += [Word(word, 0, 0, 1, "" if at else written) for at, word in enumerate(said)]
    return found


def final(text, *others, language="", **fields):
    said = words(text, language)
    sentences = [" ".join(word.word for word in said), *others] if others else []
    alternatives = [Alternative(sentence, -rank) for rank, sentence in enumerate(sentences)]
    return Final(1, "endpoint", 0, 0, text, said, alternatives=alternatives, language=language, **fields)


class Draft:
    def __init__(self, language="", names=(), **settings):
        self.language, self.told, self.refusals = language, [], []
        self.editor = Editor(Settings(**settings), self.told.append, lambda: list(names))

    def says(self, *utterances):
        """Return the text. A string may hold several utterances, split by bars."""
        for utterance in utterances:
            parts = utterance.split(" | ") if isinstance(utterance, str) else []
            for each in [final(part, language=self.language) for part in parts] or [utterance]:
                try:
                    self.editor.take(each)
                except NothingToChange as error:
                    self.refusals.append(str(error))
        return self.editor.text
