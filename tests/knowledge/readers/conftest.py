import pytest

from knowledge.sources.folder import FolderSource


@pytest.fixture
def read(tmp_path):
    """Saves a file, and any others beside it, and reads it as a sync would."""

    def read_page(path, content, beside=None):
        for name, saved in {path: content, **(beside or {})}.items():
            file = tmp_path / "docs" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if hasattr(saved, "save"):
                saved.save(str(file))
            else:
                file.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return FolderSource(tmp_path / "docs").read(path)

    return read_page


@pytest.fixture
def text_of(read):
    return lambda *file: "\n\n".join(section.text for section in read(*file).sections)
