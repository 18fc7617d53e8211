"""Encoders of texts, from sentence-transformers."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from eigendecay.experiments.pretrained.hugging_face import check_loaded, quiet


def load_text_encoder(source: str | Path) -> Any:
    """A ``SentenceTransformer`` on the CPU, from a Hugging Face name or a folder.

    Since version 6, the library imports no class that a folder names without ``trust_remote_code``.
    """
    import sentence_transformers
    import transformers

    if int(sentence_transformers.__version__.partition(".")[0]) < 6:
        raise ValueError("texts need sentence-transformers 6 or later: upgrade it")
    path = Path(source).expanduser()
    # The library would otherwise send a folder's path to the hub, to ask whether it is a name.
    name, local = (str(path), True) if path.exists() else (str(source), False)
    with quiet(transformers.logging):
        try:
            model = sentence_transformers.SentenceTransformer(
                name, device="cpu", trust_remote_code=False, local_files_only=local
            )
        except (MemoryError, ImportError):
            raise
        except Exception as error:  # Its readers can raise nearly anything on a foreign folder.
            cause = " ".join(str(error).split())[:300]
            if "trust_remote_code" in str(error):
                cause = "it needs code of its own, which is never run"
            raise ValueError(f"cannot load {name} as an encoder of texts: {cause}") from error
        check_reads_texts(model, name)
        for module in model.modules():
            if isinstance(getattr(module, "auto_model", None), transformers.PreTrainedModel):
                _check_whole(module, name, local)
    return model


def check_reads_texts(model: Any, name: str) -> None:
    """A model that also takes images or sound would open any text that looks like their URL."""
    if not {"text"} <= set(model.modalities) <= {"text", "message"}:
        raise ValueError(f"{name} is not an encoder of texts alone")


def _check_whole(module: Any, name: str, local: bool) -> None:
    """The library makes up missing tensors and vocabularies, and keeps no report of that."""
    network, tokenizer = module.auto_model, module.tokenizer
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError(f"{name} lacks its tokenizer's files")
    drop_unused_pooler(module)
    with suppress(OSError):  # A network in a subfolder was saved whole by the library itself.
        _, report = type(network).from_pretrained(
            name, config=network.config, output_loading_info=True, local_files_only=local
        )
        check_loaded(name, network, report)


def drop_unused_pooler(module: Any) -> None:
    """BERT's dense pooler plays no part in the features, and is random if a checkpoint lacks it."""
    network = getattr(module, "auto_model", None)
    has_pooler = hasattr(getattr(network, "pooler", None), "dense")
    if network is not None and has_pooler and module.module_output_name == "token_embeddings":
        network.pooler = None
