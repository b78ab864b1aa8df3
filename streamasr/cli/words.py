import sys
from argparse import Namespace

from streamasr.errors import StreamasrError
from streamasr.language.own_words import add_words, own_entries, remove_words, words_path


def run(arguments: Namespace) -> None:
    action, names = arguments.action, arguments.names
    if bool(names) == (action == "list"):
        raise StreamasrError(f"`words {action}` takes {'no names' if names else 'one or more names'}")
    if action == "add":
        add_words(names)
        print(f"Added to {words_path()}")
    elif action == "remove":
        remove_words(names)
        print(f"Removed from {words_path()}")
    else:
        entries = own_entries()
        for entry in entries:
            print(" = ".join([entry.written, *entry.sounds]) + f": {entry.weight:g}" * (entry.weight != 1))
        print(f"streamasr: {len(entries)} in {words_path()}", file=sys.stderr)
