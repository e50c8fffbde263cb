"""Starting the explorer and a browser, for tests and benchmarks."""

import contextlib
import re
import shutil
import subprocess
import sys

# It has no need of the network, and should not look for one.
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LAPTOP = {"width": 1366, "height": 700}


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=_FLAGS)
        yield browser
        browser.close()


@contextlib.contextmanager
def explorer(*arguments, cwd=None):
    """The address that `intently explore` prints."""
    command = [sys.executable, "-m", "intently", "explore", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


# Its states can only be found one after another, so nothing that needs them all ever finishes.
ENDLESS = """
var n: 0..1000000000000 = 0
agent clock { action tick when n < 1000000000000 { n := n + 1 } }
check bounded: G n < 1000000000000
"""
