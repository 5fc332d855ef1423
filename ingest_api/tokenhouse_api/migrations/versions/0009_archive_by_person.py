"""The archive is read only by person and day. An index on the day alone misleads the planner."""

from tokenhouse_api.migrations import execute

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    execute("drop index raw.archived_usage_day_idx")


def downgrade() -> None:
    execute("create index on raw.archived_usage (day)")
