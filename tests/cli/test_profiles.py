import json

from tests.support import run


def test_users_are_listed_and_a_profile_is_printed(server):
    ana = server.client.scope("ana\u00e9", "m", namespace="cli-profiles")
    for text in ("I live in Porto and work at Siemens.", "I was laid off."):
        ana.observe([{"role": "user", "content": text}])
        ana.flush()
    ana.add_entry("notes", "odd", "\x1b[2J")
    where = ("--address", server.address, "--namespace", "cli-profiles")
    assert run("users", *where).stdout.startswith("anaé  m  entries 2, events 2")
    assert json.loads(run("users", "bo", "--json", *where).stdout) == []
    where += ("--user", "anaé", "--model", "m")
    assert run("profile", *where).stdout == "contact_info::city  Porto\nnotes::odd  \\x1b[2J\n"
    ended, earlier = run("profile", "--history", "--topic", "work", *where).stdout.splitlines()
    assert ended == "work::company  (ended)" and " to " in earlier and earlier.endswith("Siemens")
