"""run_embedding.py torch|onnx MODEL TEXTS VECTORS: embeds each line, and prints the texts a second."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy

Embed = Callable[[list[str]], Any]
BATCH = 32


def with_torch(model: str) -> Embed:
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(model, device="cpu")
    return lambda texts: encoder.encode(texts, batch_size=BATCH)


def with_onnx(model: str) -> Embed:
    """At its best: each core takes whole batches, and texts of like length share one, so there is little padding."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession, SessionOptions
    from tokenizers import Tokenizer

    export, options = "Xenova/" + model.split("/")[1], SessionOptions()
    options.intra_op_num_threads = 1
    session = InferenceSession(hf_hub_download(export, "onnx/model_quantized.onnx"), options)
    tokenizer = Tokenizer.from_file(hf_hub_download(export, "tokenizer.json"))
    tokenizer.no_padding()

    def embed_batch(batch: list[list[int]]) -> Any:  # noqa: ANN401
        ids = numpy.array([tokens + [0] * (len(batch[-1]) - len(tokens)) for tokens in batch])
        mask = (ids > 0).astype("int64")
        hidden = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        return (hidden * mask[..., None].astype("float32")).sum(1)

    def embed(texts: list[str]) -> Any:  # noqa: ANN401
        tokens = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
        order = sorted(range(len(texts)), key=lambda text: len(tokens[text]))
        batches = [[tokens[text] for text in order[start : start + BATCH]] for start in range(0, len(order), BATCH)]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as cores:
            return numpy.concatenate(list(cores.map(embed_batch, batches)))[numpy.argsort(order)]

    return embed


def main(runtime: str, model: str, texts_file: str, vectors_file: str) -> None:
    embed = {"torch": with_torch, "onnx": with_onnx}[runtime](model)
    texts = Path(texts_file).read_text(encoding="utf-8").splitlines()
    embed(texts[:BATCH])
    rates = []
    # The quick one is timed three times, as Pawl is.
    for _ in range(3 if runtime == "onnx" else 1):
        started = time.perf_counter()
        vectors = embed(texts)
        rates.append(len(texts) / (time.perf_counter() - started))
    (vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True)).astype("float32").tofile(vectors_file)
    print(statistics.median(rates))


if __name__ == "__main__":
    main(*sys.argv[1:])
