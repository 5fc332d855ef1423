"""`serve`: the web service in this process."""

import gc
import logging
import threading
import time

import psycopg
import uvicorn

from tokenhouse_api.app import create_app
from tokenhouse_api.errors import SetupError
from tokenhouse_api.logs import configure_logging
from tokenhouse_api.points.bonus import check_hmac_key
from tokenhouse_api.prepare import open_database, prepare
from tokenhouse_api.settings import Settings
from tokenhouse_ops.runtime.home import listen
from tokenhouse_ops.warehouse.marts import is_current
from tokenhouse_ops.warehouse.refresh import ensure_built

log = logging.getLogger("tokenhouse_api")
BUILD_RETRY_SECONDS = 60


def run_web_server(settings: Settings, host: str, port: int) -> None:
    configure_logging(settings.log_level)
    listen(host, port).close()
    prepare(settings)
    built = threading.Event()
    with open_database(settings.database_url) as db, db.transaction():
        check_hmac_key(db, settings)
        if is_current(db):
            built.set()
    if not settings.redis_url:
        log.warning("TOKENHOUSE_REDIS_URL is not set, so each replica keeps its own rate limits")
    # Uploads and points need no marts, and after an upgrade those can take minutes.
    threading.Thread(target=_build_marts, args=(settings, built), daemon=True).start()
    app = create_app(settings, built.is_set)
    gc.freeze()  # or every full collection would walk all that was imported
    log.info("Listening on %s port %s", host, port)
    uvicorn.run(
        app,
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_keep_alive=75,  # longer than a busy agent's pause, and than a proxy's own
        timeout_graceful_shutdown=5,
    )


def _build_marts(settings: Settings, built: threading.Event) -> None:
    while True:
        try:
            ensure_built(settings)
            return built.set()
        except (SetupError, psycopg.Error, OSError):
            log.exception("The marts were not built. Trying again in %s seconds", BUILD_RETRY_SECONDS)
            time.sleep(BUILD_RETRY_SECONDS)
