from urllib.parse import urlsplit

import polars as pl
import pytest

from tests.reports.browser import Page
from tests.servers import finish


class Home(Page):
    def __init__(self, page, client, folder):
        super().__init__(page.driver, page.url)
        self.client, self.folder = client, folder

    def give(self, table, name="table.csv"):
        """Save text, bytes or columns as a file, and choose it."""
        text = pl.DataFrame(table).write_csv() if isinstance(table, dict) else table
        (file := self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        self.upload(file)

    def learn_from(self, table, name="table.csv"):
        self.click("A table to learn from")
        self.give(table, name)

    def job(self):
        """The study whose page has opened, once it has ended."""
        self.until(lambda: self.driver.current_url.endswith("/report"))
        job = finish(self.client, self.client.get(urlsplit(self.driver.current_url).path.removesuffix("/report")))
        self.find("#finding")
        return job

    def study(self, learner=None):
        if learner:
            self.click("Learners")
            self.click(learner)
        self.click("Run the study")
        return self.job()["result"]

    def figure(self, name):
        """The first figure in the row of the report's tables that has this name."""
        cell = self.until(lambda: self.driver.find_element("xpath", f"//*[@id='report']//tr[td[1]='{name}']/td[2]"))
        return float(cell.text.split()[0].replace(",", "").replace("−", "-"))


@pytest.fixture
def home(page, client, tmp_path):
    page.open("/")
    return Home(page, client, tmp_path)
