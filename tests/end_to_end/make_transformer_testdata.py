"""Writes testdata/: tiny transformers with random weights, and what ONNX Runtime computes.

Needs bench/ on PYTHONPATH, and the packages of its requirements.txt.
"""

import numpy as np
import onnx
import onnxruntime
import torch
import transformers as hf
from make_testdata import FOLDER, RANDOM, Graph, ints, normal

from tarebench.models import transformers as models
from tarebench.models.export import export

SAMPLES, LENGTH, VOCABULARY = 24, 7, 50
SIZES = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "initializer_range": 0.2,
}
TEXT = SIZES | {"vocab_size": VOCABULARY, "max_position_embeddings": 40}
FEED_FORWARD = {"intermediate_size": 24}


def build(kind, config):
    torch.manual_seed(0)
    model = kind(config).eval()
    for name, parameter in model.named_parameters():
        if parameter.dim() == 1:
            parameter.data += 0.1 * torch.randn_like(parameter)
        # One channel is far larger than the rest, as in trained models.
        if name.endswith(("ln_f.bias", "ln_2.weight")):
            parameter.data[3] = 12
    return model


def exported(model, exporter):
    path = FOLDER / "partial.onnx"
    export(model, exporter, path)
    proto = onnx.load(path)
    path.unlink()
    # These hold stack traces, with the paths of whoever ran the export.
    graph = proto.graph
    for entry in [graph, *graph.node, *graph.input, *graph.output, *graph.initializer]:
        entry.ClearField("metadata_props")
    graph.ClearField("value_info")
    return proto


def write(name, model, inputs, **extra):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = [port.name for port in session.get_outputs()]
    outputs = dict(zip(names, session.run(None, inputs), strict=True))
    onnx.save(model, FOLDER / f"{name}.onnx")
    np.savez_compressed(FOLDER / f"{name}_inputs.npz", **inputs)
    np.savez_compressed(FOLDER / f"{name}_outputs.npz", **outputs, **extra)


def tokens(samples=SAMPLES):
    """Each token is three more than the one before, and sequences are padded on the right."""
    ids = (RANDOM.integers(VOCABULARY, size=(samples, 1)) + 3 * np.arange(LENGTH)) % VOCABULARY
    mask = np.arange(LENGTH) < RANDOM.integers(3, LENGTH + 1, size=(samples, 1))
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}


def after_cache(heads, past=3):
    inputs = tokens(4)
    inputs["attention_mask"] = np.pad(inputs["attention_mask"], ((0, 0), (past, 0)), "edge")
    inputs["position_ids"] = np.tile(past + np.arange(LENGTH), (4, 1))
    for part in "key", "value":
        inputs[f"past_key_values.0.{part}"] = normal(4, heads, past, 8)
    return inputs


def spelled_out():
    """What older exporters write, with a mask that holds minus infinity."""
    g = Graph(17, x=["batch", "length", 8], mask=["batch", 1, "length"])
    length = g("Gather", g("Shape", "x"), ints(1))
    x = g("Add", "x", g("Slice", normal(1, 20, 8), ints(0), length, ints(1)))
    centered = g("Sub", x, g("ReduceMean", x, axes=[-1]))
    variance = g("ReduceMean", g("Pow", centered, 2.0), axes=[-1])
    x = g("Div", centered, g("Sqrt", g("Add", variance, 1e-5)))
    x = g("Add", g("Mul", x, normal(8)), normal(8))
    keys = g("Transpose", g("MatMul", x, normal(8, 8) / 8), perm=[0, 2, 1])
    scores = g("MatMul", x, keys)
    square = g("ConstantOfShape", g("Concat", length, length, axis=0))
    causal = g("Cast", g("Trilu", g("Add", square, 1.0), upper=0), to=onnx.TensorProto.BOOL)
    scores = g("Where", causal, scores, float(np.finfo(np.float32).min))
    mixed = g("MatMul", g("Softmax", g("Add", scores, "mask")), x, name="mixed")
    last = g("Slice", mixed, g("Sub", length, ints(2)), length, ints(1), name="last")
    sums = g("CumSum", x, np.array(1), reverse=1, exclusive=1, name="sums")
    return g.model(mixed, last, sums)


def grouped_query():
    """Attention as ONNX Runtime GenAI writes it, and a table that is cut as older exports do."""
    tokens = ["batch", "sequence"]
    past = {f"past_key_values.0.{part}": ["batch", 1, "past", "size"] for part in ("key", "value")}
    g = Graph(17, input_ids=tokens, attention_mask=["batch", "total"], position_ids=tokens, **past)
    total = g("Gather", g("Shape", "attention_mask"), ints(1))
    places = g("Gather", g("Slice", normal(40, 32), ints(0), total, ints(0)), "position_ids")
    x = g("Add", g("Gather", normal(VOCABULARY, 32), "input_ids"), places)
    last = g("Sub", g("ReduceSum", "attention_mask", ints(1), keepdims=0), ints(1))
    lengths = (g("Cast", each, to=onnx.TensorProto.INT32) for each in (last, total))
    angles = np.outer(np.arange(40), 0.7 ** np.arange(8)).astype(np.float32)
    operands = g("MatMul", x, normal(32, 64) / 8), "", "", *past, *lengths
    mixed = g(
        "GroupQueryAttention",
        *(*operands, np.cos(angles), np.sin(angles)),
        num_heads=2,
        kv_num_heads=1,
        do_rotary=1,
        domain="com.microsoft",
    )
    g.nodes[-1].output.extend(["present.0.key", "present.0.value"])
    logits = g("MatMul", mixed, normal(32, VOCABULARY), name="logits")
    model = g.model(logits, "present.0.key", "present.0.value")
    model.opset_import.add(domain="com.microsoft", version=1)
    for port in model.graph.input[:3]:
        port.type.tensor_type.elem_type = onnx.TensorProto.INT64
    return model


def main():
    bert = build(hf.BertModel, hf.BertConfig(**TEXT, **FEED_FORWARD))
    write("bert", exported(models.sentence_embedder(bert), "dynamo"), tokens(4))
    roberta = build(hf.RobertaForSequenceClassification, hf.RobertaConfig(**TEXT, **FEED_FORWARD))
    write("roberta", exported(models.text_classifier(roberta), "torchscript"), tokens(8))
    config = hf.ViTConfig(image_size=8, patch_size=4, **SIZES, **FEED_FORWARD)
    vit = models.image_classifier(build(hf.ViTForImageClassification, config))
    write("vit", exported(vit, "dynamo"), {"pixel_values": normal(8, 3, 8, 8)})

    gpt = build(hf.GPT2LMHeadModel, hf.GPT2Config(bos_token_id=0, eos_token_id=0, **TEXT))
    text = tokens()
    given = {name: torch.from_numpy(array) for name, array in text.items()}
    loss = gpt(**given, labels=given["input_ids"].where(given["attention_mask"] == 1, -100)).loss
    write("gpt", exported(models.decoder(gpt), "torchscript"), text, loss=[loss.item()])
    write("gpt_cached", exported(models.cached_decoder(gpt), "dynamo"), after_cache(heads=2))
    config = hf.LlamaConfig(num_key_value_heads=1, **TEXT, **FEED_FORWARD)
    llama = models.cached_decoder(build(hf.LlamaForCausalLM, config))
    write("llama_cached", exported(llama, "torchscript"), after_cache(heads=1))

    mask = np.where(tokens(4)["attention_mask"][:, np.newaxis], 0, -np.inf).astype(np.float32)
    write("spelled_out", spelled_out(), {"x": normal(4, LENGTH, 8), "mask": mask})

    # Phi-3 also slices nothing off its heads, and joins that to them again.
    config = hf.Phi3Config(sliding_window=4, pad_token_id=0, eos_token_id=0, **TEXT, **FEED_FORWARD)
    phi = models.decoder(build(hf.Phi3ForCausalLM, config))
    write("phi_with_window", exported(phi, "torchscript"), tokens(4))
    config = hf.T5Config(
        vocab_size=VOCABULARY, d_model=16, d_kv=8, d_ff=24, num_layers=1, num_heads=2
    )
    t5 = models.cross_decoder(build(hf.T5ForConditionalGeneration, config))
    source = {
        "encoder_hidden_states": normal(4, 5, 16),
        "encoder_attention_mask": tokens(4)["attention_mask"][:, :5],
    }
    write(
        "t5_decoder", exported(t5, "torchscript"), {"input_ids": tokens(4)["input_ids"], **source}
    )

    inputs = {
        "input_ids": tokens(4)["input_ids"],
        "attention_mask": np.ones((4, LENGTH), np.int64),
        "position_ids": np.tile(np.arange(LENGTH), (4, 1)),
    } | {f"past_key_values.0.{part}": normal(4, 1, 0, 16) for part in ("key", "value")}
    write("grouped_query", grouped_query(), inputs)


if __name__ == "__main__":
    main()
