"""Compares examples/embed.cc, on a dynamic MiniLM, with SentenceTransformer.encode."""

import argparse
import subprocess
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

import tare_tool
from export_transformers import MINILM, read_parts, sentences_of

_SENTENCES = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="jargon.txt.gz")
    parser.add_argument("work", type=Path, help="the folder that export_transformers.py wrote")
    args = parser.parse_args()
    model = args.work.resolve() / "minilm_pooled.tare"
    tare_tool.tare("calibrate", model.with_suffix(".onnx"), "--recipe=dynamic", "-o", model)

    sentences = sentences_of(read_parts(args.text)["test"])[:_SENTENCES]
    reference = SentenceTransformer(MINILM)
    lines = [" ".join(map(str, ids)) for ids in reference.tokenizer(sentences).input_ids]
    printed = subprocess.check_output(
        [tare_tool.ROOT / "bazelw", "run", "//examples:embed", "--", model],
        input="\n".join(lines),
        text=True,
        cwd=tare_tool.ROOT,
    )
    cosines = (np.loadtxt(printed.splitlines()) * reference.encode(sentences)).sum(1)
    print(f"{len(cosines)} sentences: mean cosine {cosines.mean():.4f}, lowest {cosines.min():.4f}")


if __name__ == "__main__":
    main()
