from crawlwise.audit.engine.database import database


def test_rows_are_put_in_turn_across_threads():
    """`store_with_previous_time` relies on DuckDB to keep the sorted order in the window."""
    with database(threads=4) as db:
        shuffled = "SELECT n % 7 AS key, n AS time FROM range(700_000) AS t(n) ORDER BY hash(n)"
        db.store("shuffled", shuffled)
        db.store_with_previous_time("steps", "FROM shuffled", "key")
        gaps = db.mapping("SELECT time - before, count(*) FROM steps GROUP BY ALL")
    assert gaps == {None: 7, 7: 699_993}


def test_any_text_survives_being_put():
    texts = ['a"b', "a,b", "a\nb", "a\r\nb", "a\\", "a\x00b", " a ", "\ufeffa", "NULL", "é"]
    with database() as db:
        db.put("texts", "n INTEGER, text VARCHAR", enumerate(texts))
        assert db.mapping("FROM texts") == dict(enumerate(texts))
