"""What invoices, closing and erasure share."""

from tokenhouse_api.database import Connection, scalar
from tokenhouse_api.errors import WarehouseNotBuilt


def lock_books(db: Connection) -> None:
    """Imports, closes and erasures take turns, so that each sees all of the one before."""
    db.execute("select pg_advisory_xact_lock(hashtext('tokenhouse.books'))")


def has_marts(db: Connection) -> bool:
    return scalar(db, "select to_regclass('marts.fct_chargeback')") is not None


def require_marts(db: Connection) -> None:
    if not has_marts(db):
        raise WarehouseNotBuilt
