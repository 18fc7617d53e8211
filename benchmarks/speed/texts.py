"""How fast is embedding a column of texts, beside SentenceTransformer.encode?"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from eigendecay.experiments.embedding import features
from eigendecay.files.texts import read_texts
from timing import race, report

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path)
parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--texts", type=int, default=1024)
args = parser.parse_args()

torch.set_num_threads(1)
texts = list(dict.fromkeys(read_texts(args.table).texts))[: args.texts]
model = SentenceTransformer(args.encoder, device="cpu")
ours = partial(features, texts, model, device="cpu")
peers = {f"encode, batches of {n}": partial(model.encode, texts, batch_size=n) for n in (32, 128)}
seconds = race({"eigendecay": ours} | peers, rounds=2, clock=time.process_time)
report(f"{len(texts)} distinct texts, CPU time on one thread", seconds)
print(f"  largest gap {np.abs(ours() - model.encode(texts)).max():.1e}")
