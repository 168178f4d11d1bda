"""The tuner's work without a GPU, on the measurements in the repository."""

import lzma
import os
import re
import subprocess

import pytest

from conftest import BUILD, ROOT

CARDS = sorted((ROOT / "tuner" / "measurements").iterdir())
CARD = "card,A card,132,66,39,30,17,15\n"
PROBLEM = "gemm/f16/nn/512x512x512\n"


def tuner(*words, text=""):
    return subprocess.run(
        [BUILD / "tuner", *words],
        input=text,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        check=False,
    )


def measurements_of(card):
    paths = sorted(card.glob("*.xz"))
    return "".join(lzma.decompress(path.read_bytes()).decode() for path in paths)


def loss_in(report):
    return float(re.search(r"^all: \d+ problems, ([\d.]+) times", report, re.MULTILINE)[1])


@pytest.mark.parametrize("card", CARDS, ids=lambda card: card.name)
def test_a_cards_parameters_suit_its_measurements(card):
    assert (ROOT / "kernels" / "gemm" / "cards" / f"{card.name}.inc").exists()
    assert 1 <= loss_in(tuner("judge", text=measurements_of(card)).stdout) < 1.02


def test_a_fit_can_be_repeated_and_learns():
    text = measurements_of(CARDS[0])
    first = tuner("fit", "1", text=text).stdout
    assert 'Card{"NVIDIA' in first
    assert tuner("fit", "1", text=text).stdout == first
    short, longer = (loss_in(tuner("check", epochs, text=text).stdout) for epochs in ("1", "15"))
    assert longer < short


@pytest.mark.parametrize(
    ("words", "text", "status", "cause"),
    [
        ([], "", 2, "usage"),
        (["fit", "0"], "", 2, "the epochs"),
        (["fit"], "", 2, "no problem"),
        (["fit"], PROBLEM, 2, "line 1: expected a card"),
        (["fit"], CARD + PROBLEM + "1.5 magic 64x64\n", 2, "line 3"),
        (["fit"], CARD + PROBLEM + "-1 wgmma 64x64\n", 2, "a positive time"),
        (["fit"], CARD + "card,Another,132,66,39,30,17,15\n", 2, "another model of card"),
        (["fit-conv"], "", 2, "no measurements"),
        (["fit-conv"], f"{PROBLEM.strip()}\twgmma 64x64\t3\n", 2, "no convolution"),
        (["fit-conv"], "conv/f16/nhwc/1x8x8x8x8x3x3\tmagic\t3\n", 2, "a way that this build has"),
        (["measure", "nosuch"], "", 2, "nosuch"),
        (["measure", "1", "1"], "", 3, "tuner: "),
    ],
)
def test_bad_input_is_named(words, text, status, cause):
    done = tuner(*words, text=text)
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr


@pytest.mark.parametrize("kind", ["conv", "quantised"])
def test_the_correction_of_ways_suits_its_measurements(kind):
    text = measurements_of(ROOT / "tuner" / f"{kind}-measurements")
    assert 1 <= loss_in(tuner(f"judge-{kind}", text=text).stdout) < 1.03


@pytest.mark.parametrize("kind", ["conv", "quantised"])
def test_a_fit_of_ways_learns(kind):
    text = measurements_of(ROOT / "tuner" / f"{kind}-measurements")
    short, longer = (
        loss_in(tuner(f"check-{kind}", epochs, text=text).stdout) for epochs in ("1", "15")
    )
    assert longer < short


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no measurements"),
        ("a line\n", "no measurement of a way"),
        (f"{PROBLEM.strip()}\twgmma 64x64\t3\n", "not quantised"),
    ],
)
def test_bad_quantised_measurements_are_refused(text, cause):
    done = tuner("fit-quantised", text=text)
    assert done.returncode == 2
    assert cause in done.stderr
