"""Makes an acoustic model of a trained one."""

from pathlib import Path

from streamasr.errors import StreamasrError
from streamasr.kinds import TEMPLATE_KINDS
from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.model import AcousticModel
from streamasr.models.trained.file import Trained, read_model
from streamasr.models.trained.hmm import FuzzyHmm, TrainedHmm
from streamasr.models.trained.templates import TemplateModel
from streamasr.models.trained.trajectory import TrajectoryModel
from streamasr.models.trained.verified import Verified
from streamasr.models.trained.verifier import Verifier


def of_its_kind(model: Trained) -> TemplateModel | TrajectoryModel | TrainedHmm:
    if model.header.kind in TEMPLATE_KINDS:
        return TemplateModel(model)
    if model.header.kind == "trajectory":
        return TrajectoryModel(model)
    return FuzzyHmm(model) if model.header.kind == "fuzzy" else TrainedHmm(model)


def ready(model: Trained) -> AcousticModel:
    plain, verification = of_its_kind(model), model.header.verification
    return Verified(plain, plain.head, Verifier(verification, model.arrays)) if verification else plain


def load_trained(path: Path) -> AcousticModel:
    try:
        model = ready(read_model(path))
        model.head.vocabulary(LanguageSettings()).dictation(set())
    except (ValueError, LookupError, TypeError) as error:
        raise StreamasrError(f"{path} is damaged: {error}") from error
    return model
