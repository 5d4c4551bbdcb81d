"""Chromium and Firefox behind one small interface, which finds controls by their labels and waits for them."""

import os
import shutil
from base64 import b64decode
from io import BytesIO
from unicodedata import normalize

import pytest
from pypdf import PdfReader
from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from tests.servers import PATIENCE_SECONDS

_NOT_YET = (
    exceptions.NoSuchElementException,
    exceptions.StaleElementReferenceException,
    exceptions.ElementClickInterceptedException,
    exceptions.ElementNotInteractableException,
    exceptions.JavascriptException,
)
_NOTE_FAULTS = """() => {
  const note = (text) => (sessionStorage.faults = `${sessionStorage.faults ?? ""}${text}\\n`);
  addEventListener("error", (event) => note(event.message));
  addEventListener("unhandledrejection", (event) => note(event.reason));
  addEventListener("securitypolicyviolation", (event) => note(`${event.violatedDirective} ${event.blockedURI}`));
  window.alert = note;
  const here = new RegExp(`^(${location.origin}/|data:|blob:)`);
  const check = ({ name }) => here.test(name) || note(name);
  new PerformanceObserver((list) => list.getEntries().forEach(check)).observe({ type: "resource" });
}"""
_CONTROL = """
const named = (each) => (each.ariaLabel ?? each.labels?.[0]?.textContent ?? each.textContent).trim();
const shown = [...document.querySelectorAll(`${arguments[1]} :is(input, select, button, summary, a)`)]
  .filter((each) => each.checkVisibility());
return shown.find((each) => named(each) === arguments[0]) ?? shown.find((each) => named(each).startsWith(arguments[0]));
"""


def _program(*names):
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"There is no {names[0]} on PATH.")
    return found


def start(name):
    """Given both programs, Selenium downloads nothing."""
    if name == "chromium":
        options, kind = webdriver.ChromeOptions(), webdriver.Chrome
        options.binary_location, service = _program("chromium"), webdriver.ChromeService(_program("chromedriver"))
        quiet = ["gpu", "quic", "background-networking", "component-update", "sync", "dev-shm-usage"]
        for flag in ["headless", "no-sandbox", *(f"disable-{feature}" for feature in quiet)]:
            options.add_argument(f"--{flag}")
    else:
        options, kind = webdriver.FirefoxOptions(), webdriver.Firefox
        options.binary_location = _program("firefox-esr", "firefox")
        service = webdriver.FirefoxService(_program("geckodriver"))
        options.add_argument("--headless")
    options.enable_bidi = True
    driver = kind(options, service)
    driver.script.pin(_NOTE_FAULTS)
    return driver


class Page:
    """One tab. Whatever reads the page first waits until no part of it is `aria-busy`."""

    def __init__(self, driver, url):
        self.driver, self.url, self._faults = driver, url, set()

    def until(self, condition):
        try:
            return WebDriverWait(self.driver, PATIENCE_SECONDS, 0.02, _NOT_YET).until(lambda _: condition())
        except exceptions.TimeoutException:
            text = " ".join(self.run("return document.body.innerText").split())
            raise AssertionError(f"The page still reads: {text[:2000]}") from None

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def open(self, address):
        self.faults()
        self.driver.get(self.url + address if address.startswith("/") else address)

    def resize(self, width, height=900):
        size = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=size)

    def _at_rest(self, script, *arguments):
        return self.until(
            lambda: self.run(f"if (document.querySelector('[aria-busy=true]')) return; {script}", *arguments)
        )

    def find(self, selector):
        return self._at_rest("return document.querySelector(arguments[0])", selector)

    def text(self, selector="main"):
        """The visible text, with single spaces. It waits for the element."""
        (text,) = self._at_rest("return [document.querySelector(arguments[0]).innerText]", selector)
        return " ".join(text.split())

    def see(self, text, selector="main"):
        self.until(lambda: text in self.text(selector))

    def control(self, label, within=""):
        """The visible field, button or link with this name, or else the first whose name starts so."""
        return self._at_rest(_CONTROL, label, within)

    def click(self, label):
        self.until(lambda: self.control(label).click() or True)

    def choose(self, label, option, within=""):
        Select(self.control(label, within)).select_by_visible_text(option)

    def chosen(self, label):
        return self.run("return arguments[0].selectedOptions[0].text", self.control(label))

    def fill(self, label, text):
        self.control(label).send_keys(text)

    def upload(self, path):
        self.find("input[type=file]").send_keys(str(path))

    def fits_the_screen(self):
        return self.run("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")

    def printed(self):
        """The text of the page as a PDF, without any spaces, since those depend on the layout."""
        sheets = PdfReader(BytesIO(b64decode(self.driver.print_page()))).pages
        return "".join(normalize("NFKC", "".join(sheet.extract_text() for sheet in sheets)).split())

    def download(self, label, folder):
        self.driver.browser.set_download_behavior(allowed=True, destination_folder=folder)
        self.click(label)
        return self.until(lambda: next((each for each in folder.glob("*.html") if each.stat().st_size), None))

    def faults(self):
        """Script errors, breaches of the Content-Security-Policy, alerts and requests to other addresses."""
        self._faults.update((self.run("try { return sessionStorage.faults } catch {}") or "").splitlines())
        return self._faults
