"""Downloads timm/resnet18.a1_in1k and exports it to ONNX, with a symbolic batch."""

import argparse
from pathlib import Path

import timm
import torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the .onnx file to write")
    output = parser.parse_args().output

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    output.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model,
        (torch.zeros(2, 3, 224, 224),),
        output,
        input_names=["image"],
        output_names=["logits"],
        dynamic_shapes=({0: "batch"},),
        opset_version=18,
        external_data=False,
        verbose=False,
    )


if __name__ == "__main__":
    main()
