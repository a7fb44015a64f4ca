"""A GPT-2 in CTranslate2 and in ONNX Runtime, each in int8 and with its own beam search."""

from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from ctranslate2 import Generator
from ctranslate2.converters.transformers import GPT2Loader
from decode_speed import Decoder, Prompts, padded, until
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from transformers import GPT2LMHeadModel

from tgls.models.beam import longest_output

FLOAT, INT = TensorProto.FLOAT, TensorProto.INT32
CONTRIB = "com.microsoft"
OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
value = helper.make_tensor_value_info


def ctranslate2(model: GPT2LMHeadModel, beams: int, end: int) -> Decoder:
    spec = GPT2Loader().get_model_spec(deepcopy(model))  # Its rounding overwrites the weights.
    spec.register_vocabulary(list(map(str, range(model.config.vocab_size))))
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = str(end)
    spec.validate()
    spec.optimize("int8")
    with TemporaryDirectory() as folder:
        spec.save(folder)
        generator = Generator(folder, compute_type="int8", intra_threads=1)

    def decode(prompts: Prompts) -> list[list[list[int]]]:
        found = {}
        for length in set(map(len, prompts)):  # Unequal prompts would be fed a token at a time.
            rows = [row for row, prompt in enumerate(prompts) if len(prompt) == length]
            results = generator.generate_batch(
                [list(map(str, prompts[row])) for row in rows],
                beam_size=beams,
                num_hypotheses=beams,
                length_penalty=0,
                max_length=longest_output(length),
                include_prompt_in_result=False,
            )
            found |= {row: one.sequences_ids for row, one in zip(rows, results, strict=True)}
        return [found[row] for row in range(len(prompts))]

    return decode


def onnx_runtime(model: GPT2LMHeadModel, beams: int, end: int) -> Decoder:
    with TemporaryDirectory() as folder:
        path, options = Path(folder, "step.onnx"), {"DefaultTensorType": FLOAT}
        quantize_dynamic(
            _one_step(model), path, ["MatMul", "Attention"], True, True, extra_options=options
        )
        step = onnx.load(path).graph
    pad = 100  # a stray byte, which no English prompt holds
    counts = ["max_length", "min_length", "num_beams", "num_return_sequences"]
    inputs = [value("prompts", INT, ["b", "s"]), *(value(name, INT, [1]) for name in counts)]
    inputs.append(value("length_penalty", FLOAT, [1]))
    search = helper.make_node(
        "BeamSearch",
        [one.name for one in inputs],
        ["beams"],
        domain=CONTRIB,
        decoder=step,
        eos_token_id=end,
        pad_token_id=pad,
    )
    graph = helper.make_graph([search], "search", inputs, [value("beams", INT, None)])
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    whole = helper.make_model(graph, opset_imports=OPSETS, ir_version=9).SerializeToString()
    session = onnxruntime.InferenceSession(whole, settings, ["CPUExecutionProvider"])

    def decode(prompts: Prompts) -> list[list[list[int]]]:
        ids = np.array(padded(prompts, pad), np.int32)
        width = ids.shape[1]
        values = np.array([[width + longest_output(width)], [1], [beams], [beams]], np.int32)
        given = {"prompts": ids, "length_penalty": np.zeros(1, np.float32)}
        (found,) = session.run(None, given | dict(zip(counts, values, strict=True)))
        return [[until(end, until(pad, row[width:])) for row in own] for own in found.tolist()]

    return decode


def _one_step(model: GPT2LMHeadModel) -> onnx.ModelProto:
    """The graph that the library's search calls, with its fused attention."""
    nodes, weights, body, heads = [], [], model.transformer, model.config.n_head

    def node(kind: str, *inputs: object, outputs: tuple[str, ...] = (), **settings: object) -> str:
        names = []
        for one in inputs:
            if not isinstance(one, str):
                weights.append(numpy_helper.from_array(one.numpy(), f"w{len(weights)}"))
            names.append(one if isinstance(one, str) else weights[-1].name)
        outputs = tuple(name or f"x{len(nodes)}" for name in outputs or ("",))
        nodes.append(helper.make_node(kind, names, outputs, f"n{len(nodes)}", **settings))
        return outputs[0]

    def norm(states: str, layer: object) -> str:
        return node("LayerNormalization", states, layer.weight, layer.bias)

    def linear(states: str, layer: object) -> str:
        return node("Add", node("MatMul", states, layer.weight), layer.bias)

    words = node("Gather", body.wte.weight, "input_ids")
    states = node("Add", words, node("Gather", body.wpe.weight, "position_ids"))
    for number, block in enumerate(body.h):
        mixed = node(
            "Attention",
            *(norm(states, block.ln_1), block.attn.c_attn.weight, block.attn.c_attn.bias),
            *("attention_mask", f"past_{number}"),
            outputs=("", f"present_{number}"),
            domain=CONTRIB,
            num_heads=heads,
            unidirectional=1,
        )
        states = node("Add", states, linear(mixed, block.attn.c_proj))
        inner = node("FastGelu", linear(norm(states, block.ln_2), block.mlp.c_fc), domain=CONTRIB)
        states = node("Add", states, linear(inner, block.mlp.c_proj))
    node("MatMul", norm(states, body.ln_f), model.lm_head.weight.T, outputs=("logits",))

    def caches(name: str, length: str) -> list[onnx.ValueInfoProto]:
        shape = [2, "b", heads, length, model.config.n_embd // heads]
        return [value(f"{name}_{number}", FLOAT, shape) for number in range(len(body.h))]

    inputs = [value(name, INT, ["b", "s"]) for name in ("input_ids", "position_ids")]
    inputs += [value("attention_mask", INT, ["b", "t"]), *caches("past", "p")]
    outputs = [value("logits", FLOAT, ["b", "s", model.config.vocab_size]), *caches("present", "t")]
    graph = helper.make_graph(nodes, "step", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=OPSETS, ir_version=9)
