"""Install what the tests need (a browser, JavaScript, two encoders) and run them. Arguments go to pytest."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Of the shipped models that need one.
ENCODERS = "intfloat/e5-small-v2", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def run(*command):
    subprocess.run(command, cwd=ROOT, check=True, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})


def is_root_on_debian():
    return (
        sys.platform == "linux" and os.geteuid() == 0 and platform.freedesktop_os_release()["ID"] == "debian"
    )


if __name__ == "__main__":
    run(sys.executable, "-m", "pip", "install", "-q", "-e", ".[dev]")
    if not (os.environ.get("CHROMIUM") or shutil.which("chromium")):
        if is_root_on_debian():
            run("apt-get", "update", "-qq")
            run("apt-get", "install", "-y", "-qq", "chromium")
        else:
            run(sys.executable, "-m", "playwright", "install", "--with-deps", "chromium")
    run(sys.executable, "-m", "tests.site.libraries")
    for encoder in ENCODERS:
        run(sys.executable, "-m", "trainers", "download", encoder)
    sys.exit(subprocess.run([sys.executable, "-m", "pytest", "-n", "2", *sys.argv[1:]], cwd=ROOT).returncode)
