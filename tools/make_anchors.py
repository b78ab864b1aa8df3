"""Synthesises the transducer's anchor sentences with espeak-ng and FFmpeg: python tools/make_anchors.py"""

# ruff: noqa: RUF001
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "streamasr/models/parakeet/anchors"
SENTENCES = {
    "bg": "Това исках да ви кажа днес.",
    "cs": "To jsem vám chtěl dnes říct.",
    "da": "Det var det, jeg ville fortælle dig.",
    "de": "Das wollte ich Ihnen noch sagen.",
    "el": "Αυτό ήθελα να σας πω σήμερα.",
    "en": "This is what I wanted to tell you.",
    "es": "Esto es lo que quería decirte.",
    "et": "Seda ma tahtsin teile öelda.",
    "fi": "Tämän halusin kertoa sinulle.",
    "fr": "Voilà ce que je voulais vous dire.",
    "hr": "To sam vam htio danas reći.",
    "hu": "Ezt akartam neked elmondani.",
    "it": "Questo è quello che volevo dirti.",
    "lt": "Štai ką norėjau jums pasakyti.",
    "lv": "To es jums gribēju pateikt.",
    "mt": "Dan hu li ridt ngħidlek illum.",
    "nl": "Dit is wat ik je wilde vertellen.",
    "pl": "To właśnie chciałem ci powiedzieć.",
    "pt": "Era isto que eu queria dizer.",
    "ro": "Asta am vrut să vă spun astăzi.",
    "ru": "Вот что я хотел вам сказать.",
    "sk": "Toto som vám chcel povedať.",
    "sl": "To sem vam hotel povedati.",
    "sv": "Det var det jag ville berätta.",
    "uk": "Ось що я хотів вам сказати.",
}

for language, sentence in SENTENCES.items():
    voice = {"en": "en-us"}.get(language, language)
    wave = subprocess.check_output(["espeak-ng", "-v", voice, "-s", "160", "--stdout", sentence])
    options = "-v error -y -i - -ar 16000 -b:a 24k -fflags +bitexact".split()  # noqa: SIM905
    subprocess.run(["ffmpeg", *options, FOLDER / f"{language}.opus"], input=wave, check=True)
