import base64
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from metaopt.bench import report
from metaopt.bench.reporting.figures import comparison_plots, tied_groups
from metaopt.bench.reporting.statistics import holm

COLUMNS = ["suite", "dim", "max_evals", "function", "method", "run", "error"]
CLEAN = """\
suite,dim,max_evals,function,method,run,error
cec2022,10,200000,1,gwo,1,1234.5
cec2022,10,200000,1,gwo,2,2.125
cec2022,10,200000,1,NA,1,1.5e-07
cec2022,10,200000,1,NA,2,0.0
"""
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def write(folder, errors, suite="cec2022"):
    """`errors` maps each method to one list of runs per function."""
    rows = [
        (suite, 10, 1000, function, method, run, error)
        for method, table in errors.items()
        for function, runs in enumerate(table, 1)
        for run, error in enumerate(runs, 1)
    ]
    folder.mkdir(exist_ok=True)
    runs = pd.DataFrame(rows, columns=COLUMNS)
    runs.to_csv(folder / "runs.csv", index=False)
    early = runs.assign(evals=10, error=runs["error"] + 1000)
    pd.concat([early, runs.assign(evals=1000)]).to_csv(folder / "curves.csv", index=False)
    return folder


def read(folder, text):
    (folder / "runs.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return report(folder).runs


def test_holm_on_a_worked_example():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])


@given(st.lists(st.floats(0, 1), max_size=12))
def test_holm_keeps_the_order_and_lies_between_no_correction_and_bonferronis(p):
    adjusted, p = holm(p), np.array(p)
    assert (p <= adjusted).all()
    assert (adjusted <= len(p) * p).all()
    assert (np.diff(adjusted[np.argsort(p)]) >= 0).all()


def test_summary(tmp_path):
    [comparison] = report(write(tmp_path, {"a": [[1, 2, 9]]})).comparisons
    expected = {"mean": 4, "std": 19**0.5, "median": 2, "best": 1, "worst": 9, "n": 3}
    assert comparison.summary.loc[1, "a"].to_dict() == pytest.approx(expected)


def test_wins_ties_and_losses(tmp_path, capsys):
    base = np.arange(10.0)
    assert stats.mannwhitneyu(base, base + 3.5).pvalue < 0.05  # until Holm corrects it
    a = [base, base, base + 20, base, [0] * 10, [229.28] * 10]
    b = [base + 20, base + 30, base, base + 3.5, [0] * 10, [229.28 + 1e-12] * 10]
    results = report(write(tmp_path, {"a": a, "b": b}), reference="b")
    assert results.comparisons[0].tests["a", "b"]["outcome"].tolist() == [1, 1, -1, 0, 0, 0]
    results.show()
    printed = capsys.readouterr().out
    assert re.search(r"a +2/3/1 *\n +b +1/3/2", printed)
    assert re.findall(r"mean +\S+ (\S) ", printed)[:6] == list("++-===")
    assert "Ties mean little" not in printed


def test_too_few_runs_are_pointed_out(tmp_path, capsys):
    report(write(tmp_path, {"a": [[1, 2, 3]], "b": [[7, 8, 9]]})).show()
    assert "3 runs are too few" in " ".join(capsys.readouterr().out.split())


def test_friedman_ranks_and_critical_difference(tmp_path):
    means = np.random.default_rng(0).random((4, 14)) + np.array([[0], [0.2], [0.4], [0.9]])
    errors = dict(zip("abcd", means[:, :, None], strict=True))
    friedman = report(write(tmp_path, errors)).comparisons[0].friedman
    ranks = stats.rankdata(means, axis=0).mean(axis=1)
    assert friedman.ranks[list("abcd")].tolist() == pytest.approx(ranks)
    assert friedman.p == pytest.approx(stats.friedmanchisquare(*means).pvalue)
    assert friedman.critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, abs=1e-3)


def test_bars_join_the_longest_runs_of_close_ranks():
    assert tied_groups(np.array([1, 1.5, 1.9, 2.6, 5]), 1.0) == [(0, 2), (2, 3)]


def test_the_ecdf_counts_targets(tmp_path):
    [comparison] = report(write(tmp_path, {"a": [[0, 0], [500, 0.5]]})).comparisons
    [ecdf] = (plot for plot in comparison_plots(comparison, ["a"]) if plot.title == "ECDF")
    assert ecdf.figure.axes[0].lines[0].get_ydata() == pytest.approx([0, (51 + 51 + 0 + 12) / 204])


def test_origin_bias(tmp_path):
    base = np.arange(1.0, 9.0)
    shifted = write(tmp_path / "s", {"fair": [base], "pulled": [base], "few": [[1]]}, "classic")
    errors = {"fair": [base * 1.1], "pulled": [base * 1e-3], "few": [[0]]}
    bias = report(shifted, write(tmp_path / "u", errors, "classic-unshifted")).origin_bias
    assert bias["ratio"].tolist() == pytest.approx([1 / 1.1, 1e3, 1e8])
    assert bias["verdict"].tolist() == ["none found", "drawn to the origin", "needs more runs"]


def test_folders_merge_unless_they_contradict_each_other(tmp_path):
    first = write(tmp_path / "1", {"a": [[1, 2]]})
    assert len(report(first, write(tmp_path / "2", {"a": [[1, 2]], "b": [[3]]})).runs) == 3
    with pytest.raises(ValueError, match="Run 2 of 'a' on cec2022 F1 appears twice"):
        report(first, write(tmp_path / "3", {"a": [[1, 5]]}))


@pytest.mark.parametrize(
    "errors",
    [
        {"a": [[0]]},
        {name: [[0, 0], [0, 0]] for name in "abc"},
        {"a": [[1, np.inf], [2, 3], [1e300, 4]], "b": [[np.inf, np.inf], [229.28]]},
    ],
    ids=["one run", "all solved", "uneven and infinite"],
)
def test_degenerate_results_still_make_a_report(tmp_path, errors):
    page = report(write(tmp_path, errors)).write(tmp_path).read_text(encoding="utf-8")
    assert "Final errors" in page
    assert ">nan" not in page


NAMES = ["<script>alert(1)</script>", r"_50% & $\x{ #1~^ $", "[bold]β 麻雀"]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    errors = dict(zip(NAMES, np.random.default_rng(0).random((3, 2, 4)), strict=True))
    folder = write(tmp_path_factory.mktemp("awkward"), errors, suite="../<i>")
    results = report(folder)
    return results, results.write(folder / "report")


def test_names_stay_text_in_the_page_and_its_figures(awkward):
    texts, tags, links = [], set(), []

    class Page(HTMLParser):
        handle_data = texts.append

        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend(value for name, value in attributes if name in ("src", "href"))

    Page().feed(awkward[1].read_text(encoding="utf-8"))
    assert set(NAMES) <= set(texts)
    assert not tags & {"script", "i"}
    assert all(link.startswith(("data:", "#")) for link in links)
    figures = [base64.b64decode(link.split(",")[1]) for link in links if "image/svg" in link]
    assert len(figures) == len(list(awkward[1].parent.glob("*.pdf"))) == 4
    for figure in figures:
        assert set(NAMES) <= set(ElementTree.fromstring(figure).itertext())


def test_names_stay_text_in_the_terminal(awkward, capsys):
    awkward[0].show()
    printed = capsys.readouterr().out
    assert all(name in printed for name in NAMES)


def test_names_are_escaped_in_latex(awkward):
    latex = awkward[1].with_suffix(".tex").read_text(encoding="ascii")
    assert r"{\_50\% \& \${\textbackslash}x\{ \#1" in latex


def test_a_table_that_is_too_wide_for_paper_is_continued(tmp_path):
    results = report(write(tmp_path, {f"m{k}": [[k + 1]] for k in range(23)}))
    latex = results.write(tmp_path).with_suffix(".tex").read_text()
    assert [len(columns) for columns in re.findall(r"{longtable}{(l+)}", latex)][:3] == [12, 12, 5]
    means = " ".join(re.findall(r"{F1} & {mean} & (.*)", latex))
    assert list(map(float, re.findall(r"{(.*?)}", means))) == list(range(1, 24))


def test_a_long_legend_takes_no_room_from_the_panels(tmp_path):
    def panel_height(count):
        errors = {f"m{k}": [[1, 2]] for k in range(count)}
        [comparison] = report(write(tmp_path, errors)).comparisons
        figure = next(comparison_plots(comparison, list(errors))).figure
        figure.draw_without_rendering()
        return figure.axes[0].bbox.height

    assert panel_height(40) == pytest.approx(panel_height(2), rel=0.1)


def test_a_box_shows_the_quartiles_whiskers_and_outliers(tmp_path):
    errors = {"a": [[1], [1]], "b": [[], 10.0 ** np.array([0, 1, 2, 3, 30])]}
    [comparison] = report(write(tmp_path, errors)).comparisons
    axes = list(comparison_plots(comparison, ["a", "b"]))[-1].figure.axes[1]
    whiskers, boxes, _, medians, _ = (drawn.get_paths()[1] for drawn in axes.collections)
    assert whiskers.vertices.tolist() == [[1, 0], [1, 3]]
    assert (set(boxes.vertices[:, 1]), set(medians.vertices[:, 1])) == ({1, 3}, {2})
    assert axes.lines[0].get_xydata().tolist() == [[1, 30]]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(awkward):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    done = subprocess.run(command, cwd=awkward[1].parent, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("1.5e-07", "1.50E-07"),
        CLEAN.replace("suite", "Suite").replace("max_evals", "Max evals"),
        "My results,,\n\n" + CLEAN.replace("\n", ",\n,,,,,,,\n"),
        CLEAN.replace("200000", '"200,000"').replace("1234.5", '"1,234.50"'),
        CLEAN.replace(",10,", ",10.00,"),
        CLEAN + CLEAN,
        "sep=;\n" + EUROPEAN,
        EUROPEAN.replace("200000", "200.000").replace("1234,5", "1.234,5"),
    ],
)
def test_a_file_from_a_spreadsheet_reads_like_a_clean_one(tmp_path, text):
    runs = read(tmp_path, text)
    assert runs["error"].tolist() == [1234.5, 2.125, 1.5e-7, 0]
    assert runs.iloc[2].tolist() == ["cec2022", 10, 200_000, 1, "NA", 1, 1.5e-7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (CLEAN.replace(",error", ",value"), "the header lacks error"),
        (CLEAN.splitlines()[0], "no rows"),
        (CLEAN.replace("2.125", "2,125"), "line 3 has 8 cells"),
        (CLEAN.replace("2.125", "#####"), "line 3 has error = '#####'"),
        (CLEAN.replace("2.125", ""), "line 3 has error = ''"),
        (CLEAN.replace("2.125", "-2"), "line 3.*0 or more"),
        (CLEAN.replace("gwo,2", "GWO,2"), "'gwo' and 'GWO' one method or two"),
        (CLEAN.replace("gwo,2", "\x1b[2J,2"), "control characters"),
        (CLEAN.replace("gwo,2", "gwo,2.5"), "line 3 has run = '2.5'"),
        (EUROPEAN.replace("0,0\n", "0.5\n"), "line 5.*other lines have ','"),
        (EUROPEAN.splitlines()[0] + "\nx;1;1;1;a;1;1.234", "decimals or thousands"),
    ],
)
def test_a_file_that_cannot_be_trusted_gets_a_message_with_the_place(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_a_file_is_read_in_pieces_that_share_one_decimal_mark(tmp_path, monkeypatch):
    monkeypatch.setattr("metaopt.bench.reporting.reader._ROWS_AT_ONCE", 1)
    assert read(tmp_path, EUROPEAN)["error"].tolist() == [1234.5, 2.125, 1.5e-7, 0]


@pytest.mark.parametrize(
    ("errors", "message"),
    [({f"m{k}": [[1]] for k in range(201)}, "200 methods"), ({"a": [[1]] * 201}, "200 functions")],
)
def test_more_than_a_report_can_show_is_refused(tmp_path, errors, message):
    with pytest.raises(ValueError, match=message):
        report(write(tmp_path, errors))


def test_each_function_gets_the_test_that_it_would_get_alone(tmp_path):
    a = [[1, 2, 3, 4], [1, 2, 2, 4], [5, 6, 7], list(range(12))]
    b = [[5, 6, 7, 8], [5, 6, 7, 8], [1, 2, 6.5], list(range(4, 16))]
    alone = [stats.mannwhitneyu(*pair).pvalue for pair in zip(a, b, strict=True)]
    [comparison] = report(write(tmp_path, {"a": a, "b": b})).comparisons
    assert comparison.tests["a", "b"]["p"].tolist() == pytest.approx(holm(alone))
