import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness.stack import shop

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_TEAM = """
[users.ada]
token = "ada-token-0123456789?>"
roles = ["request", "approve"]

[users.bo]
token = "bo-token-0123456789"
roles = ["request", "approve"]

[users.cy]
token = "cy-token-0123456789"
roles = ["request"]

[[policy]]
match = "DELETE /shelves/*"
approvals = 2
self_approval = false
"""
_PATIENCE_MS = 40_000


# Playwright keeps an event loop running in this thread, so it ends with each module, before any test needs its own.
@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_QUIET) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the content policy, or a request to another origin."""
    faults, origins = [], set()
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(_PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        yield page
    assert not faults and len(origins) == 1


@pytest.fixture
def open_plan(page, sayso):
    def open_plan(turn):
        page.goto(f"{sayso.url}/#/plans/{turn['plan_id']}")
        return page.locator("article")

    return open_plan


@pytest.fixture(scope="module")
def team(make_module_stack, shared_target):
    return make_module_stack(shop(shared_target, _TEAM), replicas={"planner": 0})
