import csv
import json

import numpy as np
import pytest
import scipy.io
import typer
from typer.testing import CliRunner

from scripts.harness.data import encode, orl, orl_photo, orl_pixels
from tests.needs import shared
from volterrafaces.cli.evaluate import evaluate
from volterrafaces.engines.registry import create_engine
from volterrafaces.errors import ProductError
from volterrafaces.evaluation.baselines import BASELINES
from volterrafaces.evaluation.data import load
from volterrafaces.evaluation.protocol import Experiment, Protocol

NAMES = ["=1+1", "<img src=x>", "Ада", "$\\x$", "s5", "s6"]


def run(*arguments):
    cli = typer.Typer()
    cli.command()(evaluate)
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def results(*arguments):
    answer = json.loads(run(*arguments, "--json").stdout)
    assert list(answer) == ["results", "skipped_files"]
    return answer["results"]


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {f"all/{name}/face/{s}": orl(p, s) for p, name in enumerate(NAMES, 1) for s in range(1, 7)}
    files |= {"all/<i>rare/1.JPG": orl(9, 1), "all/s5/<u>.txt": b"notes", "__MACOSX/all/._s5": b"x"}
    return write(tmp_path_factory.mktemp("faces"), files)


def test_a_folder_gives_errors_predictions_and_the_skipped(folder, tmp_path):
    found = results(folder, "--train-per-person", "4,2", "--splits", 2, "--csv", tmp_path / "p.csv")

    with (tmp_path / "p.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(r["train_per_person"], r["probes"], r["people"]) for r in found] == [(4, 12, 6), (2, 24, 6)]
    assert found[0]["skipped_people"] == ["<i>rare"]
    assert {row["person"] for row in rows} == {"'=1+1", *NAMES[1:]}
    wrong = [row["person"] != row["predicted"] for row in rows if row["train_per_person"] == "2"]
    assert found[1]["error_percent"] == pytest.approx(100 * np.mean(wrong))
    assert found[1]["error_percent"] < 25


def test_splits_follow_the_seed_and_never_probe_with_a_training_face(folder):
    experiment = Experiment(load(folder), Protocol(splits=4, max_probes=10))
    splits = list(experiment.splits(3))
    for split in splits:
        assert len(set(split.probes) - set(split.gallery)) == 10
        assert set(np.unique(experiment.labels[split.gallery], return_counts=True)[1]) == {3}
    assert len({tuple(split.gallery) for split in splits}) == 4
    assert (next(experiment.under(Protocol()).splits(3)).gallery == splits[0].gallery).all()
    assert (next(experiment.under(Protocol(seed=1)).splits(3)).gallery != splits[0].gallery).any()


@pytest.mark.parametrize("name", ["volterra-paper", "kdda-svm"])
def test_leaving_out_scores_changes_no_candidate(folder, name):
    experiment, engine = Experiment(load(folder), Protocol(splits=1)), create_engine(name, {}, "crops")
    (full,) = experiment.run(engine, 2).outcomes
    (quick,) = experiment.under(Protocol(splits=1, scores=False)).run(engine, 2).outcomes
    np.testing.assert_array_equal(quick.candidates, full.candidates)


def test_a_fixed_test_folder_is_scored_by_its_own_labels(folder, tmp_path):
    probes = {"s5/a": orl(5, 1), "s6/a": orl(6, 1), "s6/really-s5": orl(5, 2), "nobody/a": orl(20, 1)}
    (found,) = results(folder, "--test", write(tmp_path, probes), "--engine", "eigenfaces", "--size", 16)
    assert found["error_percent"] == pytest.approx(100 / 3)
    assert (found["train_per_person"], found["skipped_people"]) == (None, ["nobody"])
    assert found["settings"]["size"] == 16


@pytest.mark.parametrize("engine", BASELINES)
def test_each_baseline_recognises(folder, engine):
    (found,) = results(folder, "--engine", engine, "--train-per-person", 3, "--splits", 2)
    assert found["answered_by"] == engine
    assert found["error_percent"] < 25


def test_a_stand_in_is_named(folder):
    answer = run(folder, "--engine", "volterra-paper", "--train-per-person", 1, "--splits", 1, "--json")
    assert json.loads(answer.stdout)["results"][0]["answered_by"] == "volterra"
    assert "too little to learn from" in answer.stderr
    assert "<u>.txt" in answer.stderr


@pytest.mark.parametrize(
    ("engine", "titles"),
    [
        ("volterra", ["Kernels", "Volterraface responses"]),
        ("volterra-paper", ["Kernels", "Volterraface responses"]),
        ("kdda-svm", ["first two features", "against kernel width", "against feature count"]),
        ("gda", []),
    ],
)
def test_the_report_is_one_file_in_which_names_stay_text(folder, tmp_path, engine, titles):
    run(folder, "--engine", engine, "--train-per-person", 3, "--splits", 1, "--report", tmp_path / "r.html")

    page = (tmp_path / "r.html").read_text()
    for title in ["against training size", "Cumulative match", "against false matches", *titles]:
        assert title in page
    assert page.count("<img") == page.count('src="data:image/png') == page.count("<figure>")
    assert "&lt;i&gt;rare" in page
    assert "<i>" not in page and "<u>" not in page


@pytest.mark.parametrize("scale", [1, 1 / 255])
def test_a_mat_file_holds_columns_and_need_not_be_square(tmp_path, scale):
    images = np.stack([orl_pixels(1, 1), orl_pixels(2, 1)])
    images[:, 0, 0] = 255
    rows = np.stack([image.ravel(order="F") for image in images]) * scale
    scipy.io.savemat(tmp_path / "a.mat", {"fea": rows, "gnd": [[3.0], [10.0]]})

    samples = load(tmp_path / "a.mat", shape=(92, 112)).samples

    assert [sample.person for sample in samples] == ["3", "10"]
    np.testing.assert_array_equal([sample.face.pixels for sample in samples], images)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"fea": np.ones((2, 10)), "gnd": [1, 2]}, "--shape"),
        ({"fea": np.ones((2, 16))}, "matrix `gnd`"),
        ({"fea": "text", "gnd": [1]}, "matrix `fea`"),
        ({"fea": np.ones((2, 16)), "gnd": [1, 2, 3]}, "2 rows, but `gnd` has 3"),
        ({"fea": np.full((2, 16), np.nan), "gnd": [1, 2]}, "not finite"),
        (b"", "readable .mat"),
        (b"not MATLAB" * 40, "readable .mat"),
    ],
)
def test_a_malformed_mat_file_names_its_fault(tmp_path, content, cause):
    if isinstance(content, bytes):
        (tmp_path / "a.mat").write_bytes(content)
    else:
        scipy.io.savemat(tmp_path / "a.mat", content)
    with pytest.raises(ProductError, match=cause):
        load(tmp_path / "a.mat")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--train-per-person", "6"], "at least 7 images"),
        (["--train-per-person", "2,0"], "numbers from 1"),
        (["--engine", "fisherfaces", "--train-per-person", "1"], "fisherfaces has too little"),
        (["--engine", "magic"], "eigenfaces"),
        (["--option", "order"], "NAME=VALUE"),
        (["--engine", "kdda-svm", "--option", "order=2"], "Its options are"),
        (["--report", "no/such/folder/r.html"], "Cannot write"),
        (["--test", "no-such-folder"], "no file or folder"),
    ],
)
def test_bad_arguments_name_their_cause(folder, arguments, cause):
    with pytest.raises(ProductError, match=cause):
        run(folder, *arguments)


def test_photos_are_detected_and_aligned(tmp_path):
    for person in sorted(shared("photos/lfw").iterdir())[:3]:
        write(tmp_path, {f"{person.name}/{f.name}": f.read_bytes() for f in sorted(person.iterdir())[:2]})
    data = load(tmp_path)
    assert data.framing == "photos"
    assert [sample.face.alignment is not None for sample in data.samples] == [True] * 6


def test_the_paper_engine_reproduces_extended_yale_b():
    experiment = Experiment(load(shared("crops/YaleB_32x32.mat")), Protocol(max_probes=300, scores=False))
    assert experiment.run(create_engine("volterra-paper", {}, "crops"), 5).error == pytest.approx(
        6.35, abs=1.5
    )


def test_a_guessed_framing_that_loses_many_faces_is_refused(tmp_path):
    files = {f"s{p}/{s}.png": orl_photo((p, s)) for p in (1, 2) for s in (1, 2)}
    write(tmp_path, files | {f"s{p}/dark.png": encode(np.zeros((192, 168), np.uint8)) for p in (1, 2)})
    arguments = tmp_path, "--engine", "eigenfaces", "--train-per-person", 1, "--splits", 1, "--json"
    with pytest.raises(ProductError, match=r"2 of the 6 images .* --framing crops"):
        run(*arguments)
    assert json.loads(run(*arguments, "--framing", "photos").stdout)["skipped_files"] == 2


def test_notes_beside_every_image_do_not_decide_the_framing(tmp_path):
    files = {f"s{p}/{name}": data for p in range(1, 26) for name, data in [("a.txt", b"x"), ("b", orl(p, 1))]}
    assert load(write(tmp_path, files)).framing == "crops"
