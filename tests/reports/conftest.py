import pytest

from tests.reports.browser import Page, start


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    with start(request.param) as driver:
        yield driver


@pytest.fixture
def page(browser, server):
    """A new tab as wide as a phone, which fails its test on any of its `faults`."""
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    page = Page(browser, server.url)
    page.resize(375)
    yield page
    faults = page.faults()
    for tab in set(browser.window_handles) - {first}:
        browser.switch_to.window(tab)
        browser.get("about:blank")  # Chromium fails to close a tab that is reloading itself.
        browser.close()
    browser.switch_to.window(first)
    assert not faults
