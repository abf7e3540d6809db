from datetime import UTC, datetime

import pytest

from nextwave import NextwaveError, read_events


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def refusal():
    """The message with which a source is refused."""

    def message(source, reader=read_events, **options):
        with pytest.raises(NextwaveError) as caught:
            reader(source, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return message


@pytest.fixture
def two_events():
    return [
        ("ann", "007", datetime(2024, 3, 13, 10, tzinfo=UTC)),
        ("bob", "7", datetime(2024, 3, 14, 11, tzinfo=UTC)),
    ]
