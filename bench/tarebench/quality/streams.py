"""Models that carry a state through sound, and sound for them from a few recordings of speech."""

import wave
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tarebench.arrays import Floats
from tarebench.files import existing
from tarebench.models.published import MODELS
from tarebench.peers.onnx_runtime import open_session
from tarebench.quality.task import Score

RATE = 16_000
_SECONDS = 60
_BLOCK, _HOP = 512, 128


@dataclass
class Streaming:
    """A model with one input of data, and one result."""

    name: str
    file: Path
    data: str
    # By output, the input that takes it.
    states: dict[str, str]
    constants: dict[str, np.ndarray] = field(default_factory=dict)

    def start(self) -> dict[str, np.ndarray]:
        """The inputs but the data, for the first step."""
        shapes = {each.name: each.shape for each in open_session(self.file).get_inputs()}
        return self.constants | {
            name: np.zeros([n if isinstance(n, int) else 1 for n in shapes[name]], np.float32)
            for name in self.states.values()
        }

    def in_onnx_runtime(self, steps: Floats, file: Path | None = None) -> Floats:
        session, feed, results = open_session(file or self.file, threads=1), self.start(), []
        for step in steps:
            result, *states = session.run(
                [session.get_outputs()[0].name, *self.states], feed | {self.data: step}
            )
            feed |= zip(self.states.values(), states, strict=True)
            results.append(result)
        return np.array(results)


# Takes a model and its steps, and gives its results.
Runner = Callable[[Streaming, Floats], Floats]


@dataclass
class StreamTask:
    # Each model with the steps to calibrate it on.
    models: list[tuple[Streaming, Floats]]
    score: Callable[[Runner], Score]


def _speech(folder: Path, seed: int) -> tuple[Floats, Floats]:
    """A minute of the folder's recordings, with pauses and changing loudness; and noise for it."""
    random, parts = np.random.default_rng(seed), []
    for file in (sorted(folder.glob("*.wav")) or [existing(folder / "*.wav")]) * _SECONDS:
        with wave.open(str(file)) as sound:
            samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
        loudness = 10 ** random.uniform(-1.2, -0.1) / np.abs(samples).max()
        parts += [samples * loudness, np.zeros(int(RATE * random.uniform(0.3, 2.5)))]
    speech = np.concatenate(parts)[: RATE * _SECONDS]
    # Pink.
    spectrum = np.fft.rfft(random.normal(size=speech.size))
    noise = np.fft.irfft(spectrum / np.sqrt(np.arange(spectrum.size) + 1000))
    return speech.astype(np.float32), (noise * speech.std() / noise.std()).astype(np.float32)


def _halves(data: Path) -> list[tuple[Floats, Floats]]:
    """For calibration, and for the test, from different speakers."""
    return [_speech(data / "speech" / name, i) for i, name in enumerate(("cards", "librivox"))]


def _frames(sound: Floats, frame: int, hop: int) -> Floats:
    padded = np.pad(sound, (frame - hop, 0))
    return np.lib.stride_tricks.sliding_window_view(padded, frame)[::hop].copy()


def _voice_activity(model: Streaming, frame: int, data: Path) -> StreamTask:
    calibration, test = (
        _frames(speech + 0.03 * noise, frame, 512)[:, None] for speech, noise in _halves(data)
    )

    def score(run: Runner) -> Score:
        wanted = model.in_onnx_runtime(test) > 0.5
        share = np.mean(wanted == (run(model, test) > 0.5))
        text = f"{share:.2%} of {wanted.size:,} decisions, {wanted.mean():.0%} of them speech"
        return Score(text, bool(share >= 0.995))

    return StreamTask([(model, calibration)], score)


def silero(data: Path, work: Path) -> StreamTask:
    file = MODELS["silero-vad/silero_vad.onnx"].fetch(work)
    model = Streaming("Silero VAD", file, "input", {"stateN": "state"}, {"sr": np.array(RATE)})
    return _voice_activity(model, 576, data)


def silero_4(data: Path, work: Path) -> StreamTask:
    file = MODELS["openwakeword/silero_vad.onnx"].fetch(work)
    model = Streaming("Silero VAD 4", file, "input", {"hn": "h", "cn": "c"}, {"sr": np.array(RATE)})
    return _voice_activity(model, 512, data)


def _si_sdr_db(clean: Floats, found: Floats) -> float:
    target = clean * (found @ clean) / (clean @ clean)
    return float(10 * np.log10(np.sum(target**2) / np.sum((found - target) ** 2)))


def dtln(data: Path, _work: Path) -> StreamTask:
    first, second = (
        Streaming(f"DTLN, stage {stage}", existing(data / f"dtln/model_{stage}.onnx"), *ports)
        for stage, ports in (
            (1, ("input_2", {"tf_op_layer_stack_2": "input_3"})),
            (2, ("input_4", {"tf_op_layer_stack_5": "input_5"})),
        )
    )

    def denoise(noisy: Floats, run: Runner) -> tuple[Floats, Floats, Floats]:
        """The steps of each stage, and the sound that results."""
        spectra = np.fft.rfft(_frames(noisy, _BLOCK, _HOP))[:, None, None]
        magnitudes = np.abs(spectra).astype(np.float32)
        blocks = np.fft.irfft(spectra * run(first, magnitudes)).astype(np.float32)
        sound = np.zeros(noisy.size + _BLOCK, np.float32)
        for step, block in enumerate(run(second, blocks)):
            sound[step * _HOP :][:_BLOCK] += block.ravel()
        return magnitudes, blocks, sound[_BLOCK - _HOP :][: noisy.size]

    (speech, noise), (clean, other_noise) = _halves(data)
    magnitudes, blocks, _ = denoise(speech + 0.5 * noise, Streaming.in_onnx_runtime)

    def score(run: Runner) -> Score:
        noisy = clean + 0.5 * other_noise
        wanted, found = (
            _si_sdr_db(clean, denoise(noisy, each)[2]) for each in (Streaming.in_onnx_runtime, run)
        )
        text = f"SI-SDR {found:.2f} dB; float {wanted:.2f}, noisy {_si_sdr_db(clean, noisy):.2f}"
        return Score(text, found >= wanted - 0.2)

    return StreamTask([(first, magnitudes), (second, blocks)], score)


TASKS = {"silero": silero, "silero_4": silero_4, "dtln": dtln}
