"""Reading and writing users' files."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.files.embeddings import (
        Embeddings as Embeddings,
        read_embeddings as read_embeddings,
    )

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"embeddings": ["Embeddings", "read_embeddings"]}
)
