"""Makes the table of pretrained English word vectors that `train` uses.

    pip install sentence-transformers
    python training/word_vectors.py dialog_module/neural/word_vectors.npz

Each whole word of MiniLM's vocabulary is encoded alone, and the vectors are cut down by PCA. Such vectors put "good"
close to "bad", so one more column holds the word's sentiment.
"""

import sys

import numpy as np
from sentence_transformers import SentenceTransformer
from transformers import pipeline

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WIDTH = 128
SENTIMENT_WEIGHT = 0.04  # for each unit of log-odds


def sentiment(words: list[str]) -> np.ndarray:
    classify = pipeline("text-classification", SENTIMENT, top_k=None, function_to_apply="none")
    logits = [{entry["label"]: entry["score"] for entry in found} for found in classify(words, batch_size=256)]
    return np.array([found["POSITIVE"] - found["NEGATIVE"] for found in logits])


def table(words: list[str], vectors: np.ndarray, log_odds: np.ndarray) -> dict[str, np.ndarray]:
    left, strengths, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    reduced = left[:, : WIDTH - 1] * np.sqrt(strengths[: WIDTH - 1])
    reduced /= np.linalg.norm(reduced, axis=1, keepdims=True)
    rows = np.column_stack([reduced, (log_odds - np.median(log_odds)) * SENTIMENT_WEIGHT])
    scale = np.float32(np.abs(rows).max() / 63)
    text = np.frombuffer(" ".join(words).encode(), np.uint8)
    return {"words": text, "vectors": np.rint(rows / scale).astype(np.int8), "scale": scale}


if __name__ == "__main__":
    encoder = SentenceTransformer(ENCODER)
    ids = encoder.tokenizer.vocab
    words = [word for word in sorted(ids, key=ids.get) if word.isascii() and word.isalnum()]
    np.savez_compressed(sys.argv[1], **table(words, encoder.encode(words, batch_size=512), sentiment(words)))
