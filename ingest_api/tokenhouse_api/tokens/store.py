"""Creating, checking and revoking tokens."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import bcrypt

from tokenhouse_api import audit
from tokenhouse_api.database import Connection, one, scalar
from tokenhouse_api.errors import N_, Conflict, NotFound, Unauthenticated
from tokenhouse_api.identity.names import clean_name

PREFIX_LENGTH = 12
TOKEN_LENGTH = 48
MAX_ACTIVE_TOKENS = 100
# A token is 256 random bits, which no work factor makes harder to guess.
BCRYPT_COST = 4
# For each stored hash, the SHA-256 of the token that matched it. This spares only bcrypt's millisecond:
# the hash is read on every request, so nothing here outlives a revocation.
_matched: dict[str, bytes] = {}


@dataclass(frozen=True)
class NewToken:
    id: int
    token: str
    prefix: str


@dataclass(frozen=True)
class Bearer:
    token_id: int
    person_id: int


def create_token(db: Connection, person_id: int, name: str) -> NewToken:
    name = clean_name(name)
    _check_may_have_another(db, person_id)
    token = "ffai_" + secrets.token_urlsafe(32)
    prefix = token[:PREFIX_LENGTH]
    token_id = scalar(
        db,
        "insert into app.tokens (person_id, name, prefix, secret_hash) values (%s, %s, %s, %s) returning id",
        (person_id, name, prefix, bcrypt.hashpw(token.encode(), bcrypt.gensalt(BCRYPT_COST)).decode()),
    )
    audit.record(db, "token.create", actor_id=person_id, person_id=person_id, token_id=token_id)
    return NewToken(token_id, token, prefix)


def _check_may_have_another(db: Connection, person_id: int) -> None:
    # The lock makes a deactivation or an erasure request wait, so that it sees the new token.
    person = one(
        db,
        "select deactivated_at, erasure_requested_at from app.people where id = %s for no key update",
        (person_id,),
    )
    if person.deactivated_at:
        raise Conflict(N_("This account is deactivated."), code="deactivated")
    if person.erasure_requested_at:
        raise Conflict(N_("Withdraw your erasure request before you create a token."), code="erasure_pending")
    if len(active_token_ids(db, person_id)) >= MAX_ACTIVE_TOKENS:
        raise Conflict(
            N_("You have %(limit)s active tokens. Revoke one first; a token can serve many machines."),
            code="too_many_tokens",
            limit=MAX_ACTIVE_TOKENS,
        )


def active_token_ids(db: Connection, person_id: int) -> list[int]:
    rows = db.execute("select id from app.tokens where person_id = %s and revoked_at is null", (person_id,))
    return [row.id for row in rows]


def revoke_token(db: Connection, token_id: int, *, actor_id: int, owner_id: int | None = None) -> None:
    """With `owner_id`, another person's token is as good as missing."""
    holder_id = scalar(db, "select person_id from app.tokens where id = %s", (token_id,))
    if holder_id is None or owner_id not in (None, holder_id):
        raise NotFound(N_("There is no such token."))
    revoke_tokens(db, [token_id], actor_id=actor_id)


def revoke_tokens(db: Connection, token_ids: Sequence[int], *, actor_id: int | None, **why: object) -> int:
    """Revoke those that are still active, and say how many that was. `why` goes into the audit log."""
    revoked = db.execute(
        """
        update app.tokens set revoked_at = now()
        where id in (
            select id from app.tokens where id = any(%s) and revoked_at is null order by id for no key update
        )
        returning id, person_id
        """,
        (list(token_ids),),
    ).fetchall()
    for token in revoked:
        audit.record(
            db, "token.revoke", actor_id=actor_id, person_id=token.person_id, token_id=token.id, **why
        )
    return len(revoked)


def authenticate(db: Connection, token: str) -> Bearer:
    if len(token) == TOKEN_LENGTH and token.isascii() and token.isprintable():
        candidates = db.execute(
            """
            select t.id, t.person_id, t.secret_hash,
                coalesce(t.last_used_at < now() - interval '1 minute', true) as use_is_news
            from app.tokens t join app.people p on p.id = t.person_id
            where t.prefix = %s and t.revoked_at is null and p.deactivated_at is null
            """,
            (token[:PREFIX_LENGTH],),
        )
        for row in candidates.fetchall():
            if _matches(token, row.secret_hash):
                bearer = Bearer(row.id, row.person_id)
                if row.use_is_news:
                    with db.transaction():
                        _note_use(db, bearer)
                return bearer
    raise Unauthenticated(N_("The token is missing, unknown or revoked."), code="invalid_token")


def _matches(token: str, secret_hash: str) -> bool:
    digest = sha256(token.encode()).digest()
    if secret_hash not in _matched and bcrypt.checkpw(token.encode(), secret_hash.encode()):
        _matched[secret_hash] = digest
    return secrets.compare_digest(_matched.get(secret_hash, b""), digest)


def _note_use(db: Connection, bearer: Bearer) -> None:
    is_first = scalar(
        db, "select last_used_at is null from app.tokens where id = %s for no key update", (bearer.token_id,)
    )
    db.execute("update app.tokens set last_used_at = now() where id = %s", (bearer.token_id,))
    if is_first:
        person_id = bearer.person_id
        audit.record(db, "token.first_use", actor_id=person_id, person_id=person_id, token_id=bearer.token_id)
