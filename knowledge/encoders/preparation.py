"""Downloads and converts a model once. After that it needs no network."""

import hashlib
import logging
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock

from knowledge.errors import KnowledgeError

log = logging.getLogger(__name__)

FORMAT = 1
PATIENCE_SECONDS = 1800
HUB_FILES = ["*.json", "model.safetensors"]


def identify(name: str) -> str:
    """Returns a name that changes when a model's weights do."""
    weights = Path(name).expanduser() / "model.safetensors"
    if not weights.is_file():
        return name
    with weights.open("rb") as file:
        file.seek(weights.stat().st_size // 2)
        return hashlib.sha256(file.read(1 << 20)).hexdigest()[:16]


def prepare(name: str, models: Path) -> Path:
    """Returns the folder of a model, named by hub name or folder, converting it if need be."""
    folder = models / (re.sub(r"[^\w.-]+", "--", identify(name)) + f"-int8-v{FORMAT}")
    if folder.is_dir():
        return folder
    try:
        models.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock", timeout=PATIENCE_SECONDS):
            if not folder.is_dir():
                log.info("Preparing the model %s. This happens once.", name)
                local, scratch = Path(name).expanduser(), Path(f"{folder}.download")
                try:
                    source = local if local.is_dir() else _download(name, scratch)
                    _convert(name, source.resolve(), folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise KnowledgeError(f"Can't prepare the model {name} in {models}: {error}") from error
    return folder


def _convert(name: str, source: Path, folder: Path) -> None:
    unfinished = Path(f"{folder}.unfinished").resolve()
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    run = subprocess.run(
        [sys.executable, "-m", "knowledge.encoders.conversion", source, unfinished],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    if run.returncode:
        raise KnowledgeError(
            f"Can't use the model {name}: {run.stderr.strip()[-300:]}. "
            "Choose another, or serve it from an OpenAI-compatible endpoint."
        )
    unfinished.rename(folder)


def _download(name: str, scratch: Path) -> Path:
    from huggingface_hub import snapshot_download

    # A token that the operator has for other work must not tell the hub who is asking.
    fetch = partial(snapshot_download, name, allow_patterns=HUB_FILES, token=False)
    with suppress(OSError, ValueError):
        cached = Path(fetch(local_files_only=True))
        if all((cached / file).is_file() for file in ("config.json", "model.safetensors")):
            return cached
    try:
        return Path(fetch(local_dir=scratch, cache_dir=scratch / "cache"))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise KnowledgeError(
            f"Can't download the model {name} from the Hugging Face hub "
            f"({type(error).__name__}). Check its name and the network, or copy the models folder "
            "from a machine that has it. Fetch a private model with `hf download`."
        ) from error
