import io

import pytest
from PIL import Image

LINE = "plt.plot([1, 2])\nplt.title('A')\n"


@pytest.mark.parametrize(
    ("code", "titles"),
    [
        (LINE, ["A"]),
        (LINE + "plt.show()\n" + LINE, ["A", "A"]),
        (LINE + "plt.savefig('/mnt/data/a.png')\nplt.close()", ["A"]),
        (LINE + "plt.savefig('a.png')\nplt.clf()\nplt.bar(['x'], [1])", ["A", ""]),
        ("plt.figure()\ndf.plot(x='product', y='amount', kind='bar', title='B')", ["B"]),
        ("from matplotlib.figure import Figure\nresult = Figure()\nresult.subplots().plot([1, 2])", [""]),
    ],
)
def test_figures_are_collected(run, code, titles):
    output = run(code)
    assert [(chart.title, chart.blank) for chart in output.execution.charts] == [(t, False) for t in titles]
    assert [Image.open(io.BytesIO(image)).size for image in output.images] == [(960, 540)] * len(titles)
    assert output.execution.warnings == []


def test_axes_as_the_result_give_the_title(value):
    assert value("result = df['amount'].plot(title='Amounts')") == "Amounts"


def test_a_chart_with_no_data_is_blank(run):
    code = """
plt.rcParams["figure.figsize"] = (2, 2)
for draw in (
    lambda: plt.title("Nothing"),
    lambda: plt.plot([np.nan, np.nan]),
    lambda: plt.scatter([], []),
    lambda: pd.Series([np.nan]).plot.bar(),
    lambda: plt.scatter([1], [1]),
    lambda: plt.pie([1, 2]),
    lambda: plt.imshow([[1]]),
    lambda: plt.fill_between([1, 2], [3, 4]),
):
    draw()
    plt.show()
"""
    assert [chart.blank for chart in run(code).execution.charts] == [True] * 4 + [False] * 4


def test_chinese_is_drawn_whatever_font_the_code_asks_for(run, value):
    if not value("from guest.capture import charts\nbool(charts.chinese_font())"):
        pytest.skip("this host has no Chinese font to lend to bubblewrap")
    code = "plt.rcParams['font.sans-serif'] = ['SimHei']\nplt.bar(['绿茶'], [1])\nplt.title('销售额')"
    execution = run(code).execution
    assert (execution.charts[0].title, execution.warnings) == ("销售额", [])  # a missing glyph would warn


def test_large_numbers_get_separators_and_years_do_not(value):
    code = """
plt.plot([2020, 2024], [0, 2_000_000])
plt.xticks([2020, 2024])
axes = plt.gca()
from guest.capture import readability
readability.tidy_axes(axes)
result = [axes.get_xticklabels()[0].get_text(), axes.yaxis.get_major_formatter().format_ticks([0, 2e6])[1]]
"""
    assert value(code) == ["2020", "2,000,000"]


def test_a_line_through_every_row_is_thinned_and_keeps_its_peak(run):
    code = """
random = np.random.default_rng(0)
x, y = random.uniform(size=(2, 100_000))
x[500], y[500] = 0.5, 3
(line,) = plt.plot(x, y, color="black")
from guest.capture import readability
readability.thin_lines(plt.gca())
drawn = line.get_ydata()
result = [np.isfinite(drawn).sum(), np.isfinite(np.diff(drawn)).sum()]
"""
    output = run(code)
    points, strokes = output.execution.result.value
    assert points == 100_000
    assert strokes < 15_000
    image = Image.open(io.BytesIO(output.images[0])).convert("L")
    assert image.crop((200, 30, 900, 60)).getextrema()[0] < 30  # the way up to the peak
    assert image.crop((200, 370, 800, 470)).getextrema()[1] < 30  # no gap in the band below


def test_thousands_of_texts_on_an_axis_are_spaced_out(value):
    code = """
plt.plot([f"order {n}" for n in range(3000)], [f"note {n}" for n in range(3000)])
from guest.capture import readability
readability.tidy_axes(plt.gca())
result = [[label.get_text() for label in plt.gca().get_xticklabels()], list(plt.gca().get_yticks())]
"""
    across, up = value(code)
    assert across[0] == "order 0"
    assert 5 < len(up) < len(across) < 40


@pytest.mark.parametrize(("months", "labelled"), [(3, [0, 1, 2]), (12, [0, 2, 4, 6, 8, 10])])
def test_a_line_over_text_has_ticks_only_at_its_points(value, months, labelled):
    code = f"""
axes = pd.Series(range({months}), [f"month {{n}}" for n in range({months})]).plot()
from guest.capture import readability
readability.tidy_axes(axes)
result = [(label.get_position()[0], label.get_text()) for label in axes.get_xticklabels()]
"""
    assert value(code) == [[n, f"month {n}"] for n in labelled]


def test_what_the_code_asks_for_is_not_overruled(value):
    code = """
axes = pd.DataFrame(np.eye(3), list("abc")).plot.bar(rot=75)
legend = axes.legend(loc="lower center")
from guest.capture import readability
readability.tidy_axes(axes, {"rot"})
result = [legend._loc, legend._bbox_to_anchor, axes.get_xticklabels()[0].get_rotation()]
"""
    assert value(code) == [8, None, 75]


def test_described_and_drawn_charts_keep_the_order_of_the_code(run):
    output = run(LINE + "chart(df, 'scatter', 'amount', 'amount', title='B')\nplt.figure()\n" + LINE)
    assert [(chart.title, chart.described) for chart in output.execution.charts] == [
        ("A", False),
        ("B", True),
        ("A", False),
    ]
