"""The pages in Chromium, on the club's catalogue: `python -m tests.benchmarks.pages`."""

import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from species_mcp import open_catalogue
from species_mcp.calls.call import Caller
from species_mcp.protocol.review_site import ReviewSite
from tests.benchmarks import data

# From an action until the browser has painted its result.
UNTIL_PAINTED = """async ([selector, text]) => {
    const started = performance.now(), target = document.querySelector(selector);
    text === null ? target.click() : Object.assign(target, { value: text }).dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - started;
}"""


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def report(page, label, selector, texts=(None,) * 6):
    times = [page.evaluate(UNTIL_PAINTED, [selector, text]) for text in texts]
    print(f"  {label}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def review_page(page, club):
    site = ReviewSite(club, Caller("benchmark", wants_everything=True), 0)
    threading.Thread(target=site.serve, daemon=True).start()
    print(f"The first audit takes {seconds(club.taxonomy.audit):.1f} s")
    sizes = []
    page.on("response", lambda answer: sizes.append(int(answer.headers.get("content-length", 0))))
    shown = seconds(lambda: (page.goto(f"{site.address}#audit"), page.wait_for_selector(".group")))
    whole = shown + seconds(lambda: page.wait_for_selector("main[aria-busy=false]"))
    print(f"{page.locator('#bar p').inner_text()}: first cards after {shown:.1f} s, all after {whole:.1f} s")
    print(f"  {len(sizes)} answers, of {sum(sizes) / 1e6:.1f} MB in all and at most {max(sizes) / 1e3:.0f} KB each")
    report(page, "opening or closing a group", ".group:nth-child(2) h2 button")
    report(page, "ticking the last group", ".group:last-child input")
    report(page, "a key in the filter", "[type=search]", ["a", "an", "anu", "anub", "an", ""])


def points_list(page, club, folder):
    count = club.species.export(path="points.html")["rows"]
    loading = seconds(lambda: page.goto((folder / "points.html").as_uri()))
    print(f"The points list of {count:,} species loads in {loading:.2f} s")
    report(page, "a key in the search box", "#query", ["c", "co", "cor", "cory", "co", ""])


def main():
    data.require_data()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        folder = Path(scratch)
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with open_catalogue(data.club_database(folder / "club.db"), data_dir=folder) as club:
            review_page(page, club)
            points_list(page, club, folder)


if __name__ == "__main__":
    main()
