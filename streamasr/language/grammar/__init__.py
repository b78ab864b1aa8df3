"""Grammars, from JSGF or a list of phrases to an automaton."""
