import nbformat
import pytest
from jupyter_cache import get_cache
from playwright.sync_api import expect

from driftlab.publishing.chapters import book_root, chapters
from driftlab.publishing.course.slides import slide_deck

OVERFLOWING = """all => all.filter(body => body.scrollHeight > body.clientHeight + 1
    || body.scrollWidth > body.clientWidth + 1).map(body => body.innerText.slice(0, 80))"""


@pytest.fixture
def deck(visit, tmp_path):
    """From the outputs that the build keeps."""

    def deck(chapter):
        [cache] = (book_root() / "_build/.jupyter_cache").iterdir()
        _, executed = get_cache(cache).merge_match_into_notebook(nbformat.read(chapter.path, as_version=4))
        (tmp_path / "deck.html").write_text(slide_deck(executed), encoding="utf-8")
        return visit(tmp_path / "deck.html")

    return deck


@pytest.mark.parametrize("chapter", chapters().values(), ids=chapters())
def test_every_slide_is_typeset_and_fits(deck, chapter):
    page = deck(chapter)
    assert page.locator("mjx-container").count()
    assert not page.locator("[data-mjx-error], [data-mml-node=mtext][fill=red]").count()
    assert not page.locator(".body p", has_text="\\").count()
    assert page.locator(".body img").count()
    assert not page.eval_on_selector_all(".body", OVERFLOWING)


def test_keys_turn_the_slides_and_show_the_notes(deck):
    page = deck(chapters()["drift-analysis"])
    for key, index in [("ArrowRight", 1), ("Space", 2), ("ArrowLeft", 1)]:
        page.keyboard.press(key)
        expect(page.locator("section").nth(index)).to_be_in_viewport(ratio=0.99)
    assert not page.locator("aside:visible").count()
    page.keyboard.press("n")
    assert page.locator("aside:visible").count()
