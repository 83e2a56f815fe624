"""The secrets here are put together at run time, so that no scanner takes them for leaks."""

import json
import subprocess
import sys

import pytest

from memgrpc import masking
from memgrpc.masking import MASK, mask, mask_json

RANDOM = "a1B2c3D4e5" * 4
DASHES = "-" * 5
BEGIN, END = (f"{DASHES}{word} RSA PRIVATE KEY{DASHES}" for word in ("BEGIN", "END"))
KEYS = [
    *(prefix + RANDOM for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_")),
    *(prefix + RANDOM for prefix in ("github_pat_", "glpat-", "AIza", "xoxb-1-", "hf_", "npm_")),
    f"mg_{RANDOM}-_x",
    "AKIA" + RANDOM[:16].upper(),
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    f"{BEGIN}\n{RANDOM}\n{RANDOM}\nAb==\n{END}",
    f"{BEGIN}\n{RANDOM}\n{RANDOM}",
]
PLACES = [
    ("postgres://ana:%s@db:5432/shop", "p@ss:w0rd"),
    ("postgres://ana:%s@db/shop", "pa/ss"),
    ("https://%s@example.com/shop.git", RANDOM),
    ("curl -u ana:%s example.com", "hunter2"),
    ("Server=db;Password=%s;Port=1", "letmein"),
    ("db:\n  password: %s\n  port: 1", "letmein"),
    ("DB_PASSWORD = %s\r\n", "letmein"),
    ("SECRET_KEY=%s", "short"),
    ("TOKEN_SECRET=%s", "ab(c)d$e#f"),
    ("JWT_SECRET_PROD=%s", RANDOM),
    *(("PASSWORD=%s", odd) for odd in ("ab(12", "Ab[1]x", "correct.horse", "$ecret1", "it's")),
    ("redis://:%s@cache", "letmein"),
    ("PORT=80\nDB_PASSWORD=%s\nDEBUG=1", "let;me&in"),
    ("PORT=80\ndb_password=%s\n", "letmein"),
    ('export SESSION_SECRET="%s" # ours', "two words"),
    ("STRIPE_KEY='%s'", "abcdefghij"),
    ("PGPASSWORD=%s psql", "pässword"),
    ("aws_secret_access_key = %s", f"{RANDOM}/x+y"),
    ('{"password": "%s", "user": "ana"}', "let me in"),
    ('client = Client(api_key="%s")', RANDOM),
    ("  POSTGRES_PASSWORD: %s", "hunter2"),
    ("mysql --password %s shop", "hunter2"),
    ("mysql -uroot -p%s shop", "letmein"),
    ("/usr/bin/mysqldump -h db -p'%s' shop", "let me in"),
    ('docker exec db mariadb -e "SELECT 1" -p"%s"', "let me in"),
    ("mongosh -u ana -p %s\nls", "letmein"),
    ("redis-cli -h cache -a %s ping", "letmein"),
    ("sshpass -p %s ssh -p 22 host", "letmein"),
    ("docker login -u ana -p %s example.com", "letmein"),
    ("openssl rsa -passin pass:%s", "letmein"),
    ("curl --user=ana:%s example.com", "letmein"),
    ("machine example.com\n  login ana\n  password %s\n", "letmein"),
    ("CREATE USER ana IDENTIFIED BY '%s';", "letmein"),
    ("alter role ana with password '%s';", "letmein"),
    ("<password>%s</password>", "letmein"),
    ("a=b\n_auth=%s", f"{RANDOM}=="),
    ('{"auths": {"example.com": {"auth": "%s"}}}', RANDOM),
    ("    client-key-data: %s", RANDOM),
    ("https://example.com/a.zip?sv=1&sig=%s&b=2", f"{RANDOM}%3D"),
    ("curl -H 'Cookie: %s' example.com", f"session={RANDOM}; a=b"),
    ("aws configure set aws_secret_access_key %s", f"{RANDOM}/x+y"),
    ("Here is the token %s.", RANDOM),
    ("my api key: %s", RANDOM),
    ("- name: DB_PASSWORD\n  value: %s\n", "hunter2"),
    ("os.environ['DB_PASSWORD'] = '%s'", "letmein"),
    ("host=db user=ana password=%s dbname=shop", "letmein"),
    ("Password: %s", "Tr0ub4dor&3"),
    ("DB_PW=%s", "letmein"),
    *((f"{before}db_password=%s", "letmein") for before in ("@@\n+", ".env:3:", "     3\t")),
    ("my password is %s", "hunter2"),
    ("https://example.com/?access_token=%s&page=2", RANDOM),
    ("curl -H 'Authorization: Bearer %s' example.com", RANDOM),
    ("https://hooks.slack.com/services/%s", f"T01/B02/{RANDOM}"),
]


def check(text, masked):
    assert mask(text) == masked == mask(masked)
    assert json.loads(mask(json.dumps({"output": text, "n": "1"}))) == {"output": masked, "n": "1"}
    assert mask_json([{"output": text}]) == [{"output": masked}]


@pytest.mark.parametrize("number", range(len(KEYS)))
def test_a_key_is_known_by_its_shape(number):
    for place in ("%s", "Use\n%s, please", "密钥是%s。", "\x1b[31m%s\x1b[0m"):
        check(place % KEYS[number], place % MASK)


@pytest.mark.parametrize(("place", "secret"), PLACES)
def test_a_secret_is_known_by_its_place(place, secret):
    check(place % secret, place % MASK)


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, 123e4567-e89b-12d3-a456-426614174000",
        'API_KEY = os.environ["API_KEY"]\ntoken = tokens[0]\npassword: str\nsecret = self.secret2',
        "connect(password=password, api_key=settings.api_key, token=token)",
        'MAX_TOKENS=1000\nPWD=/home/ana\nAPI_KEY=$OTHER\nTOKEN=${TOKEN}\nSECRET=\nSORT_KEY="id"',
        'if token == "identifier" or password != other: key = "user1234567890"',
        "the task-runner-configuration-file and sk-learn-compatible-estimators",
        "http://localhost:8080/a@b git@example.com:a/b.git postgres://ana:${PASSWORD}@db",
        f'text.startswith("{BEGIN}")',
        "fn sign(key: PKey<Private>) and a stray </private>",
        "The password is wrong, and the token is expired. Bearer authentication is on.",
        f"data:image/png;base64,{RANDOM * 2}+AIza{RANDOM}",
        "TOKEN_URL=https://example.com/v2/token\nKEY_FILE=/etc/ssl/server2.pem\nTOKEN_LIMIT=4096",
        'API_KEY=os.getenv("API_KEY")\nTOKEN=process.env.TOKEN\n  password: SecretStr\n',
        '{"a": "PASSWORD=", "b": "x"}',
        "mysql -u ana -p shop\nmysql -p$PASSWORD\nmysql -p",
        "find /var/lib/mysql -print; mysql shop && cp -pr a b; docker run --name mysql -p3306:3306",
        "mysql shop\nmkdir -pv out\nssh -p 22 host\ndocker login && docker run -p 80 web",
        "The login and password are identified by name. Set the api key in src/config/v2/keys.py",
        "connect(\n\tuser=user,\n\tpassword=password\n)\nlogin(user=user, password=password)",
    ],
)
def test_ordinary_text_is_left_alone(text):
    check(text, text)


def test_private_text_is_dropped():
    assert mask("a<private>b\n<PRIVATE>c</private>d</Private>e<private>f</private>g") == "aeg"
    assert mask("a <private>never closed") == "a "


def test_a_json_key_names_its_value():
    given = {"password": 'a"b', "apiKey": RANDOM, "token": "word", "x": ["<private>a", 1, None]}
    assert mask_json(given) == {
        "password": MASK,
        "apiKey": MASK,
        "token": "word",
        "x": ["", 1, None],
    }


def test_repeated_beginnings_take_linear_time():
    """In quadratic time, each of these would outlast the suite."""
    starts = [
        "eyJ",
        "SG.",
        "://a:",
        "://a:/",
        "token=",
        "token='",
        "A_KEY=a(",
        "<private>",
        "mysql ",
        "mysql -p'",
        "machine a login ",
        "cookie: a",
        "token ",
        BEGIN,
        "\\",
        " ",
    ]
    for start in starts:
        text = f"@ {BEGIN} password: " + start * (300_000 // len(start))
        assert mask(text).startswith("@ ")


def test_plain_text_needs_no_import():
    script = (
        f"import sys; before = set(sys.modules); exec(open({masking.__file__!r}).read());"
        "mask('Why does the build fail? See main.py: line 3'); print(set(sys.modules) - before)"
    )
    assert subprocess.check_output([sys.executable, "-S", "-c", script], text=True) == "set()\n"
