"""Fetching a published file once."""

from pathlib import Path

from torch.hub import download_url_to_file

from eigendecay.files.atomic import atomic


def fetch(url: str, path: Path) -> Path:
    """``path``, downloaded from ``url`` unless it is there already."""
    if not path.is_file():
        try:
            with atomic(path) as scratch:
                download_url_to_file(url, str(scratch))
        except OSError as error:
            raise OSError(f"could not download {url}: save it as {path} ({error})") from error
    return path
