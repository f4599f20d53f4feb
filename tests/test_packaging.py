"""A wheel works outside the checkout."""

import json
import shutil
import subprocess
import sys

from hatchling.builders.wheel import WheelBuilder

from tests.conftest import ROOT
from tests.support.client import SPECIES


def test_the_wheel_carries_its_licence_credits_migrations_and_starter_catalogue(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    shutil.unpack_archive(wheel, tmp_path / "installed", "zip")
    notices = {each.name for each in tmp_path.glob("installed/*.dist-info/licenses/**/*")}
    assert {"LICENSE", "NOTICE.md"} <= notices
    script = "import sys, species_mcp.cli as cli; assert 'installed' in cli.__file__; sys.exit(cli.main())"
    command = [sys.executable, "-c", script, "call", SPECIES, "get", "species=Neon Tetra"]
    answer = subprocess.run(command, cwd=tmp_path / "installed", capture_output=True, check=True).stdout
    assert json.loads(answer)["species"]["canonical_genus"] == "Paracheirodon"
