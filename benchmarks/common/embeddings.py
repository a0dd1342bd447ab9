"""Sentence embeddings from all-MiniLM-L6-v2, in its ONNX form, which needs no PyTorch."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
_AT_ONCE = 128


def embedded(texts: Sequence[str]) -> np.ndarray:
    """The mean of each text's token vectors, at unit length."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    order, vectors = np.argsort([len(text) for text in texts]), []
    for start in range(0, len(texts), _AT_ONCE):
        tokens = tokenizer.encode_batch([texts[at] for at in order[start : start + _AT_ONCE]])
        ids, mask = (np.array([getattr(t, n) for t in tokens]) for n in ("ids", "attention_mask"))
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        vectors.append((model.run(None, inputs)[0] * mask[..., None]).sum(axis=1))
    sums = np.concatenate(vectors)[np.argsort(order)]
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)
