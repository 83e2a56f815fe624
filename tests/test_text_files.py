import random
import zipfile

import pytest

from memgrpc.text_files import cut, decode, decode_utf8, open_text

SAVED = {
    "cp1250": "Mieszka w Łodzi i lubi herbatę.\n",
    "cp1251": "Живёт в Москве и любит чай.\n",
    "cp1252": "Crème brûlée — “good”, and 5 €.\n",
    "cp1253": "Μένει στην Αθήνα και πίνει τσάι.\n",
    "shift_jis": "東京に住んでいて、お茶が好きです。\n",
    "gbk": "她住在北京，喜欢喝茶。\n",
    **dict.fromkeys(
        ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"], "Zoë likes чай.\n"
    ),
}
ALPHABETS = [
    "abcdefghijklmnopqrstuvwxyzABMZ0123456789 \n\t+-~{}\\<>=",
    *["éèàüößñçøłžğ", "абвгдеёжзий", "αβγδεζηθ", "אבגדהוז", "ابتثجحخ", "कखगघचािी", "กขคงจะา"],
    *["あいうカキク", "北京茶我们東", "가나다한글", "😀🎉👍🏽\u200d", "“”—…€£°\xa0"],
]
# What could pass for another encoding's escapes, or declares one.
MISLEADING = [
    *["+AGEAYgBj-", "~{<:Ky2;S{#,~}", "# coding: cp1251\n", "\x1b$B", "\x1b[31m", "\x1a"],
    *['<meta charset="shift_jis">', '<?xml version="1.0" encoding="utf-16"?>'],
]


def streamed(folder, data):
    (folder / "file").write_bytes(data)
    with open_text(folder / "file") as file:
        return file.read()


@pytest.mark.parametrize("lines", [1, 30_000])
@pytest.mark.parametrize("encoding", SAVED)
def test_a_file_as_people_save_it(tmp_path, encoding, lines):
    text = SAVED[encoding] * lines
    data = text.replace("\n", "\r\n").encode(encoding)
    assert decode(data) == streamed(tmp_path, data) == text


def test_utf8_is_never_misread():
    rng = random.Random(0)
    for _ in range(5000):
        letters = "".join(rng.sample(ALPHABETS, rng.randint(1, 2)))
        text = "".join(rng.choices(letters, k=rng.choice([0, 1, 2, 3, 5, 10, 40])))
        text = rng.choice(MISLEADING) + text if rng.random() < 0.2 else text
        assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "Café\n"), ("cp1252", "Café\n"), *((e, text * 40) for e, text in SAVED.items())],
    ids=lambda value: value[:9],
)
def test_the_first_accent_may_come_late(tmp_path, encoding, end):
    text = "Only ASCII so far, \x7f and all.\n" + "Likes tea.\n" * 100_000 + end
    data = text.encode(encoding)
    assert decode(data) == streamed(tmp_path, data) == text


def test_a_file_in_a_zip_is_streamed(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("one.csv", SAVED["cp1251"].encode("cp1251"))
    with open_text(zipfile.Path(tmp_path / "all.zip", "one.csv")) as file:
        assert file.read() == SAVED["cp1251"]


def test_a_format_that_fixes_its_encoding_is_not_guessed():
    assert decode_utf8("\ufeffZoë\r\n".encode()) == "Zoë\r\n"
    with pytest.raises(ValueError, match="must be UTF-8, and line 2 is not"):
        decode_utf8("{\nZoë".encode("cp1252"))


def test_a_cut_text_can_be_stored():
    assert cut("a\n\ud83d é", 7) == "a \ufffd "


@pytest.mark.parametrize("data", [b"\x89PNG\0\0\1", bytes(100), b"A long line of text and a \0"])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(ValueError, match="not text"):
        decode(data)
