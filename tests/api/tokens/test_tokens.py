import re

import bcrypt
import pytest

from tests.support.events import new_event, upload
from tests.support.web import new_person
from tokenhouse_api.database import one
from tokenhouse_api.errors import Conflict
from tokenhouse_api.tokens import store
from tokenhouse_api.tokens.install import install_commands

API = "/api/v1/ai-usage"


def test_a_token_is_shown_once_and_stored_only_as_a_hash_and_a_prefix(client, db):
    web = client(new_person(db))
    created = web.post(f"{API}/me/tokens", json={"name": "laptop"}).json()
    assert re.fullmatch(r"ffai_[\w-]{43}", created["token"])
    row = one(db, "select * from app.tokens")
    assert row.prefix == created["prefix"] == created["token"][:12]
    assert bcrypt.checkpw(created["token"].encode(), row.secret_hash.encode())
    page = web.get("/me/ai-usage/tokens").text
    assert created["prefix"] in page
    assert created["token"] not in page + str(row)


def test_one_token_serves_many_machines_until_the_request_after_its_revocation(client, db):
    web, agent = client(new_person(db)), client()
    created = web.post(f"{API}/me/tokens", json={"name": "laptop"}).json()
    for hostname in ("one", "two", "two"):
        assert upload(agent, created["token"], [new_event()], hostname=hostname).status_code == 202
    for _ in range(2):
        assert web.post(f"{API}/me/tokens/{created['id']}/revoke").status_code == 200
    assert upload(agent, created["token"], []).status_code == 401
    assert [
        row.action for row in db.execute("select * from app.audit_log where actor_id > 0 order by id")
    ] == [*("token.create", "token.first_use", "device.first_seen", "device.first_seen", "token.revoke")]


def test_only_its_owner_or_an_admin_revokes_a_token_and_nobody_creates_one_for_another(client, db):
    owner, admin = new_person(db), new_person(db, "admin")
    token = store.create_token(db, owner.id, "laptop")
    assert client(new_person(db)).post(f"{API}/me/tokens/{token.id}/revoke").status_code == 404
    assert upload(client(), token.token, []).status_code == 202
    web = client(admin)
    assert token.prefix in web.get("/admin/ai-usage/tokens", params={"q": owner.email}).text
    assert web.post(f"{API}/tokens/{token.id}/revoke").status_code == 200
    assert upload(client(), token.token, []).status_code == 401
    web.post(f"{API}/me/tokens", json={"name": "for another", "personId": owner.id})
    assert store.active_token_ids(db, owner.id) == []


def test_a_token_needs_a_name_and_their_number_is_bounded(client, db, monkeypatch):
    person = new_person(db)
    web = client(person)
    for name in ("", " \0", "x" * 201, None):
        assert web.post(f"{API}/me/tokens", json={"name": name}).status_code == 422
    monkeypatch.setattr(store, "MAX_ACTIVE_TOKENS", 1)
    store.create_token(db, person.id, "first")
    with pytest.raises(Conflict):
        store.create_token(db, person.id, "second")


@pytest.mark.parametrize(
    ("site", "needs_option"),
    [("https://ai.example.com", False), ("http://localhost:8400", False), ("http://ai.example.com", True)],
)
def test_the_commands_allow_plain_http_only_where_the_agent_would_refuse(site, needs_option):
    *commands, is_unencrypted = install_commands(site, "ffai_x")
    assert ["--allow-http" in command for command in commands] == [needs_option] * 3
    assert is_unencrypted == needs_option


def test_a_token_in_use_does_not_vouch_for_another_with_its_prefix(client, db):
    token = store.create_token(db, new_person(db).id, "laptop").token
    forged = token[:-1] + ("A" if token[-1] != "A" else "B")
    statuses = [upload(client(), offered, []).status_code for offered in (forged, token, forged, token)]
    assert statuses == [401, 202, 401, 202]
