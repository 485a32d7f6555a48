import json
import os
import subprocess
import sys
import zipfile
from importlib import metadata

from packaging.requirements import Requirement

from tests.delivery import servers
from tests.delivery.clients import EVERY_PORT, PROTOCOLS, verdict
from tests.support import HAM, ROOT, SAMPLE, SPAM

TRAINING = {"keras", "nltk", "scikit-learn", "scipy", "tensorflow", "tensorflow-cpu"}


def unpacked_wheel(folder, before="", **environment):
    build = f"{before}\nfrom hatchling.build import build_wheel\nbuild_wheel({str(folder)!r})"
    subprocess.run(
        [sys.executable, "-c", build], cwd=ROOT, env=os.environ | environment, check=True
    )
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def required(distribution, **platform):
    wanted = map(Requirement, distribution.requires or ())
    return {x.name for x in wanted if not x.marker or x.marker.evaluate({"extra": ""} | platform)}


def ours(site):
    return metadata.PathDistribution(next(site.glob("spamfilter-*.dist-info")))


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    site = unpacked_wheel(tmp_path)
    assert (site / "spamfilter" / "reports" / "page.html.j2").exists()

    def output(*arguments):
        command = [sys.executable, "-m", "spamfilter", *arguments, "--json"]
        return json.loads(subprocess.check_output(command, cwd=site, input=SPAM))

    assert output("status")["model"] == str(site / "spamfilter" / "starter.model")
    assert output("classify")["verdict"] == "spam"


def test_tensorflow_is_required_only_where_it_has_wheels(tmp_path):
    def tensorflow(site, system, machine):
        names = required(ours(site), sys_platform=system, platform_machine=machine)
        assert "scipy" in names
        return [name for name in names if name.startswith("tensorflow")]

    site = unpacked_wheel(tmp_path / "glibc")
    for system, machine in (("linux", "x86_64"), ("win32", "AMD64")):
        assert tensorflow(site, system, machine) == ["tensorflow-cpu"]
    for system, machine in (("linux", "aarch64"), ("darwin", "arm64")):
        assert tensorflow(site, system, machine) == ["tensorflow"]
    for system, machine in (("darwin", "x86_64"), ("linux", "armv7l"), ("freebsd14", "amd64")):
        assert tensorflow(site, system, machine) == []
    on_musl = "import platform; platform.libc_ver = lambda: ('musl', '1.2')"
    assert tensorflow(unpacked_wheel(tmp_path / "musl", on_musl), "linux", "x86_64") == []


def test_a_small_install_does_everything_but_training(tmp_path, monkeypatch):
    """It sees only what the wheel requires, linked in from this environment."""
    site = unpacked_wheel(tmp_path, SPAMFILTER_SMALL="1")
    waiting, installed = required(ours(site)), set()
    while waiting:
        installed.add(name := waiting.pop())
        library = metadata.distribution(name)
        waiting |= required(library) - installed
        for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(library.locate_file(top))
    assert not installed & TRAINING
    monkeypatch.chdir(site)
    monkeypatch.setattr(servers, "COMMAND", command := [sys.executable, "-SEm", "spamfilter"])

    def run(*arguments):
        return subprocess.run([*command, *arguments], input=HAM, capture_output=True, check=False)

    for line in ("--help", "learn --spam -", "inspect -", "status", "history", "threshold"):
        assert (done := run(*line.split())).returncode == 0, done.stderr
    assert b" scored: " in run("score", SAMPLE).stdout
    assert b"verdict=spam" in run("filter").stdout
    with servers.spamd(*EVERY_PORT) as server:
        assert {verdict(server, protocol, HAM) for protocol in PROTOCOLS} == {"spam"}
    assert b"pip install '.[train]'" in run("evaluate", SAMPLE).stderr
