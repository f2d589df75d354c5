import pytest

from game.core.errors import ArenaError, check_format_version


def test_only_a_newer_version_is_refused():
    for version in (1, 2):
        check_format_version("a.json", "replay", version, 2)
    with pytest.raises(ArenaError, match=r"a\.json has replay format 3, newer than format 2"):
        check_format_version("a.json", "replay", 3, 2)
