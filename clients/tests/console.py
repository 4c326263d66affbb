"""A person with a browser, who also notices what a page must never do."""

import os
import shutil
import time
from pathlib import Path
from typing import Literal, Self

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, Playwright, expect

from harness import install

USER, PASSWORD = "reader", "pass:wörd"
PATIENCE_SECONDS = 60
MAX_TAB_STOPS = 40


def launch(playwright: Playwright) -> Browser:
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    path = shutil.which(install.debian_program("chromium"))
    return playwright.chromium.launch(
        executable_path=path, args=["--disable-gpu", "--disable-quic"]
    )


class Visitor:
    """Leaving a `with` block fails if a script failed, a dialog opened or a request went abroad."""

    def __init__(
        self,
        browser: Browser,
        address: str,
        *,
        theme: Literal["light", "dark"] = "light",
        width: int = 1280,
        knows_password: bool = False,
    ) -> None:
        self.expects_errors = False
        self._origin = f"http://{address}/"
        self._deadline = time.monotonic() + 3 * PATIENCE_SECONDS
        self._faults: list[str] = []
        self._requests: list[str] = []
        self._context = browser.new_context(
            color_scheme=theme,
            viewport={"width": width, "height": 720},
            http_credentials={"username": USER, "password": PASSWORD} if knows_password else None,
        )
        self._context.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.page = self._context.new_page()
        self.page.on("request", lambda request: self._requests.append(request.url))
        self.page.on("pageerror", lambda error: self._faults.append(str(error)))
        self.page.on("dialog", lambda dialog: self._faults.append(f"dialog: {dialog.message}"))
        self.page.on("console", self._note)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._context.close()
        assert not self._faults
        assert self._requests
        assert [url for url in self._requests if not url.startswith(self._origin)] == []

    def _note(self, message: ConsoleMessage) -> None:
        """This is also where the browser reports what the Content-Security-Policy stopped."""
        is_expected = self.expects_errors and message.text.startswith("Failed to load resource")
        if message.type == "error" and not is_expected:
            self._faults.append(f"{message.text} at {message.location['url']}")

    def open(self, place: str) -> Page:
        self.page.goto(f"{self._origin}#/{place}")
        return self.page

    def figure(self, label: str) -> Locator:
        return self.page.locator(".tiles > div").filter(has_text=label).locator("dd")

    def press_tab_until(self, wanted: Locator, *, then: str, key: str = "Tab") -> None:
        for _ in range(MAX_TAB_STOPS):
            if wanted.evaluate("it => it === document.activeElement"):
                self.page.keyboard.press(then)
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"{key} does not reach {wanted}")

    def check_time(self) -> None:
        assert time.monotonic() < self._deadline, self.page.inner_text("main")

    def photograph(self, name: str) -> None:
        if folder := os.environ.get("CONSOLE_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
