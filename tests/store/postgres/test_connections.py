import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import memgrpc
from memgrpc.errors import DeadlineExceeded, FailedPrecondition
from tests.support import contents, eventually, require
from tests.support.postgres import UNPRIVILEGED, free_port, scratch_folder, wait_for


def test_writers_that_wait_for_a_locked_scope_leave_the_pool_to_others(postgres, tmp_path):
    url = postgres.new_database()
    with (
        memgrpc.open(tmp_path, store=url, embedder="none", store_connections=2) as client,
        ThreadPoolExecutor(8) as pool,
        psycopg.connect(url) as other_node,
    ):
        ana, bo = client.scope("ana", "m"), client.scope("bo", "m", "bank")
        ana.remember("first")
        other_node.execute("SELECT FROM memgrpc.heads WHERE scope = 1 FOR UPDATE")
        waiting = [pool.submit(ana.remember, "later") for _ in range(8)]
        eventually(lambda: other_node.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        bo.remember("tea")
        assert contents(bo.memories()) == ["tea"] and not any(w.done() for w in waiting)
        client.timeout = 0.1
        with pytest.raises(DeadlineExceeded):
            ana.remember("given up")
        client.timeout = 60
        other_node.rollback()
        assert all(write.result() for write in waiting)
        assert contents(ana.memories()) == ["later"] * 8 + ["first"]


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_pgbouncer_works_in_session_mode_and_is_refused_by_name_otherwise(postgres, tmp_path, mode):
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    require(program, "PgBouncer")
    folder, port, direct = scratch_folder(), free_port(), postgres.new_database()
    (folder / "users").write_text(f'"{psycopg.conninfo.conninfo_to_dict(direct)["user"]}" ""')
    (folder / "ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\npool_mode = {mode}\n"
        f"auth_type = trust\nauth_file = {folder}/users\n"
    )
    url = direct.replace(f":{postgres.port}/", f":{port}/")
    with subprocess.Popen([program, "-q", folder / "ini"], **UNPRIVILEGED) as pooler:
        try:
            wait_for(lambda: psycopg.connect(url)).close()
            if mode == "session":
                with memgrpc.open(tmp_path, store=url, embedder="none") as client:
                    assert client.scope("ana", "m").remember("tea").content == "tea"
            else:
                with pytest.raises(FailedPrecondition, match="pool_mode = session"):
                    memgrpc.open(tmp_path, store=url, embedder="none")
        finally:
            pooler.kill()
            shutil.rmtree(folder)
