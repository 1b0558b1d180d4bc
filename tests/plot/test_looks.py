import nbformat
import pytest

from driftlab.publishing.execution import execute_all

DRAWING = """
import matplotlib.pyplot as plt
from driftlab import plot

plot.use()
figure, ax = plt.subplots()
ax.plot([0, 1])
widths = []
figure.canvas.mpl_connect("draw_event", lambda event: widths.append(figure.get_figwidth()));
"""


@pytest.mark.parametrize("before", ["", "%matplotlib inline"])
def test_the_book_draws_each_form_of_a_figure_once(before):
    sources = [before, DRAWING, "print(len(widths), len(set(widths)))"]
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source) for source in sources],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}},
    )
    ((_, executed),) = execute_all({"a figure": notebook}, for_the_book=True)
    _, drawing, counting = executed.cells
    assert ["image/png" in output.data for output in drawing.outputs] == [True]
    assert counting.outputs[0].text.split() == ["2", "2"]
