import base64
import io

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import driftlab as dl


def filled(colour):
    figure = plt.figure(figsize=(1, 1))
    figure.add_artist(plt.Rectangle((0, 0), 1, 1, color=colour))
    return figure


def test_each_value_has_its_frame_and_text_stays_text():
    open_before = plt.get_fignums()
    slider = dl.plot.slider(filled, ["red", "blue"], label='<b>"{}', alt='"><script>', start=1)
    page = BeautifulSoup(slider._repr_html_(), "html.parser")
    frames = [Image.open(io.BytesIO(base64.b64decode(img["src"].split(",")[1]))) for img in page("img")]
    assert [frame.convert("RGB").getpixel((50, 50)) for frame in frames] == [(255, 0, 0), (0, 0, 255)]
    assert ["display:none" in img["style"] for img in page("img")] == [True, False]
    assert page.output.text == '<b>"blue'
    assert not page(["b", "script"])
    assert plt.get_fignums() == open_before


@pytest.mark.parametrize(
    ("draw", "values", "start", "message"),
    [
        (filled, [], 0, "1 to 200 frames, not 0"),
        (filled, range(201), 0, "not 201"),
        (filled, ["red"], 1, "from 0 to 0, not 1"),
        (lambda _: None, ["red"], 0, "what draw returns"),
    ],
)
def test_bad_arguments_are_refused(draw, values, start, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dl.plot.slider(draw, values, label="{}", alt="", start=start)
