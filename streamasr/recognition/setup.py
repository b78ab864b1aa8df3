"""Everything that settings decide and that can change between utterances, ready for use."""

from typing import NamedTuple

from streamasr.acoustic.model import AcousticModel
from streamasr.search.language import Language, open_language
from streamasr.settings import Settings


class Setup(NamedTuple):
    settings: Settings
    language: Language


def build_setup(settings: Settings, model: AcousticModel) -> Setup:
    return Setup(settings, open_language(model.spellings))
