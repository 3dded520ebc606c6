"""The stored format. A change here raises FORMAT_VERSION and comes with a tested migration."""

from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, MetaData, Table, text

from agent.store.columns import JSON, Text

FORMAT_VERSION = 2

metadata = MetaData()


def _belongs_to(name: str, table: str, *, primary_key: bool = False) -> Column[str]:
    parent = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Text, parent, primary_key=primary_key, nullable=False, index=not primary_key)


store_format = Table("store_format", metadata, Column("version", Integer, primary_key=True))

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("updated", Float, nullable=False),
    Column("revision", Integer, nullable=False),  # of the files, so that two tabs cannot overwrite each other
    Column("sources", JSON, nullable=False),
    Column("dataset", JSON, nullable=False),
    Column("opened_from", JSON, nullable=False),  # the path of each file it ever had; null for an upload
)

# Uploads and tables are shared by content, and go when the last conversation that holds them does.
holdings = Table(
    "holdings",
    metadata,
    _belongs_to("conversation", "conversations", primary_key=True),
    Column("path", Text, primary_key=True),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    _belongs_to("conversation", "conversations"),
    Column("owner", Text, nullable=False, index=True),
    Column("question", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("request", JSON, nullable=False),
    Column("outcome", JSON, nullable=False),
    Column("command", JSON),
    Column("holder", Text),
    Column("heartbeat", Float, nullable=False),
    Column("cancel", Boolean, nullable=False),
    Column("takeovers", Integer, nullable=False),
    Column("strict", Boolean, nullable=False),
    Index(
        "one_running_in_a_conversation",
        "conversation",
        unique=True,
        sqlite_where=text("status = 'running'"),
        postgresql_where=text("status = 'running'"),
    ),
)

events = Table(
    "events",
    metadata,
    _belongs_to("run", "runs", primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("event", JSON, nullable=False),
)

# Written the moment a model call ends, which is before its step is checkpointed.
replies = Table(
    "replies",
    metadata,
    _belongs_to("run", "runs", primary_key=True),
    Column("call", Text, primary_key=True),
    Column("reply", JSON, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("document", JSON, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("token_hash", Text, unique=True),  # none once revoked
    Column("spent_until", Float, nullable=False),  # when the requests made so far will have been paid off
)
