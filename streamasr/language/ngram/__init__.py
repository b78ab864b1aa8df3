"""Back-off n-gram models: their files, their automata, and scoring with them."""
