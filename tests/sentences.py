"""A tiny encoder of texts, and a sheet for it."""

import numpy as np
import pandas as pd
import torch

TOPICS = {"pets": "cat dog mouse fur", "food": "bread soup rice salt", "sky": "sun moon star rain"}


def text_encoder(folder, seed=0, pooling="mean", max_tokens=12):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join(TOPICS.values()).split()]
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 32}
    config = BertConfig(vocab_size=len(words), num_hidden_layers=1, num_attention_heads=2, **sizes)
    BertModel(config, add_pooling_layer=False).save_pretrained(folder)
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)
    modules = [Transformer(str(folder), max_seq_length=max_tokens), Pooling(16, pooling)]
    SentenceTransformer(modules=modules, device="cpu").save(str(folder), create_model_card=False)
    return folder


def sheet(rows=30):
    rng, labels = np.random.default_rng(0), np.resize(list(TOPICS), rows)
    texts = [" ".join(rng.choice(TOPICS[label].split(), rng.integers(5, 10))) for label in labels]
    return pd.DataFrame({"id": [f"t{row}" for row in range(rows)], "body": texts, "label": labels})
