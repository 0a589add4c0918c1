import os
import re
import subprocess
import sys
from pathlib import Path

from helpers import CAROTID

ROOT = Path(__file__).parents[1]


def test_the_manuals_examples_run(tmp_path):
    environment = os.environ | {"PATH": f"{Path(CAROTID).parent}{os.pathsep}{os.environ['PATH']}"}
    pages = sorted((ROOT / "docs").glob("*.md"), key=lambda page: page.name != "first-scan.md")
    blocks = [block for page in pages for block in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL)]
    assert len(blocks) >= 8
    for language, code in blocks:
        command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, code + done.stderr


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_measuring_a_still_imports_nothing_heavy(tmp_path):
    code = (
        "import sys, carotid.cli; assert 'numpy' not in sys.modules;"
        "import carotid, numpy; carotid.measure(numpy.zeros((300, 300)), mm_per_pixel=0.06);"
        "assert not {'scipy', 'pandas', 'torch', 'matplotlib', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
