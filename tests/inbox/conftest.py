"""One stack, one browser, and one tab for each user, shared by all of the inbox's tests.

cy may only ask, ada may ask and approve, and bo, of the group finance, may only approve.
"""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.inbox.store import TOKENS, Store
from tests.inbox.tab import DESKTOP, Tab

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_PATIENCE_MS = 12_000


# Playwright keeps an event loop running in this thread, so it ends with this package, before any test needs its own.
@pytest.fixture(scope="package")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_QUIET) as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_store():
    with Store() as store:
        yield store


@pytest.fixture
def store(shared_store):
    shared_store.reset()
    return shared_store


@pytest.fixture(scope="package")
def team(browser, make_session_stack, shared_store):
    stack = make_session_stack(shared_store.config)
    yield stack
    stack.kill()


@pytest.fixture(scope="package")
def tabs():
    return {}


@pytest.fixture(scope="package")
def faults():
    """Script errors, breaches of the content policy, and requests to another origin."""
    return []


@pytest.fixture(scope="package")
def sign_in(browser, faults):
    def signed_in(team, user):
        context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce", timezone_id="UTC")
        context.set_default_timeout(_PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: team.url in request.url or faults.append(request.url))
        page.goto(team.url)
        page.get_by_label("Token").fill(TOKENS[user])
        page.keyboard.press("Enter")
        expect(page.locator("#user")).to_have_text(user)
        return Tab(page, team.as_user(TOKENS[user]))

    return signed_in


@pytest.fixture
def tab_of(sign_in, team, store, tabs, faults):
    used = []

    def tab_of(user):
        if user not in tabs:
            tabs[user] = sign_in(team, user)
        used.append(tabs[user])
        return tabs[user]

    yield tab_of
    for tab in used:
        tab.page.unroute_all(behavior="ignoreErrors")
        tab.page.set_viewport_size(DESKTOP)
        tab.go("/")
        # A plan left pending would give the next test's the warning of a duplicate.
        for task in tab.api.get("/api/v3/tasks", status="waiting")["tasks"]:
            tab.api.http.post(f"/api/v3/plans/{task['plan_ids'][-1]}/stop")
    found, faults[:] = list(faults), []
    assert not found


@pytest.fixture
def ada(tab_of):
    return tab_of("ada")


@pytest.fixture
def bo(tab_of):
    return tab_of("bo")


@pytest.fixture
def cy(tab_of):
    return tab_of("cy")
