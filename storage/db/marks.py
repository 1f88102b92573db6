"""Small named values, whose shape is their owner's business."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from storage.db.schema import marks


def load(connection: Connection, name: str) -> Any:
    return connection.scalar(select(marks.c.content).where(marks.c.name == name))


def save(connection: Connection, name: str, content: Any) -> None:
    """Store a value under the name. None removes it."""
    connection.execute(delete(marks).where(marks.c.name == name))
    if content is not None:
        connection.execute(insert(marks), {"name": name, "content": content})
