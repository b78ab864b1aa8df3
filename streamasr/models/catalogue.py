"""Tells from its name what kind a model is. Each kind is imported only when it is used."""

from streamasr.models.model import AcousticModel
from streamasr.paths import user_path
lazy from streamasr.models.parakeet.model import load_parakeet, prepare
lazy from streamasr.models.sphinx.model import Sphinx, bundled_folder
lazy from streamasr.models.trained.model import load_trained


def is_sphinx(name: str) -> bool:
    folder = user_path(name)
    return name == "sphinx" or (name != "parakeet" and any([*folder.glob("mdef"), *folder.glob("*/mdef")]))


def is_trained(name: str) -> bool:
    return name not in ("parakeet", "sphinx") and user_path(name).is_file()


def fetch_model(name: str) -> None:
    """Download and convert the model, if it needs that."""
    if not (is_sphinx(name) or is_trained(name)):
        prepare(name)


def load_model(name: str, threads: int) -> AcousticModel:
    if is_sphinx(name):
        return Sphinx(bundled_folder() if name == "sphinx" else user_path(name).resolve())
    if is_trained(name):
        return load_trained(user_path(name))
    return load_parakeet(name, threads)
