"""Installs streamasr as a user would, in a new environment outside the checkout, and checks that it hears the sample.

    python3 tools/check_install.py wheel        a wheel built here, with the newest versions allowed
    python3 tools/check_install.py git [URL]    the same from a repository; by default, this one's last commit
    python3 tools/check_install.py oldest       the oldest versions allowed

The environment has the Python that runs this script. Models come from the user's cache.
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORDS = (
    "these words appear on the screen while you are still speaking "
    "any application on this computer can subscribe to them"
)
EXTRAS = "[serve,sphinx,train]"
IMPORT_ALL = """
import importlib, pkgutil, streamasr
for module in pkgutil.walk_packages(streamasr.__path__, "streamasr."):
    if not module.name.endswith(("__main__", "desktops.native", "desktops.x11")):  # Each desktop is for one system.
        importlib.import_module(module.name)
"""


class Environment:
    """A virtual environment, whose programs see neither the checkout nor the user's settings and daemon."""

    def __init__(self, folder):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)

    def run(self, program, *arguments):
        command = [self.folder / ("Scripts" if os.name == "nt" else "bin") / program, *arguments]
        variables = os.environ | {"PYTHONPATH": ""}
        variables |= dict.fromkeys(["VIRTUAL_ENV", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"], str(self.folder))
        done = subprocess.run(command, cwd=self.folder, env=variables, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(f"{done.stdout}failed at: {' '.join(map(str, command))}")
        return done.stdout


def wheel(environment, extras):
    if not (built := list(environment.folder.glob("*.whl"))):
        environment.run("pip", "wheel", "--no-deps", ROOT)
        built = list(environment.folder.glob("*.whl"))
    environment.run("pip", "install", f"{built[0]}{extras}")


def git(environment, extras, url=None):
    url = url or ROOT.as_uri().replace("//", "//localhost", 1)  # Older pips want a host.
    environment.run("pip", "install", f"streamasr{extras} @ git+{url.removeprefix('git+')}")


def oldest(environment, extras):
    environment.run("pip", "install", "-c", ROOT / "tools/versions.txt", "uv")
    environment.run("uv", "pip", "install", "--resolution", "lowest-direct", f"{ROOT}{extras}")


def expect(what, found, wanted):
    if found != wanted:
        sys.exit(f"{what} gave '{found}', not '{wanted}'")
    print(f"{what}: {found}", flush=True)


def check(environment):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    expect("--version", environment.run("streamasr", "--version").strip(), f"streamasr {version}")
    [sample] = environment.folder.glob("[Ll]ib/**/streamasr/sample.flac")
    for command in ["transcribe"], ["listen", "--input"]:
        heard = environment.run("streamasr", *command, sample)
        expect(command[0], " ".join(re.findall(r"\w+", heard.lower())), WORDS)


def main(source=None, *url):
    install = {"wheel": wheel, "git": git, "oldest": oldest}.get(source) or sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        environment = Environment(Path(folder))
        install(environment, "", *url)
        check(environment)
        # Only now, since what the extras bring could hide a missing dependency.
        install(environment, EXTRAS, *url)
        environment.run("python", "-c", IMPORT_ALL)
        print("every module imports, with:", *environment.run("pip", "freeze").split("\n"))


if __name__ == "__main__":
    main(*sys.argv[1:])
