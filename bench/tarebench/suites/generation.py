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


def _rates(file: Path, context: int, threads: int) -> tuple[float, float]:
    flags = ("--context", context, "--threads", threads, "--seconds", 0.5)
    report = tool.tare_json("bench", file, *flags)
    return report["prompt_tokens_per_second"], report["decoding_tokens_per_second"]


def _print_speeds(files: dict[int, Path], exports: dict[str, Path], args: Namespace) -> None:
    llama = LlamaCpp(SMOLLM2, args.work)
    rows: dict[int, list[tuple[str, ...]]] = {8: [], 4: []}
    for context, threads in itertools.product(_CONTEXTS, (1, 2)):
        calls = {
            name: [_one_token(file, context, threads) for file in _with_int8(source)]
            for name, source in exports.items()
        }
        prompts: dict[str, turns.Series] = {}

        def decoding(
            name: str,
            rates: Callable[[], tuple[float, float]],
            prompts: dict[str, turns.Series] = prompts,
        ) -> float:
            prompt, rate = rates()
            prompts.setdefault(name, []).append(prompt)
            return rate

        engines = {f"tare{bits}": partial(_rates, file) for bits, file in files.items()} | {
            kind: partial(llama.rates, llama.quantized(kind)) for kind in _KINDS.values()
        }
        measures = {
            name: partial(decoding, name, partial(rates, context, threads))
            for name, rates in engines.items()
        } | {name: partial(_best_rate, each) for name, each in calls.items()}
        found = turns.take_turns(measures, args.rounds)
        for bits, kind in _KINDS.items():
            ours, peers = f"tare{bits}", (*exports, kind) if bits == 8 else ("tare8", kind)
            rows[bits].append(
                (
                    *(f"{context:,}", str(threads), turns.typical(found[ours], "")),
                    *(turns.spread(turns.ratios(found[ours], found[peer])) for peer in peers),
                    turns.typical(prompts[ours], ""),
                    turns.spread(turns.ratios(prompts[ours], prompts[kind])),
                )
            )
    for bits, kind in _KINDS.items():
        others = [f"ONNX Runtime, {name}" for name in exports] if bits == 8 else ["8 bits"]
        over = (f"Over {name}" for name in (*others, kind))
        print_head(
            "Context", "Threads", f"Decoding at {bits} bits", *over, "Prompt", f"Over {kind}"
        )
        for row in rows[bits]:
            print_row(*row)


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
