"""What ``predict`` is given, as features for its model: embeddings, or images or texts to embed."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigendecay.cli.encoders import locate
from eigendecay.cli.output import note
from eigendecay.estimators.classifier.probe import Probe
from eigendecay.experiments.embedding.inputs import is_images, is_tables
from eigendecay.files.embeddings import Embeddings, read_unlabelled
from eigendecay.files.encoder_record import Record, checked, describe
from eigendecay.files.errors import naming


@dataclass(frozen=True)
class Items:
    """A ``path``, with the options that say how to read it."""

    path: Path
    label_column: str | None
    id_columns: list[str] | None
    features: str | None
    text_column: str | None
    encoder: str | None
    batch_size: int | None
    device: str

    def for_model(self, classifier: Probe, model: Path) -> Embeddings:
        with naming(model):
            record = checked(classifier.encoder_)
        columns = tuple(getattr(classifier, "feature_names_in_", ())) or None
        expected = classifier.n_features_in_, columns, "the model", record
        if record and self._are(record["items"], record):
            return self._embedded(record, self.encoder or locate(record, model)).aligned(*expected)
        try:
            if self.encoder or self.text_column:
                option = "--encoder" if self.encoder else "--text-column"
                raise ValueError(f"{self.path} is read as features, so {option} does not apply")
            roles = self.label_column, self.id_columns, self.features
            return read_unlabelled(self.path, *roles, columns).aligned(*expected)
        except ValueError as error:
            if hint := self._why_not_embedded(record):
                raise ValueError(f"{error}. {hint}") from error
            raise

    def _are(self, kind: str, record: Record | None = None) -> bool:
        """Whether these are ``"images"``, or ``"texts"``."""
        if kind == "images":
            return not self.features and is_images(self.path)
        if self.features or not is_tables(self.path):
            return False
        from eigendecay.files.texts import holds_texts

        return bool(self.text_column) or holds_texts(self.path, (record or {}).get("column"))

    def _why_not_embedded(self, record: Record | None) -> str | None:
        with suppress(ValueError):
            if record and (self._are("images") or self._are("texts")):
                return f"The model's encoder, {describe(record)}, embeds only {record['items']}"
            if not record and (self.encoder or self.text_column or self._are("images")):
                return "The model has no record of its encoder, so run `eigendecay embed` first"
        return None

    def _embedded(self, record: Record, encoder: str) -> Embeddings:
        from eigendecay.files.texts import Texts, read_texts

        items: Path | Texts = self.path
        if record["items"] == "texts":
            roles = self.text_column, self.label_column, self.id_columns or ()
            items = read_texts(self.path, *roles, usual=record.get("column"), with_labels=False)
        what = f"column {items.column!r}" if isinstance(items, Texts) else "the images"
        note(f"embedding {what} of {self.path} with {encoder!r}")

        from eigendecay.experiments.embedding.recorded import features_as_recorded

        X, ids = features_as_recorded(record, encoder, items, self.batch_size, self.device)
        return Embeddings(self.path, X, None, np.zeros(len(X), bool), ids, None, encoder=record)
