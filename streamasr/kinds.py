"""The kinds of model that can be trained, each with its variants. The first variant is the default."""

KINDS: dict[str, tuple[str, ...]] = {
    "gmm": (),
    "discrete": ("three-streams", "one-stream"),
    "fuzzy": ("possibility", "probability"),
    "mlp": (),
    "svm": (),
    "trajectory": ("three-state", "pl", "plc", "hybrid"),
    "dtw": ("cepstra", "slope-limited", "time-domain"),
    "fuzzy-dtw": ("cepstra", "slope-limited", "time-domain"),
    "interval": (),
}
TEMPLATE_KINDS = "dtw", "fuzzy-dtw", "interval"
VITERBI_KINDS = "gmm", "discrete", "mlp", "svm"
