"""Open a report in headless Chromium, offline."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def opened(path, width=1280, height=800):
    """Yield the page, and fail if it logs an error or asks for anything but itself."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    address, faults = Path(path).resolve().as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_context(offline=True, viewport={"width": width, "height": height}).new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((address, "data:", "blob:", "about:")) or faults.append(request.url),
        )
        page.goto(address)
        yield page
        browser.close()
    assert not faults
