"""Starts the app and drives it in Chromium, for the tests and for screenshots.

with running_app(home, environment) as url, chromium() as browser:
    app = AppPage(browser.new_page(viewport=VIEWPORT), url).open()
    app.pick_sample("Coffee shop sales")
    app.ask("Which region sold most?")
    app.screenshot(path)
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = int(os.environ.get("ABACIST_TEST_PATIENCE_MS", 90_000))
VIEWPORT = {"width": 1280, "height": 1100}
_SERVERS = {}  # by URL
_LAUNCH = "import sys; from agent.ui.launch import launch; launch('127.0.0.1', int(sys.argv[1]), False)"


def chromium_path():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        yield browser
        browser.close()


@contextmanager
def running_app(home, environment):
    """Its URL. What it prints goes to app.log beside its stored data."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home.mkdir(parents=True, exist_ok=True)
    log = home / "app.log"
    environment = {**environment, "ABACIST_HOME": str(home), "PYTHONPATH": str(Path(__file__).parents[2])}
    environment["XDG_CONFIG_HOME"] = str(home / "config")
    with log.open("ab") as out:
        command = [sys.executable, "-c", _LAUNCH, str(port)]
        process = subprocess.Popen(command, cwd=home, env=environment, stdout=out, stderr=out)
    try:
        _await_port(port, process, log)
        url = f"http://127.0.0.1:{port}"
        _SERVERS[url] = psutil.Process(process.pid)
        yield url
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()


def _await_port(port, process, log):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise RuntimeError(f"The app did not start:\n{log.read_text()}")


def environment_without_settings():
    kept = ("ABACIST_BASE_IMAGE", "ABACIST_BUILD_NETWORK")
    return {k: v for k, v in os.environ.items() if k in kept or not k.startswith(("ABACIST_", "OPENAI_"))}


class AppPage:
    def __init__(self, page, url):
        self.page, self.url, self._frozen = page, url, False
        page.set_default_timeout(PATIENCE_MS)
        self.main = page.locator("[data-testid=stMainBlockContainer]")
        self.sidebar = page.get_by_test_id("stSidebar")
        self.turns = page.locator("[class*=st-key-turn-]")
        self.box = page.get_by_test_id("stChatInputTextArea")

    def open(self, url=None):
        self.page.goto(url or self.url)
        expect(self.button("New conversation")).to_be_visible()
        return self

    def sign_in(self, token):
        self.page.get_by_label("Your token").fill(token)
        self.page.get_by_role("button", name="Sign in").click()

    def start_afresh(self):
        self.click("New conversation")
        expect(self.main).to_contain_text("Or try a sample")
        expect(self.box).to_have_count(0)

    def settle(self):
        """Until the page has been drawn to its end."""
        if self._frozen:
            return
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.locator("[data-stale=true]")).to_have_count(0)

    def button(self, label, within=None):
        # An icon's name comes before the label.
        name = re.compile(rf"(^|\s){re.escape(label)}$")
        return (within or self.page).get_by_role("button", name=name).locator("visible=true")

    def click(self, label, within=None):
        self.settle()
        self.button(label, within).click()

    def fill(self, label, text):
        field = self.page.get_by_role("textbox", name=label, exact=True)
        field.fill(text)
        field.blur()

    def choose(self, label, option):
        self.settle()
        self.page.get_by_role("combobox", name=re.compile(f"{re.escape(label)}$")).click()
        self.page.get_by_role("option", name=option).click()
        self.page.keyboard.press("Escape")  # a list of several choices stays open

    @contextmanager
    def server_frozen(self):
        """What is done meanwhile reaches the server all at once, as on a busy machine."""
        server = _SERVERS[self.url]
        self.settle()
        server.suspend()
        self._frozen = True
        try:
            yield
        finally:
            self._frozen = False
            server.resume()

    def tab(self, label):
        self.settle()
        self.page.get_by_role("tab", name=label, exact=True).click()

    def pick_sample(self, title):
        self.click(title)
        expect(self.box).to_be_visible()

    def upload(self, *paths):
        self.settle()
        self.page.locator("input[type=file]").set_input_files(paths)

    def start_with(self, *paths):
        self.upload(*paths)
        expect(self.box).to_be_visible()

    def send(self, question):
        """The new turn, as soon as it is on the page."""
        expect(self.box).to_be_enabled()
        self.settle()
        before = self.turns.count()
        self.box.fill(question)
        self.box.press("Enter")
        return self.turn(before)

    def ask(self, question, timeout=PATIENCE_MS):
        return self.ended(self.send(question), timeout)

    def turn(self, place):
        expect(self.turns).to_have_count(place + 1)
        return self.turns.nth(place)

    def ended(self, turn, timeout=PATIENCE_MS):
        expect(turn.get_by_role("radiogroup", name="Details")).to_be_visible(timeout=timeout)
        self.settle()
        return turn

    def details(self, turn, label):
        self.settle()
        turn.get_by_role("radiogroup", name="Details").get_by_role("radio", name=label).click()

    def download(self, label):
        with self.page.expect_download() as started:
            self.main.get_by_role("link", name=label).click()
        return started.value

    def cells(self, within):
        """A grid is a canvas, with a table inside it for screen readers."""
        return within.locator("canvas td")

    def screenshot(self, path):
        self.settle()
        self.page.mouse.move(0, 0)
        self.page.screenshot(path=path, animations="disabled")
