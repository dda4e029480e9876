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
from volterrafaces.evaluation.figures import share_of
from volterrafaces.evaluation.groups import group_members, read_tables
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
    assert (found["train_per_person"], found["skipped_people"]) == (None, [])
    assert found["settings"]["size"] == 16


def test_people_in_the_test_data_who_are_not_enrolled_are_the_strangers(folder, tmp_path):
    probes = {"s5/a": orl(5, 1), "s6/a": orl(6, 1), "s6/really-s5": orl(5, 2), "s6/unlike": orl(33, 1)}
    probes |= {"visitor/a": orl(20, 1), "visitor/b": orl(21, 1), "twin/a": orl(5, 3)}
    arguments = "--test", write(tmp_path / "door", probes), "--false-match-rate", 0.002
    (found,) = results(folder, *arguments, "--report", tmp_path / "r.html")

    figures = {name: (share["percent"], share["photos"]) for name, share in found["figures"].items()}
    assert (figures["named"], figures["misnamed"]) == ((50, 4), (25, 4))
    assert figures["strangers_named"] == (pytest.approx(100 / 3), 3)
    assert (found["false_match_rate"], found["named_percent"]) == (0.002, 50)
    page = (tmp_path / "r.html").read_text()
    assert "<code>twin/a</code>: twin. A stranger, named as s5" in page
    assert "<code>s6/unlike</code>: s6. Not named" in page
    assert page.index("<td>twin</td>") < page.index("<td>s6</td>")


def test_copies_of_an_enrolled_photo_do_not_count_towards_the_share_named(tmp_path):
    copies = {
        f"s{p}/{n}.jpg": encode(orl_pixels(p, 1), "JPEG", quality=70 + n)
        for p in range(1, 5)
        for n in range(3)
    }
    (found,) = results(
        write(tmp_path, copies), "--engine", "eigenfaces", "--train-per-person", 1, "--splits", 1
    )
    assert (found["error_percent"], found["named_percent"]) == (0, None)


def test_a_members_photo_with_no_face_found_counts_as_not_named(tmp_path):
    write(tmp_path / "in", {f"ada/{shot}.png": orl_photo((5, shot)) for shot in (1, 2)})
    write(
        tmp_path / "door",
        {"ada/1.png": orl_photo((5, 1)), "ada/2.png": encode(np.zeros((300, 300), np.uint8))},
    )
    (found,) = results(tmp_path / "in", "--test", tmp_path / "door", "--framing", "photos")
    assert (found["named_percent"], found["strangers_named_percent"]) == (50, None)


def test_engines_are_compared_side_by_side_each_with_its_own_options(folder):
    arguments = (
        "--engine",
        "kdda-svm",
        "--engine",
        "eigenfaces",
        "--option",
        "classifier=nearest",
        "--splits",
        1,
    )
    kdda, eigenfaces = results(folder, *arguments)
    assert (kdda["engine"], eigenfaces["engine"]) == ("kdda-svm", "eigenfaces")
    assert kdda["settings"]["classifier"] == "nearest"
    assert [line.split()[0] for line in run(folder, *arguments).stdout.splitlines()] == [
        "Engine",
        "kdda-svm",
        "eigenfaces",
    ]


def test_each_figure_is_given_by_the_operators_groups(folder, tmp_path):
    (tmp_path / "g.csv").write_text(f"person,group\ns5,day\ns6,day\n{NAMES[2]},<b>night\n")
    arguments = (
        "--engine",
        "eigenfaces",
        "--train-per-person",
        2,
        "--splits",
        3,
        "--groups",
        tmp_path / "g.csv",
    )
    (found,) = results(folder, *arguments, "--report", tmp_path / "r.html")
    errors = {name: figures["error"] for name, figures in found["groups"].items()}
    assert {name: error["people"] for name, error in errors.items()} == {
        "<b>night": 1,
        "day": 2,
        "(no group)": 3,
    }
    assert all(error["low"] <= error["percent"] < error["high"] for error in errors.values())
    assert np.mean([e["percent"] for e in errors.values() for _ in range(e["people"])]) == pytest.approx(
        found["error_percent"]
    )
    assert "<td>&lt;b&gt;night</td>" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    "text",
    [
        'Zoë,a\n"Ray, Bob",b',
        "zoë,a\nZOË,A\nray_bob,b",
        "\ufeffsep=;\r\nStaff list;\r\n\r\nPerson;Group\r\n Zoe\u0308 ;a\r\nRay, Bob;b\r\nNobody;c\r\n",
        "id\tGroup\tName\n1\ta\tZoë\n2\tb\tRay, Bob\n",
    ],
)
def test_groups_are_read_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "g.csv").write_bytes(text.encode())
    assert group_members(read_tables(tmp_path / "g.csv"), ["Zoë", "Ray, Bob"]) == {
        "a": {"Zoë"},
        "b": {"Ray, Bob"},
    }


@pytest.mark.parametrize(
    ("data", "cause"), [("Zoë,a".encode("cp1252"), "UTF-8"), (b"a,b", "nobody"), (b"", "nobody")]
)
def test_a_file_of_groups_that_cannot_be_used_names_the_cause(tmp_path, data, cause):
    (tmp_path / "g.csv").write_bytes(data)
    with pytest.raises(ProductError, match=cause):
        group_members(read_tables(tmp_path / "g.csv"), ["Zoë"])


def test_an_interval_counts_a_photo_once_and_widens_when_failures_share_a_person():
    spread = [(f"p{n % 10}", str(n), n < 10) for n in range(100)]
    share = share_of(spread)
    assert (share.low, share.high) == pytest.approx((5.52, 17.44), abs=0.01)
    assert share_of(spread * 3) == share
    assert share_of([(f"p{n // 10}", str(n), n < 10) for n in range(100)]).high > 35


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
