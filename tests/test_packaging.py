"""The wheel, away from the checkout."""

import os
import subprocess
import sys
import tomllib
import zipfile

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from tests import toy


def test_the_wheel_translates_outside_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(toy.ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    assert "rnn-nlp = apps.launcher:main" in next(site.glob("*/entry_points.txt")).read_text()
    # A namespace package, so that it hides nobody's own `apps`.
    assert not (site / "apps" / "__init__.py").exists()

    def launch(*arguments):
        command = [
            sys.executable,
            "-c",
            "from apps.launcher import main; raise SystemExit(main())",
            *arguments,
        ]
        env = {**os.environ, "PYTHONPATH": str(site)}
        return subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, text=True, check=True
        ).stdout

    assert launch("translate", "Where is the station?") == "Wo ist der Bahnhof?\n"
    assert str(site) in launch("translate", "info")


# Runs every app, in a Python that can only import what the named distributions bring.
WITHOUT_THE_REST = """
import importlib.metadata, sys
from packaging.requirements import Requirement

allowed, pending = set(), sys.argv[1:]
while pending:
    found = importlib.metadata.distribution(pending.pop())
    allowed.add(found.name)
    needs = map(Requirement, found.requires or ())
    pending += [one.name for one in needs if not one.marker or one.marker.evaluate({"extra": ""})]
owners = importlib.metadata.packages_distributions()
absent = {module for module in owners if allowed.isdisjoint(owners[module])} - {"apps", "rnn_nlp"}
assert {"tensorflow", "keras"} < absent

class Gate:
    def find_spec(name, *_):
        if name in absent:
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Gate)

from rnn_nlp.api import TASKS
from rnn_nlp.cli.command import run
for name in TASKS:
    app = importlib.import_module(f"apps.{name}").app
    assert run(app, ["Visit Oslo becuase", "--output", f"{name}.xlsx"]) == run(app, ["info"]) == 0
    assert run(app, ["train", "missing.txt", "--out", "model"]) == 2
"""


def test_prediction_needs_only_the_short_list_of_requirements(tmp_path):
    lines = (toy.ROOT / "requirements-predict.txt").read_text().splitlines()
    listed = [line for line in lines if not line.startswith("#")]
    project = tomllib.loads((toy.ROOT / "pyproject.toml").read_text())["project"]
    assert set(listed) < set(project["dependencies"])
    command = [sys.executable, "-c", WITHOUT_THE_REST, *(Requirement(one).name for one in listed)]
    env = {**os.environ, "PYTHONPATH": str(toy.ROOT)}
    result = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("which is not installed") == 5
