"""The list of versions and the ranges in pyproject.toml agree, on every system."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LINES = (ROOT / "tools/versions.txt").read_text().splitlines()
SYSTEMS = [("linux", "#1 SMP"), ("win32", "10.0.26100"), ("darwin", "Darwin Kernel Version 24.6.0")]


def required(*extras):
    return PROJECT["dependencies"] + [line for extra in extras for line in PROJECT["optional-dependencies"][extra]]


def applying(lines, environment):
    return [one for one in map(Requirement, lines) if not one.marker or one.marker.evaluate(environment)]


def test_the_list_holds_only_names_and_exact_versions():
    assert [line for line in LINES if not re.fullmatch(r"[a-z0-9-]+==[\w.]+( ; [^/@]+)?", line)] == []


@pytest.mark.parametrize(("system", "release"), SYSTEMS)
def test_each_requirement_has_one_version_that_it_allows(system, release):
    python = (ROOT / ".python-version").read_text().strip()
    environment = {"python_version": python, "python_full_version": f"{python}.1"}
    environment |= {"sys_platform": system, "platform_version": release}
    pins = applying(LINES, environment)
    for wanted in applying(required("train", "serve", "sphinx", "test", "reference"), environment):
        if wanted.name != "streamasr":
            [[pin]] = [one.specifier for one in pins if one.name == canonicalize_name(wanted.name)]
            assert pin.version in wanted.specifier, wanted


def test_no_range_admits_a_version_that_may_break_its_interface():
    pins = sorted((Version(re.search(r"==([\w.]+)", line)[1]), line.partition("==")[0]) for line in LINES)
    newest = {name: version for version, name in pins}
    for wanted in map(Requirement, required("train", "serve", "sphinx")):
        version = newest[canonicalize_name(wanted.name)]
        breaking = f"{version.major + 1}" if version.major else f"0.{version.minor + 1}"
        assert breaking not in wanted.specifier, wanted
