import os
import uuid

import pytest
import sqlalchemy as sa

from nextwave import read_events, read_items

POSTGRES = "NEXTWAVE_TEST_POSTGRES"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """A URL, and the name of a table of two events in it."""
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path / 'shop 1.db'}"
    elif not (url := os.environ.get(POSTGRES)):
        pytest.skip(f"set {POSTGRES} to a SQLAlchemy URL")
    url = url.replace("+psycopg", "")
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    name = f"Orders {uuid.uuid4().hex}"
    with engine.begin() as connection:
        connection.exec_driver_sql(
            f'CREATE TABLE "{name}" (customer TEXT, sku TEXT, n BIGINT, paid_at TIMESTAMPTZ)'
        )
        connection.exec_driver_sql(
            f"""INSERT INTO "{name}" VALUES ('ann', '007', {2**53}, '2024-03-13 19:00:00+09:00'),
            ('bob', '7', {2**53 + 1}, '2024-03-14 11:00:00Z')"""
        )
    yield url, name
    with engine.begin() as connection:
        connection.exec_driver_sql(f'DROP TABLE "{name}"')
    engine.dispose()


def test_a_table_is_read(database, two_events):
    url, name = database
    assert read_events(url, table=name).rows() == two_events
    assert read_events(url, table=name, user="n")["user_id"].to_list() == [2**53, 2**53 + 1]
    assert read_items(url, table=name, title="customer").row(0) == ("007", "ann", None)


def test_a_query_is_sent_as_typed(database, two_events):
    url, name = database
    query = f"""-- bob\nSELECT * FROM "{name}" WHERE customer LIKE 'b%' AND sku != ':x';"""
    assert read_events(url, query=query).rows() == two_events[1:]


@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE {}",
        "WITH one AS (SELECT 1) DELETE FROM {} RETURNING *",
        "WITH gone AS (DELETE FROM {} RETURNING *) SELECT * FROM gone",
        "SELECT 1; COMMIT; DELETE FROM {}; COMMIT",
    ],
)
def test_reading_never_writes(query, database, refusal, two_events):
    url, name = database
    refusal(url, query=query.format(f'"{name}"'))
    assert read_events(url, table=name).rows() == two_events


def test_mistakes_are_explained(database, refusal):
    url, name = database
    assert "--table" in refusal(url, table="nothing")
    assert "nothing" in refusal(url, query="SELECT * FROM nothing")
    assert "empty" in refusal(url, query=f'SELECT * FROM "{name}" WHERE n < 0')


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_sqlite_file_with_one_table_needs_only_its_path(database, two_events):
    assert read_events(database[0].removeprefix("sqlite:///")).rows() == two_events


def test_a_missing_sqlite_file_is_not_created(tmp_path, refusal):
    assert "no SQLite file" in refusal(f"sqlite:///{tmp_path}/typo.db", table="events")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@/shop?host={}",
        "postgresql://ann@/shop?password=hunter2&host={}",
        "postgresql://ann:x@hunter2@/shop?host={}",
        "postgresql:/ann:hunter2@db/shop",
        "nosuch://ann:hunter2@db/shop",
        "ann:hunter2@db/shop",
        "host=db password=hunter2",
    ],
)
def test_no_message_shows_a_password(url, tmp_path, refusal, caplog):
    assert "hunter2" not in refusal(url.format(tmp_path), table="events") + caplog.text
