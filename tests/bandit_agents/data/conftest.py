import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text as a file, and returns its path."""

    def save(text, encoding="utf-8", name="data.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save
