from argparse import Namespace

from streamasr.cli.files import outputs_of, printing_beside
from streamasr.language.ngram.arpa import write_arpa
from streamasr.textfiles import read_text
from streamasr.training.kneser_ney import estimate, sentences

MAX_BYTES = 64 << 20


def run(arguments: Namespace) -> None:
    outputs = outputs_of(arguments, *arguments.texts)
    outputs.check(arguments.out)
    corpus = (sentence for path in arguments.texts for sentence in sentences(read_text(path, MAX_BYTES)))
    orders = estimate(corpus, arguments.order)
    write_arpa(arguments.out, orders, outputs)
    with printing_beside(arguments.out):
        print(f"{arguments.out}: " + ", ".join(f"{len(ngrams)} {n}-grams" for n, ngrams in enumerate(orders, 1)))
