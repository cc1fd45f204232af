"""Piper's vocoder, and openWakeWord's front end. Piper speaks the samples of both."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

from tarebench import scores
from tarebench.arrays import Floats
from tarebench.files import kept
from tarebench.models.published import MODELS, PIPER
from tarebench.peers.onnx_runtime import open_session
from tarebench.quality.task import FloatModel, Outputs, Score, Task, kept_halves

# The phrases are in the International Phonetic Alphabet.
# ruff: noqa: RUF001
WAKE_WORD = "ɐlˈɛksə."
# For calibration, and for the test.
PHRASES = (
    ("ðə kˈæt sˈæt baɪ ðə wˈɪndoʊ.", "plˈiːz tˈɜːn ˈɔf ðə lˈaɪts.", "ɐ ʃˈɑːɹp tʃˈiːz fɹʌm spˈeɪn."),
    ("wˌʌt tˈaɪm ɪz ðə nˈɛkst tɹˈeɪn?", "ɐ lˈɛktʃɚ ɐbˈaʊt vˈoʊlts.", "ɹᵻlˈæks ænd bɹˈiːð."),
)
_RATE = 22_050
_FRAMES = 32


def _piper_parts(work: Path) -> tuple[Path, Path]:
    """All that comes before the vocoder, and the vocoder."""
    whole = hf_hub_download(*PIPER)
    graph = onnx.load(whole).graph
    [cut] = (node.input[0] for node in graph.node if node.name == "/dec/conv_pre/Conv")

    def write(inputs: list[str], output: str, file: Path) -> None:
        model = onnx.load(whole)
        shape = (1, 192, _FRAMES if inputs == [cut] else "frames")
        model.graph.value_info.append(onnx.helper.make_tensor_value_info(cut, 1, shape))
        onnx.save(onnx.utils.Extractor(model).extract_model(inputs, [output]), file)

    names = [port.name for port in graph.input]
    return (
        kept(work / "piper_front.onnx", lambda file: write(names, cut, file)),
        kept(work / "piper_vocoder.onnx", lambda file: write([cut], "output", file)),
    )


def _speak(model: Path, phrases: tuple[str, ...], seed: int) -> Iterator[Floats]:
    """The model's output for each phrase in turn, at a pace that varies, without end."""
    settings = Path(hf_hub_download(PIPER[0], PIPER[1] + ".json")).read_text(encoding="utf-8")
    numbers = json.loads(settings)["phoneme_id_map"]
    onnxruntime.set_seed(seed)
    session, random = open_session(model), np.random.default_rng(seed)
    while True:
        for phrase in phrases:
            ids = np.array([[numbers[sign][0] for sign in "_".join(f"^{phrase}$")]])
            scales = np.array([0.667, random.uniform(0.9, 1.4), 0.8], np.float32)
            feed = {"input": ids, "input_lengths": np.array([ids.size]), "scales": scales}
            yield session.run(None, feed)[0]


def vocoder(_data: Path, work: Path) -> Task:
    front, file = _piper_parts(work)

    def make(half: int) -> Floats:
        spoken = zip(range(32), _speak(front, PHRASES[half], half), strict=False)
        return np.stack([z[0, :, at : at + _FRAMES] for _, z in spoken for at in (8, 8 + _FRAMES)])

    def score(wanted: Outputs, found: Outputs) -> Score:
        db = scores.sqnr_db(wanted[0], found[0])
        return Score(f"{db:.1f} dB", db >= 20)

    return Task(file, *kept_halves(work / "piper_vocoder.npz", make), score)


def mel_front_end(_data: Path, work: Path) -> Task:
    def fetch(name: str) -> Path:
        return MODELS[f"openwakeword/{name}.onnx"].fetch(work)

    def make(half: int) -> Floats:
        """Two seconds at 16 kHz, as 16-bit samples, with loudness that varies by 30 dB."""
        random, clips = np.random.default_rng(half), []
        speech = _speak(Path(hf_hub_download(*PIPER)), (WAKE_WORD, *PHRASES[half]), half)
        for _, sound in zip(range(64), speech, strict=False):
            times = np.arange(-32_000, 0) * _RATE / 16_000 + sound.size + 4000
            clip = np.interp(times, np.arange(sound.size), sound.ravel(), 0, 0)
            clip *= 30_000 * 10 ** random.uniform(-1.5, 0) / np.abs(clip).max()
            clips.append(np.round(clip + random.normal(0, 10, clip.size)))
        return np.array(clips, np.float32)

    def triggers(mels: Floats) -> np.ndarray:
        embed, decide = FloatModel(fetch("embedding_model")), FloatModel(fetch("alexa_v0.1"))
        features = mels.reshape(len(mels), -1, 32, 1) / 10 + 2
        windows = (np.stack([each[at : at + 76] for at in range(0, 128, 8)]) for each in features)
        embeddings = np.stack([embed(each)[0].reshape(16, -1) for each in windows])
        return decide(embeddings)[0].ravel() > 0.5

    def score(wanted: Outputs, found: Outputs) -> Score:
        a, b = triggers(wanted[0]), triggers(found[0])
        text = f"{np.sum(a & b)} of {a.sum()} triggers kept, {np.sum(b & ~a)} new"
        return Score(text, bool(a.any() and np.array_equal(a, b)))

    return Task(fetch("melspectrogram"), *kept_halves(work / "wake_words.npz", make), score)


TASKS: dict[str, Callable[[Path, Path], Task]] = {"vocoder": vocoder, "mel": mel_front_end}
