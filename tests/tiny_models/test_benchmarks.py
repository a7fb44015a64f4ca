"""The benchmarks that say what each part of the method adds."""

import shutil

import blind_reading
import margin_lengths
import method_ablation
import pytest
from tiny import EXAMPLES, edit_params

import tgls
from tgls.store.generators import ADAPTER
from tgls.store.layout import CANDIDATES, GENERATORS, MODEL, REFERENCES
from tgls.store.outcomes import read_outcomes, write_outcomes


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def test_the_ablations_rows_are_what_the_pipeline_makes(paraphraser, tmp_path, capsys):
    root, out = shutil.copytree(paraphraser, tmp_path / "workspace"), tmp_path / "out"
    found = {
        o["source"]: o["positives"][0] for o in read_outcomes(root / REFERENCES) if o["positives"]
    }
    one, other, *_ = (
        text for text in (EXAMPLES / "support.txt").read_text().splitlines() if text in found
    )
    texts = [one, "", f"{one}  {other}"]
    method_ablation.main([str(root), str(write_lines(tmp_path / "in.txt", texts)), str(out)])

    rows = {path.stem: path.read_text().splitlines() for path in out.glob("*.txt")}
    unchecked = [f"{row}.unchecked" for row in ("starter", "ce", "mm", "ce_for_mm")]
    timed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert sorted(rows) == sorted(timed) == sorted([*method_ablation.ROWS, *unchecked])
    assert all(len(lines) == 3 and lines[1] == "" for lines in rows.values())
    assert rows["search"] == [found[one], "", f"{found[one]}  {found[other]}"]
    assert [r.text for r in tgls.load(root / MODEL).rewrite(texts)] in (rows["ce"], rows["mm"])
    trained = (out / "generators/r1" / ADAPTER).read_bytes()
    assert trained != (root / GENERATORS / "ce" / ADAPTER).read_bytes()

    edit_params(root, {"rounds": {}})
    with pytest.raises(SystemExit):
        method_ablation.main([str(root), str(tmp_path / "in.txt"), str(out), "--rows", "mm"])
    assert "has no rounds" in capsys.readouterr().err


def test_two_systems_are_compared_source_by_source(tmp_path, monkeypatch, capsys):
    """They have the same ten faults, so only an interval that pairs them has no width."""
    monkeypatch.chdir(tmp_path)
    sources = [f"Buy item {number}." for number in range(40)]
    outputs = [f"{'Sell' if number < 10 else 'Purchase'} item {number}." for number in range(40)]
    files = {"in": sources, "a": [*outputs[:20], *sources[20:]], "b": outputs}
    for name, lines in files.items():
        write_lines(tmp_path / name, lines)
    blind_reading.main(["sheet", "sheet", "in=a", "in=b"])
    rows = (line.split("\t") for line in blind_reading.read_lines("sheet"))
    verdicts = [f"{number}\t{'sense' if 'Sell' in new else 'ok'}" for number, _, new in rows]
    write_lines(tmp_path / "verdicts", verdicts)

    blind_reading.main(["compare", "sheet", "verdicts", "in=a", "in=b"])
    # 14 and 26 are the quantiles of a binomial with 40 draws and a chance of a half.
    assert "keepers +50.0 [+35.0, +65.0], faulty +0.0 [+0.0, +0.0]" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        blind_reading.main(["compare", "sheet", "verdicts", "in=a", "b=b"])
    assert "the same sources" in capsys.readouterr().err


def test_the_margins_loss_is_shared_out_by_the_positives_length(papers_paraphraser, tmp_path):
    root = shutil.copytree(papers_paraphraser, tmp_path / "workspace")
    negatives = ["How do I pay for it all?", "How do I pay for it now?", "Pay?"]
    outcome = {"source": "Can I pay?", "positives": ["How do I pay?"], "negatives": negatives}
    write_outcomes(root / CANDIDATES / "r1.jsonl", [outcome])
    _, _, pairs, log_probability, _ = margin_lengths.table(root, 1)
    assert pairs.endswith("| 67% | 0% | 33% |")
    assert float(log_probability.split("|")[2]) < 0  # Each token more makes a text less likely.
