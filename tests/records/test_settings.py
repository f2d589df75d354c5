import json

import pytest

from game.records.settings import Settings


def write_settings(home, text):
    home.mkdir(exist_ok=True)
    (home / "settings.json").write_text(text, "utf-8-sig")


def test_missing_keys_get_defaults_and_unknown_keys_are_ignored(home):
    write_settings(home, '{"version": 1, "player": " Ada ", "theme": "dark"}')
    settings = Settings.load()
    assert (settings, settings.notice) == (Settings("Ada"), None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "is empty"),
        ('{\n"version": ', "damaged at line 2"),
        ("[]", "has no version"),
        ("{}", "has no version"),
        ('{"version": "1"}', "has no version"),
        ('{"version": 1, "muted": 1}', '"muted" in settings.json'),
        ('{"version": 1, "player": "Ada", "friend": ""}', "1 to 200 characters"),
    ],
)
def test_an_invalid_file_gives_the_defaults_and_a_notice(text, expected, home):
    write_settings(home, text)
    settings = Settings.load()
    assert settings == Settings() and expected in settings.notice
    settings.save()
    assert Settings.load().notice is None


def test_a_newer_file_is_never_overwritten(home):
    write_settings(home, '{"version": 2, "player": ["Ada"]}')
    settings = Settings.load()
    settings.save()
    assert "format 2" in settings.notice
    assert json.loads((home / "settings.json").read_bytes())["version"] == 2
