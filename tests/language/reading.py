import string

from streamasr.language.vocabulary import LanguageSettings, Pieces
from streamasr.search.language import open_language, spell

ALPHABET = Pieces(None, string.ascii_lowercase + "'", LanguageSettings()).oov_reason


def score(pieces, **parts):
    """Return the language's score for a whole utterance that comes in these pieces."""
    language, context, total = open_language(pieces)._replace(**parts), (0, 0, 0, 0), 0.0
    for label in range(len(pieces) + 1):
        weight, context = spell(language, context, label)
        total += weight
    return total
