"""The source of an earlier commit, for a benchmark to compare with."""

import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.programs import ROOT

RELEASE = "f982efb"


@contextmanager
def source_of(commit):
    archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
    with TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder, "src")
