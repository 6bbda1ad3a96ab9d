"""The wheel, away from the checkout."""

import os
import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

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
