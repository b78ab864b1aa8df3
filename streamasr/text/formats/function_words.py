"""The small words that show where a line of each language may break."""

from typing import NamedTuple


class FunctionWords(NamedTuple):
    """In lower case. Determiners and prepositions belong with what follows them, and `leading` words, which are
    subject pronouns and auxiliaries, less firmly. Conjunctions open a clause. `trailing` words belong with what
    precedes them."""

    determiners: frozenset[str] = frozenset()
    prepositions: frozenset[str] = frozenset()
    conjunctions: frozenset[str] = frozenset()
    leading: frozenset[str] = frozenset()
    trailing: frozenset[str] = frozenset()


def listed(**kinds: str) -> FunctionWords:
    return FunctionWords(**{kind: frozenset(words.split()) for kind, words in kinds.items()})


ABBREVIATED_TITLES = frozenset(
    {"mr", "mrs", "ms", "mx", "dr", "prof", "st", "mt", "rev", "capt", "lt", "sgt", "col", "gen", "sen", "gov", "vs"}
    | {"hr", "fr", "nr", "mme", "mlle", "sr", "sra", "srta", "dra", "sig", "dott"}
)
TITLES = frozenset(
    {"mister", "missus", "miss", "doctor", "professor", "sir", "saint", "president", "captain"}
    | {"herr", "frau", "monsieur", "madame", "señor", "señora", "signor", "signora"}
)

FUNCTION_WORDS = {
    "en": listed(
        determiners="a an the my your his its our their any some every each another",
        prepositions="""about above across after against along among around as at before behind below beneath beside
            besides between beyond by despite down during except for from in inside into like near of off on onto out
            outside over past per since than through throughout till to toward towards under until up upon versus via
            with within without""",
        conjunctions="""and or but nor so because although though if unless when whenever where whereas while whether
            which who whom whose that what how why""",
        leading="""i we he she they you i'm i've i'll i'd we're we've we'll you're you've you'll they're they've he's
            she's it's that's there's am is are was were be been have has had do does did will would shall should can
            could may might must not don't doesn't didn't can't won't haven't very no this these those her""",
        trailing="of up down out off away ago",
    ),
    "de": listed(
        determiners="der die das den dem des ein eine einen einem einer eines kein keine mein meine seine ihre unsere",
        prepositions="""an am auf aus bei beim bis durch für gegen hinter im in ins mit nach neben ohne seit über um
            unter vom von vor wegen zu zum zur zwischen""",
        conjunctions="und oder aber denn sondern dass weil wenn ob obwohl als während damit",
        leading="ich du er wir man sehr",
    ),
    "es": listed(
        determiners="el la los las un una unos unas mi mis tu tus su sus cada",
        prepositions="a al ante bajo con contra de del desde en entre hacia hasta para por según sin sobre tras",
        conjunctions="y e o u pero sino porque aunque cuando si que donde mientras",
        leading="yo me te se nos le les lo no he ha han muy",
    ),
    "fr": listed(
        determiners="le la les un une des ce cet cette ces mon ma mes ton ta tes son sa ses notre votre nos vos leur",
        prepositions="à au aux avec chez contre dans de depuis du en entre par pendant pour sans sous sur vers",
        conjunctions="et ou mais car donc parce que qui quand si où lorsque puisque dont",
        leading="je tu il elle on nous vous ils elles ne me te se a ont est sont très",
    ),
    "it": listed(
        determiners="il lo la i gli le un uno una ogni mio mia suo sua",
        prepositions="""a ad al alla ai alle con da dal dalla di del dello della dei degli delle fra in nel nella nei
            per senza su sul sulla tra""",
        conjunctions="e ed o ma perché che quando se dove mentre",
        leading="io mi ti si ci non ho ha hanno è sono molto",
    ),
    "ru": listed(
        prepositions="без в во для до за из к ко между на над о об от перед по под при про с со у через",  # noqa: RUF001
        conjunctions="и а но или что чтобы если когда потому хотя где который которая которые",  # noqa: RUF001
        leading="я ты он она мы вы они не очень",
    ),
}
