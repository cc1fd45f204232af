"""SmolLM2-135M with a key-value cache: tokens per second, beside ONNX Runtime and llama.cpp."""

import itertools
import statistics
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import OrtValue
from onnxruntime.quantization import quantize_dynamic

from tarebench import arguments, arrays, jargon, tool
from tarebench.files import kept
from tarebench.models import exporters
from tarebench.models.hub_models import SMOLLM2
from tarebench.peers.llama_cpp import LlamaCpp
from tarebench.peers.onnx_runtime import open_session
from tarebench.tables import print_head, print_row
from tarebench.timing import turns

_CAPACITY = 2048
_CONTEXTS = (32, 512, 2000)
_PROMPT = 512
_HEADS, _HEAD_SIZE = 3, 64
_KINDS = {8: "Q8_0", 4: "Q4_0"}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_targets(parser)
    turns.add_rounds(parser)


def _with_int8(source: Path) -> list[Path]:
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize = partial(
        quantize_dynamic, source, op_types_to_quantize=["MatMul"], extra_options=options
    )
    return [source, kept(source.with_stem("int8"), quantize)]


def _one_token(file: Path, context: int, threads: int) -> Callable[[], object]:
    """With bound buffers. GenAI's export, which takes no positions, appends to them in place."""
    session = open_session(file, threads)
    names = [port.name for port in session.get_inputs()]
    in_place = "position_ids" not in names
    shape = (1, _HEADS, _CAPACITY if in_place else context, _HEAD_SIZE)
    tokens = {"input_ids": [1], "position_ids": [context], "attention_mask": [1] * (context + 1)}
    binding, held = session.io_binding(), []
    binding.bind_output("logits")
    for name in names:
        if name in tokens:
            binding.bind_cpu_input(name, np.array([tokens[name]], np.int64))
            continue
        past = np.random.default_rng(0).standard_normal(shape, np.float32)
        present = np.zeros((1, _HEADS, context + 1, _HEAD_SIZE), np.float32)
        held.append([OrtValue.ortvalue_from_numpy(each) for each in (past, present)])
        binding.bind_ortvalue_input(name, held[-1][0])
        binding.bind_ortvalue_output(
            name.replace("past_key_values", "present"), held[-1][0 if in_place else 1]
        )
    return lambda: (session.run_with_iobinding(binding), held)


def _best_rate(calls: list[Callable[[], object]]) -> float:
    return max(1 / statistics.median(turns.seconds_of(call) for _ in range(15)) for call in calls)


def _rate(key: str, file: Path, context: int, threads: int) -> float:
    flags = ("--context", context, "--threads", threads, "--seconds", 0.5)
    return float(tool.tare_json("bench", file, *flags)[f"{key}_tokens_per_second"])


def _compared(found: dict[str, turns.Series], ours: str, *peers: str) -> list[str]:
    ratios = (turns.spread(turns.ratios(found[ours], found[peer])) for peer in peers)
    return [turns.typical(found[ours], "").strip(), *ratios]


def _print_speeds(files: dict[int, Path], exports: dict[str, Path], args: Namespace) -> None:
    llama = LlamaCpp(SMOLLM2, args.work)

    def engines(key: str, context: int, threads: int) -> dict[str, Callable[[], float]]:
        theirs = llama.prompt_rate if key == "prompt" else llama.decoding_rate
        measures: dict[str, Callable[[], float]] = {}
        for bits, kind in _KINDS.items():
            measures[f"{bits} bits"] = partial(_rate, key, files[bits], context, threads)
            measures[kind] = partial(theirs, kind, context, threads)
        return measures

    over_exports = (f"Over {name}'s export" for name in exports)
    print_head(
        *("Context", "Threads", "8 bits", *over_exports, "Over Q8_0"),
        *("4 bits", "Over 8 bits", "Over Q4_0"),
    )
    for context, threads in itertools.product(_CONTEXTS, (1, 2)):
        measures = engines("decoding", context, threads)
        for name, source in exports.items():
            calls = [_one_token(file, context, threads) for file in _with_int8(source)]
            measures[name] = partial(_best_rate, calls)
        found = turns.take_turns(measures, args.rounds)
        print_row(
            *(f"{context:,}", str(threads), *_compared(found, "8 bits", *exports, "Q8_0")),
            *_compared(found, "4 bits", "8 bits", "Q4_0"),
        )
    print_head("Prompt", "Threads", "8 bits", "Over Q8_0", "4 bits", "Over Q4_0")
    for threads in (1, 2):
        found = turns.take_turns(engines("prompt", _PROMPT, threads), args.rounds)
        print_row(
            *(str(_PROMPT), str(threads), *_compared(found, "8 bits", "Q8_0")),
            *_compared(found, "4 bits", "Q4_0"),
        )


def run(args: Namespace) -> None:
    source = exporters.by_optimum(SMOLLM2, "text-generation-with-past", args.work) / "model.onnx"
    ids = jargon.windows(args.data, "test", SMOLLM2)["input_ids"]

    def saved(name: str, rows: np.ndarray) -> Path:
        return arrays.save(
            args.scratch / name, {"input_ids": rows, "attention_mask": np.ones_like(rows)}
        )

    texts = [saved("short.npz", ids), saved("long.npz", ids.reshape(-1, _CAPACITY))]
    cache = ("--kv-cache", _CAPACITY)
    print_head("Weights", "Perplexity, 128 tokens", f"{_CAPACITY:,} tokens", "Values that differ")
    floats = (tool.tare_json("eval", source, *cache, "--data", text) for text in texts)
    print_row("Float", *(f"{report['perplexity']:.2f}" for report in floats), "")
    files = {bits: args.work / f"smollm2, cached, {bits} bits.tare" for bits in _KINDS}
    for bits, file in files.items():
        flags = (*cache, "--recipe", "dynamic", "--weight-bits", bits)
        tool.tare("calibrate", source, *flags, "-o", file)
        print_row(
            f"{bits} bits",
            *(f"{tool.perplexity(file, text):.2f}" for text in texts),
            tool.validate(file, saved("few.npz", ids[:1, :9]), 1, args.on),
        )
    exports = {"Optimum": source, "GenAI": exporters.by_genai(SMOLLM2, args.work)}
    _print_speeds(files, exports, args)
