import json
import subprocess
import sys
import zipfile

from tests.support import ROOT, SPAM


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory"]
    subprocess.run([*build, tmp_path], cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert (tmp_path / "site" / "spamfilter" / "reports" / "page.html.j2").exists()

    def output(*arguments):
        command = [sys.executable, "-m", "spamfilter", *arguments, "--json"]
        return json.loads(subprocess.check_output(command, cwd=tmp_path / "site", input=SPAM))

    assert output("status")["model"] == str(tmp_path / "site" / "spamfilter" / "starter.model")
    assert output("classify")["verdict"] == "spam"
