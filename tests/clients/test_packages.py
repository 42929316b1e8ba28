"""Each client is installed outside the checkout, and the examples of its manual run on that."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import build, process

MODULES = Path(__file__).parent / "node_modules"

DJANGO_CHECK = """
import django.conf, django.test, django.urls
urlpatterns = [django.urls.path("", lambda request: HttpResponse())]
django.conf.settings.configure(ROOT_URLCONF="__main__", MIDDLEWARE=["__main__.rate_limit"],
                               ALLOWED_HOSTS=["*"], SECRET_KEY="test")
django.setup()
client = Client("tcp://127.0.0.1:11711")
responses = [django.test.Client().get("/") for _ in range(110)]
assert {response.status_code for response in responses[:100]} == {200}
assert 1 <= min(int(r["Retry-After"]) for r in responses if r.status_code == 429) <= 37
"""
EXPRESS_CHECK = """
const server = app.get('/', (request, response) => response.end()).listen(0, '127.0.0.1');
await new Promise((resolve) => server.on('listening', resolve));
const responses = [];
while (responses.length < 110) {
  responses.push(await fetch(`http://127.0.0.1:${server.address().port}`));
}
assert.ok(responses.slice(0, 100).every(({ status }) => status === 200));
const wait = Number(responses.find(({ status }) => status === 429).headers.get('Retry-After'));
assert.ok(wait >= 1 && wait <= 37);
server.close();
server.closeAllConnections();
"""


def run(*command, **options):
    result = process.run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def repository(tmp_path):
    """The clients among other sources, committed as they are now."""
    top = tmp_path / "repository"
    for name in "src/python", "src/node", "src/base":
        shutil.copytree(build.SOURCE / name, top / name, symlinks=True,
                        ignore=shutil.ignore_patterns("__pycache__", "build", "*.egg-info"))
    for name in "package.json", "README", "COPYING":
        shutil.copy(build.SOURCE / name, top)
    for words in ["init"], ["add", "."], ["commit", "-m", "All"]:
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words, cwd=top)
    return top


@pytest.fixture
def examples(daemon, make_sentinel):
    def read(page, language, comment, assertion, check, timeout):
        """The page's code, in which a comment at the end of a line is that line's result."""
        text = (build.SOURCE / "doc" / page).read_text()
        code = "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S))
        code, results = re.subn(rf"^(\S.*){comment}(.*)$", assertion, code, flags=re.M)
        assert results > 8
        code = (code + check).replace("26379", str(make_sentinel(daemon)))
        # A busy machine must not make an example time out.
        code = re.sub(r"(Client\((?:.tcp:[^)]*|redis|sentinel[^)]*\)))\)", rf"\1, {timeout})", code)
        return code.replace("11711", str(daemon.port)).replace("timeout=1)", "timeout=120)")

    return read


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_python(repository, examples, tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
    offline = ["--no-index", "--no-build-isolation"]
    package = f"git+file://{repository}#subdirectory=src/python"
    if source == "wheel":
        run(*pip, "wheel", *offline, repository / "src/python", cwd=tmp_path)
        [package] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    run(*pip, "install", *offline, "--no-compile", "--target", site, package)
    shutil.rmtree(repository)

    [about] = site.glob("memcounter-*.dist-info")
    assert set(site.iterdir()) == {about, site / "memcounter"}
    assert (site / "memcounter/py.typed").exists()
    assert "Requires-Dist" not in (about / "METADATA").read_text()
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    run(sys.executable, "-S", "-c", "import memcounter", **options)  # without other packages
    (tmp_path / "manual.py").write_text(examples(
        "python.md", "python", "  # ", r'assert repr(found := \1) == "\2", found', DJANGO_CHECK,
        "timeout=120"))
    run(sys.executable, "manual.py", **options)


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_node(repository, examples, tmp_path, source):
    npm = ["npm", "--offline", "--no-audit", "--no-fund", "--no-update-notifier",
           "--cache", tmp_path / "cache"]
    package = f"git+file://{repository}"
    if source == "tarball":
        run(*npm, "pack", repository, cwd=tmp_path)
        [package] = tmp_path.glob("*.tgz")
    app = tmp_path / "app"
    app.mkdir()
    (app / "package.json").write_text('{"type": "module"}')
    run(*npm, "install", package, cwd=app)
    shutil.rmtree(repository)

    assert [path.name for path in app.glob("node_modules/[a-z]*")] == ["memcounter"]
    assert files_in(app / "node_modules/memcounter") == {
        "package.json", "README", "COPYING",
        *(f"src/node/{name}" for name in files_in(build.SOURCE / "src/node"))}
    for name in "express", "ioredis":
        (app / "node_modules" / name).symlink_to(MODULES / name)
    (app / "manual.js").write_text("import assert from 'node:assert/strict';\n" + examples(
        "node.md", "js", "; // ", r"assert.deepEqual(\1, \2);", EXPRESS_CHECK,
        "{ timeout: 120000 }"))
    run("node", "manual.js", cwd=app)
